package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/budget"
	"github.com/errand/errand/tool"
)

// ErrWorkerLost ends, for good, a run that may have begun with a tool that writes and whose end is unknown.
var ErrWorkerLost = Fail(Interrupted, errors.New("its worker went away or lost the server. It may have written, so it is not run again; check what it did, and give it another key if it has one"))

// Serve carries out an order as an ordinary run of this host, within the order's bounds.
func (r *Runner) Serve(ctx context.Context, order Order, link Link) Report {
	b := &borrower{link: link, ctx: ctx, progress: link.Earlier()}
	task, err := order.Task.task(Row{})
	task.Key, task.Label, task.Hard = "", "for run "+ShortID(order.ID), order.Hard
	if order.Rule != "" {
		task.Returns = &loop.Contract{Description: order.Rule, Check: func(context.Context, loop.Answer) error { return nil }}
	}
	if b.progress.Writes {
		err = ErrWorkerLost
	}
	if err != nil {
		return Report{Progress: b.progress, Run: r.describe(Info{}, r.Refuse(err))}
	}
	caller, scope := r.CallerOf(ctx), tool.ScopeOf(ctx)
	caller.Thread, caller.IsModel, caller.bounds = r.Ledger.Borrow(order.Terms, b.progress.Entries, b), order.ByModel, &order.Bounds
	scope.Run = order.ID
	ctx = r.WithCaller(tool.WithScope(ctx, scope), caller)
	run, ctx := r.start(ctx, ctx, task, false)
	if !run.Ended() {
		writes := slices.ContainsFunc(run.job.Tools, func(t *tool.Tool) bool { return t.Effect != tool.Read })
		if err := b.tell(func(p *Progress) { p.Writes = writes }); err != nil {
			run.cancel(err)
		}
		run.execute(ctx)
	}
	return r.report(run, b.now())
}

func (r *Runner) report(run *Run, progress Progress) Report {
	report := Report{Progress: progress, Run: run.Info()}
	if run.result.Err != nil {
		return report
	}
	value, err := run.result.datum.Serialize()
	switch report.Value = []byte(value); {
	case len(value) > maxTravelling:
		err = Fail(Overflow, errors.New("an answer of over 1 MiB cannot travel; have it written to a file"))
	case r.Loop.Events.Secrets.Redact(value) != value:
		err = Fail(Denied, errors.New("its answer holds a secret of the worker's, which cannot travel"))
	}
	if err != nil {
		failure := r.Refuse(Fail(InvalidResult, err))
		failure.Turns = run.result.Turns
		report.Run, report.Value = r.describe(report.Run, failure), nil
	}
	return report
}

// A borrower keeps the progress of an order, and is its thread's [budget.Lender].
type borrower struct {
	link Link
	ctx  context.Context

	mu       sync.Mutex
	progress Progress
}

func (b *borrower) now() Progress {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.progress
}

func (b *borrower) tell(change func(*Progress)) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	change(&b.progress)
	return b.link.Tell(b.ctx, b.progress)
}

func (b *borrower) Note(e budget.Entry) {
	e.Call.Workspace = ""
	_ = b.tell(func(p *Progress) { p.Entries = append(slices.Clip(p.Entries), e) }) // it goes with all that follows too
}

func (b *borrower) Borrow(ctx context.Context, input, output int) (int, error) {
	_ = b.tell(func(p *Progress) { p.Want = Want{p.Want.Round + 1, input, output} }) // likewise
	grant, err := b.link.Await(ctx, b.now().Want.Round)
	if err == nil && grant.Refusal != "" {
		err = fmt.Errorf("%w%s", budget.ErrCeiling, strings.TrimPrefix(grant.Refusal, budget.ErrCeiling.Error()))
	}
	return grant.Lent, err
}
