package errand_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/errand/errand"
	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/scripted"
)

func coached(t *testing.T, goal, tools string, replies ...string) (errand.Result, *scripted.Endpoint) {
	endpoint := saying(t, replies...)
	workspace := writeFiles(t, map[string]string{"index.txt": "see deep.txt", "deep.txt": "size 4711"})
	task := errand.Task{Goal: goal, Persona: "p", Tools: strings.Fields(tools), Workspace: workspace, Turns: len(replies)}
	return withPersona(t, endpoint, `"coach": "on"`).Delegate(t.Context(), task), endpoint
}

func TestExamplesComeBeforeTheGoalAndUseTheGrantedTools(t *testing.T) {
	_, one := coached(t, "first "+key, "grep fetch-url", `(emit "x")`)
	_, other := coached(t, "second", "grep fetch-url", `(emit "x")`)
	a, b := one.Requests()[0].Messages, other.Requests()[0].Messages
	for i, m := range a[:len(a)-1] {
		if m != b[i] {
			t.Errorf("message %d depends on the goal, so it cannot be cached: %s", i, m.Content)
		}
	}
	wantAll(t, one.Requests()[0].Prompt(), `(grep "ferry")`, `(fetch-url "fjord")`, "GOAL: first [redacted]", "NOT (read-file", "NOT (shell")
}

func TestFilesThatTheGoalNamesAreReadAhead(t *testing.T) {
	result, endpoint := coached(t, "Compare index.txt, absent.txt and index.txt.", "read-file", `(emit "same")`)
	messages := endpoint.Requests()[0].Messages
	if said := messages[len(messages)-2]; result.Err != nil || said != (event.Message{Role: event.Assistant, Content: `(read-file "index.txt")`}) {
		t.Errorf("got %+v after %+v", result, said)
	}
	wantAll(t, messages[len(messages)-1].Content, "see deep.txt", "Not read yet: deep.txt", "NOT does not exist")
	_, endpoint = coached(t, "What is in index.txt?", "grep", `(emit "x")`)
	wantAll(t, lastPrompt(endpoint), "NOT see deep.txt")
}

func TestTheCoachTurnsBackWhatNothingBearsOut(t *testing.T) {
	for _, c := range []struct {
		tools, told, digest string
		replies             []string
	}{
		{"read-file", "no result shows 9000", "9000", []string{`(emit "9000")`, `(emit "9000")`, "unused"}},
		{"read-file", "deep.txt has not been read", "4711", []string{`(emit "deep.txt")`, `(read-file "deep.txt")`, `(emit "4711")`, "unused"}},
		{"read-file", "only repeats words", "ok", []string{`(emit "size")`, `(emit "ok")`}},
		{"read-file", "NOT refused", "42", []string{`(emit (+ 12 30))`, "unused"}},
		{"grep", "no call has succeeded", "none", []string{`(grep "x" "absent")`, `(emit "yes")`, `(emit "none")`}},
		{"write-file", "from an example", "gave up", []string{`(write-file "sky.md" "fog")`, `(emit "gave up")`}},
		{"edit-file", "every write failed", "(subagent: stopped without a valid answer", []string{`(edit-file "deep.txt" "no" "x")`, `(emit "Done.")`, `(emit "Done.")`}},
	} {
		result, endpoint := coached(t, "What size does index.txt lead to?", c.tools, c.replies...)
		if wantAll(t, lastPrompt(endpoint), c.told); !strings.HasPrefix(result.Digest, c.digest) {
			t.Errorf("after %q: got %s", c.replies, result.Digest)
		}
	}
}

func TestAToolsListIsShownALineAnItem(t *testing.T) {
	endpoint := saying(t, `(grep "47") (list-files) (grep "absent") (map string-length (list-files))`)
	newHost(t, endpoint, errand.Options{}).Delegate(t.Context(), errand.Task{Goal: "g", Workspace: writeFiles(t, map[string]string{"a": "4711", "b": ""})})
	wantAll(t, lastPrompt(endpoint), "returned 1 item:\npath: a, line: 1, text: 4711\n", "returned 2 items:\na\nb\n", "an empty list", "returned: (1 1)")
}

// These are from SmolLM2 in the evaluation.
func TestRealRepliesThatCopyThePromptNeitherAnswerNorWrite(t *testing.T) {
	for _, reply := range []string{
		`(emit answer) 6243`, `(emit) The word rabbit in oyster.txt should be penguin. Please correct it.`, `(emit unless you need another call)`,
		`(write-file path "camel.pid" "9783")`, `(write-file path text)`, `(edit-file old new) Replace the one exact match of old in a file with new.`,
	} {
		dir := t.TempDir()
		result := newHost(t, saying(t, reply), errand.Options{Workspace: dir}).Delegate(t.Context(), errand.Task{Goal: "g", Persona: "worker", Turns: 1})
		if !errors.Is(result.Err, errand.ErrTurns) || len(snapshot(t, dir)) > 0 {
			t.Errorf("%s: got %s", reply, result.Digest)
		}
	}
}
