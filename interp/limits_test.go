package interp_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/interp"
)

func sandbox(limits interp.Limits) *interp.Interp {
	return interp.NewSandbox(interp.Options{Limits: limits})
}

const tower = `(define (tower n) (if (= n 0) '() (let ((below (tower (- n 1)))) (list below below))))`

// Each of these runs for ever, or as good as, in little memory.
var endless = []string{
	`(let loop () (loop))`,
	`(define (f) (f)) (f)`,
	`(define k (call/cc values)) (k k) (let ((k (call/cc values))) (k k))`,
	`(let loop () (guard (e (#t (loop))) (let spin () (spin))))`,
	`(dynamic-wind list (lambda () (let loop () (loop))) (lambda () (display "after")))`,
	`(let loop () (guard (e (#t #f)) (car 0)) (loop))`,
	`(for-each values (circular-list 1))`,
	`(list-tail (circular-list 1) 1000000000000)`,
	`(write-simple (circular-list 1) (current-error-port))`,
	tower + `(write (tower 90) (current-error-port))`,
	`(define l (iota 20000)) (let loop () (length l) (loop))`,
	`(define l (iota 20000)) (let loop () (sort l >) (loop))`,
	`(define n (expt 7 50000)) (let loop () (number->string n) (loop))`,
	`(define s (make-string 200000 #\a)) (regexp-match-all "a*b|a" s)`,
	`(define-syntax m (syntax-rules () ((_ ()) 0) ((_ (x)) (begin (m x) (m x))))) (m ` + strings.Repeat("(", 60) + strings.Repeat(")", 60) + `)`,
	`(let ((t (make-hash-table (lambda (a b) (let loop () (loop)))))) (hash-table-set! t 1 1) (guard (e (#t 0)) (hash-table-set! t 2 2)))`,
}

func TestStepLimit(t *testing.T) {
	for _, source := range endless {
		var out strings.Builder
		in := interp.NewSandbox(interp.Options{Stdout: &out, Limits: interp.Limits{Steps: 1e6, Time: -1}})
		if _, err := in.Eval(t.Context(), source); !errors.Is(err, interp.ErrSteps) || out.Len() > 0 {
			t.Errorf("%.80s: got %v and output %q", source, err, out.String())
		}
		wantValue(t, in, `(+ 1 2)`, "3")
	}
}

func TestTimeLimitAndCancellation(t *testing.T) {
	for _, source := range endless {
		if _, err := sandbox(interp.Limits{Steps: -1, Time: 20 * time.Millisecond}).Eval(t.Context(), source); !errors.Is(err, interp.ErrTime) {
			t.Errorf("%.80s: got %v, want the time limit", source, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if _, err := interp.New(interp.Options{}).Eval(ctx, source); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%.80s: got %v, want the context's error", source, err)
		}
		cancel()
	}
}

var greedy = []string{
	`(let loop ((l '())) (loop (cons 1 l)))`,
	`(define (f) (+ 1 (f))) (f)`,
	`(let loop ((s "x")) (guard (e (#t (loop s))) (loop (string-append s s))))`,
	`(let loop ((f list)) (loop (lambda () f)))`,
	`(let loop ((l '())) (loop (call/cc (lambda (k) (cons k l)))))`,
	`(let loop ((l '()) (i 0)) (loop (cons (string->symbol (string-append (make-string 10000 #\a) (number->string i))) l) (+ i 1)))`,
	`(let ((p (open-output-string))) (let loop () (write-string "0123456789" p) (loop)))`,
	`(let ((t (make-hash-table))) (let loop ((i 0)) (hash-table-set! t i i) (loop (+ i 1))))`,
	`(let loop ((l '())) (loop (cons (expt 7 20000) l)))`,
	`(define-record-type r (make next) r?  (next next)) (let loop ((r #f)) (loop (make r)))`,
	`(let loop ((p #f)) (loop (make-parameter p)))`,
	`(let loop ((e #f)) (loop (guard (new (#t new)) (error "x" e))))`,
	`(let loop ((l '())) (loop (cons (big) l)))`,
	`(make-vector 1000000000000)`,
	`(make-vector 4611686018427387904)`,
	`(make-string 100000000 #\a)`,
	`(make-bytevector 100000000)`,
	`(make-list 100000000 0)`,
	`(iota 100000000)`,
	`(string-pad-left "" 100000000)`,
	`(apply string-append (make-list 1000 (make-string 100000)))`,
	`(apply append (make-list 1000 (iota 10000)))`,
	`(string-split (make-string 1000000 #\,) ",")`,
	`(string-replace (make-string 10000 #\a) "a" (make-string 10000))`,
	`(regexp-replace-all "" (make-string 10000) (make-string 10000))`,
	`(parse-json (string-append "[" (string-join (make-list 20000 "{\"a\":{\"b\":{}}}") ",") "]"))`,
	`(parse-csv (string-replace (make-string 200000 #\x) "x" "a,b\n"))`,
	`(read (open-input-string (make-string 1000000 #\()))`,
	tower + `(format "~s" (tower 90))`,
	tower + `(json->string (tower 90))`,
	`(define-syntax m (syntax-rules () ((_ x ...) (m x ... x ...)))) (m 1)`,
}

func TestMemoryLimit(t *testing.T) {
	for _, source := range greedy {
		in := sandbox(interp.Limits{Memory: 2 << 20, Time: -1})
		in.Define("big", interp.Func("big", func(*interp.Call) (interp.Value, error) {
			return interp.String(strings.Repeat("x", 1<<18)), nil
		}))
		if _, err := in.Eval(t.Context(), source); !errors.Is(err, interp.ErrMemory) {
			t.Errorf("%.80s: got %v", source, err)
		}
		wantValue(t, in, `(length (iota 20000))`, "20000")
	}
}

func TestGarbageIsNotHeldAgainstAProgram(t *testing.T) {
	in := sandbox(interp.Limits{Memory: 2 << 20, Time: -1})
	mustEval(t, in, `(define kept (iota 30000))`)
	for _, garbage := range []string{
		`(iota 1000)`, `(make-string 50000)`, `(string->symbol (string-append (make-string 20000) (number->string i)))`,
		`(do ((j 0 (+ j 1))) ((= j 1000)) (cons j j))`, `(call/cc (lambda (k) (make-vector 2000 k)))`,
		`(guard (e (#t e)) (error "x" (make-vector 2000)))`, `(apply * (iota 500 1))`,
	} {
		wantValue(t, in, fmt.Sprintf(`(do ((i 0 (+ i 1))) ((= i 300) 'done) %s)`, garbage), "done")
	}
	for range 3000 {
		mustEval(t, in, `(define (f x) (+ (car x) 1))`)
	}
}

func TestMemoryCanBeLetGoOf(t *testing.T) {
	in := sandbox(interp.Limits{Memory: 2 << 20, Time: -1})
	if _, err := in.Eval(t.Context(), `(define l '()) (let loop () (set! l (cons 1 l)) (loop))`); !errors.Is(err, interp.ErrMemory) {
		t.Fatalf("got %v", err)
	}
	wantValue(t, in, `(set! l #f) (length (iota 40000))`, "40000")
}

func TestMacrosCountAsMemory(t *testing.T) {
	in, template := sandbox(interp.Limits{Memory: 2 << 20, Time: -1}), "#0=(a a)"
	for i := 1; i < 10; i++ {
		template = fmt.Sprintf("#%d=(%s #%d#)", i, template, i-1)
	}
	var err error
	for i := 0; i < 100 && err == nil; i++ {
		_, err = in.Eval(t.Context(), fmt.Sprintf(`(define-syntax m%d (syntax-rules () ((_) %s)))`, i, template))
	}
	if !errors.Is(err, interp.ErrMemory) {
		t.Errorf("got %v", err)
	}
}

func TestHugeNumbersAreRefused(t *testing.T) {
	for _, source := range []string{
		`(expt 7 1000000000)`, `(expt 2 (expt 2 100))`, `(expt 1/3 1000000000)`, `(let loop ((n 3)) (loop (* n n)))`, `#e1e1000000000`,
		`(string->number (make-string 1000000 #\1))`, `(arithmetic-shift 1 1000000000)`,
	} {
		if _, err := sandbox(interp.Limits{}).Eval(t.Context(), source); err == nil || !strings.Contains(err.Error(), "number too large") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestSharedAllowance(t *testing.T) {
	const work = `(do ((i 0 (+ i 1))) ((= i 60000)))`
	in := sandbox(interp.Limits{Steps: 100_000})
	mustEval(t, in, work)
	mustEval(t, in, work)
	ctx := interp.WithLimits(t.Context(), interp.Limits{})
	if _, err := in.Eval(ctx, work); err != nil {
		t.Fatal(err)
	}
	if _, err := in.Eval(ctx, work); !errors.Is(err, interp.ErrSteps) {
		t.Errorf("got %v", err)
	}
}

func TestDeepDataNeedsNoGoStack(t *testing.T) {
	in := interp.New(interp.Options{})
	mustEval(t, in, `(define (nest wrap) (do ((i 0 (+ i 1)) (x '() (wrap x))) ((= i 100000) x)))`)
	for _, wrap := range []string{"list", "vector"} {
		wantValue(t, in, fmt.Sprintf(`(let ((x (nest %s)))
			(list (equal? x (read (open-input-string (format "~s" x)))) (integer? (hash x)) (eq? x (eval (list 'quote x)))))`, wrap),
			"(#t #t #t)")
	}
	for _, source := range []string{
		`(eval (nest list))`, `(eval (list 'quasiquote (nest vector)))`, `(eval (nest (lambda (x) (list 'begin x))))`,
		`(eval (cons 'cond (make-list 100000 '(#f 1))))`, `(json->string (nest list))`, `(eval (list 'define (nest list) 1))`,
		`(eval (list 'define-syntax 'm (list 'syntax-rules '() (list '(_) (nest list)))))`,
		`#0=(list #0#)`, `(list . #0=(1 . #0#))`, `(lambda #0=(a . #0#) 1)`, "`#0=(,1 . #0#)", `(cond-expand (#0=(not #0#)))`,
		`(letrec ((t (make-hash-table (lambda (a b) (hash-table-exists? t a))))) (hash-table-set! t 1 1) (hash-table-set! t 2 2))`,
	} {
		_, err := in.Eval(t.Context(), source)
		if err == nil || !strings.Contains(err.Error(), "nested more than") && !strings.Contains(err.Error(), "circular") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestSandboxHasNoWayOut(t *testing.T) {
	in := sandbox(interp.Limits{})
	for name := range strings.FieldsSeq(`eval load environment interaction-environment include open-input-file open-output-file
		with-output-to-file file-exists? delete-file exit emergency-exit get-environment-variable command-line current-second
		current-jiffy random sleep %unwind %enter! %file-forms`) {
		if in.Bound(name) {
			t.Errorf("%s is bound", name)
		}
	}
	for source, want := range map[string]string{
		`(import (scheme file))`:                             "not available in a sandbox",
		`(import (prefix (scheme eval) e:))`:                 "not available in a sandbox",
		`(import (only (scheme r5rs) eval))`:                 "does not export eval",
		`(import (only (builtins) %unwind))`:                 "does not export %unwind",
		`(define-library (a) (include "testdata/core.scm"))`: "a sandbox cannot include files",
		`(eval 1)`: "not available in a sandbox",
	} {
		if _, err := in.Eval(t.Context(), source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestInterpretersShareNothing(t *testing.T) {
	for i := range 8 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			in := sandbox(interp.Limits{Time: -1})
			wantValue(t, in, `(list (car '(1 2)) (map - '(1)) (when #t 2) (lset-xor eq? '(a) '(a)) (display 1))`, "(1 (-1) 2 () #<unspecified>)")
			mustEval(t, in, `(set! car cdr) (define (map . x) 0) (define-syntax when (syntax-rules () ((_ . x) 0)))
				(close-port (current-output-port))
				(guard (e (#t (string-fill! (error-object-message e) #\x))) (hash-table-ref (make-hash-table) 1))`)
		})
	}
}
