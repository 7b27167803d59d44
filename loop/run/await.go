package run

import (
	"context"
	"slices"
	"sync"
)

// Await returns the run's result. If ctx ends first, the run is stopped, or if detached left to go on.
func (run *Run) Await(ctx context.Context) Result { return AwaitAll(ctx, []*Run{run})[0] }

// AwaitAll is Await for several runs of one runner, none of which is announced.
func AwaitAll(ctx context.Context, runs []*Run) []Result {
	results := make([]Result, len(runs))
	if len(runs) == 0 {
		return results
	}
	r := runs[0].runner
	r.mu.Lock()
	for _, run := range runs {
		run.waiters++
	}
	r.mu.Unlock()
	r.CallerOf(ctx).run.idle(ctx, func() {
		stopAll := sync.OnceFunc(func() { stop(runs, context.Cause(ctx), false) })
		for _, run := range runs {
			select {
			case <-run.done:
			case <-ctx.Done():
				stopAll()
			}
		}
	})
	for i, run := range runs {
		r.mu.Lock()
		ended := run.Ended()
		if run.waiters--; ended {
			results[i] = run.result
			run.family.hear(run)
		}
		r.mu.Unlock()
		if !ended {
			results[i] = r.Refuse(Fail(Cancelled, context.Cause(ctx)))
		}
	}
	return results
}

// Stop cancels the run and its descendants, and returns when they have ended.
func (run *Run) Stop() { StopAll([]*Run{run}) }

// StopAll stops several runs of one runner. Whoever stopped them needs no announcement.
func StopAll(runs []*Run) {
	for _, run := range runs {
		run.runner.mu.Lock()
		if !run.Ended() {
			run.family.hear(run)
		}
		run.runner.mu.Unlock()
	}
	stop(runs, ErrStopped, true)
}

// stop cancels all before it waits for any, or a queued one would take a freed slot.
func stop(runs []*Run, cause error, detachedToo bool) {
	for _, run := range slices.Backward(runs) {
		if detachedToo || !run.Detached() {
			run.cancel(cause)
		}
	}
	for _, run := range runs {
		if detachedToo || !run.Detached() {
			<-run.done
		}
	}
}

// Detached reports whether the run outlasts its requester.
func (run *Run) Detached() bool { return run.task.Detached }
