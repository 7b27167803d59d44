// Package run gives a subagent its life: it checks the task, gets leave for it, queues it, runs
// the loop under a deadline and a budget, records it, and settles the result once.
package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/budget"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/tool"
)

// A Runner carries out tasks. Every field but Tape and Remote must be set, and Limits filled in. It is safe for concurrent use.
type Runner struct {
	Loop           *loop.Loop
	Client         *model.Client
	Store          *store.Store
	Ledger         *budget.Ledger
	Personas       *persona.Library
	Workspace      string
	MaxTurns       int
	MaxDigestChars int
	Timeout        time.Duration
	Limits         config.Runs
	ToolPolicy     config.ToolPolicy
	Hooks          Hooks
	Policy         Policy
	Tape           *Tape
	Remote         Remote          // nil runs everything here
	Life           context.Context // whose end cancels every run

	slots      slots
	background sync.WaitGroup
	mu         sync.Mutex // of every family, and of what a run shows to others
}

// Wait returns when every spawned run has ended.
func (r *Runner) Wait() { r.background.Wait() }

// ErrReturned is the cause with which a [Caller]'s Call ends when nothing interrupted it.
var ErrReturned = errors.New("the call has returned")

// A Caller is who starts runs. It travels in the context, beside the [tool.Scope].
type Caller struct {
	Thread  *budget.Thread
	Family  *Family
	IsModel bool
	Persona *persona.Persona  // of the parent or subagent that calls; nil for any other caller
	OnEvent func(event.Event) // may be nil
	// Call is the context of the evaluation or message. Interrupting it stops the runs that it spawned.
	Call context.Context

	run      *Run    // set if the caller is an orchestrator
	bounds   *Bounds // that the submitter of its run has set
	steering string  // of the lane that it works in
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

// FamilyOf returns the runs that the caller of ctx controls. A subagent has none unless it is an orchestrator.
func (r *Runner) FamilyOf(ctx context.Context) (*Family, error) {
	caller := r.CallerOf(ctx)
	if scope := tool.ScopeOf(ctx); scope.Subagent && (caller.run == nil || caller.run.id != scope.Run) {
		return nil, Fail(Denied, tool.ErrBarred)
	}
	return caller.Family, nil
}

// Converse has the parent work on one message, as a run that no hook, queue or deadline binds.
// The result's Value is its answer, as text.
func (r *Runner) Converse(ctx context.Context, chat *loop.Chat, job loop.Job) Result {
	id, caller, scope, start := uuid.NewString(), r.CallerOf(ctx), tool.ScopeOf(ctx), time.Now()
	defer r.follow(id, caller)()
	scope.Run = id
	ctx = tool.WithScope(ctx, scope)
	r.LearnSecrets()
	r.Loop.Events.Publish(event.RunStarted{
		Run: id, Thread: caller.Thread.ID(), Parent: true, Provider: providerOf(job.Persona), Goal: job.Goal, Persona: job.Persona.Key, Model: job.Persona.Model,
		Tools: namesOf(job.Tools), MaxTurns: job.MaxTurns,
	})
	outcome := work(ctx, func() loop.Outcome { return chat.Say(ctx, id, r.metered(caller.Thread, job.Persona, nil), job.Goal) })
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

// metered returns the model of a persona, whose every call is checked against thread's ceiling and
// goes into the ledger. The journal may be nil.
func (r *Runner) metered(thread *budget.Thread, p *persona.Persona, j *journal) model.Completer {
	return model.CompleterFunc(func(ctx context.Context, req model.Request) (reply model.Reply, err error) {
		if reply, replayed, err := j.recordedReply(); replayed || err != nil {
			return reply, err
		}
		call := budget.Call{Run: req.Run, Workspace: tool.ScopeOf(ctx).Workspace, Persona: p, Input: req.EstimateInput(), MaxOutput: req.MaxTokens}
		if j != nil {
			call.Record = j.record
		}
		err = thread.Spend(ctx, call, func(maxOutput int) (_ event.Usage, err error) {
			req.MaxTokens = maxOutput
			if reply, err = r.Client.Complete(ctx, req); err != nil {
				return event.Usage{}, classify(ctx, err, Refused)
			}
			j.addReply(ctx, req, reply)
			return reply.Usage, nil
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

func (r *Runner) line(text string, limit int) string {
	return loop.Line(text, limit, &r.Loop.Events.Secrets)
}

// work gives a failure its kind, and keeps a panic from the caller, to whom a dispatch never raises.
func work(ctx context.Context, do func() loop.Outcome) (outcome loop.Outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome.Err = fmt.Errorf("the run panicked: %v", cause)
		}
		if outcome.Err != nil {
			outcome.Err = classify(ctx, outcome.Err, Internal)
		}
	}()
	return do()
}

// A timeoutError is a dispatch's own deadline.
type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("timed out after %s; give it a smaller goal, or raise subagent.timeout_seconds in the config file, or timeout_seconds in the persona", time.Duration(e))
}

func (timeoutError) Unwrap() error { return context.DeadlineExceeded }
