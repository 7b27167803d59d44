package interp_test

import (
	"os"
	"strings"
	"testing"

	"github.com/errand/errand/interp"
)

// The language page's examples state their values after "; =>".
func TestLanguagePage(t *testing.T) {
	page, err := os.ReadFile("../docs/scheme.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := strings.Split(string(page), "```scheme\n")[1:]
	if len(blocks) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, block := range blocks {
		in := interp.NewSandbox(interp.Options{})
		for code, _, _ := strings.Cut(block, "```"); code != ""; {
			source, rest, _ := strings.Cut(code, "; => ")
			var want string
			want, code, _ = strings.Cut(rest, "\n")
			wantValue(t, in, source, want)
		}
	}
}

func TestEveryBuiltinIsInTheManual(t *testing.T) {
	in := interp.New(interp.Options{})
	for _, name := range in.Names() {
		if doc, ok := in.Doc(name); !ok || doc.Text == "" || !strings.Contains(doc.Usage, name) {
			t.Errorf("%s: got %+v", name, doc)
		}
	}
}

func TestDoc(t *testing.T) {
	in := interp.NewSandbox(interp.Options{})
	mustEval(t, in, `(import (prefix (scheme base) b:)) (define (car x #:key (y 1)) "Is
		mine." x) (define (text) "only a value") (define-syntax m (syntax-rules () ((_ a ...) 1))) (lambda () missing)`)
	for name, want := range map[string]interp.Doc{
		"b:cons":  {Usage: "(b:cons first rest)", Text: "Makes a pair: a list with one more item in front."},
		"unless":  {Usage: "(unless test body ...)", Text: "Runs the body if the test is false.", Syntax: true},
		"car":     {Usage: "(car x #:key (y 1))", Text: "Is mine."},
		"text":    {Usage: "(text)"},
		"m":       {Usage: "(m a ...)", Syntax: true},
		"missing": {}, "eval": {}, "%guard": {},
	} {
		if want.Usage != "" {
			want.Name = name
		}
		if got, ok := in.Doc(name); got != want || ok != (want.Usage != "") {
			t.Errorf("%s: got %+v, %v", name, got, ok)
		}
	}
}
