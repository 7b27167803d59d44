package errand

import (
	"context"
	"errors"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/tool"
)

// A Caller says on whose behalf a host works. The zero Caller is the operator, on a new thread.
type Caller struct {
	// Name, if set, gives the caller a [Family] of its own, and [Family.Restore] what an earlier process left it.
	// A model's family is its own too, and ends with the context. Any other caller has the host's.
	Name    string
	Thread  string // a name, under which hosts and processes that share a store share a budget
	IsModel bool   // a model chooses the tasks, which the escalation policy is told
	// Approve, if set, is asked before each write, command, or launch of a subagent that can do either.
	Approve tool.Approver
	// OnEvent, if set, is told the events of this caller's runs.
	OnEvent func(event.Event)
}

// As returns a context under which all calls of this host are c's, and are one thread.
// Without one, each call is the operator's, and a thread of its own.
func (h *Host) As(ctx context.Context, c Caller) context.Context {
	if h.isWorking(ctx) {
		return ctx // a tool cannot shed what binds its caller
	}
	family := h.family
	if c.Name != "" || c.IsModel {
		family = h.runner.NewFamily(c.Name, nil)
	}
	if c.IsModel {
		context.AfterFunc(ctx, func() { family.End(errors.New("its requester has ended")) })
	}
	ctx = h.runner.WithCaller(ctx, run.Caller{Thread: h.runner.Ledger.Thread(c.Thread), Family: family, IsModel: c.IsModel, OnEvent: c.OnEvent})
	return context.WithValue(ctx, scopeKey{h}, tool.Scope{Workspace: h.runner.Workspace, Grant: tool.GrantAll(), Approve: c.Approve})
}

// Under these a context holds the scope that As chose, and the mark of a call that is under way.
type (
	scopeKey   struct{ host *Host }
	workingKey struct{}
)

func (h *Host) isWorking(ctx context.Context) bool { return ctx.Value(workingKey{}) == h }

// begin returns the context of a call, which Close cancels and waits for. A call from within
// a tool stays under the grant, budget and approval of the tool's caller.
func (h *Host) begin(ctx context.Context) (_ context.Context, done func(), _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.life.Err() != nil {
		return nil, nil, ErrClosed
	}
	h.active.Add(1)
	outermost := !h.isWorking(ctx)
	if outermost {
		if ctx.Value(scopeKey{h}) == nil {
			ctx = h.As(ctx, Caller{})
		}
		scope, _ := ctx.Value(scopeKey{h}).(tool.Scope)
		ctx = tool.WithScope(context.WithValue(ctx, workingKey{}, h), scope)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(h.life, func() { cancel(ErrClosed) })
	if caller := h.runner.CallerOf(ctx); outermost {
		caller.Call = ctx
		ctx = h.runner.WithCaller(ctx, caller)
	}
	return ctx, func() {
		stop()
		cancel(run.ErrReturned)
		h.active.Done()
	}, nil
}

// during does work as one call of the host.
func during[T any](ctx context.Context, h *Host, work func(context.Context) (T, error)) (result T, _ error) {
	ctx, done, err := h.begin(ctx)
	if err != nil {
		return result, err
	}
	defer done()
	return work(ctx)
}
