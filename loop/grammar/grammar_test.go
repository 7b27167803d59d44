package grammar_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop/grammar"
	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/files"
)

func check(t *testing.T, turn grammar.Turn, allowed, refused []string) {
	t.Helper()
	g := parse(t, turn.String())
	for _, text := range allowed {
		if !g.matches(text) {
			t.Errorf("%s is refused", text)
		}
	}
	for _, text := range refused {
		if g.matches(text) {
			t.Errorf("%s is allowed", text)
		}
	}
}

func TestRepliesCallOnlyWhatExists(t *testing.T) {
	tools := slices.Insert(files.Tools(files.Options{})[:3], 3, &tool.Tool{Name: `odd."name"`, Params: []tool.Param{{Name: "items", Type: tool.List}}})
	check(t, grammar.Turn{Tools: tools, Calls: true, Emit: true, Variables: []string{"rows"}}, []string{
		`(read-file "a b.txt")`, `(read-file "a" 1 20)`, `(list (list-files) (grep "\d+ \"x\"" "*.md" #t))`, `(odd."name" '(1 "a"))`,
		`(emit "é and\nmore")`, `(emit -1.5)`, `(emit rows)`, `(emit '((a . 1)))`,
		`(emit (length (filter (lambda (f) (string-contains (read-file f) "x")) (list-files))))`, `(define (twice n) (* 2 n))`,
	}, []string{
		``, `The answer is 4.`, `(read-file a.txt)`, `(read-file)`, `(read-file "a" "b")`, `(read-file "a"`, `(read-file "a" 1 2 3)`,
		`(shell "ls")`, `(emit (shell "ls"))`, `(read-file (cat "a"))`, `(emit)`, `(emit "a"b")`, `(emit unknown)`, "(read-file \"a\")\n(emit \"x\")",
	})
	check(t, grammar.Turn{Tools: tools, Calls: true, Paths: []string{"a.txt", "src/"}},
		[]string{`(grep "x")`, `(grep "x" "src/")`, `(grep "x" "*.go")`, `(read-file "b.txt")`}, []string{`(grep "x" "b.txt")`, "(list-files)\n(list-files)"})
	check(t, grammar.Turn{Tools: tools, Emit: true}, []string{`(emit "x")`}, []string{`(list-files)`, `(emit (list-files))`})
	check(t, grammar.Turn{Tools: tools, Calls: true}, []string{`(list-files)`}, []string{`(emit "x")`})
}

func TestAnswersFollowTheSchema(t *testing.T) {
	for schema, c := range map[string]struct{ allowed, refused []string }{
		`{"type": "object", "required": ["team", "n"], "properties": {"why": {"type": "string"}, "team": {"enum": ["web", "a\"b"]},
			"tags": {"type": "array", "items": {"type": ["integer", "null"]}}, "n": {"type": "number"}}}`: {
			[]string{`{"team": "web", "n": 1.5}`, `{"why":"x\n","team":"a\"b","tags":[1, null],"n":0}`},
			[]string{`{"team": "db", "n": 1}`, `{"team": "web"}`, `{"team": "web", "n": "1"}`, `{"team": "web", "tags": [1.5], "n": 1}`, `"web"`},
		},
		`{"anyOf": [{"const": 3}, {"type": "boolean"}]}`:        {[]string{`3`, `true`}, []string{`4`}},
		`{"type": "object", "required": ["x"]}`:                 {[]string{`{"x": [1, {"y": null}]}`}, []string{`[]`}},
		`{"$ref": "#/$defs/a", "$defs": {"a": {"minimum": 1}}}`: {[]string{`2`, `"x"`}, []string{`x`}},
	} {
		emits := func(answers []string) (replies []string) {
			for _, answer := range answers {
				replies = append(replies, "(emit "+answer+")")
			}
			return replies
		}
		check(t, grammar.Turn{Emit: true, Schema: json.RawMessage(schema)}, emits(c.allowed), emits(c.refused))
	}
}

func TestEveryCalleeIsInTheSandbox(t *testing.T) {
	sandbox := interp.NewSandbox(interp.Options{})
	_, rest, _ := strings.Cut(grammar.Turn{Emit: true}.String(), "callee ::= ")
	line, _, _ := strings.Cut(rest, "\n")
	for name := range strings.SplitSeq(line, " | ") {
		if !sandbox.Bound(strings.Trim(name, `"`)) {
			t.Errorf("%s is not bound", name)
		}
	}
}
