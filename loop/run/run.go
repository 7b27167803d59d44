// Package run gives a dispatch its life: it checks the task, runs the loop
// under a deadline, and settles the result once.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/tool"
)

// DefaultTurns is the turns of a task that states none.
const DefaultTurns = 8

// A Task is a goal for a subagent.
type Task struct {
	Goal      string
	Tools     []string // nil means the persona's default, and an empty slice none
	Persona   string   // empty means "researcher"
	Turns     int      // zero means 8; clamped to the host's limit
	Workspace string   // empty means the host's
}

// A Result is how a task ended.
type Result struct {
	Run    string // the id that the run's events carry
	Status event.Status
	Digest string // one line: the answer, or "(subagent…)" with the cause
	Value  any    // the whole answer as plain Go data, if Status is ok
	Err    error  // nil if Status is ok
	Turns  int
	Usage  event.Usage
}

// A Runner carries out tasks. Every field must be set. It is safe for concurrent use.
type Runner struct {
	Loop           *loop.Loop
	Personas       *persona.Library
	Workspace      string
	MaxTurns       int
	MaxDigestChars int
	Timeout        time.Duration
	Hooks          Hooks
}

// Do carries out task. Whatever goes wrong is in the result.
func (r *Runner) Do(ctx context.Context, task Task) Result {
	start := time.Now()
	ctx, cancel := context.WithTimeoutCause(ctx, r.Timeout, timeoutError(r.Timeout))
	defer cancel()
	job, err := r.prepare(ctx, uuid.NewString(), task)
	ctx = tool.WithScope(ctx, tool.Scope{Run: job.Run, Workspace: job.Workspace})
	if err == nil {
		job, err = r.review(ctx, job)
	}
	if err != nil {
		return r.settle(loop.Outcome{Err: err}, statusOf(ctx, err))
	}
	outcome := r.work(ctx, job)
	result := r.settle(outcome, statusOf(ctx, outcome.Err))
	result.Run = job.Run
	result = r.conclude(ctx, job, result, time.Since(start))
	r.Loop.Events.Publish(result.event(time.Since(start)))
	return result
}

func (r Result) event(elapsed time.Duration) event.RunEnded {
	return event.RunEnded{Run: r.Run, Status: r.Status, Digest: r.Digest, Turns: r.Turns, Usage: r.Usage, Elapsed: elapsed}
}

// Refuse returns the result of a task that could not start because of err.
func (r *Runner) Refuse(err error) Result {
	return r.settle(loop.Outcome{Err: err}, event.StatusError)
}

// LearnSecrets has every persona's key redacted, since a file that one subagent reads may hold another's.
func (r *Runner) LearnSecrets() {
	for _, key := range r.Personas.Secrets() {
		r.Loop.Events.Secrets.Add(key)
	}
}

// prepare finds every fault that can be found before a request is sent.
func (r *Runner) prepare(ctx context.Context, id string, task Task) (loop.Job, error) {
	job := loop.Job{
		Run:       id,
		Goal:      strings.TrimSpace(task.Goal),
		Workspace: cmp.Or(task.Workspace, r.Workspace),
		MaxTurns:  max(1, min(cmp.Or(task.Turns, DefaultTurns), r.MaxTurns)),
	}
	r.LearnSecrets()
	if job.Goal == "" {
		return job, errors.New("the goal is empty; say what the subagent should do")
	}
	var err error
	if job.Tools, err = r.resolve(ctx, task.Tools); err != nil {
		return job, err
	}
	if job.Persona, err = r.Personas.Load(cmp.Or(task.Persona, persona.DefaultKey)); err != nil {
		return job, err
	}
	r.Loop.Events.Secrets.Add(job.Persona.APIKey)
	if task.Tools == nil {
		job.Tools, err = r.defaultTools(ctx, job.Persona)
	}
	return job, err
}

// work keeps a panic from reaching the caller, to whom a dispatch never raises.
func (r *Runner) work(ctx context.Context, job loop.Job) (outcome loop.Outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome.Err = fmt.Errorf("the run panicked: %v", cause)
		}
	}()
	return r.Loop.Run(ctx, job)
}

func statusOf(ctx context.Context, err error) event.Status {
	switch {
	case err == nil:
		return event.StatusOK
	case errors.Is(err, loop.ErrTurns), errors.Is(err, loop.ErrStuck):
		return event.StatusIncomplete
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return event.StatusTimeout
	case ctx.Err() != nil:
		return event.StatusCancelled
	}
	return event.StatusError
}

func (r *Runner) settle(o loop.Outcome, status event.Status) Result {
	digest := o.Answer.Text
	if o.Err != nil {
		digest = loop.FailureOpening + " error: " + o.Err.Error()
		if status == event.StatusIncomplete {
			digest = loop.FailureOpening + ": " + o.Err.Error()
		}
		if status == event.StatusIncomplete || !o.Findings.Empty() {
			digest += "; " + o.Findings.Report(r.MaxDigestChars-len(digest)-len("; )"))
		}
		digest += ")"
	}
	return Result{
		Status: status,
		Digest: loop.Line(digest, r.MaxDigestChars, &r.Loop.Events.Secrets),
		Value:  o.Answer.Value, Err: o.Err, Turns: o.Turns, Usage: o.Usage,
	}
}

// A timeoutError is a dispatch's own deadline.
type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("timed out after %s; give it a smaller goal, or raise subagent.timeout_seconds in the config file", time.Duration(e))
}

func (timeoutError) Unwrap() error { return context.DeadlineExceeded }
