package tool

import (
	"context"
	"slices"
)

// A Scope says on whose behalf tools are called. It travels in the context, so that it also binds
// the calls that one tool makes to another.
type Scope struct {
	Run       string // the run's id; empty for the operator's own calls
	Workspace string // the folder that tools are confined to
	Grant     Grant
	ReadOnly  bool // set within a tool whose effect is read, so that it stays so
	Subagent  bool // a subagent is behind the call, so the parent's own skills are barred
	// Approve, if set, is asked before a tool writes and before a subagent that can write starts.
	Approve Approver
	depth   int
}

// An Approver refuses with an error, which the model is shown. It may be called concurrently.
type Approver func(context.Context, Approval) error

// An Approval asks to let a model change something.
type Approval struct {
	Tools []string // those that write
	Text  string   // the call or the launch in full, without secrets. A model wrote parts of it
}

type scopeKey struct{}

// WithScope returns a context whose tool calls are made under s.
func WithScope(ctx context.Context, s Scope) context.Context {
	return context.WithValue(ctx, scopeKey{}, s)
}

// ScopeOf returns the scope of ctx. A context without one is granted nothing.
func ScopeOf(ctx context.Context) Scope {
	s, _ := ctx.Value(scopeKey{}).(Scope)
	return s
}

// A Grant is the set of tools that a caller may use. The zero Grant allows none.
type Grant struct {
	all   bool
	names []string
}

// GrantAll allows every tool. It is for the operator's own code.
func GrantAll() Grant { return Grant{all: true} }

// GrantOnly allows the named tools.
func GrantOnly(names ...string) Grant { return Grant{names: slices.Clone(names)} }

// Allows reports whether the named tool is granted.
func (g Grant) Allows(name string) bool { return g.all || slices.Contains(g.names, name) }
