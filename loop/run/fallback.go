package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop"
)

// workOrFallBack runs a plan, and again on each fallback persona while the endpoint is down and
// nothing has been written. It leaves the persona that it last used in the plan.
func (r *Runner) workOrFallBack(ctx context.Context, p *plan) loop.Outcome {
	var tried []string
	var used event.Usage
	for {
		down := p.job.Persona
		p.job.Model = r.Metered(r.CallerOf(ctx).Thread, down)
		outcome := work(ctx, func() loop.Outcome { return r.Loop.Run(ctx, p.job) })
		used = used.Plus(outcome.Usage)
		if outcome.Usage = used; outcome.Err != nil && len(tried) > 0 {
			outcome.Err = fmt.Errorf("%w (on '%s', the fallback of '%s')", outcome.Err, down.Key, tried[0])
		}
		tried = append(tried, down.Key)
		if !errors.Is(outcome.Err, Unreachable) || outcome.Wrote || down.Fallback == "" || slices.Contains(tried, down.Fallback) {
			return outcome
		}
		next, err := r.fallBack(ctx, *p, down.Fallback)
		if err != nil {
			outcome.Err = fmt.Errorf("%w; and its fallback cannot take over: %s", outcome.Err, err.Error())
			return outcome
		}
		*p = next
		r.Loop.Events.Publish(event.Fallback{Run: p.job.Run, Persona: p.task.Persona, Model: p.job.Persona.Model, Cause: outcome.Err.Error()})
	}
}

// fallBack keeps the tools, which were approved. The hooks and the policy see the new persona.
func (r *Runner) fallBack(ctx context.Context, p plan, key string) (plan, error) {
	if err := p.job.Persona.Distrusted("it may have no fallback"); err != nil {
		return p, err
	}
	task := p.task
	task.Persona = key
	next, err := r.prepare(ctx, p.job.Run, task)
	if err == nil {
		err = next.job.Persona.Distrusted("it is no other persona's fallback")
	}
	if err == nil { // they have had their say on the task, so only a denial counts
		_, err = r.Hooks.BeforeRun(ctx, next.task)
	}
	if err == nil && next.job.Persona.Role.Gated() {
		err = r.escalate(ctx, next)
	}
	return next, err
}
