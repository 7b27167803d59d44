package run

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop"
)

// Hooks see each run. The task that they are shown has its defaults filled in.
type Hooks interface {
	// BeforeRun returns the task to carry out instead. An error denies it.
	BeforeRun(ctx context.Context, task Task) (Task, error)
	// AfterRun returns the digest to give instead.
	AfterRun(ctx context.Context, task Task, end event.RunEnded) (digest string, _ error)
}

// review lets the hooks deny or change the task. A changed one is checked like any other.
func (run *Run) review(ctx context.Context) error {
	was := run.task
	task, err := run.runner.Hooks.BeforeRun(ctx, was)
	if err != nil {
		return classify(ctx, err, Denied)
	}
	if task.Goal == was.Goal && task.Persona == was.Persona && task.Turns == was.Turns && reflect.DeepEqual(task.Tools, was.Tools) {
		return nil
	}
	run.task = task
	if err = run.prepare(ctx); err != nil {
		err = fmt.Errorf("%w, after a pre_delegate hook changed the task", err)
	}
	return err
}

// conclude lets the hooks see the end of a run, even a cancelled one, and change its digest.
// Whether a digest is an answer stays as the runtime settled it.
func (r *Runner) conclude(ctx context.Context, task Task, result Result, id string, elapsed time.Duration) Result {
	result.Run = id
	digest, err := r.Hooks.AfterRun(context.WithoutCancel(ctx), task, result.event(elapsed))
	if digest == result.Digest {
		return result
	}
	line := loop.Line(digest, r.MaxDigestChars, &r.Loop.Events.Secrets)
	if err == nil && strings.HasPrefix(line, loop.FailureOpening) != (result.Err != nil) {
		err = errors.New("a post_delegate hook changed whether the digest starts with " + loop.FailureOpening)
	}
	var answer loop.Answer // the hook's text replaces the whole value too
	if err == nil && result.Err == nil {
		if answer, err = task.Returns.Settle(ctx, digest); err != nil {
			err = Fail(InvalidResult, fmt.Errorf("a post_delegate hook changed the answer to one that is not valid: %w", err))
		}
	}
	if err != nil { // the hook may have been meant to hide something, so nothing is shown
		return r.settle(loop.Outcome{Err: Fail(Denied, err), Turns: result.Turns, Usage: result.Usage})
	}
	result.Digest, result.Value, result.datum = line, answer.Value, answer.Datum
	return result
}
