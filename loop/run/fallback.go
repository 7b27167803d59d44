package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop"
)

// workOrFallBack runs the job, and again on each fallback persona while the endpoint is down and nothing has been written.
func (run *Run) workOrFallBack(ctx context.Context) loop.Outcome {
	r := run.runner
	var tried []string
	var used event.Usage
	for {
		down := run.job.Persona
		run.job.Model = r.metered(r.CallerOf(ctx).Thread, down, run.journal)
		outcome := work(ctx, func() loop.Outcome { return r.Loop.Run(ctx, run.job) })
		if run.journal != nil && run.journal.err != nil {
			outcome.Err = run.journal.err
			return outcome
		}
		used = used.Plus(outcome.Usage)
		if outcome.Usage = used; outcome.Err != nil && len(tried) > 0 {
			outcome.Err = fmt.Errorf("%w (on '%s', the fallback of '%s')", outcome.Err, down.Key, tried[0])
		}
		tried = append(tried, down.Key)
		if !errors.Is(outcome.Err, Unreachable) || outcome.Wrote || down.Fallback == "" || slices.Contains(tried, down.Fallback) {
			return outcome
		}
		if err := run.fallBack(ctx, down.Fallback, true); err != nil {
			outcome.Err = fmt.Errorf("%w; and its fallback cannot take over: %s", outcome.Err, err.Error())
			return outcome
		}
		if run.journal != nil {
			run.journal.turns = 0
			run.journal.add(ctx, Step{Kind: stepRestart, Request: down.Fallback, Response: outcome.Err.Error()}, false)
		}
		r.Loop.Events.Publish(event.Fallback{Run: run.job.Run, Persona: down.Fallback, Model: run.job.Persona.Model, Cause: outcome.Err.Error()})
	}
}

// fallBack keeps the tools, which were approved. With ask, the hooks and the policy can deny the new persona.
func (run *Run) fallBack(ctx context.Context, key string, ask bool) error {
	r, task := run.runner, run.task
	task.Persona, task.Model, task.Thinking = key, "", ""
	p, err := r.personaFor(ctx, task)
	if err != nil {
		return err
	}
	err = errors.Join(run.job.Persona.Distrusted("it may have no fallback"), p.Distrusted("it is no other persona's fallback"))
	if err == nil {
		_, err = r.permitted(ctx, p, run.job.Tools, false)
	}
	if err == nil && ask { // they have had their say on the task, so only a denial counts
		_, err = r.Hooks.BeforeRun(ctx, task)
	}
	if err == nil && ask && p.Role.Gated() {
		err = r.escalate(ctx, run.job.Run, task, p)
	}
	if err == nil {
		run.job.Persona = p
		run.job.With, err = variables(task.With, run.job.Tools) // the first attempt may have changed its copies
		run.show(ctx, func(info *Info) { info.Persona, info.Model, info.Provider = p.Key, p.Model, providerOf(p) })
	}
	return err
}

// skipToLastRestart leaves out of a replay the attempts that a fallback took over from.
func (run *Run) skipToLastRestart(ctx context.Context) error {
	j := run.journal
	for i, step := range slices.Backward(j.past) {
		if step.Kind == stepRestart {
			j.past = j.past[i+1:]
			return run.fallBack(ctx, step.Request, false)
		}
	}
	return nil
}
