package interp_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/errand/errand/interp"
)

type generator struct{ *rand.Rand }

func seeded(seed int) generator { return generator{rand.New(rand.NewPCG(uint64(seed), 0))} }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) text() string {
	var b strings.Builder
	for range g.IntN(5) {
		b.WriteString(g.pick("a", "1", ".", "+", "-", "i", "#", ":", "|", `\`, `"`, "'", ",", ";", "(", "]", " ", "\t", "\n", "\r",
			"\x00", "\x1b", "é", "😀", "\u0085", "\u2028", "\ufeff", "\ufffd", "inf.0", "x"))
	}
	return b.String()
}

func (g generator) datum(depth int) interp.Value {
	switch g.IntN(7 + min(depth, 1)*4) {
	case 0:
		return interp.Int(int64(g.Uint64()) >> g.IntN(64))
	case 1:
		return interp.Float(g.NormFloat64() * []float64{1, 1e-300, 1e-8, 1e20, 1e308}[g.IntN(5)])
	case 2:
		return interp.String(g.text())
	case 3:
		return interp.Symbol(g.text())
	case 4:
		return interp.Keyword(g.text())
	case 5:
		return interp.Char([]rune(g.text() + "z")[0])
	case 6:
		return interp.Bool(g.IntN(2) == 0)
	case 7:
		return interp.Cons(g.datum(depth-1), g.datum(depth-1))
	}
	items := make([]interp.Value, g.IntN(4))
	for i := range items {
		items[i] = g.datum(depth - 1)
	}
	if g.IntN(2) == 0 {
		return interp.Vector(items...)
	}
	return interp.List(items...)
}

func TestWrittenDataReadsBack(t *testing.T) {
	in := interp.New(interp.Options{})
	// It also ties the datum into a cycle, and tries exact numbers of every size.
	roundTrips := mustEval(t, in, `(lambda (x n)
	  (let ((ring (list x (expt n 3) (/ n 7) x)))
	    (set-cdr! (last-pair ring) (list (vector ring (cdr ring))))
	    (every (lambda (put) (equal? ring (read (open-input-string (call-with-output-string (lambda (p) (put ring p)))))))
	           (list write write-shared))))`)
	for seed := range 3000 {
		g := seeded(seed)
		datum := g.datum(3)
		if same, err := in.Call(t.Context(), roundTrips, datum, interp.Int(g.Int64()>>g.IntN(64))); err != nil || !same.Truthy() {
			t.Fatalf("seed %d: %v does not read back: %v", seed, datum, err)
		}
	}
}

func TestCSVAndJSONKeepAnyText(t *testing.T) {
	in := interp.New(interp.Options{})
	roundTrips := mustEval(t, in, `(lambda (rows) (and (equal? rows (parse-csv (csv->string rows))) (equal? rows (parse-json (json->string rows)))))`)
	for seed := range 2000 {
		g := seeded(seed)
		rows, width := make([][]string, 1+g.IntN(3)), 1+g.IntN(3)
		for i := range rows {
			for range width {
				rows[i] = append(rows[i], strings.ReplaceAll(g.text(), "\r\n", "\r \n")) // CSV reads that as \n
			}
		}
		v, _ := interp.ValueOf(rows)
		if same, err := in.Call(t.Context(), roundTrips, v); err != nil || !same.Truthy() {
			t.Fatalf("seed %d: %q does not read back: %v", seed, rows, err)
		}
	}
}

// expression makes a program over integers, which ends. Its marks say how to
// defeat the optimiser: pass what is in ‹› through a procedure, and keep the
// assignments in «».
func (g generator) expression(depth int, vars []string) string {
	if depth == 0 {
		return g.pick(append([]string{"0", "1", "-2", "4611686018427387904"}, slices.Repeat(vars, 3)...)...)
	}
	sub := func(more ...string) string {
		return "‹" + g.expression(g.IntN(depth), slices.Concat(vars, more)) + "›"
	}
	test := func() string {
		return fmt.Sprintf(g.pick("(‹%s› %s %s)", "(‹not› (‹%s› %s %s))", "(and (‹%s› %s 1) %s)", "(or (‹%s› 1 %s) (‹zero?› %s))"),
			g.pick("<", ">", "=", "<=", ">=", "eqv?"), sub(), sub())
	}
	a, b, f := fmt.Sprint("a", depth), fmt.Sprint("b", depth), fmt.Sprint("f", depth)
	boxed := fmt.Sprintf("«(set! %s %[1]s) (set! %s %[2]s)»", a, b)
	switch g.IntN(10) {
	case 0:
		return fmt.Sprintf("(‹%s› %s %s %s)", g.pick("+", "-"), sub(), sub(), g.pick("", sub()))
	case 1:
		return fmt.Sprintf("(if %s %s %s)", test(), sub(), sub())
	case 2:
		return fmt.Sprintf("(or (and %s %s) %s)", test(), sub(), sub())
	case 3:
		return fmt.Sprintf("(let ((%s %s) (%s %s)) %s %s)", a, sub(), b, sub(), boxed, sub(a, b))
	case 4:
		return fmt.Sprintf("(let %s ((%s %s) (n 2) (%s %s)) %s (if (= n 0) %s (‹%[1]s› %[8]s (- n 1) %[9]s)))",
			f, a, sub(), b, sub(), boxed, sub(a, b), g.pick(b, sub(a, b)), g.pick(a, sub(a, b)))
	case 5:
		return fmt.Sprintf("(let () (define (%s %s %s) %s (other %s %s)) (define (other %[2]s %[3]s) %[7]s) (+ (%[1]s %[8]s 1) (%[1]s 2 3)))",
			f, a, b, boxed, g.pick(b, sub(a, b)), g.pick(a, sub(a, b)), sub(a, b), sub())
	case 6:
		return fmt.Sprintf("((‹values› (lambda (%s %s) %s (‹%s› %s %s))) %s %s)", a, b, boxed, g.pick("minus", "-"), sub(a, b), sub(a, b), sub(), sub())
	case 7:
		return fmt.Sprintf("(let ((%s %s)) (set! %[1]s %[3]s) %s)", a, sub(), sub(a), sub(a))
	case 8:
		return fmt.Sprintf("(call/cc (lambda (k) (‹+› %s (if %s (k %s) 1))))", sub(), test(), sub())
	}
	return fmt.Sprintf("(guard (%s (#t %s)) (‹car› (‹cons› %s (if %s (raise %s) 1))))", a, sub(a), sub(), test(), sub())
}

func TestOptimisedCodeAgreesWithPlain(t *testing.T) {
	const setup = `(define (opaque x) x) (define (minus a b) (- a b))`
	const wrapPrimitives = `(define-syntax wrap (syntax-rules () ((_ name ...) (begin (set! name (let ((f name)) (lambda all (apply f all)))) ...))))
		(wrap + - < > = <= >= eqv? not zero? car cons)`
	for seed := range 1500 {
		code := "(define (run x y) " + seeded(seed).expression(6, []string{"x", "y"}) + ")"
		in := interp.New(interp.Options{})
		mustEval(t, in, setup+strings.NewReplacer("‹", "(opaque ", "›", ")", "«", "", "»", "").Replace(code))
		want := mustEval(t, in, "(run 3 5)").String()
		fast := strings.NewReplacer("‹", "", "›", "", "«", "#;(", "»", ")").Replace(code)
		wantValue(t, in, fast+"(run 3 5)", want)
		if wantValue(t, in, wrapPrimitives+"(run 3 5)", want); t.Failed() {
			t.Fatalf("seed %d: %s", seed, fast)
		}
	}
}

var samples = strings.Fields(`0 -1 3 9223372036854775807 -9223372036854775808 (expt|2|70) 1/2 -2.5 +nan.0 +inf.0 #\é (string-copy|"a,é") ""
	"~a" "[" 'a #:key #t #f '() (list|1|2) (cons|1|2) '((a|.|1)) (circular-list|1) (vector|1|2) (bytevector|1) (make-hash-table) car list
	(lambda|(x|y)|#t) (open-input-string|"a") (open-output-string) (delay|1) (values|1|2) current-output-port`)

func TestBuiltinsTakeAnyArguments(t *testing.T) {
	g := seeded(1)
	for _, name := range sandbox(interp.Limits{}).Names() {
		in := sandbox(interp.Limits{Steps: 20_000, Memory: 1 << 20})
		for range 60 {
			source := "(" + name
			for range g.IntN(5) {
				source += " " + strings.ReplaceAll(g.pick(samples...), "|", " ")
			}
			checkEvaluates(t, in, source+")")
		}
	}
}

// checkEvaluates fails if the interpreter, not the program, is at fault.
func checkEvaluates(t *testing.T, in *interp.Interp, source string) {
	t.Helper()
	v, err := in.Eval(t.Context(), source)
	v.Write(1000)
	if e, ok := errors.AsType[*interp.Error](err); err != nil && (!ok || strings.Contains(e.Report(), "internal error: ")) {
		t.Errorf("%s: %v", source, err)
	}
}
