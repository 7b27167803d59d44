package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/tool"
)

// A Policy is the part of admission that lives in Scheme.
type Policy interface {
	// Escalate decides on a run for a gated persona, and names the rule. An error denies it.
	Escalate(context.Context, Escalation) (allowed bool, rule string, _ error)
	// IsSkill reports whether a name is a loaded skill's.
	IsSkill(name string) bool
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

// admit returns the plan of a task that the hooks, the policy and the user allow.
func (r *Runner) admit(ctx context.Context, id string, task Task) (plan, error) {
	scope := tool.ScopeOf(ctx)
	if scope.Subagent {
		return plan{}, Fail(Denied, fmt.Errorf("delegate: %w", tool.ErrBarred))
	}
	checking, cancel := bound(ctx, id, Task{Workspace: task.Workspace}, r.Timeout)
	defer cancel()
	p, err := r.prepare(checking, id, task)
	if err == nil {
		p, err = r.review(checking, p)
	}
	if err == nil && p.job.Persona.Role.Gated() {
		err = r.escalate(checking, p)
	}
	if err != nil {
		return p, classify(checking, err, Config)
	}
	return p, classify(ctx, r.approve(ctx, scope, p), Denied)
}

func (r *Runner) escalate(ctx context.Context, p plan) error {
	caller := r.CallerOf(ctx)
	decision := event.Escalation{Run: p.job.Run, Persona: p.task.Persona}
	balance, err := caller.Thread.Balance(ctx)
	if err == nil {
		decision.Allowed, decision.Rule, err = r.Policy.Escalate(ctx, Escalation{
			Goal: p.task.Goal, Persona: p.task.Persona, Role: string(p.job.Persona.Role), ByModel: caller.IsModel, Hard: p.task.Hard,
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
func (r *Runner) approve(ctx context.Context, scope tool.Scope, p plan) error {
	writers := namesOf(slices.DeleteFunc(slices.Clone(p.job.Tools), func(t *tool.Tool) bool { return t.Effect == tool.Read }))
	switch {
	case len(writers) == 0:
		return nil
	case scope.ReadOnly:
		return fmt.Errorf("a tool whose effect is read cannot start a subagent with %s", strings.Join(writers, ", "))
	case scope.Approve == nil:
		return nil
	}
	goal, _ := tool.EncodeJSON(p.task.Goal, false) // it is a string
	text := fmt.Sprintf("start %s, with %s, on the goal %s", p.task.Persona, strings.Join(writers, ", "), goal)
	if p.job.Input != "" {
		text += " and the input " + p.job.Input
	}
	return scope.Approve(ctx, tool.Approval{Tools: writers, Text: r.Loop.Events.Secrets.Redact(text)})
}
