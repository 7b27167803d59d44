package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/tool"
)

// A Policy is the part of admission that lives in Scheme.
type Policy interface {
	// Escalate decides on a run for a gated persona, and names the rule. An error denies it.
	Escalate(context.Context, Escalation) (allowed bool, rule string, _ error)
	// IsSkill reports whether a name is a loaded skill's.
	IsSkill(name string) bool
	// Orchestration returns the skills of a subagent that may have children.
	Orchestration() ([]*tool.Tool, map[string]loop.Native)
}

// An Escalation is what a policy decides on.
type Escalation struct {
	Goal         string `json:"goal"`
	Persona      string `json:"persona"`
	Role         string `json:"role"`
	ByModel      bool   `json:"by-model"`
	Hard         bool   `json:"hard"`
	Spent        int    `json:"spent"`
	Ceiling      int    `json:"ceiling"`
	UngatedCalls int    `json:"ungated-calls"`
}

// admit lets in a run that the limits, the hooks, the policy and the user allow.
func (run *Run) admit(ctx context.Context) error {
	r := run.runner
	if run.family == nil {
		return Fail(Denied, fmt.Errorf("delegate: %w", tool.ErrBarred))
	}
	if run.task.spawned {
		if err := r.CheckRoom(ctx); err != nil {
			return err
		}
	}
	checking, cancel := bound(ctx, run.info.ID, Task{Workspace: run.task.Workspace}, r.Timeout)
	defer cancel()
	err := run.prepare(checking)
	if err == nil {
		err = run.review(checking)
	}
	if err != nil {
		return classify(checking, err, Config)
	}
	return run.open(ctx, func() error {
		if p := run.job.Persona; p.Role.Gated() && run.served && run.info.Depth > 1 {
			return Fail(Denied, errors.New("escalation denied: a subagent on a worker cannot ask its submitter's policy; use a persona that is not gated"))
		} else if p.Role.Gated() {
			if err := r.escalate(checking, run.info.ID, run.task, p); err != nil {
				return classify(checking, err, Denied)
			}
		}
		if err := run.approve(ctx); err != nil {
			return classify(ctx, err, Denied)
		}
		return nil
	})
}

// CheckRoom refuses a model that has as many children as it may.
func (r *Runner) CheckRoom(ctx context.Context) error {
	if most, caller := r.Limits.MaxChildrenPerAgent, r.CallerOf(ctx); caller.IsModel && len(caller.Family.Active()) >= most {
		return Fail(Denied, fmt.Errorf("%d subagents are active, which is runs.max_children_per_agent; (yield) waits for one", most))
	}
	return nil
}

func (r *Runner) escalate(ctx context.Context, id string, task Task, p *persona.Persona) error {
	caller := r.CallerOf(ctx)
	decision := event.Escalation{Run: id, Persona: p.Key}
	balance, err := caller.Thread.Balance(ctx)
	if err == nil {
		decision.Allowed, decision.Rule, err = r.Policy.Escalate(ctx, Escalation{
			Goal: task.Goal, Persona: p.Key, Role: string(p.Role), ByModel: caller.IsModel, Hard: task.Hard,
			Spent: balance.Spent, Ceiling: caller.Thread.Ceiling(), UngatedCalls: balance.UngatedCalls,
		})
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		decision.Allowed, decision.Rule = false, "the policy failed: "+err.Error()+"; correct should-escalate?"
	}
	const maxRule = 500
	decision.Rule = loop.Line(decision.Rule, maxRule, &r.Loop.Events.Secrets)
	if err := caller.Thread.Record(ctx, decision); err != nil {
		return Fail(Internal, err)
	}
	if r.Loop.Events.Publish(decision); !decision.Allowed {
		return Fail(Denied, errors.New("escalation denied: "+decision.Rule))
	}
	return nil
}

// approve asks once for all that a subagent may write.
func (run *Run) approve(ctx context.Context) error {
	scope := tool.ScopeOf(ctx)
	if !scope.ReadOnly && scope.Approve == nil {
		return nil
	}
	writers := namesOf(slices.DeleteFunc(slices.Clone(run.job.Tools), func(t *tool.Tool) bool { return t.Effect == tool.Read }))
	switch {
	case len(writers) == 0:
		return nil
	case scope.ReadOnly:
		return fmt.Errorf("a tool whose effect is read cannot start a subagent with %s", strings.Join(writers, ", "))
	}
	goal, _ := tool.EncodeJSON(run.task.Goal, false) // it is a string
	text := fmt.Sprintf("start %s, with %s, on the goal %s", run.task.Persona, strings.Join(writers, ", "), goal)
	if run.job.Input != "" {
		text += " and the input " + run.job.Input
	}
	return scope.Approve(ctx, tool.Approval{Tools: writers, Text: run.runner.Loop.Events.Secrets.Redact(text)})
}
