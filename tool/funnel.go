package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/event"
)

// DefaultTimeout is how long a call may take if its tool states no Timeout.
const DefaultTimeout = 30 * time.Second

// A Funnel holds a host's tools and is the only way to call them. It is safe for concurrent use.
type Funnel struct {
	events *event.Stream
	tools  []*Tool
	byName map[string]*Tool
}

// NewFunnel returns a funnel for tools that publishes each call to events, which may be nil.
func NewFunnel(events *event.Stream, tools ...*Tool) (*Funnel, error) {
	f := &Funnel{events: events, tools: slices.Clone(tools), byName: make(map[string]*Tool, len(tools))}
	for _, t := range tools {
		if err := t.validate(); err != nil {
			return nil, fmt.Errorf("tool %q: %w", t.Name, err)
		}
		if f.byName[t.Name] != nil {
			return nil, fmt.Errorf("tool %q is defined twice", t.Name)
		}
		f.byName[t.Name] = t
	}
	return f, nil
}

func (t *Tool) validate() error {
	if t.Name == "" || t.Run == nil {
		return errors.New("a tool needs a Name and a Run function")
	}
	for i, p := range t.Params {
		switch {
		case p.Name == "" || slices.ContainsFunc(t.Params[:i], func(q Param) bool { return sameName(p.Name, q.Name) }):
			return fmt.Errorf("parameter %d needs a name of its own", i+1)
		case p.Type.noun() == "":
			return fmt.Errorf("parameter %s has the unknown type %q", p.Name, p.Type)
		case i > 0 && t.Params[i-1].Optional && !p.Optional:
			return fmt.Errorf("required parameter %s follows an optional one", p.Name)
		}
	}
	return nil
}

// Tools returns every tool, in the order given to [NewFunnel].
func (f *Funnel) Tools() []*Tool { return slices.Clone(f.tools) }

// Lookup returns the named tool, if there is one.
func (f *Funnel) Lookup(name string) (*Tool, bool) {
	t, ok := f.byName[name]
	return t, ok
}

// Call checks the grant in ctx's [Scope], binds the arguments, runs the named tool under its
// deadline and publishes an [event.ToolCall]. Either kind of arguments may be nil.
//
// An error opens with the tool's name. A tool's panic becomes an error. If ctx ends, Call returns
// at once with an error that wraps the cause.
func (f *Funnel) Call(ctx context.Context, name string, positional []any, named map[string]any) (any, error) {
	scope, start := ScopeOf(ctx), time.Now()
	call := event.ToolCall{Run: scope.Run, Tool: name, Args: positional}
	t, args, err := f.admit(scope.Grant, name, positional, named)
	if err == nil {
		call.Args = t.inOrder(args)
		call.Result, err = t.run(ctx, args)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
		call.Result, call.Error = nil, err.Error()
	}
	call.Elapsed = time.Since(start)
	f.events.Publish(call)
	return call.Result, err
}

func (f *Funnel) admit(grant Grant, name string, positional []any, named map[string]any) (*Tool, Args, error) {
	t, ok := f.byName[name]
	if !ok {
		return nil, nil, fmt.Errorf("there is no such tool; %s", f.offer(grant))
	}
	if !grant.Allows(name) {
		return nil, nil, fmt.Errorf("this tool is not granted; %s", f.offer(grant))
	}
	args, err := t.bind(positional, named)
	return t, args, err
}

// offer tells a caller what it may use instead.
func (f *Funnel) offer(grant Grant) string {
	var names []string
	for _, t := range f.tools {
		if grant.Allows(t.Name) {
			names = append(names, t.Name)
		}
	}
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

// run gives the tool a goroutine of its own, so that one that ignores ctx cannot hold up its caller.
func (t *Tool) run(ctx context.Context, args Args) (any, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	timeout := cmp.Or(t.Timeout, DefaultTimeout)
	limited, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
	defer cancel()

	type outcome struct {
		value any
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		out := outcome{err: errors.New("the tool stopped without a result")}
		defer func() {
			if cause := recover(); cause != nil {
				out.err = fmt.Errorf("the tool panicked: %v", cause)
			}
			done <- out
		}()
		out.value, out.err = t.Run(limited, args)
	}()

	select {
	case out := <-done:
		if out.err == nil || limited.Err() == nil {
			return out.value, out.err
		}
	case <-limited.Done():
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%w after %s; ask for less at a time", errTimeout, timeout)
}
