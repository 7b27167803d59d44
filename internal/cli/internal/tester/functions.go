package tester

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/errand/errand"
	"github.com/errand/errand/bridge/lua"
	"github.com/errand/errand/tool"
)

// functions are what tests in either language are built from.
func (t *trial) functions() map[string]lua.Function {
	return map[string]lua.Function{
		"begin_test": func(_ context.Context, args []any) (any, error) {
			t.names = append(t.names, fmt.Sprint(args...))
			return len(t.names)-1 == t.wanted, nil
		},
		"expect":        expect,
		"expect_text":   expectText,
		"stub_http":     t.stubs.addAnswer,
		"stub_model":    t.stubs.addReplies,
		"stub_env":      t.stubs.setVariable,
		"http_requests": t.stubs.listRequests,
		"model_prompts": t.stubs.listPrompts,
		"call":          t.call,
		"delegate":      t.delegate,
	}
}

// unpack stores arguments in targets, of which the first few are required.
func unpack(args []any, usage string, required int, targets ...any) error {
	if len(args) < required || len(args) > len(targets) {
		return fmt.Errorf("got %d arguments; give %s", len(args), usage)
	}
	for i, arg := range args {
		text := show(arg)
		if _, wantsList := targets[i].(*[]string); text == "[]" && !wantsList {
			continue // an empty table
		}
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.DisallowUnknownFields(); decoder.Decode(targets[i]) != nil {
			return fmt.Errorf("argument %d is %s; give %s", i+1, text, usage)
		}
	}
	return nil
}

// show writes data as JSON, in which equal data reads the same.
func show(data any) string {
	text, err := tool.EncodeJSON(data, false)
	if err != nil {
		return fmt.Sprint(data)
	}
	return text
}

func expect(_ context.Context, args []any) (any, error) {
	if len(args) != 2 {
		return nil, fmt.Errorf("expect got %d arguments; give the value, and what it should be", len(args))
	}
	got, want := show(args[0]), show(args[1])
	if got == want && strings.Contains(got, `\ufffd`) { // JSON writes every stray byte alike
		got, want = fmt.Sprintf("%q", args[0]), fmt.Sprintf("%q", args[1])
	}
	if got != want {
		return nil, fmt.Errorf("got %s, want %s", got, want)
	}
	return tool.None, nil
}

func expectText(_ context.Context, args []any) (any, error) {
	var text, part string
	if err := unpack(args, "a text, and a part that it should hold", 2, &text, &part); err != nil {
		return nil, err
	}
	if !strings.Contains(text, part) {
		return nil, fmt.Errorf("got %q, want it to hold %q", text, part)
	}
	return tool.None, nil
}

func (t *trial) call(ctx context.Context, args []any) (any, error) {
	args = append(args, nil, nil)
	positional, named, err := lua.Arguments(args[1])
	if err != nil {
		return nil, err
	}
	return t.host.CallTool(ctx, fmt.Sprint(args[0]), positional, named)
}

func (t *trial) delegate(ctx context.Context, args []any) (any, error) {
	var d lua.Delegation
	if err := unpack(args, "a table with goal, and perhaps tools, persona and turns", 1, &d); err != nil {
		return nil, err
	}
	return t.host.Delegate(ctx, errand.Task{Goal: d.Goal, Tools: d.Tools, Persona: d.Persona, Turns: d.Turns}).Digest, nil
}
