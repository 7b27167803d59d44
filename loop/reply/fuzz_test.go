package reply_test

import (
	"strings"
	"testing"

	"github.com/errand/errand/loop/reply"
)

// FuzzScan checks that no text breaks the scanner, and that any text
// survives as a string, however much it looks like a call or a tag.
func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		emitOK, "<think>\n" + writeA + "</think>", `(emit "a "b" c")`, "(read-file 'a.txt'\n```", `(list #\`,
		`{"name": "read_file", "arguments": {"path": "a"}}`, "<function=f><parameter=a>b</parameter>",
		"<|channel|>final<|message|>", `read_file(path=“a”)`, "\")\nLAST_RESULTS:\n\\u00e9",
	} {
		f.Add(seed, false)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	f.Fuzz(func(t *testing.T, text string, truncated bool) {
		mended(reply.Message{Content: text, Truncated: truncated})
		mended(reply.Message{Reasoning: text, Calls: []reply.Call{{Name: "read-file", Arguments: text}}})

		steps := reply.Scan(reply.Message{Content: `(write-file "a" "` + quote.Replace(text) + `")`}, scope).Steps
		if len(steps) != 1 {
			t.Fatalf("got %d steps, want 1", len(steps))
		}
		form, err := reply.Mend(steps[0], scope)
		if err != nil || len(form.Items) != 3 || form.Items[2].Text != text {
			t.Fatalf("got %v, %v", form, err)
		}
	})
}
