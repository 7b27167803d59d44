package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/budget"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/tool"
)

// maxTravelling is the bytes of a task or an answer that can go between hosts.
const maxTravelling = 1 << 20

// prepareOrder is prepare for a worker's run. This host need not have its persona, endpoint or tools.
func (run *Run) prepareOrder(task Task, job loop.Job) (err error) {
	r, key := run.runner, cmp.Or(task.Persona, persona.DefaultKey)
	if job.Persona, err = r.Personas.Outline(key); err != nil {
		return err
	}
	p := job.Persona
	if p.TaskQueue != "" {
		err = p.Distrusted("it may name no task_queue")
	}
	if task.Workspace != r.Workspace && task.Workspace != run.info.Workspace { // the latter is set on a resume
		err = errors.New("a workspace cannot travel, since a worker has its own")
	}
	if task.defaultTools = task.Tools == nil; task.defaultTools && err == nil {
		task.Tools, err = p.DefaultTools(func(string) bool { return false })
	}
	if err != nil {
		return err
	}
	for _, name := range task.Tools {
		t, known := r.Loop.Funnel.Lookup(name)
		if !known {
			t = &tool.Tool{Name: name} // taken to write, for whoever must approve it
		}
		job.Tools = append(job.Tools, t)
	}
	task.defaultTurns, job.MaxTurns = task.Turns == 0, min(cmp.Or(task.Turns, p.MaxTurns, DefaultTurns), r.MaxTurns)
	run.info.Queue = cmp.Or(p.TaskQueue, DefaultQueue)
	run.info.Model, run.info.Provider = r.line(cmp.Or(task.Model, "a worker's model"), labelLength), "queue "+run.info.Queue
	return run.accept(task, job)
}

func (run *Run) order(ctx context.Context) (Order, error) {
	r, task, p, caller := run.runner, run.task, run.job.Persona, run.runner.CallerOf(ctx)
	secrets := &r.Loop.Events.Secrets
	q := run.request().redacted(secrets)
	o := Order{
		ID: run.id, Queue: run.info.Queue, Task: storedTask{request: q, Turns: task.Turns},
		Hard: task.Hard, ByModel: caller.IsModel,
		Bounds: Bounds{
			Tools: append([]config.ToolPolicy{r.ToolPolicy}, p.ToolPolicies...), Agents: [][]string{r.Limits.AllowAgents},
			MaxDepth: r.Limits.MaxSpawnDepth, MaxTurns: r.MaxTurns, Timeout: p.TimeoutOr(r.Timeout),
		},
		Terms: budget.Terms{Thread: caller.Thread.ID(), Ceiling: caller.Thread.Ceiling()},
		Sent:  run.journal != nil && len(run.journal.past) > 0,
	}
	if task.defaultTools {
		o.Task.Tools = nil
	}
	if task.defaultTurns {
		o.Task.Turns, o.Bounds.MaxTurns = 0, task.Turns
	}
	if task.Returns != nil && q.Schema == "" {
		o.Rule = secrets.Redact(task.Returns.Description)
	}
	if scope := tool.ScopeOf(ctx); scope.ReadOnly || scope.Approve != nil || task.defaultTools && p.Distrusted("") != nil {
		o.Bounds.Writers = namesOf(slices.DeleteFunc(slices.Clone(run.job.Tools), func(t *tool.Tool) bool { return t.Effect == tool.Read }))
	}
	encoded, _ := json.Marshal(o) // it is plain data, and travels so
	switch text, _ := tool.EncodeJSON(o, false); {
	case !r.MayStart(caller.Persona, p.Key):
		return o, notAllowed(p.Key)
	case len(encoded) > maxTravelling:
		return o, Fail(Overflow, errors.New("a task of over 1 MiB as JSON cannot travel; put the data in the workers' workspace"))
	case secrets.Redact(text) != text:
		return o, Fail(Denied, errors.New("a value in #:with or #:returns holds a secret, which cannot travel"))
	}
	return o, nil
}

// submit has a worker do the run's work, on tokens that its thread holds for it.
func (run *Run) submit(ctx context.Context) Result {
	r, thread := run.runner, run.runner.CallerOf(ctx).Thread
	order, err := run.order(ctx)
	var loan *budget.Loan
	if err == nil {
		loan, err = thread.Lend(ctx, run.id, order.Sent)
	}
	if err == nil {
		order.Terms.Before, err = thread.Balance(ctx)
	}
	if err == nil && run.journal != nil && run.journal.record != nil { // or a crash could lose track of it
		err = run.journal.record.Sync()
	}
	if err != nil {
		return r.Refuse(Fail(Internal, err))
	}
	defer loan.End(ctx)
	if run.job.Persona.Role != persona.Local {
		order.Terms.Lent = loan.Advance(ctx)
	}
	sent, round := order.Sent, 0
	report, err := r.Remote.Do(ctx, order, func(ctx context.Context, p Progress) *Grant {
		if !sent && run.journal != nil {
			run.journal.add(ctx, Step{Kind: stepSent, Request: order.Queue}, true)
		}
		if p.Worker != "" && run.Info().Worker != p.Worker {
			run.show(ctx, func(info *Info) { info.Status, info.Worker = string(event.StatusRunning), p.Worker })
		}
		if sent = true; loan.Enter(ctx, p.Entries) != nil { // the end reports it
			return nil
		} else if p.Lapsed {
			loan.End(ctx)
		}
		if p.Lapsed || p.Want.Round <= round {
			return nil
		}
		round = p.Want.Round
		lent, err := loan.Renew(ctx, p.Want.Input, p.Want.Output)
		if err != nil {
			return &Grant{Round: round, Refusal: err.Error()}
		}
		return &Grant{Round: round, Lent: lent}
	})
	if failure := loan.Enter(context.WithoutCancel(ctx), report.Entries); err == nil {
		err = Fail(Internal, failure)
	}
	return run.receive(ctx, report, err)
}

// receive makes a worker's report the run's result.
func (run *Run) receive(ctx context.Context, report Report, err error) Result {
	r, theirs := run.runner, report.Run
	result := r.resultOf(Row{Run: theirs, Value: string(report.Value)})
	result.Digest = r.line(cmp.Or(theirs.Digest, result.Digest), r.MaxDigestChars)
	if result.Err != nil {
		result.Err = Fail(Kind(theirs.Kind), errors.New(theirs.Error))
	} else if contract := run.task.Returns; err == nil && contract != nil && contract.Schema == nil {
		answer := loop.Answer{Text: result.Digest, Value: result.Value, Datum: result.datum}
		run.idle(ctx, func() { answer, err = contract.Accept(ctx, answer) })
		if result.Value, result.datum = answer.Value, answer.Datum; err != nil {
			err = Fail(InvalidResult, fmt.Errorf("%w: %s", loop.ErrInvalid, r.line(err.Error(), errorLength)))
		}
	}
	if err != nil {
		result = r.Refuse(err)
	}
	var cost *float64
	for _, e := range report.Entries {
		result.Usage = result.Usage.Plus(e.Usage())
		if e.Call.Cost != nil {
			cost = new(*cmp.Or(cost, new(0.0)) + *e.Call.Cost)
		}
	}
	result.Turns = theirs.Turns
	run.show(ctx, func(info *Info) {
		info.Persona, info.Model, info.Provider = cmp.Or(theirs.Persona, info.Persona), cmp.Or(theirs.Model, info.Model), cmp.Or(theirs.Provider, info.Provider)
		info.Worker, info.WorkerRun, info.Cost = report.Worker, theirs.ID, cost
		info.ToolCalls, info.Files, info.Writers = theirs.ToolCalls, theirs.Files, theirs.Writers
		if info.Lost = errors.Is(err, ErrWorkerLost) || theirs.Kind == string(Interrupted); info.Lost {
			info.Writers = []string{"the worker that was lost"}
		}
	})
	return result
}
