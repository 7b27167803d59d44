package run

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/store"
)

// A Family is the runs of one requester: a script, a conversation, a client's call or an orchestrator.
// It is safe for concurrent use.
type Family struct {
	runner *Runner
	name   string  // under which the store knows it; empty if no later process will ask for it
	heir   *Family // takes its detached runs when it ends; nil for the host's own
	depth  int     // of its requester

	// These need the runner's lock.
	runs    []*Run // that were spawned and are not archived
	unheard []*Run // in the order in which they ended
	active  int    // of runs
	numbers int
	changed chan struct{} // closed when a run ends; nil if nobody waits
	ended   bool
}

// NewFamily returns one with no runs. heir may be nil.
func (r *Runner) NewFamily(name string, heir *Family) *Family {
	return &Family{runner: r, name: name, heir: heir}
}

// Restore takes in the runs that an earlier process of this requester did not announce.
func (f *Family) Restore(ctx context.Context, workspace string) error {
	rows, err := f.runner.Store.Inherit(ctx, store.Place(workspace), f.name)
	for _, row := range rows {
		if !slices.ContainsFunc(f.Runs(), func(run *Run) bool { return run.Handle() == row.ID }) {
			f.adoptRow(row)
		}
	}
	return err
}

// add takes in a run that has not ended. A nil family is that of a caller who may have none.
func (f *Family) add(run *Run) {
	if f == nil {
		return
	}
	f.runner.mu.Lock()
	defer f.runner.mu.Unlock()
	for f.ended && f.heir != nil { // only a tool that outlived its run comes this late
		if f = f.heir; !run.Detached() {
			run.cancel(ErrStopped)
		}
	}
	f.join(run)
}

func (f *Family) join(run *Run) {
	if run.family = f; !run.task.spawned {
		return
	}
	if len(f.runs) == cap(f.runs) {
		f.archive()
	}
	f.numbers++
	f.active++
	run.number, f.runs = f.numbers, append(f.runs, run)
}

// settle needs the lock.
func (f *Family) settle(run *Run) {
	if f != nil && run.task.spawned {
		if f.active--; run.unheard {
			f.unheard = append(f.unheard, run)
		}
		f.notify()
	}
}

func (f *Family) notify() {
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}

// hear notes that the requester needs no announcement of a run. It needs the lock.
func (f *Family) hear(run *Run) {
	if f != nil && run.unheard {
		if run.unheard = false; f.name != "" {
			f.runner.Store.Announced(context.Background(), run.info.ID)
		}
	}
}

// Take returns the runs that have ended unawaited since it was last called. Each is returned once.
func (f *Family) Take() []*Run { return f.take(true) }

// take leaves it to its caller to tell the store, unless it is told to.
func (f *Family) take(tell bool) (runs []*Run) {
	f.runner.mu.Lock()
	defer f.runner.mu.Unlock()
	for _, run := range f.unheard {
		if run.isNews() {
			if runs = append(runs, run); tell {
				f.hear(run)
			}
			run.unheard = false
		}
	}
	f.unheard = nil
	return runs
}

// isNews needs the lock.
func (run *Run) isNews() bool { return run.unheard && run.waiters == 0 }

// AwaitNews waits until a run has ended that has an announcement, which it leaves to be taken.
// It is false if none is left, or ctx ends first.
func (f *Family) AwaitNews(ctx context.Context) bool {
	for {
		next, expected := f.Next()
		f.runner.mu.Lock()
		ended := slices.DeleteFunc(slices.Clone(f.unheard), func(run *Run) bool { return !run.isNews() })
		f.runner.mu.Unlock()
		if len(Announcements(ended)) > 0 {
			return true
		}
		f.runner.mu.Lock()
		for _, run := range ended {
			f.hear(run)
		}
		f.runner.mu.Unlock()
		if !expected {
			return false
		}
		select {
		case <-next:
		case <-ctx.Done():
			return false
		}
	}
}

// Next returns a channel that is closed when Take may have something, and whether it ever will.
func (f *Family) Next() (_ <-chan struct{}, expected bool) {
	f.runner.mu.Lock()
	defer f.runner.mu.Unlock()
	if f.changed == nil {
		f.changed = make(chan struct{})
	}
	next, ready := f.changed, slices.ContainsFunc(f.unheard, (*Run).isNews)
	if ready {
		f.notify()
	}
	return next, ready || f.active > 0
}

// Yield waits for the next runs to end, and returns none only if none is left. If ctx ends first, they are stopped.
func (f *Family) Yield(ctx context.Context) (runs []*Run) {
	f.runner.CallerOf(ctx).run.idle(ctx, func() {
		for runs = f.Take(); len(runs) == 0; runs = f.Take() {
			next, expected := f.Next()
			if !expected {
				return
			}
			select {
			case <-next:
			case <-ctx.Done():
				stop(f.Runs(), context.Cause(ctx), false)
				return
			}
		}
	})
	return runs
}

// End stops the runs that are not detached, and returns them. The detached pass to the heir.
func (f *Family) End(cause error) (stopped []*Run) {
	if f == nil {
		return nil
	}
	f.runner.mu.Lock()
	f.ended = true
	for _, run := range f.runs {
		switch {
		case run.Ended():
		case !run.Detached():
			stopped = append(stopped, run)
			f.hear(run)
		case f.heir != nil && run.family == f:
			f.active--
			f.heir.join(run)
		}
	}
	f.runner.mu.Unlock()
	stop(stopped, fmt.Errorf("%w: %w", cause, context.Canceled), false)
	return stopped
}

// archive needs the lock.
func (f *Family) archive() {
	before := time.Now().Add(-f.runner.ArchiveAfter())
	f.runs = slices.DeleteFunc(f.runs, func(run *Run) bool {
		return run.Ended() && !run.unheard && (run.info.Cleanup || run.info.Ended.Before(before))
	})
	f.unheard = slices.DeleteFunc(f.unheard, func(run *Run) bool { return !run.unheard })
}

// ArchiveAfter is how long a finished run stays in the lists.
func (r *Runner) ArchiveAfter() time.Duration {
	return time.Duration(r.Limits.ArchiveAfterMinutes) * time.Minute
}

// Runs returns the spawned runs that are not archived, oldest first.
func (f *Family) Runs() []*Run {
	f.runner.mu.Lock()
	defer f.runner.mu.Unlock()
	f.archive()
	return slices.Clone(f.runs)
}

// Active returns those that have not ended.
func (f *Family) Active() []*Run { return slices.DeleteFunc(f.Runs(), (*Run).Ended) }

// Find returns the runs that a target names: all, last, a number in the list, a name, a key, an id, or the start of a name or an id.
func (f *Family) Find(target string) ([]*Run, error) {
	runs := f.Runs()
	if target = strings.TrimSpace(target); target == "all" {
		return runs, nil
	} else if target == "last" && len(runs) > 0 {
		return runs[len(runs)-1:], nil
	}
	number, _ := strconv.Atoi(strings.TrimPrefix(target, "#"))
	f.runner.mu.Lock()
	defer f.runner.mu.Unlock()
	for _, matches := range []func(*Run) bool{
		func(run *Run) bool { return run.number == number || run.info.ID == target || run.info.Key == target },
		func(run *Run) bool { return run.info.Name == target && !run.Ended() }, // a name can be used again
		func(run *Run) bool { return run.info.Name == target || run.info.Label == target },
		func(run *Run) bool {
			return strings.HasPrefix(run.info.Name, target) || len(target) >= 4 && strings.HasPrefix(run.info.ID, target)
		},
	} {
		switch found := slices.DeleteFunc(slices.Clone(runs), func(run *Run) bool { return target == "" || !matches(run) }); len(found) {
		case 0:
		case 1:
			return found, nil
		default:
			return nil, fmt.Errorf("%q could be run %d or run %d; give its number", target, found[0].number, found[1].number)
		}
	}
	return nil, fmt.Errorf("none of your runs is %q; give a name, a number from the list, an id, last or all", f.runner.line(target, labelLength))
}
