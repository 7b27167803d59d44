package interp_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/errand/errand/interp"
)

var errBroken = errors.New("broken")

func withNatives(in *interp.Interp) *interp.Interp {
	for name, fn := range map[string]func(*interp.Call) (interp.Value, error){
		"via":   func(c *interp.Call) (interp.Value, error) { return c.Apply(c.Args[0], c.Args[1:]...) },
		"fail":  func(*interp.Call) (interp.Value, error) { return interp.Unspecified, errBroken },
		"abort": func(*interp.Call) (interp.Value, error) { return interp.Unspecified, interp.Abort(errBroken) },
		"crash": func(c *interp.Call) (interp.Value, error) {
			c.Wait(func() { panic("boom") })
			return interp.Unspecified, nil
		},
		"elsewhere": func(c *interp.Call) (v interp.Value, err error) {
			c.Wait(func() {
				var wg sync.WaitGroup
				wg.Go(func() { v, err = in.Call(c.Context(), c.Args[0]) })
				wg.Wait()
			})
			return v, err
		},
	} {
		in.Define(name, interp.Func(name, fn))
	}
	return in
}

func TestControlCrossesNatives(t *testing.T) {
	in := withNatives(interp.New(interp.Options{}))
	for _, through := range []string{"via", "elsewhere"} {
		for source, want := range map[string]string{
			`(+ 1 (via (lambda () 2)))`: "3",
			`(guard (e (#t e)) (via (lambda () (via (lambda () (raise 'deep))))))`:   "deep",
			`(+ 1 (call/cc (lambda (k) (via (lambda () (via (lambda () (k 1))))))))`: "2",
			`(let ((p (make-parameter 1))) (parameterize ((p 2)) (via p)))`:          "2",
			`(with-output-to-string (lambda () (call/cc (lambda (k)
			   (dynamic-wind list (lambda () (via (lambda () (dynamic-wind list k (lambda () (display 1)))))) (lambda () (display 2)))))))`: `"12"`,
			`(guard (e (#t (error-object-message e))) ((via (lambda () (call/cc values))) 1))`: `"this continuation was captured in a call from Go that has returned"`,
			`(guard (e (#t (error-object-message e))) (let f () (via f)))`:                     `"calls between Scheme and Go are nested more than 200 deep"`,
		} {
			wantValue(t, in, strings.ReplaceAll(source, "via", through), want)
		}
	}
	wantValue(t, in, `(guard (e (#t (error-object-message e))) (crash))`, `"crash panicked: boom"`)
	wantValue(t, in, `(guard (e (#t (error-object-message e))) (fail))`, `"broken"`)
}

func TestWhatEndsAnEvaluation(t *testing.T) {
	for source, after := range map[string]string{`(fail)`: "after", `(via fail)`: "after", `(abort)`: "", `(guard (e (#t 0)) (via abort))`: ""} {
		var out strings.Builder
		in := withNatives(interp.New(interp.Options{Stdout: &out}))
		_, err := in.Eval(t.Context(), `(dynamic-wind list (lambda () `+source+`) (lambda () (display "after")))`)
		if !errors.Is(err, errBroken) || out.String() != after {
			t.Errorf("%s: got %v and output %q", source, err, out.String())
		}
	}
	var out strings.Builder
	_, err := withNatives(interp.New(interp.Options{Stdout: &out})).Eval(t.Context(),
		`(guard (e (#t 0)) (dynamic-wind list (lambda () (via exit 3)) (lambda () (display "after"))))`)
	if exit, ok := errors.AsType[*interp.ExitError](err); !ok || exit.Code != 3 || out.String() != "after" {
		t.Errorf("exit: got %v and output %q", err, out.String())
	}
}

func TestOnUnbound(t *testing.T) {
	asked := 0
	in := interp.New(interp.Options{OnUnbound: func(_ *interp.Call, name string) (interp.Value, error) {
		switch asked++; name {
		case "late", "later":
			return interp.Func(name, func(c *interp.Call) (interp.Value, error) { return interp.List(c.Args...), nil }), nil
		case "broken":
			return interp.Unspecified, errBroken
		}
		return interp.Unspecified, nil
	}})
	if wantValue(t, in, `(list (late 1 2) (map later '(3)) (late))`, "((1 2) ((3)) ())"); asked != 2 {
		t.Errorf("asked %d times", asked)
	}
	wantValue(t, in, `(map (lambda (f) (guard (e (#t (error-object-message e))) (f))) (list (lambda () (broken)) (lambda () qqq)))`,
		`("broken" "unbound variable qqq")`)
}

func TestLimitsFollowCallbacks(t *testing.T) {
	for _, through := range []string{"via", "elsewhere"} {
		in := withNatives(sandbox(interp.Limits{Steps: 100_000}))
		_, err := in.Eval(t.Context(), `(do ((n 0 (+ n 1))) ((= n 9)) (guard (e (#t 0)) (`+through+` (lambda () (iota 20000)))))`)
		if !errors.Is(err, interp.ErrSteps) {
			t.Errorf("%s: got %v", through, err)
		}
	}
}

func TestWaitingIsOffTheClockAndFreesTheInterpreter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, start := sandbox(interp.Limits{Time: time.Second}), time.Now()
		if err := in.DefineFunc("nap", func() { time.Sleep(time.Minute) }); err != nil {
			t.Fatal(err)
		}
		bump := mustEval(t, in, `(define n 0) (lambda () (nap) (do ((i 0 (+ i 1))) ((= i 9000)) (set! n (+ n 1))))`)
		var wg sync.WaitGroup
		for range 10 {
			wg.Go(func() {
				if _, err := in.Call(t.Context(), bump); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		if wantValue(t, in, "n", "90000"); time.Since(start) != time.Minute {
			t.Errorf("the naps took %v on the fake clock, so they did not overlap", time.Since(start))
		}
	})
}

func TestCancelledReadLosesNoInput(t *testing.T) {
	stdin, typed := io.Pipe()
	in := interp.New(interp.Options{Stdin: stdin})
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := in.Eval(ctx, `(read-line)`); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
	go func() { _, _ = io.WriteString(typed, "late\n") }()
	wantValue(t, in, `(read-line)`, `"late"`)
}

func TestFileLeftOpenIsWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	in := interp.New(interp.Options{})
	in.Define("path", interp.String(path))
	if _, err := in.Eval(t.Context(), `(display "kept" (open-output-file path)) (car 0)`); err == nil {
		t.Fatal("no error")
	}
	if text, err := os.ReadFile(path); string(text) != "kept" {
		t.Errorf("got %q, %v", text, err)
	}
	if err := in.Close(); err != nil {
		t.Error(err)
	}
}

type ticket struct {
	Title string   `json:"title"`
	ID    uint64   `json:"id"`
	Tags  []string `json:"tags,omitempty"`
}

func TestValueOf(t *testing.T) {
	for want, data := range map[string]any{
		`(null #t 1 2.0 "\x0;" #u8(1) ())`:                    []any{nil, true, int8(1), 2.0, "\x00", []byte{1}, []int(nil)},
		`#hash(("a" . 1) ("b" . 2))`:                          map[string]int{"b": 2, "a": 1},
		`#hash(("title" . "t") ("id" . 9223372036854775808))`: &ticket{Title: "t", ID: 1 << 63},
		`(#hash(("z" . 1) ("a" . "x")) #hash(("z" . 2) ("a" . "")))`: []struct {
			Z int    `json:"z"`
			A string `json:"a"`
		}{{1, "x"}, {2, ""}},
		`(sym +nan.0 #f)`: []any{interp.Symbol("sym"), math.Float64frombits(math.MaxUint64 - 11), false},
	} {
		if v, err := interp.ValueOf(data); err != nil || v.String() != want {
			t.Errorf("got %v, %v, want %s", v, err, want)
		}
	}
	ring := []any{nil}
	ring[0] = ring
	for _, data := range []any{ring, make(chan int)} {
		if _, err := interp.ValueOf(data); err == nil {
			t.Errorf("%T was converted", data)
		}
	}
}

func TestExport(t *testing.T) {
	in := sandbox(interp.Limits{})
	got, err := mustEval(t, in, `(list 'null #f '() 1/2 (expt 2 64) #\a #(b) '((k . 1)) (parse-json "{\"x\":[]}"))`).Export()
	want := []any{
		nil, false, []any{}, 0.5, new(big.Int).Lsh(big.NewInt(1), 64), "a", []any{"b"},
		map[string]any{"k": int64(1)}, map[string]any{"x": []any{}},
	}
	if diff := cmp.Diff(want, got, cmp.Comparer(func(a, b *big.Int) bool { return a.Cmp(b) == 0 })); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	for _, source := range []string{`car`, `'(1 . 2)`, `(circular-list 1)`, `'#0=#(#0#)`, tower + `(tower 90)`} {
		if _, err := mustEval(t, in, source).Export(); err == nil {
			t.Errorf("%s was exported", source)
		}
	}
}

func TestMarshalJSON(t *testing.T) {
	in := sandbox(interp.Limits{})
	if text, err := json.Marshal(mustEval(t, in, `'((z . 1) (a "b"))`)); string(text) != `{"z":1,"a":["b"]}` {
		t.Errorf("got %s, %v", text, err)
	}
	if text, err := json.Marshal(mustEval(t, in, `+nan.0`)); err == nil {
		t.Errorf("got %s", text)
	}
}

func TestDefineFunc(t *testing.T) {
	in := sandbox(interp.Limits{})
	err := errors.Join(
		in.DefineFunc("tag", func(_ context.Context, t ticket, tags ...string) (ticket, error) { t.Tags = tags; return t, nil }),
		in.DefineFunc("same", func(text string) string { return text }))
	if err != nil {
		t.Fatal(err)
	}
	in.Define("raw", interp.String("\xff"))
	wantValue(t, in, `(tag '((id . 1)) "a" 'b)`, `#hash(("title" . "") ("id" . 1) ("tags" . ("a" "b")))`)
	wantValue(t, in, `(string->utf8 (same raw))`, `#u8(255)`)
	for source, want := range map[string]string{
		`(tag)`:               "tag: got 0 arguments, want at least 1",
		`(same 1)`:            "same: argument 1: got 1, want string",
		`(tag '((id . "x")))`: `tag: argument 1: got ((id . "x")), want id as uint64`,
	} {
		if _, err := in.Eval(t.Context(), source); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
	if in.DefineFunc("bad", 1) == nil || in.DefineFunc("bad", func() (int, int) { return 0, 0 }) == nil {
		t.Error("something other than a suitable function was accepted")
	}
}

func TestClippedText(t *testing.T) {
	in := sandbox(interp.Limits{})
	if text, whole := mustEval(t, in, tower+`(tower 90)`).Write(200); len(text) != 200 || whole {
		t.Errorf("got %d bytes, whole %v", len(text), whole)
	}
	if text, whole := interp.String("aéb").Display(2); text != "a" || whole {
		t.Errorf("got %q, whole %v", text, whole)
	}
}
