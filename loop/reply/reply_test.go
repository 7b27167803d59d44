package reply_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/errand/errand/loop/reply"
	"github.com/errand/errand/tool/files"
)

var scope = reply.Scope{
	Tools: files.Tools(files.Options{}),
	Bound: func(name string) bool {
		return slices.Contains(strings.Fields("n list max define let lambda emit read-file write-file"), name)
	},
	Variable: func(name string) bool { return name == "n" },
}

// refused stands for a step that does not run.
const refused = "!"

func mended(m reply.Message) string {
	var lines []string
	for _, step := range reply.Scan(m, scope).Steps {
		if f, err := reply.Mend(step, scope); err != nil {
			lines = append(lines, refused)
		} else {
			lines = append(lines, f.String())
		}
	}
	return strings.Join(lines, " ")
}

const (
	readA  = `(read-file "a")`
	writeA = `(write-file "a" "x")`
	emitOK = `(emit "ok")`
)

func check(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if got := mended(reply.Message{Content: c[0]}); got != c[1] {
			t.Errorf("reply %q\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestSchemePassesThrough(t *testing.T) {
	for _, source := range []string{
		`(list 'a 'b '(c "d" . e) '())`,
		"(emit `(1 ,n ,@(list 2)))",
		`(list #\( #\) #\" #\; #\' #\space #\a #\“ #\,)`,
		`(list #(1 "a" b) #u8(1 2) #t #false 1/2 -3.5e2 #xFF #:key)`,
		`(list '|a b| '#0=(1 . #0#))`,
		`(emit 'done)`,
		`(emit 'a 'b)`,
		`(emit (if (eq? n 'a) "the dogs' bowls" 'b))`,
		`((lambda (x) x) (read-file "a"))`,
		`(let ((a.txt "b")) (read-file a.txt))`,
		`(define (f) (read-file later))`,
		`(emit "Total: " n " files")`,
		`(emit "Total: " typo " files")`,
		`(list '(read_file a))`,
	} {
		check(t, [][2]string{{source, source}})
	}
	check(t, [][2]string{
		{"(let ([a 1]) ; it's \"a\n #| x #| ) |# |# #;(b \")\") a)", "(let ((a 1)) a)"},
		{"(define (f)\n(list 1)\n)", "(define (f) (list 1))"},
		{"(write-file\n\"a\"\n\"x\")", writeA},
	})
}

func TestReasoningNeverRuns(t *testing.T) {
	for _, tags := range [][2]string{
		{"<think>", "</think>"}, {"<THINKING>", "</THINKING>"}, {"<thought>", "</thought>"},
		{"<reasoning>", "</reasoning>"}, {"[THINK]", "[/THINK]"}, {"◁think▷", "◁/think▷"},
		{"<seed:think>", "</seed:think>"}, {"<|begin_of_thought|>", "<|end_of_thought|>"},
		{"<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"},
	} {
		check(t, [][2]string{
			{tags[0] + "\n" + writeA + "\n(emit \"open\n" + tags[1] + emitOK, emitOK},
			{tags[0] + "\n" + writeA, ""},
		})
	}
	check(t, [][2]string{
		{writeA + "\n</think>\n" + emitOK, emitOK},
		{"(emit \"draft\n</think>\n" + emitOK, emitOK},
		{"(list 1\n</think>\n" + emitOK, emitOK},
		{writeA + "\nResult: \"fine\"\n(emit \"draft\")\n</think>\n" + emitOK, emitOK},
		{readA + "<think>\n" + writeA + "</think>" + emitOK, readA + " " + emitOK},
		{strings.Repeat(writeA+"\n", 300) + "</think>", ""},
	})
}

func TestReplyEndsAtEndTokensAndInventedResults(t *testing.T) {
	for _, end := range []string{
		"<|im_end|>", "<|eot_id|>", "<|endoftext|>", "<end_of_turn>", "</s>", "<|end|>", "<｜end▁of▁sentence｜>",
		"<|im_start|>user", "<|im_start|>assistant", " ; done<|im_end|>", "[INST]",
		"\nLAST_RESULTS:", "\n**Observation:** hello", "\n### Result: hello", "\n<tool_response>", ` => "hello"`,
		"\nTool output: hello", "\nTURN 2 of 8", "\nUser: go on", "\nread-file \"a\" returned:",
	} {
		check(t, [][2]string{{readA + end + "\n" + writeA, readA}})
	}
	check(t, [][2]string{
		{"<|im_start|>assistant\n" + emitOK, emitOK},
		{"Result: it is there.\n" + emitOK, emitOK},
		{`(emit "ok"<|im_end|>`, emitOK},
	})
}

func TestProse(t *testing.T) {
	check(t, [][2]string{
		{"```scheme " + readA + "```", readA},
		{"* **" + readA + "**\n1) " + readA + "\n> " + readA, readA + " " + readA + " " + readA},
		{"\ufeff" + readA + ",\r\n" + readA, readA + " " + readA},
		{"[" + readA + ", " + writeA + "]", readA + " " + writeA},
		{"<answer>" + emitOK + "</answer>", emitOK},
		{"(Note: that's all)\n(see the file above)\n" + emitOK, emitOK},
		{"So: `" + emitOK + "`.", emitOK},
		{"I will " + emitOK + " when I know.", ""},
		{"First " + readA + " then " + emitOK, ""},
		{readA + "\nThen " + emitOK, readA},
		{readA + " but not " + writeA, readA},
		{"Not (write-file \"a\" \"x\n" + readA + "\n\")", ""},
		{writeA + " would destroy it.", refused},
		{writeA + " - saves it", writeA},
		{writeA + "\nThe 5\" disk is next (see \"b\")", writeA},
	})
}

func TestStrings(t *testing.T) {
	check(t, [][2]string{
		{`(emit "\u00e9\ud83d\ude00 \ud83d \u12 \x41;")`, `(emit "é😀 \\ud83d \\u12 \\x41;")`},
		{`(emit “a “b” "c"”)`, `(emit "a “b” \"c\"")`},
		{`(emit ‘it’s ok’)`, `(emit "it’s ok")`},
		{`(emit 'it's "ok"')`, `(emit "it's \"ok\"")`},
		{`(emit \"ok\")`, emitOK},
		{`(emit (list 'a b' ''))`, `(emit (list "a b" ""))`},
		{"(read-file `a`)", readA},
		{`(write-file 'a', 'it\'s')`, `(write-file "a" "it's")`},
		{"(write-file 'a' 'f('x')\ng('y')')", refused},
		{`(write-file "a" "size (5") is big")`, refused},
		{"(write-file \"a\" \"size (5\")\nis big\")", refused},
		{"(write-file \"a\" \"size (5\")\n" + writeA + "\n\")", refused + " " + refused},
		{`(emit "the "max" value")`, `(emit "the \"max\" value")`},
		{`(emit "the 5" disk")`, `(emit "the 5\" disk")`},
		{`(emit "size (5") is big")`, `(emit "size (5\") is big")`},
		{`(emit "say "a; b" now")`, `(emit "say \"a; b\" now")`},
		{`(emit "ok”)`, emitOK},
		{`(emit "half of`, refused},
	})
}

func TestMissingClosers(t *testing.T) {
	check(t, [][2]string{
		{`(emit "ok"`, emitOK},
		{"```\n(emit \"ok\"\n```", emitOK},
		{"(emit \"ok\"\nThat's the 5\" disk.", emitOK},
		{"(read-file \"a\"\n(read-file \"a\"\n", readA + " " + readA},
		{`(emit (list (read-file "a")`, `(emit (list ` + readA + `))`},
		{`(emit 20`, refused},
		{`(write-file "a" "x"`, refused},
		{"(write-file \"a\"\n" + readA, refused + " " + readA},
		{"(define x (list 1)\n(emit x)", refused},
		{strings.Repeat("(", 100_000), refused},
	})
}

func TestOtherCallSyntaxes(t *testing.T) {
	for _, source := range []string{
		`(read_file a)`, `(ReadFile "a")`, `(read-file :path "a")`, `(read-file path="a")`, `(read-file file: 'a')`,
		`read_file("a")`, `read-file "a"`, `read_file(path='a')`,
		`{"name": "read-file", "parameters": {"path": "a", "start": null}}`,
		"```json\n{\"tool\": \"read_file\", \"args\": [\"a\"]}\n```",
		`Let me look. <tool_call>{"name": "read_file", "arguments": "{\"file\": \"a\"}"}</tool_call>`,
		`{"tool_calls": [{"function": {"name": "functions.read_file", "arguments": {"path": "a"}}}]}`,
		`[TOOL_CALLS][{"name": "read_file", "arguments": {"path": "a"}}]`,
		`[TOOL_CALLS]read_file[ARGS]{"path": "a"}`,
		`<|python_tag|>{"name": "read_file", "parameters": {"path": "a"}}<|eom_id|>`,
		`<function=read_file>{"path": "a"}</function>`,
		"<function=read_file>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>",
		"<tool_call><function=read_file><parameter=path>a</parameter></tool_call>",
		`<invoke name="read-file"><parameter name="path">a</parameter></invoke>`,
		`<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>{"path": "a"}<|call|>`,
	} {
		check(t, [][2]string{{source, readA}})
	}
	check(t, [][2]string{
		{`{"name": "write_file", "arguments": {"text": "x", "path": "a"}}`, writeA},
		{`{"name": "emit", "arguments": {"answer": "ok"}}`, emitOK},
		{"<function=write-file><parameter=text>\n\"a\\n\"\n\n</parameter><parameter=path>a</parameter></function>", `(write-file "a" "\"a\\n\"\n")`},
		{`{"name": "write_file", "arguments": {"path": "a", "mode": "w"}}`, `(write-file "a" #:mode "w")`},
		{`{"name": "write_file", "arguments": {"path": "a", "text": "x", "append": true}}`, `(write-file "a" "x" #:append #t)`},
		{"{\"name\": \"write_file\", \"arguments\": {\"path\": \"a\", \"text\": \"\n" + readA, refused},
		{"<function=write-file><parameter=path>a</parameter><parameter=text>half", refused},
		{"<function=write-file><parameter=path>a</parameter><parameter=text>x</parameter>", refused},
		{`write_file("a", "x")`, refused},
		{`(write-file a "x")`, `(write-file a "x")`},
		{`(define (emit x) x)`, refused},
		{`{"name": "Ada", "note": "</think>"}` + "\n" + emitOK, emitOK},
	})
}

func TestMessageFields(t *testing.T) {
	read := []reply.Call{{Name: "read_file", Arguments: `{"path": "a"}`}}
	for _, c := range []struct {
		message reply.Message
		want    string
	}{
		{reply.Message{Content: emitOK, Calls: read}, readA + " " + emitOK},
		{reply.Message{Content: readA, Calls: read}, readA},
		{reply.Message{Calls: []reply.Call{{Name: "write-file", Arguments: `{"path": "a", "text": "ha`}}}, refused},
		{reply.Message{Calls: []reply.Call{{Name: `f) (write-file "a" "x"`}}}, refused},
		{reply.Message{Reasoning: "(emit \"draft\")\nNo, " + emitOK}, emitOK},
		{reply.Message{Reasoning: emitOK + "\nbut wait"}, ""},
		{reply.Message{Reasoning: emitOK, Truncated: true}, ""},
		{reply.Message{Reasoning: writeA + "\n" + emitOK}, ""},
		{reply.Message{Reasoning: "(emit " + readA + ")"}, ""},
		{reply.Message{Content: `(emit "ok"`, Truncated: true}, refused},
		{reply.Message{Content: readA + "\n(write-file \"a\" \"ha", Truncated: true}, readA + " " + refused},
		{reply.Message{Content: "I might\n" + writeA + "\nbut wait", Truncated: true}, ""},
	} {
		if got := mended(c.message); got != c.want {
			t.Errorf("%+v\n got %s\nwant %s", c.message, got, c.want)
		}
	}
}

func TestProseLeavesOutReasoningAndInvention(t *testing.T) {
	got := reply.Scan(reply.Message{Content: "<think>hm</think> It is 20.\nLAST_RESULTS: x"}, scope)
	if diff := cmp.Diff(reply.Reply{Prose: "It is 20.", Invented: true}, got); diff != "" {
		t.Error(diff)
	}
}
