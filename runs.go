package errand

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop/run"
)

// The types of runs.
type (
	// A Run is a subagent that works in the background.
	Run = run.Run
	// RunInfo is what is known of a run.
	RunInfo = run.Info
	// A Family is the runs of one requester.
	Family = run.Family
	// A Transcript is a run with its turns and its descendants.
	Transcript = run.Transcript
)

// Spawn starts a task in the background, and returns its run, which has ended if the task was refused.
// Unless the task is detached, the end of ctx stops it.
func (h *Host) Spawn(ctx context.Context, task Task) *Run {
	call := ctx
	ctx, done, err := h.begin(ctx)
	if err != nil {
		return h.runner.Refused(h.As(call, Caller{}), err)
	}
	defer done()
	if task.Workspace, err = taskFolder(task); err != nil {
		return h.runner.Refused(ctx, err)
	}
	caller := h.runner.CallerOf(ctx)
	if !h.isWorking(call) {
		caller.Call = call
	}
	return h.runner.Spawn(h.runner.WithCaller(ctx, caller), task)
}

// Family returns the runs of the caller of ctx: see [Host.As].
func (h *Host) Family(ctx context.Context) *Family {
	if f := h.runner.CallerOf(ctx).Family; f != nil {
		return f
	}
	return h.family
}

// Runs lists those in the store, oldest first: of one workspace unless that is empty, and the archived too if asked.
func (h *Host) Runs(ctx context.Context, workspace string, archived bool) ([]RunInfo, error) {
	return during(ctx, h, func(ctx context.Context) ([]RunInfo, error) {
		var filter store.RunFilter
		if workspace != "" {
			filter.Workspace = store.Place(workspace)
		}
		if !archived {
			filter.EndedAfter = time.Now().Add(-h.runner.ArchiveAfter())
		}
		rows, err := h.store.Runs(ctx, filter)
		runs := make([]RunInfo, len(rows))
		for i, row := range rows {
			runs[i] = row.Run
		}
		return runs, err
	})
}

// Transcript returns that of the run whose id starts with target or, of those with that name, the latest.
func (h *Host) Transcript(ctx context.Context, target string) (Transcript, error) {
	return during(ctx, h, func(ctx context.Context) (Transcript, error) { return h.runner.Transcript(ctx, target) })
}

// Resume continues an interrupted run from its record, and waits for it. Of a run that has ended it returns the result.
func (h *Host) Resume(ctx context.Context, target string) Result {
	result, err := during(ctx, h, func(ctx context.Context) (Result, error) { return h.runner.Resume(ctx, target), nil })
	if err != nil {
		return h.runner.Refuse(err)
	}
	return result
}

// Prune removes the runs that ended longer ago than age, or for a negative age those that are archived.
// It keeps the results of keyed runs unless told otherwise, and returns how many it removed.
func (h *Host) Prune(ctx context.Context, age time.Duration, keyed bool) (int64, error) {
	if age < 0 {
		age = h.runner.ArchiveAfter()
	}
	return during(ctx, h, func(ctx context.Context) (int64, error) { return h.store.Prune(ctx, time.Now().Add(-age), keyed) })
}

// Serve carries out an order as a worker, with this host's personas, tools and policy.
func (h *Host) Serve(ctx context.Context, order run.Order, link run.Link) (run.Report, error) {
	return during(ctx, h, func(ctx context.Context) (run.Report, error) { return h.runner.Serve(ctx, order, link), nil })
}

// A Channel is the user's side of a conversation.
type Channel interface {
	// Receive returns the next message, or [io.EOF] once the user has left.
	// It need not notice the end of ctx.
	Receive(ctx context.Context) (string, error)
	Send(ctx context.Context, text string) error
}

// ErrFocusEnded reports that a focus passed its idle or age limit.
var ErrFocusEnded = errors.New("the focus has ended")

// Focus sends a channel's messages to the subagent of a run, and its digests back, until the user leaves
// or a limit passes. Each message is a run of the same persona and tools, which is shown the earlier ones.
func (h *Host) Focus(ctx context.Context, r *Run, channel Channel) error {
	limits := h.runner.Limits
	idle, ends := time.Duration(limits.FocusIdleMinutes)*time.Minute, time.Now().Add(time.Duration(limits.FocusMaxMinutes)*time.Minute)
	if !r.Ended() {
		if err := channel.Send(ctx, r.Await(ctx).Digest); err != nil {
			return err
		}
	}
	for {
		waiting, cancel := context.WithTimeoutCause(ctx, min(idle, time.Until(ends)), fmt.Errorf(
			"%w, after runs.focus_idle_minutes or runs.focus_max_minutes; nothing more was sent to the subagent", ErrFocusEnded))
		message, err := channel.Receive(waiting)
		lapse := context.Cause(waiting)
		switch cancel(); {
		case errors.Is(err, io.EOF):
			return nil
		case lapse != nil:
			return lapse
		case err != nil:
			return err
		}
		task, err := during(ctx, h, func(ctx context.Context) (Task, error) { return h.runner.FollowUp(ctx, r, message) })
		if err != nil {
			return err
		}
		next := h.Spawn(ctx, task)
		result := next.Await(ctx)
		if result.Turns > 0 {
			r = next
		}
		if err := channel.Send(ctx, result.Digest); err != nil {
			return err
		}
	}
}
