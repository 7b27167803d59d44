package swarm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/tool/stage"
)

// An attempt is one go of a swarm, from its lease to its receipt.
type attempt struct {
	*swarm
	receipt  Receipt
	lease    *lease                // nil if it needs none
	roadmap  map[string]store.Item // as it was at the start
	refusals []Finding             // of the attempt before
	commands *semaphore.Weighted   // of gates
}

func (s *swarm) attempt(ctx context.Context, again []string) *Receipt {
	pool := cmp.Or(s.Pool, s.Limits.Pool)
	a := &attempt{swarm: s, commands: semaphore.NewWeighted(int64(pool)), roadmap: map[string]store.Item{}}
	a.receipt = Receipt{Version: receiptVersion, ID: s.id, Attempt: 1, Workspace: s.workspace, Started: time.Now()}
	if s.last != nil {
		a.receipt.Attempt, a.refusals = s.last.Attempt+1, s.last.Findings
	} else {
		s.discard()
	}
	err := a.open(ctx)
	if err == nil {
		needy := a.needy(again)
		s.DryRun = s.DryRun || s.shown && len(needy) > 0 // who asked to see the changes has not seen these
		s.shown = s.DryRun
		a.runLanes(model.WithPool(ctx, pool), needy)
		err = a.decide(ctx)
	}
	if err != nil {
		a.refuse(a.findingOf(ctx, err))
	}
	if s.last = a.close(context.WithoutCancel(ctx)); s.last.Sealed {
		s.discard()
	} else {
		s.keep(s)
	}
	return s.last
}

// A storeError is a failure of the store, after which nothing may be changed.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

func inStore(err error) error {
	if err == nil {
		return nil
	}
	return storeError{err}
}

// open puts the attempt on record, and takes its lease.
func (a *attempt) open(ctx context.Context) error {
	var globs []string
	for _, l := range a.lanes {
		if l.Mode == Mutation {
			globs = append(globs, l.globs...)
		}
	}
	if globs != nil { // the yard is also what tells the next start to look for a commit
		if _, err := a.makeYard(); err != nil {
			return inStore(err)
		}
	}
	if err := a.saveUnderWay(ctx); err != nil {
		return err
	}
	if globs != nil && !a.DryRun {
		if err := a.takeLease(ctx, slices.Compact(slices.Sorted(slices.Values(globs)))); err != nil {
			return err
		}
	}
	items, err := a.Runner.Store.Roadmap(ctx, a.workspace)
	for _, item := range items {
		a.roadmap[item.ID] = item
	}
	return inStore(err)
}

// needy returns the lanes to run: all at first, and later those that are named, at fault, or after such a one.
func (a *attempt) needy(named []string) map[*lane]bool {
	atFault := map[*lane]bool{}
	m := a.merge(a.succeeded())
	_, _ = m.compare() // a failure comes up again at the gate
	for _, f := range m.faults {
		if f.code == Overlap { // or they would only collide again
			f.lanes[1].follow(f.lanes[0])
			f.lanes = f.lanes[1:]
		}
		for _, l := range f.lanes {
			atFault[l] = true
		}
	}
	a.lanes, _ = inOrder(a.lanes) // the new edges all lead to earlier lanes
	needy := map[*lane]bool{}
	for _, l := range a.lanes {
		asked := slices.Contains(named, l.Name)
		outdated := slices.ContainsFunc(l.after, func(earlier *lane) bool { return needy[earlier] || !earlier.succeeded() })
		l.report.Reused = true
		switch {
		case l.succeeded() && !asked && !atFault[l] && !outdated:
		case len(l.report.Effects) > 0 && !asked:
			l.reset()
			a.announce(l, blocked, "it is not run again unasked, since it called "+l.report.Effects[0].Tool+", which cannot be undone")
		default:
			needy[l], l.report.Reused = true, false
		}
	}
	return needy
}

func (a *attempt) succeeded() []*lane {
	return slices.DeleteFunc(slices.Clone(a.lanes), func(l *lane) bool { return !l.succeeded() })
}

func (a *attempt) runLanes(ctx context.Context, needy map[*lane]bool) {
	for _, l := range a.lanes {
		if l.done = make(chan struct{}); needy[l] {
			l.reset()
			a.announce(l, event.StatusQueued, "")
		}
	}
	var group sync.WaitGroup
	for _, l := range a.lanes {
		group.Go(func() {
			defer close(l.done)
			if needy[l] {
				a.work(ctx, l)
			}
		})
	}
	group.Wait()
}

// decide is the merge gate. If nothing is found, it commits.
func (a *attempt) decide(ctx context.Context) error {
	for _, l := range a.lanes {
		if !l.succeeded() {
			a.refuse(l.failure())
		}
	}
	m := a.merge(a.succeeded())
	_, err := m.compare()
	if a.report(m); err != nil {
		return err
	}
	if a.DryRun {
		a.receipt.Diff = a.Runner.Loop.Events.Secrets.Redact(stage.Diff(a.workspace, m.changes, a.Files.IsSecret))
	}
	if a.Gate != nil && a.receipt.Findings == nil {
		evidence, err := a.gate(ctx, a.Gate, stage.New(a.workspace, a.makeYard, m.changes), "")
		if a.receipt.Evidence = []string{evidence}; err != nil {
			a.refuse(Finding{Code: GateFailed, Message: "on the combined result, " + evidence})
		}
	}
	if err := context.Cause(ctx); err != nil || a.DryRun {
		return err
	} else if a.receipt.Findings != nil {
		return a.lease.loss()
	} else if a.lease == nil {
		return a.seal(context.WithoutCancel(ctx))
	}
	return a.commit(ctx, m)
}

func (a *attempt) refuse(f Finding) {
	f.Message, f.Remedy = a.line(f.Message, 4*textLength), cmp.Or(f.Remedy, remedies[f.Code])
	a.receipt.Findings = append(a.receipt.Findings, f)
}

func (a *attempt) findingOf(ctx context.Context, err error) Finding {
	f := Finding{Code: CommitFailed, Message: err.Error()}
	_, ofStore := errors.AsType[storeError](err)
	switch changed, isChange := errors.AsType[stage.ChangedError](err); {
	case errors.Is(err, store.ErrLost):
		f.Code, f.Message = LeaseLost, store.ErrLost.Error()+", since it was not renewed in time"
	case errors.Is(err, store.ErrHeld):
		f.Code = LeaseHeld
	case isChange:
		f.Code, f.Paths = ChangedMeanwhile, []string{string(changed)}
	case ctx.Err() != nil && errors.Is(err, context.Cause(ctx)):
		f.Code, f.Message = Cancelled, fmt.Sprint("the swarm was stopped: ", err)
	case ofStore:
		f.Code = StoreUnavailable
	}
	return f
}

// saveUnderWay stores the receipt that holds if this process dies.
func (a *attempt) saveUnderWay(ctx context.Context) error {
	r := a.draft(Interrupted)
	for i, l := range r.Lanes {
		if l.Status != event.StatusOK {
			r.Lanes[i].Status = event.StatusInterrupted
		}
	}
	r.Findings = append(slices.Clip(r.Findings), Finding{
		Code: Cancelled, Message: "its process ended, and nothing was merged",
		Remedy: "See with errand runs what the interrupted lanes had done, which this receipt lacks; then run the swarm again.",
	})
	_, row := a.sign(r)
	row.UnderWay = true
	return inStore(a.Runner.Store.SaveReceipt(ctx, row))
}

// close gives up the lease, and returns the receipt.
func (a *attempt) close(ctx context.Context) *Receipt {
	if a.lease.end(ctx); a.receipt.Sealed {
		return &a.receipt
	}
	status := Refused
	if a.DryRun && a.receipt.Findings == nil {
		status = DryRun
	}
	finish := func() (*Receipt, store.Receipt) {
		r := a.draft(status)
		r.Patches, _ = a.reconcile(a.roadmap, status)
		return a.sign(r)
	}
	receipt, row := finish()
	err := a.Runner.Store.SaveReceipt(ctx, row)
	if err != nil && !slices.ContainsFunc(a.receipt.Findings, func(f Finding) bool { return f.Code == StoreUnavailable }) {
		a.refuse(Finding{Code: StoreUnavailable, Message: err.Error()})
		status = Refused
		receipt, _ = finish()
	}
	return receipt
}
