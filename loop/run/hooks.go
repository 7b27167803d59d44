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

func taskOf(job loop.Job) Task {
	task := Task{Goal: job.Goal, Tools: []string{}, Persona: job.Persona.Key, Turns: job.MaxTurns, Workspace: job.Workspace}
	for _, t := range job.Tools {
		task.Tools = append(task.Tools, t.Name)
	}
	return task
}

// review lets the hooks deny or change a job. A changed one is checked like any other.
func (r *Runner) review(ctx context.Context, job loop.Job) (loop.Job, error) {
	task, err := r.Hooks.BeforeRun(ctx, taskOf(job))
	if err != nil || reflect.DeepEqual(task, taskOf(job)) {
		return job, err
	}
	if job, err = r.prepare(ctx, job.Run, task); err != nil {
		err = fmt.Errorf("%w, after a pre_delegate hook changed the task", err)
	}
	return job, err
}

// conclude lets the hooks see the end of a run, even a cancelled one, and change its digest.
// Whether a digest is an answer stays as the runtime settled it.
func (r *Runner) conclude(ctx context.Context, job loop.Job, result Result, elapsed time.Duration) Result {
	digest, err := r.Hooks.AfterRun(context.WithoutCancel(ctx), taskOf(job), result.event(elapsed))
	if digest == result.Digest {
		return result
	}
	line := loop.Line(digest, r.MaxDigestChars, &r.Loop.Events.Secrets)
	if err == nil && strings.HasPrefix(line, loop.FailureOpening) != (result.Err != nil) {
		err = errors.New("a post_delegate hook changed whether the digest starts with " + loop.FailureOpening)
	}
	if err != nil { // the hook may have been meant to hide something, so nothing is shown
		failed := r.settle(loop.Outcome{Err: err, Turns: result.Turns, Usage: result.Usage}, event.StatusError)
		failed.Run = result.Run
		return failed
	}
	if result.Digest = line; result.Err == nil {
		result.Value = digest
	}
	return result
}
