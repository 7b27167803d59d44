package interp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/errand/errand/interp"
)

func undefinedIn(t *testing.T, in *interp.Interp, compiled ...interp.Value) (lines []string) {
	t.Helper()
	faults, err := in.Undefined(t.Context(), compiled...)
	if err != nil {
		t.Fatal(err)
	}
	for _, fault := range faults {
		lines = append(lines, strings.Replace(filepath.Base(fault.Error()), "unbound variable ", "", 1))
	}
	return lines
}

func TestUndefinedLooksIntoProcedures(t *testing.T) {
	for source, want := range map[string][]string{
		`(define (f) (g)) (define (g) '(quoted (f)))`:                                                    nil,
		`(define (f text) (string-lengtx txet))`:                                                         {"1:18: string-lengtx; did you mean string-length?", "1:33: txet; did you mean text?"},
		`(define (f counter) (lambda () (set! countre counter)))`:                                        {"1:38: countre; did you mean counter?"},
		`(define (f) (map (lambda (x) (+ 1 (zzz x))) '()))`:                                              {"1:35: zzz"},
		`(define-library (l) (export f) (import (scheme base)) (begin (define (f) (zzz)))) (import (l))`: {"1:74: zzz"},
		`(define-syntax twice (syntax-rules () ((_ e) (begin e e)))) (define (f) (twice (zzz)))`:         {"1:80: zzz"},
	} {
		in := interp.New(interp.Options{})
		if _, err := in.Eval(t.Context(), source); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, undefinedIn(t, in)); diff != "" {
			t.Errorf("%s:\n%s", source, diff)
		}
	}
}

func TestUndefinedCountsDefinitionsThatHaveNotRun(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.scm")
	if err := os.WriteFile(path, []byte("\ufeff(define-values (a b) (exit))\r\n(list a b zzz)\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	in := interp.New(interp.Options{})
	forms, err := in.ReadFile(t.Context(), path)
	if err != nil || len(forms) != 2 || forms[1].Position().Line != 2 {
		t.Fatalf("got %v, %v", forms, err)
	}
	compiled := make([]interp.Value, len(forms))
	for i, form := range forms {
		if compiled[i], err = in.Compile(t.Context(), form); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff([]string{"a.scm:2:11: zzz"}, undefinedIn(t, in, compiled...)); diff != "" {
		t.Error(diff)
	}
}
