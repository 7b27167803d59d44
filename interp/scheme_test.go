package interp_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/interp"
)

// In a test file, (check expression expected) compares with equal?, and does not
// evaluate expected. (fails expression "text") wants an error whose message holds the text.
const harness = `
(define (attempt thunk)
  (guard (e ((error-object? e) (format "error: ~a ~s" (error-object-message e) (error-object-irritants e))))
    (thunk)))
(define-syntax check
  (syntax-rules ()
    ((_ expression expected)
     (let ((got (attempt (lambda () expression))))
       (report (equal? got 'expected) 'expression got 'expected)))))
(define-syntax fails
  (syntax-rules ()
    ((_ expression text)
     (let ((got (attempt (lambda () (eval 'expression)))))
       (report (and (string? got) (string-prefix? "error: " got) (string-contains got text)) 'expression got text)))))`

func TestScheme(t *testing.T) {
	files, err := filepath.Glob("testdata/*.scm")
	if err != nil || len(files) == 0 {
		t.Fatalf("no test files: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".scm"), func(t *testing.T) {
			t.Parallel()
			in, checks := interp.New(interp.Options{Args: []string{"script", t.TempDir()}}), 0
			in.Define("report", interp.Func("report", func(c *interp.Call) (interp.Value, error) {
				if checks++; !c.Args[0].Truthy() {
					t.Errorf("%s\n\t got %s\n\twant %s", c.Args[1], c.Args[2], c.Args[3])
				}
				return interp.Unspecified, nil
			}))
			mustEval(t, in, harness)
			if _, err := in.Load(t.Context(), file); err != nil || checks == 0 {
				t.Fatalf("after %d checks: %v", checks, err)
			}
		})
	}
}

func mustEval(t testing.TB, in *interp.Interp, source string) interp.Value {
	t.Helper()
	v, err := in.Eval(t.Context(), source)
	if err != nil {
		t.Fatalf("%.200s: %v", source, err)
	}
	return v
}

func wantValue(t testing.TB, in *interp.Interp, source, want string) {
	t.Helper()
	if got := fmt.Sprint(mustEval(t, in, source)); got != want {
		t.Errorf("%.200s\n\t got %.200s\n\twant %.200s", source, got, want)
	}
}
