package interp_test

import (
	"strings"
	"testing"

	"github.com/errand/errand/interp"
)

func TestPretty(t *testing.T) {
	for _, test := range []struct {
		source, want string
		clipped      bool
	}{
		{`'(1 (2 . 3) #(a "b") #\a)`, "(1\n (2 . 3)\n #(a \"b\")\n #\\a)", false},
		{`'(1 (2 . 3))`, "(1 (2 . 3))", false},
		{`(iota 10 10)`, "(10 11 12 13 14 15\n 16 17 18 19)", false},
		{`(parse-json "{\"name\": \"Ada\", \"age\": 36}")`, "#hash((\"name\" . \"Ada\")\n      (\"age\" . 36))", false},
		{`(define-record-type point (point x y) point? (x x) (y y)) (point 100000 200000)`, "#<point\n  x: 100000\n  y: 200000>", false},
		{`"a\nb\\n"`, "\"a\nb\\\\n\"", false},
		{`"a\n"`, `"a\n"`, false},
		{`'("one two three four five" 1)`, "(\"one two three \\\n  four five\"\n 1)", false},
		{`(let ((l (list 1 2))) (set-cdr! (cdr l) l) l)`, "#0=(1 2 . #0#)", false},
		{`(list (make-string 1000 #\a) 1)`, `("` + strings.Repeat("a", 79) + "...\"\n 1)", true},
	} {
		got, whole := prettyOf(t, test.source)
		if got != test.want || whole == test.clipped {
			t.Errorf("%s: got whole %t and\n%s\nwant\n%s", test.source, whole, got, test.want)
		}
	}
}

func TestPrettyIsBounded(t *testing.T) {
	for _, source := range []string{
		`(iota 100000)`,
		`(make-string 100000 #\é)`,
		`(make-bytevector 100000 0)`,
		`(let ((l (iota 1000))) (set-cdr! (list-tail l 999) l) l)`,
		`(do ((i 0 (+ i 1)) (l '() (list l))) ((= i 100000) l))`,
		`(do ((i 0 (+ i 1)) (l '() (cons l l))) ((= i 60) l))`,
	} {
		if got, whole := prettyOf(t, source); whole || len(got) > 2000 {
			t.Errorf("%s: got whole %t and %d bytes", source, whole, len(got))
		}
	}
}

func TestPrettyStringsReadBack(t *testing.T) {
	for pad := range 20 {
		want := strings.Repeat("x", pad) + " a  b \tc \n d\\ e\" f g h i j k l m \n"
		text, _ := interp.String(want).Pretty(12, 40)
		forms, err := interp.Read("test", text)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := forms[0].Datum.Text(); got != want {
			t.Errorf("%s reads as %q, want %q", text, got, want)
		}
	}
}

func prettyOf(t *testing.T, source string) (text string, whole bool) {
	t.Helper()
	value, err := interp.New(interp.Options{}).EvalSource(t.Context(), "test", source)
	if err != nil {
		t.Fatal(err)
	}
	return value.Pretty(20, 8)
}
