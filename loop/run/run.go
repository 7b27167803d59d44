// Package run gives a dispatch its life: it checks the task, gets leave for it, runs
// the loop under a deadline and a budget, and settles the result once.
package run

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/budget"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/tool"
)

// A Runner carries out tasks. Every field must be set. It is safe for concurrent use.
type Runner struct {
	Loop           *loop.Loop
	Client         *model.Client
	Ledger         *budget.Ledger
	Personas       *persona.Library
	Workspace      string
	MaxTurns       int
	MaxDigestChars int
	Timeout        time.Duration
	Hooks          Hooks
	Policy         Policy
}

// A Caller is who starts runs. It travels in the context, beside the [tool.Scope].
type Caller struct {
	Thread  *budget.Thread
	IsModel bool
	OnEvent func(event.Event) // may be nil
}

// WithCaller returns a context whose runs on r are c's.
func (r *Runner) WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, r, c)
}

// CallerOf returns the caller of ctx, whose Thread is nil if it has none on r.
func (r *Runner) CallerOf(ctx context.Context) Caller {
	c, _ := ctx.Value(r).(Caller)
	return c
}

// Do carries out task. Whatever goes wrong is in the result.
func (r *Runner) Do(ctx context.Context, task Task) Result {
	id, caller := uuid.NewString(), r.CallerOf(ctx)
	if task.Thread != "" && !caller.IsModel || caller.Thread == nil {
		caller.Thread = r.Ledger.Thread(task.Thread)
		ctx = r.WithCaller(ctx, caller)
	}
	defer r.follow(id, caller)()
	task.Workspace = cmp.Or(task.Workspace, tool.ScopeOf(ctx).Workspace, r.Workspace)
	p, err := r.admit(ctx, id, task)
	if err != nil {
		return r.Refuse(err)
	}

	start := time.Now() // the wait for an approval does not count
	ctx, cancel := bound(ctx, id, p.task, p.job.Persona.TimeoutOr(r.Timeout))
	defer cancel()
	started := event.RunStarted{
		Run: id, Thread: caller.Thread.ID(), Goal: p.job.Goal, Persona: p.task.Persona, Model: p.job.Persona.Model,
		Tools: p.task.Tools, MaxTurns: p.job.MaxTurns,
	}
	if task.Tools == nil {
		started.Unmapped = p.job.Persona.Unmapped
	}
	r.Loop.Events.Publish(started)
	result := r.settle(r.workOrFallBack(ctx, &p))
	result.Run, result.Persona, result.Model = id, p.job.Persona.Key, p.job.Persona.Model
	result = r.conclude(ctx, p.task, result, time.Since(start))
	r.Loop.Events.Publish(result.event(time.Since(start)))
	return result
}

// Converse has the parent work on one message, as a run that no hook or deadline binds.
// The result's Value is its answer, as text.
func (r *Runner) Converse(ctx context.Context, chat *loop.Chat, job loop.Job) Result {
	id, caller, scope, start := uuid.NewString(), r.CallerOf(ctx), tool.ScopeOf(ctx), time.Now()
	defer r.follow(id, caller)()
	scope.Run = id
	ctx = tool.WithScope(ctx, scope)
	r.LearnSecrets()
	r.Loop.Events.Publish(event.RunStarted{
		Run: id, Thread: caller.Thread.ID(), Parent: true, Goal: job.Goal, Persona: job.Persona.Key, Model: job.Persona.Model,
		Tools: namesOf(job.Tools), MaxTurns: job.MaxTurns,
	})
	outcome := work(ctx, func() loop.Outcome { return chat.Say(ctx, id, r.Metered(caller.Thread, job.Persona), job.Goal) })
	outcome.Answer.Value = outcome.Answer.Text
	result := r.settle(outcome)
	result.Run, result.Persona, result.Model = id, job.Persona.Key, job.Persona.Model
	r.Loop.Events.Publish(result.event(time.Since(start)))
	return result
}

func (r *Runner) follow(id string, caller Caller) (stop func()) {
	if caller.OnEvent == nil {
		return func() {}
	}
	return r.Loop.Events.Follow(id, caller.OnEvent)
}

// bound returns the context of a subagent's work: its grant and its deadline.
func bound(ctx context.Context, id string, task Task, timeout time.Duration) (context.Context, context.CancelFunc) {
	scope := tool.Scope{Run: id, Workspace: task.Workspace, Grant: tool.GrantOnly(task.Tools...), Subagent: true}
	return context.WithTimeoutCause(tool.WithScope(ctx, scope), timeout, timeoutError(timeout))
}

// Metered returns the model of a persona, whose every call is checked against thread's ceiling and recorded.
func (r *Runner) Metered(thread *budget.Thread, p *persona.Persona) model.Completer {
	return model.CompleterFunc(func(ctx context.Context, req model.Request) (reply model.Reply, err error) {
		call := budget.Call{Run: req.Run, Workspace: tool.ScopeOf(ctx).Workspace, Persona: p, Input: req.EstimateInput(), MaxOutput: req.MaxTokens}
		err = thread.Spend(ctx, call, func(maxOutput int) (_ event.Usage, err error) {
			req.MaxTokens = maxOutput
			if reply, err = r.Client.Complete(ctx, req); err != nil {
				err = classify(ctx, err, Refused)
			}
			return reply.Usage, err
		})
		return reply, err
	})
}

// LearnSecrets has every persona's key redacted, since a file that one subagent reads may hold another's.
func (r *Runner) LearnSecrets() {
	for _, key := range r.Personas.Secrets() {
		r.Loop.Events.Secrets.Add(key)
	}
}

// work gives a failure its kind, and keeps a panic from the caller, to whom a dispatch never raises.
func work(ctx context.Context, do func() loop.Outcome) (outcome loop.Outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome.Err = fmt.Errorf("the run panicked: %v", cause)
		}
		outcome.Err = classify(ctx, outcome.Err, Internal)
	}()
	return do()
}

// A timeoutError is a dispatch's own deadline.
type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("timed out after %s; give it a smaller goal, or raise subagent.timeout_seconds in the config file, or timeout_seconds in the persona", time.Duration(e))
}

func (timeoutError) Unwrap() error { return context.DeadlineExceeded }
