package lua

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/errand/errand/event"
	"github.com/errand/errand/tool"
)

const hookTimeout = 10 * time.Second

var errHookTimeout = fmt.Errorf("it took more than %s", hookTimeout)

// A moment is when a hook runs.
type moment int

const (
	preTool moment = iota
	postTool
	preDelegate
	postDelegate
	momentCount
)

var (
	momentNames = []string{preTool: "pre_tool", postTool: "post_tool", preDelegate: "pre_delegate", postDelegate: "post_delegate"}
	// verdicts are the fields of the table that a hook may return.
	verdicts = [][]string{
		preTool: {"deny", "args"}, postTool: {"result", "error"},
		preDelegate: {"deny", "goal", "tools", "persona", "turns"}, postDelegate: {"digest"},
	}
)

// A hookDefinition is one state's call of errand.on.
type hookDefinition struct {
	moment moment
	run    *lua.LFunction
}

// defineHook is errand.on.
func (s *state) defineHook(l *lua.LState) int {
	s.checkLoading(l, "errand.on")
	at := slices.Index(momentNames, l.CheckString(1))
	if at < 0 {
		l.RaiseError("errand.on: there is no hook %q; use %s", l.CheckString(1), strings.Join(momentNames, ", "))
	}
	s.hooks = append(s.hooks, hookDefinition{moment(at), l.CheckFunction(2)})
	return 0
}

// A hook is a plugin's hook in whichever state is free. As a context key, it
// marks the calls that it makes itself.
type hook struct {
	plugin *plugin
	index  int
	moment moment
}

// A verdict is what a hook changed or returned.
type verdict map[string]any

// run shows the hook a table of facts.
func (h *hook) run(ctx context.Context, facts func(*state) *lua.LTable) (v verdict, _ error) {
	if ctx.Value(h) != nil {
		return nil, nil
	}
	// A hook acts for the operator, whoever made the call.
	scope := tool.ScopeOf(ctx)
	scope.Grant, scope.ReadOnly, scope.Approve = tool.GrantAll(), false, nil
	ctx, cancel := context.WithTimeoutCause(context.WithValue(tool.WithScope(ctx, scope), h, true), hookTimeout, errHookTimeout)
	defer cancel()
	err := h.plugin.use(ctx, func(s *state) error {
		run, table := s.hooks[h.index].run, facts(s)
		before, _ := h.changeable(s, table)
		returned, complaint, err := s.call(ctx, run, table)
		if err != nil {
			return err
		} else if returned == lua.LNil && complaint != lua.LNil {
			return errors.New(s.text(complaint))
		}
		// Changing the table in place counts as returning the change.
		if v, err = h.changeable(s, table); err == nil {
			maps.DeleteFunc(v, func(key string, value any) bool { return reflect.DeepEqual(value, before[key]) })
			if returned != lua.LNil && returned != table {
				err = h.addReturned(s, v, returned)
			}
		}
		for key := range before {
			// A hook that erases a result means to hide it. A post_tool hook may swap result and error, though.
			if _, replaced := v[key]; table.RawGetString(key) == lua.LNil && !replaced && (h.moment != postTool || len(v) == 0) {
				err = fmt.Errorf("it set %s to nil; give it a value", key)
			}
		}
		if err != nil {
			return fmt.Errorf("%s %w", placeOf(run), err)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("a %s hook failed: %w", momentNames[h.moment], err)
	}
	return v, nil
}

// changeable copies the facts that the hook may change.
func (h *hook) changeable(s *state, facts *lua.LTable) (_ verdict, err error) {
	v := verdict{}
	for _, key := range verdicts[h.moment] {
		if value := facts.RawGetString(key); value != lua.LNil && err == nil {
			v[key], err = s.export(value)
		}
	}
	return v, err
}

// addReturned refuses what it does not understand: a hook that returns false or
// {denny = …} means to stop something.
func (h *hook) addReturned(s *state, v verdict, returned lua.LValue) error {
	data, err := s.export(returned)
	if err != nil {
		return err
	}
	fields, understood := asRecord(data)
	known := verdicts[h.moment]
	for key, value := range fields {
		v[key], understood = value, understood && slices.Contains(known, key)
	}
	if !understood {
		return fmt.Errorf("it must return nothing, or a table with %s", strings.Join(known, " or "))
	}
	return nil
}

// asRecord takes an empty table for a record too.
func asRecord(data any) (map[string]any, bool) {
	list, isList := data.([]any)
	record, isRecord := data.(map[string]any)
	return record, isRecord || isList && len(list) == 0
}

func (h *hook) denial(v verdict) error {
	switch reason, denies := v["deny"]; {
	case !denies || reason == false:
		return nil
	case reason == true:
		return fmt.Errorf("denied by plugin %s", h.plugin.file.Name())
	default:
		return fmt.Errorf("denied by plugin %s: %s", h.plugin.file.Name(), show(reason))
	}
}

func (s *state) facts(ctx context.Context, fields map[string]any) *lua.LTable {
	table, _ := s.value(fields).(*lua.LTable)
	if run := tool.ScopeOf(ctx).Run; run != "" {
		table.RawSetString("run", lua.LString(run))
	}
	return table
}

func (s *state) callFacts(ctx context.Context, call *tool.Call) *lua.LTable {
	effect := "write"
	if call.Tool.Effect == tool.Read {
		effect = "read"
	}
	return s.facts(ctx, map[string]any{"tool": call.Tool.Name, "args": map[string]any(call.Args), "effect": effect})
}

// BeforeTool runs the pre_tool hooks.
func (all *Plugins) BeforeTool(ctx context.Context, call *tool.Call) error {
	for _, h := range all.hooks[preTool] {
		v, err := h.run(ctx, func(s *state) *lua.LTable { return s.callFacts(ctx, call) })
		if err != nil {
			return fmt.Errorf("denied, because %w", err)
		}
		if err := h.denial(v); err != nil {
			return err
		}
		if args, rewrites := v["args"]; rewrites {
			err = errors.New("args must be a table by name")
			if named, ok := asRecord(args); ok {
				err = call.Rewrite(named)
			}
			if err != nil {
				return fmt.Errorf("denied, because plugin %s rewrote the arguments wrongly: %w", h.plugin.file.Name(), err)
			}
		}
	}
	return nil
}

// AfterTool runs the post_tool hooks. If one fails, the result is withheld, since
// it may have been meant to hide something.
func (all *Plugins) AfterTool(ctx context.Context, call *tool.Call) {
	for _, h := range all.hooks[postTool] {
		v, err := h.run(ctx, func(s *state) *lua.LTable {
			facts := s.callFacts(ctx, call)
			if failure, ok := errors.AsType[*tool.OutputError](call.Err); ok {
				facts.RawSetString("error", lua.LString(failure.Summary+"\n"+failure.Output))
			} else if call.Err != nil {
				facts.RawSetString("error", lua.LString(call.Err.Error()))
			} else {
				facts.RawSetString("result", s.result(call.Tool, call.Result))
			}
			return facts
		})
		if err != nil {
			call.Result, call.Err = nil, fmt.Errorf("the tool ran, but %w", err)
		} else if message, fails := v["error"]; fails && message != false {
			call.Result, call.Err = nil, failure(show(message))
		} else if result, rewrites := v["result"]; rewrites {
			call.Result, call.Err = result, nil
		}
	}
}

// failure keeps the lines after the first as output, which a model is shown more of.
func failure(message string) error {
	if summary, output, found := strings.Cut(message, "\n"); found {
		return &tool.OutputError{Summary: summary, Output: output}
	}
	return errors.New(message)
}

// A Delegation is a run, as hooks see it.
type Delegation struct {
	Goal    string   `json:"goal"`
	Tools   []string `json:"tools"`
	Persona string   `json:"persona"`
	Turns   int      `json:"turns"`
}

func (d Delegation) fields() map[string]any {
	return map[string]any{"goal": d.Goal, "tools": append([]string{}, d.Tools...), "persona": d.Persona, "turns": int64(d.Turns)}
}

// BeforeDelegate runs the pre_delegate hooks, which may change d or deny it.
func (all *Plugins) BeforeDelegate(ctx context.Context, d *Delegation) error {
	for _, h := range all.hooks[preDelegate] {
		v, err := h.run(ctx, func(s *state) *lua.LTable { return s.facts(ctx, d.fields()) })
		if err != nil {
			return fmt.Errorf("denied, because %w", err)
		}
		if err := h.denial(v); err != nil {
			return err
		}
		if err := v.applyTo(d); err != nil {
			return fmt.Errorf("denied, because plugin %s rewrote the task wrongly: goal and persona are strings, tools a list of names, and turns a whole number",
				h.plugin.file.Name())
		}
	}
	return nil
}

func (v verdict) applyTo(d *Delegation) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, d)
}

// AfterDelegate runs the post_delegate hooks, and returns the digest as they leave it.
func (all *Plugins) AfterDelegate(ctx context.Context, d Delegation, end event.RunEnded) (digest string, _ error) {
	for _, h := range all.hooks[postDelegate] {
		v, err := h.run(ctx, func(s *state) *lua.LTable {
			fields := d.fields()
			fields["status"], fields["digest"], fields["turns"] = string(end.Status), end.Digest, int64(end.Turns)
			fields["input_tokens"], fields["output_tokens"] = int64(end.Usage.Input), int64(end.Usage.Output)
			fields["seconds"] = end.Elapsed.Seconds()
			return s.facts(ctx, fields)
		})
		if err != nil {
			return "", err
		}
		if rewritten, ok := v["digest"]; ok {
			end.Digest = show(rewritten)
		}
	}
	return end.Digest, nil
}
