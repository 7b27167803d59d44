package skills

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/tool"
)

const (
	usageName     = "usage"
	policyName    = "should-escalate?"
	policyTimeout = 5 * time.Second
)

func (s *Set) usageTool() *tool.Tool {
	return &tool.Tool{
		Name: usageName, Description: "Give this thread's tokens and cost, and what they would have cost on the parent's model.",
		Effect: tool.Read, Cooperative: true,
		Run: func(ctx context.Context, _ tool.Args) (any, error) { return s.Runner.CallerOf(ctx).Thread.Report(ctx) },
	}
}

// Escalate asks should-escalate?, as it is defined now. The policy can call tools that read, but start no run.
func (s *Set) Escalate(ctx context.Context, e run.Escalation) (allowed bool, rule string, _ error) {
	s.need(policyName)
	policy, _ := s.in.Lookup(policyName)
	request, err := interp.ValueOf(e)
	if err != nil {
		return false, "", err
	}
	scope := tool.ScopeOf(ctx)
	scope.Grant, scope.ReadOnly = tool.GrantAll(), true
	ctx, cancel := context.WithTimeout(tool.WithScope(ctx, scope), policyTimeout)
	defer cancel()
	_, err = s.in.Call(ctx, interp.Func(policyName, func(c *interp.Call) (interp.Value, error) {
		verdict, err := c.Apply(policy, request)
		if err == nil {
			allowed, rule, err = readVerdict(verdict)
		}
		return interp.Unspecified, err
	}))
	if ctx.Err() != nil {
		err = fmt.Errorf("it took longer than %s", policyTimeout)
	} else if e, ok := errors.AsType[*interp.Error](err); ok {
		err = errors.New(e.Error())
	}
	return allowed, rule, err
}

func readVerdict(v interp.Value) (allowed bool, rule string, _ error) {
	if v.Kind() == interp.KindBool {
		return v.Truthy(), fmt.Sprintf("%s returned %s", policyName, v), nil
	}
	if parts, _ := v.List(); len(parts) == 2 && (parts[0] == interp.Symbol("allow") || parts[0] == interp.Symbol("deny")) {
		if rule, ok := parts[1].Text(); ok {
			return parts[0] == interp.Symbol("allow"), rule, nil
		}
	}
	return false, "", errors.New(`it must return (allow "rule"), (deny "rule"), #t or #f`)
}
