package interp_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/errand/errand/interp"
)

// schemeTestForms returns the expressions of the Scheme tests, as seeds.
func schemeTestForms(f *testing.F) (sources []string) {
	f.Helper()
	files, _ := filepath.Glob("testdata/*.scm")
	for _, file := range files {
		text, readErr := os.ReadFile(file)
		forms, err := interp.Read(file, string(text))
		if err = errors.Join(readErr, err); err != nil {
			f.Fatal(err)
		}
		for _, each := range forms {
			form := each.Datum
			if parts, _ := form.List(); parts[0] == interp.Symbol("check") || parts[0] == interp.Symbol("fails") {
				form = parts[1]
			}
			sources = append(sources, form.String())
		}
	}
	return sources
}

func FuzzEval(f *testing.F) {
	for _, source := range slices.Concat(endless, greedy, schemeTestForms(f)) {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if !strings.Contains(source, "internal error") {
			checkEvaluates(t, sandbox(interp.Limits{Steps: 100_000, Memory: 1 << 20, Time: -1}), source)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, source := range schemeTestForms(f) {
		f.Add(source)
	}
	f.Add("#0=(a #;b #|c|# . #0#) #u8(1) #e1.5e2 #x-a/b #\\x41 |a\\x41;| `(,@[a]) #!fold-case A \"\\\n\\u00e9\" #:|k|")
	f.Fuzz(func(t *testing.T, source string) {
		in := sandbox(interp.Limits{Steps: 1e6, Time: -1})
		same, err := in.Call(t.Context(), mustEval(t, in, `(lambda (text)
		  (let* ((x (guard (e ((not (string-prefix? "internal" (error-object-message e))) 0)) (read (open-input-string text))))
		         (written (call-with-output-string (lambda (p) (write-shared x p)))))
		    (or (eof-object? x) (equal? x (read (open-input-string written))))))`), interp.String(source))
		if err != nil && !errors.Is(err, interp.ErrSteps) || !same.Truthy() {
			t.Errorf("%q does not read back: %v", source, err)
		}
	})
}

// FuzzJSON holds the parser to encoding/json's verdict and values.
func FuzzJSON(f *testing.F) {
	f.Add(`{"a":[1,-2.5e3,null,true,"\u00e9\ud83d\ude00\n"],"b":{}}`)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		var want, got any
		wantErr := json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &want)
		in := sandbox(interp.Limits{})
		v, err := in.Call(t.Context(), mustEval(t, in, `(lambda (text) (json->string (parse-json text)))`), interp.String(text))
		if written, _ := v.Text(); err == nil {
			err = json.Unmarshal([]byte(written), &got)
		}
		if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v, want %v, %v", text, got, err, want, wantErr)
		}
	})
}
