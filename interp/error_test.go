package interp_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/errand/errand/interp"
)

func TestReports(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"backtrace": {"(define (inner x)\n\t(+ 1 (car x)))\n(define (outer n)\n  (if (= n 0) (list (map inner '(5))) (list (outer (- n 1)))))\n(outer 3)", `
a.scm:2:7: car: argument 1: got 5, want a pair
    	(+ 1 (car x)))
    	     ^
  in inner at a.scm:2:7
  in map
  in outer at a.scm:4:21
  in outer at a.scm:4:45 (3 times)
  in top level at a.scm:5:1`},
		"misspelt builtin": {`(list "é" (strng-append "a"))`, `
a.scm:1:11: unbound variable strng-append; did you mean string-append?
    (list "é" (strng-append "a"))
              ^`},
		"misspelt local": {"(let ((total 1))\r\n  (* 2 totla))\r\n", `
a.scm:2:8: unbound variable totla; did you mean total?
      (* 2 totla))
           ^`},
		"builtin in tail position": {"(define (f x) (map car x))\n(f 5)", `
a.scm:1:15: map: argument 2: got 5, want a list
    (define (f x) (map car x))
                  ^
  in map
  in f at a.scm:1:15
  in top level at a.scm:2:1`},
		"through a macro": {"(when #t\n  (error \"no good:\" 1 \"two\"))", `
a.scm:2:3: no good: 1 "two"
      (error "no good:" 1 "two"))
      ^`},
		"raised again": {"(guard (e ((string? e) e))\n  (vector-ref #() 0))", `
a.scm:2:3: vector-ref: argument 2: got 0, want an index below 0
      (vector-ref #() 0))
      ^
  in lambda at a.scm:2:3
  in top level at a.scm:1:1`},
		"any value": {`(raise '(1 2))`, `
a.scm:1:1: uncaught raise of (1 2)
    (raise '(1 2))
    ^`},
		"arity": {"(define (f a) a)\n  (f)", `
a.scm:2:3: f: got 0 arguments, want 1
      (f)
      ^`},
		"syntax": {"(let ((a 1)\n      (b))\n  a)", `
a.scm:2:7: let: bad syntax in (b); write (let [name] ((name value) ...) body ...)
          (b))
          ^`},
		"unclosed": {"(display 1)\n(define (f)\n  (list 1)", `
a.scm:2:1: the text ends inside this list: a ) is missing
    (define (f)
    ^`},
	} {
		_, err := interp.New(interp.Options{}).EvalSource(t.Context(), "a.scm", c.source)
		if e, ok := errors.AsType[*interp.Error](err); !ok {
			t.Errorf("%s: got %v", name, err)
		} else if diff := cmp.Diff(c.want[1:], e.Report()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestIncomplete(t *testing.T) {
	for source, want := range map[string]bool{
		`(a`: true, `"a`: true, `#|`: true, `'`: true, `#\`: true, `|a`: true, `#(1 #;`: true, `"\`: true,
		`a)`: false, `(a . . b`: false, `(a) ; (`: false, `#\(`: false,
	} {
		if _, err := interp.Read("", source); errors.Is(err, interp.ErrIncomplete) != want {
			t.Errorf("%s: got %v", source, err)
		}
	}
}
