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
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/stage"
)

const (
	goalLength  = 200
	labelLength = 100
	errorLength = 600
)

// ErrStopped is the cause with which a run is stopped.
var ErrStopped = fmt.Errorf("stopped: %w", context.Canceled)

// Info is what a run shows of itself.
type Info = store.Run

// A Run is a subagent from its spawn to its end. It is safe for concurrent use.
type Run struct {
	runner *Runner
	value  interp.Value // the one that stands for it, so that eq? knows it
	done   chan struct{}
	cancel context.CancelCauseFunc
	id     string // set when it is queued
	task   Task   // with its defaults filled in
	staged bool   // it works on a lane's stage
	served bool   // it works for a submitter

	// These are its own goroutine's.
	job      loop.Job
	journal  *journal
	ticket   *ticket
	working  bool // it holds a slot
	children *Family
	follows  string // the fingerprint of another process's run, whose result it will take

	// These need the runner's lock.
	info    Info
	result  Result
	family  *Family
	number  int
	waiters int
	unheard bool // it was spawned, and its requester has not been told of its end
}

// Do carries out a task, and waits for it. Whatever goes wrong is in the result.
func (r *Runner) Do(ctx context.Context, task Task) Result {
	task.Detached = false
	run, ctx := r.start(ctx, ctx, task, false)
	if !run.Ended() {
		r.CallerOf(ctx).run.idle(ctx, func() { run.execute(ctx) })
	}
	return run.result
}

// Spawn returns a run once it is checked, approved and queued. One that is refused has ended.
func (r *Runner) Spawn(ctx context.Context, task Task) *Run {
	run, own := r.start(ctx, context.WithoutCancel(ctx), task, true)
	if run.Ended() {
		return run
	}
	unlinks := []func() bool{context.AfterFunc(r.Life, func() { run.cancel(context.Cause(r.Life)) })}
	if call := r.CallerOf(ctx).Call; call != nil && !task.Detached {
		unlinks = append(unlinks, context.AfterFunc(call, func() {
			if cause := context.Cause(call); !errors.Is(cause, ErrReturned) {
				run.cancel(cause)
			}
		}))
	}
	r.background.Add(1)
	run.ticket.then(func() {
		defer r.background.Done()
		run.execute(own)
		for _, unlink := range unlinks {
			unlink()
		}
	})
	return run
}

// Refused returns a spawned run that could not start because of err.
func (r *Runner) Refused(ctx context.Context, err error) *Run {
	run, _ := r.newRun(ctx, ctx, Task{}, true)
	run.refuse(err)
	return run
}

func (r *Runner) newRun(ctx, life context.Context, task Task, spawned bool) (*Run, context.Context) {
	caller := r.CallerOf(ctx)
	if task.Thread != "" && !caller.IsModel {
		caller.Thread = r.Ledger.Thread(task.Thread)
		life = r.WithCaller(life, caller)
	}
	task.Workspace = cmp.Or(task.Workspace, tool.ScopeOf(ctx).Workspace, r.Workspace)
	task.spawned = spawned
	run := &Run{runner: r, done: make(chan struct{}), task: task, unheard: spawned, staged: stage.Of(ctx) != nil, served: caller.bounds != nil}
	run.value = interp.Opaque(run)
	life, run.cancel = context.WithCancelCause(life)
	run.family, _ = r.FamilyOf(ctx)
	run.info = Info{
		ID: uuid.NewString(), Status: string(event.StatusQueued), Created: time.Now(), Thread: caller.Thread.ID(), Depth: 1,
		Goal: r.line(task.Goal, goalLength), Label: r.line(task.Label, labelLength), Cleanup: task.Cleanup,
	}
	if run.family != nil {
		run.info.Requester, run.info.Depth = run.family.name, run.family.depth+1
	}
	run.identify(cmp.Or(task.Persona, persona.DefaultKey))
	return run, life
}

func (run *Run) identify(persona string) {
	run.info.Persona = run.runner.line(persona, labelLength)
	run.info.Key = "agent:" + run.info.Persona + ":subagent:" + run.info.ID
}

// start returns a run that has ended or is queued, and its context, which has the values and the end of life.
func (r *Runner) start(ctx, life context.Context, task Task, spawned bool) (*Run, context.Context) {
	run, life := r.newRun(ctx, life, task, spawned)
	ctx = r.WithCaller(ctx, r.CallerOf(life))
	if err := run.admit(ctx); err != nil {
		run.refuse(err)
	} else if !run.Ended() {
		run.enqueue(life)
	}
	return run, life
}

func (run *Run) refuse(err error) {
	run.family.add(run)
	run.finish(run.runner.Refuse(err))
}

func (run *Run) enqueue(ctx context.Context) {
	r := run.runner
	run.id = run.info.ID
	if run.family.add(run); run.follows == "" {
		run.ticket = r.slots.join(ctx, r.Limits.MaxConcurrent, false)
	}
}

// execute is the life of a queued run. ctx is the one that start returned.
func (run *Run) execute(ctx context.Context) {
	r, id := run.runner, run.id
	if run.follows != "" {
		run.finish(run.follow(ctx))
		return
	}
	if run.working = r.slots.wait(run.ticket); ctx.Err() != nil {
		run.rest()
		run.finish(r.settle(loop.Outcome{Err: classify(ctx, context.Cause(ctx), Cancelled)}))
		return
	}
	caller, start := r.CallerOf(ctx), time.Now()
	defer r.follow(id, caller)()
	submitter, requester := ctx, tool.ScopeOf(ctx).Run
	ctx, cancel := bound(ctx, id, run.task, caller.bounds.timeout(run.job.Persona.TimeoutOr(r.Timeout))) // time in a queue does not count
	defer cancel()
	run.show(ctx, func(info *Info) {
		if info.Started = cmp.Or(info.Started, start); info.Queue == "" { // else it waits for a worker
			info.Status = string(event.StatusRunning)
		}
	})
	r.Loop.Events.Publish(event.RunStarted{
		Run: id, Requester: requester, Provider: run.info.Provider, Queue: run.info.Queue, Thread: run.info.Thread, Goal: run.job.Goal, Persona: run.task.Persona, Model: run.job.Persona.Model,
		Tools: run.task.Tools, Unmapped: run.task.unmapped, MaxTurns: run.job.MaxTurns, Background: run.task.spawned || run.info.Depth > 1 || run.staged,
	})
	var result Result
	if run.info.Queue != "" {
		result = run.submit(submitter)
	} else {
		result = r.settle(run.workOrFallBack(run.equip(ctx)))
	}
	run.rest()
	run.children.End(errors.New("its requester has ended"))
	result = r.conclude(ctx, run.task, result, id, time.Since(start))
	result.Run = id
	r.Loop.Events.Publish(result.event(time.Since(start)))
	run.finish(result)
}

// equip gives the job what depends on the run, and returns the context of its work.
func (run *Run) equip(ctx context.Context) context.Context {
	r, job := run.runner, &run.job
	job.Intercept, job.Notes = run.intercept, strings.TrimSpace(r.contextFiles(ctx, job.Tools)+"\n\n"+r.CallerOf(ctx).steering)
	if gate := job.Gate; gate != nil {
		job.Gate = run.idling(gate)
	}
	if contract := job.Returns; contract != nil && contract.Schema == nil { // a predicate may start runs of its own
		idling := *contract
		idling.Check = run.idling(contract.Check)
		job.Returns = &idling
	}
	if run.children == nil {
		return ctx
	}
	caller := r.CallerOf(ctx)
	caller.Family, caller.Persona, caller.IsModel, caller.Call, caller.run = run.children, job.Persona, true, nil, run
	job.Inbox = run.journal.inbox(run.children)
	return r.WithCaller(ctx, caller)
}

func (run *Run) idling(check func(context.Context, loop.Answer) error) func(context.Context, loop.Answer) error {
	return func(ctx context.Context, a loop.Answer) (err error) {
		run.idle(ctx, func() { err = check(ctx, a) })
		return err
	}
}

// rest gives up the run's slot.
func (run *Run) rest() {
	if run.working {
		run.working = false
		run.runner.slots.leave()
	}
}

// idle waits without a slot, so that the runs that it waits for can have one. A nil run has none to give.
func (run *Run) idle(ctx context.Context, wait func()) {
	if run == nil || !run.working {
		wait()
		return
	}
	r := run.runner
	run.rest()
	wait()
	run.working = r.slots.wait(r.slots.join(ctx, r.Limits.MaxConcurrent, true))
}

// show changes what is known of the run, here and in its record.
func (run *Run) show(ctx context.Context, change func(*Info)) {
	run.runner.mu.Lock()
	change(&run.info)
	info := run.info
	run.runner.mu.Unlock()
	run.journal.update(ctx, info)
}

// finish settles the run. Nobody hears of that before its record has it.
func (run *Run) finish(result Result) {
	r, info := run.runner, run.Info()
	if info.Ended.IsZero() { // else the result is an earlier run's
		if p := run.job.Persona; p != nil && info.Queue == "" {
			info.Cost = p.Prices.Cost(result.Usage)
		}
		info.Ended = time.Now()
		if err := run.journal.end(r.describe(info, result), result, run.task); err != nil && result.Err == nil {
			result = r.settle(loop.Outcome{Err: Fail(Internal, err), Turns: result.Turns, Usage: result.Usage})
		}
		info = r.describe(info, result)
	}
	if info.Model != "" {
		result.Run, result.Persona, result.Model = info.ID, info.Persona, info.Model
	}
	run.cancel(nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	run.info, run.result, run.job, run.journal, run.ticket, run.task.With = info, result, loop.Job{}, nil, nil, nil
	close(run.done)
	run.family.settle(run)
}

func (r *Runner) describe(info Info, result Result) Info {
	info.Status, info.Digest, info.Turns = string(result.Status), result.Digest, result.Turns
	info.Input, info.Output = result.Usage.Input, result.Usage.Output
	if kind, failed := errors.AsType[Kind](result.Err); failed {
		info.Kind, info.Error = string(kind), r.line(result.Err.Error(), errorLength)
	}
	return info
}

// Info returns what is known of the run now.
func (run *Run) Info() Info {
	run.runner.mu.Lock()
	defer run.runner.mu.Unlock()
	return run.info
}

// Value returns the run as Scheme holds it.
func (run *Run) Value() interp.Value { return run.value }

// Ended reports whether the run has its result.
func (run *Run) Ended() bool {
	select {
	case <-run.done:
		return true
	default:
		return false
	}
}

// Done is closed when the run has ended.
func (run *Run) Done() <-chan struct{} { return run.done }
