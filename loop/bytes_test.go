package loop_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestWrittenTextArrivesByteForByte sends text that is made to look like
// syntax through the scanner, the interpreter and the file tool.
func TestWrittenTextArrivesByteForByte(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		`"`, `\`, `'`, "(", ")", `")`, "\n", "\r\n", "\r", "\t", "\x00", " ", ";", "#|", "“", "”", "\ufeff", "```",
		`\n`, `\u0041`, `\x41;`, "\\\n  ", "<think>", "\n</think>\n", "<|im_end|>", "<|channel|>final<|message|>",
		"\nLAST_RESULTS:\n", "\n(emit \"x\")\n", "<tool_call>", "</tool_call>", "<function=emit>",
	}))
	bare := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "\x00", `\u0000`)
	rapid.Check(t, func(rt *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(rt, "pieces"), "")
		asJSON, err := json.Marshal(text)
		if err != nil {
			rt.Fatal(err)
		}
		frame := rapid.SampledFrom([]string{"%s", "```scheme\n%s\n```", "<think>\"</think>\nSure:\n%s<|im_end|>"}).Draw(rt, "frame")
		d := say(t, fmt.Sprintf(frame, strings.Join([]string{
			`(write-file "bare" "` + bare.Replace(text) + `")`,
			`(write-file "escaped" "` + escaped.Replace(text) + `")`,
			`<tool_call>{"name": "write_file", "arguments": {"path": "json", "text": ` + string(asJSON) + `}}</tool_call>`,
			`(emit "saved")`,
		}, "\n")))
		if d.Answer.Text != "saved" {
			rt.Fatalf("no answer: %s", d.feedback())
		}
		for _, name := range []string{"bare", "escaped", "json"} {
			if got := d.file(name); got != text {
				rt.Fatalf("%s: got %q, want %q", name, got, text)
			}
		}
	})
}
