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
