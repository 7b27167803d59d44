package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/errand/errand/event"
)

// DefaultTimeout is how long a call may take if its tool states no Timeout.
const DefaultTimeout = 30 * time.Second

// maxDepth bounds tools and hooks that call tools.
const maxDepth = 16

// A Funnel holds a host's tools and is the only way to call them. It is safe for concurrent use.
type Funnel struct {
	events    *event.Stream
	catalogue atomic.Pointer[catalogue]
	changing  sync.Mutex
}

// NewFunnel returns a funnel for tools that publishes each call to events, which may be nil.
func NewFunnel(events *event.Stream, tools ...*Tool) (*Funnel, error) {
	f := &Funnel{events: events}
	f.catalogue.Store(&catalogue{})
	if err := f.change(func(c *catalogue) { c.fixed = slices.Clone(tools) }); err != nil {
		return nil, err
	}
	return f, nil
}

// Hooks see each call whose grant and arguments are in order.
type Hooks interface {
	// BeforeTool may rewrite the call. An error denies it.
	BeforeTool(ctx context.Context, call *Call) error
	// AfterTool may replace the call's Result and Err.
	AfterTool(ctx context.Context, call *Call)
}

// A Call is a tool call, as hooks see it.
type Call struct {
	Tool   *Tool
	Args   Args
	Result any
	Err    error
}

// Rewrite replaces the arguments, if they pass the same check as the caller's.
func (c *Call) Rewrite(named map[string]any) error {
	args, err := c.Tool.bind(nil, named)
	if err == nil {
		c.Args = args
	}
	return err
}

// Call checks the grant in ctx's [Scope], binds the arguments, runs the hooks and between them the
// named tool under its deadline, and publishes an [event.ToolCall]. Either kind of arguments may be nil.
//
// An error opens with the tool's name, and its text holds no secret. A tool's panic becomes an error.
// If ctx ends, Call returns at once with an error that wraps the cause.
func (f *Funnel) Call(ctx context.Context, name string, positional []any, named map[string]any) (any, error) {
	t, err := f.granted(ctx, name)
	return f.call(ctx, name, t, err, positional, named)
}

// ErrBarred refuses one of the parent's own skills to a subagent.
var ErrBarred = errors.New("this is not callable by subagents, even through a skill")

// CallOwn is Call for a tool that the funnel does not list, and so can grant to no subagent.
func (f *Funnel) CallOwn(ctx context.Context, t *Tool, positional []any, named map[string]any) (any, error) {
	var err error
	if ScopeOf(ctx).Subagent {
		err = ErrBarred
	}
	return f.call(ctx, t.Name, t, err, positional, named)
}

// CallGiven is Call for a tool that the funnel does not list, and that the host has made for one run.
func (f *Funnel) CallGiven(ctx context.Context, t *Tool, positional []any, named map[string]any) (any, error) {
	return f.call(ctx, t.Name, t, nil, positional, named)
}

// call goes on from the check of the grant, whose outcome is err.
func (f *Funnel) call(ctx context.Context, name string, t *Tool, err error, positional []any, named map[string]any) (any, error) {
	scope, start := ScopeOf(ctx), time.Now()
	e := event.ToolCall{Run: scope.Run, Tool: name, Args: positional}
	var call *Call
	if err == nil {
		call, err = admit(scope, t, positional, named)
	}
	if err == nil {
		f.perform(ctx, scope, call)
		e.Args, e.Result, err = call.Tool.inOrder(call.Args), call.Result, call.Err
	}
	if err != nil {
		if e.Result, e.Error = nil, name+": "+err.Error(); f.events != nil {
			e.Error = f.events.Secrets.Redact(e.Error)
		}
		err = &callError{e.Error, err}
	}
	e.Elapsed = time.Since(start)
	f.events.Publish(e)
	return e.Result, err
}

type callError struct {
	text  string
	cause error
}

func (e *callError) Error() string { return e.text }
func (e *callError) Unwrap() error { return e.cause }

func (f *Funnel) granted(ctx context.Context, name string) (*Tool, error) {
	scope := ScopeOf(ctx)
	t, exists := f.Lookup(name)
	var err error
	if !exists && scope.Grant.Allows(name) {
		t, err = f.Find(ctx, name)
	}
	switch {
	case err != nil:
		return nil, err
	case t == nil && (scope.Grant.Allows(name) || !f.IsFixed(name)):
		return nil, fmt.Errorf("there is no such tool; %s", f.offer(scope.Grant))
	case !scope.Grant.Allows(name):
		return nil, fmt.Errorf("this tool is not granted; %s", f.offer(scope.Grant))
	}
	return t, nil
}

func admit(scope Scope, t *Tool, positional []any, named map[string]any) (*Call, error) {
	switch {
	case scope.ReadOnly && t.Effect == Write:
		return nil, errors.New("this tool writes, so one whose effect is read cannot call it")
	case scope.depth >= maxDepth:
		return nil, fmt.Errorf("tools are calling tools more than %d deep", maxDepth)
	}
	args, err := t.bind(positional, named)
	return &Call{Tool: t, Args: args}, err
}

func (f *Funnel) perform(ctx context.Context, scope Scope, call *Call) {
	scope.depth++
	scope.ReadOnly = scope.ReadOnly || call.Tool.Effect == Read
	approve := scope.Approve
	if call.Tool.Effect == Write {
		scope.Approve = nil // one answer covers all that the tool does
	}
	ctx = WithScope(ctx, scope)
	hooks := f.catalogue.Load().hooks
	if hooks != nil {
		if call.Err = hooks.BeforeTool(ctx, call); call.Err != nil {
			return
		}
	}
	if approve != nil && call.Tool.Effect == Write { // after the hooks, which may have changed the call
		if call.Err = approve(ctx, Approval{[]string{call.Tool.Name}, f.describe(call)}); call.Err != nil {
			return
		}
	}
	if call.Result, call.Err = call.Tool.run(ctx, call.Args); hooks != nil && ctx.Err() == nil {
		hooks.AfterTool(ctx, call)
	} else if hooks != nil && call.Err == nil {
		call.Err = context.Cause(ctx) // a result that the hooks have not seen stays here
	}
}

// describe writes a call out whole, for whoever must approve it.
func (f *Funnel) describe(call *Call) string {
	text := "(" + call.Tool.Name
	for _, arg := range call.Tool.inOrder(call.Args) {
		word, _ := EncodeJSON(arg, false) // it is plain data
		text += " " + word
	}
	if f.events != nil {
		text = f.events.Secrets.Redact(text)
	}
	return text + ")"
}

// offer tells a caller what it may use instead.
func (f *Funnel) offer(grant Grant) string {
	names := slices.DeleteFunc(f.Names(), func(name string) bool { return !grant.Allows(name) })
	if len(names) == 0 {
		return "you have no tools"
	}
	return "your tools are " + strings.Join(names, ", ")
}

// inOrder lists args by parameter, up to the last one given.
func (t *Tool) inOrder(args Args) []any {
	list, given := make([]any, len(t.Params)), 0
	for i, p := range t.Params {
		if value, ok := args[p.Name]; ok {
			list[i], given = value, i+1
		}
	}
	return list[:given]
}

var errTimeout = errors.New("timed out")

func (t *Tool) run(ctx context.Context, args Args) (any, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	timeout := cmp.Or(t.Timeout, DefaultTimeout)
	if timeout < 0 {
		timeout = math.MaxInt64
	}
	limited, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
	defer cancel()

	var out outcome
	if t.Cooperative {
		t.attempt(limited, args, func(o outcome) { out = o })
	} else { // one that ignores ctx must not hold up its caller
		done := make(chan outcome, 1)
		go t.attempt(limited, args, func(o outcome) { done <- o })
		select {
		case out = <-done:
		case <-limited.Done():
			out.err = limited.Err()
		}
	}
	switch {
	case out.err == nil || limited.Err() == nil:
		return out.value, out.err
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	if !errors.Is(out.err, errTimeout) { // else it may say where the tool was
		out.err = errTimeout
	}
	return nil, fmt.Errorf("%w after %s; ask for less at a time", out.err, timeout)
}

type outcome struct {
	value any
	err   error
}

// attempt runs the tool, and reports how that ended even if it was by a panic.
func (t *Tool) attempt(ctx context.Context, args Args, report func(outcome)) {
	out := outcome{err: errors.New("the tool stopped without a result")}
	defer func() {
		if cause := recover(); cause != nil {
			out.err = fmt.Errorf("the tool panicked: %v", cause)
		}
		report(out)
	}()
	out.value, out.err = t.Run(ctx, args)
}
