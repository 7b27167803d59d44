package swarm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/stage"
)

// admit finds every fault that it can before anything runs, and asks once for all that the swarm may write.
func (s *swarm) admit(ctx context.Context) (context.Context, error) {
	scope := tool.ScopeOf(ctx)
	if scope.Subagent || stage.Of(ctx) != nil {
		return nil, run.Fail(run.Denied, errors.New("neither a subagent nor a gate can start a swarm"))
	} else if err := s.Runner.CheckRoom(ctx); err != nil {
		return nil, err
	}
	var writers, lines []string
	describe := func(text string, gate *Gate) {
		if gate != nil && gate.Command != "" {
			writers, text = append(writers, shellTool), text+fmt.Sprintf(", checked with the command %q", gate.Command)
		}
		lines = append(lines, text)
	}
	describe(fmt.Sprintf("start a swarm of %d lanes", len(s.lanes)), s.Gate)
	for _, l := range s.lanes {
		tools, err := s.Runner.Vet(ctx, l.task(), run.Lane{ReadOnly: l.Mode != Mutation, Unstaged: l.Unstaged})
		if err != nil {
			return nil, fmt.Errorf("lane %s: %w", l.Name, err)
		}
		var own []string
		for _, t := range tools {
			if t.Effect != tool.Read {
				own = append(own, t.Name)
			}
		}
		writers = append(writers, own...)
		describe("  "+l.describe(own, s.Steering), l.Gate)
	}
	writers = slices.Compact(slices.Sorted(slices.Values(writers)))
	switch {
	case len(writers) == 0:
		return ctx, nil
	case scope.ReadOnly:
		return nil, run.Fail(run.Denied, fmt.Errorf("a tool whose effect is read cannot start a swarm with %s", strings.Join(writers, ", ")))
	case scope.Approve == nil:
		return ctx, nil
	}
	approve := scope.Approve
	if err := approve(ctx, tool.Approval{Tools: writers, Text: s.Runner.Loop.Events.Secrets.Redact(strings.Join(lines, "\n"))}); err != nil {
		return nil, run.Fail(run.Denied, err)
	}
	scope.Approve = func(ctx context.Context, a tool.Approval) error { // a hook or a gate may want more
		if slices.ContainsFunc(a.Tools, func(name string) bool { return !slices.Contains(writers, name) }) {
			return approve(ctx, a)
		}
		return nil
	}
	return tool.WithScope(ctx, scope), nil
}

// describe is for whoever must approve the lane.
func (l *lane) describe(writers []string, steering string) string {
	parts := []string{fmt.Sprintf("%s (%s) on the goal %q", l.Name, l.Mode, l.Goal)}
	if len(writers) > 0 {
		parts = append(parts, "with "+strings.Join(writers, ", "))
	}
	if l.WriteSet != nil {
		parts = append(parts, fmt.Sprintf("within %q", l.WriteSet))
	}
	if steering = strings.TrimSpace(steering + " " + l.Steering); steering != "" {
		parts = append(parts, fmt.Sprintf("steered by %q", steering))
	}
	if input, err := tool.EncodeJSON(l.Input, false); l.Input != nil && err == nil {
		parts = append(parts, "given "+input)
	}
	if l.Unstaged {
		parts = append(parts, "which may write past its stage")
	}
	return strings.Join(parts, ", ")
}
