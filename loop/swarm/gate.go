package swarm

import (
	"context"
	"fmt"

	"github.com/errand/errand/tool/stage"
)

// gateLane runs a gate as the swarm's caller, but no longer than the lane's run.
func (a *attempt) gateLane(ctx, during context.Context, l *lane, own *stage.Stage, answer string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(during, cancel)()
	unlock, err := own.Lock(ctx, a.workspace)
	if err != nil {
		return err
	}
	defer unlock()
	evidence, err := a.gate(ctx, l.Gate, own.Fork(), answer)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.complaint, l.report.Evidence = err, append(l.report.Evidence, evidence)
	return err
}

// gate runs one on a stage that it then discards, and says in a line how it went.
func (a *attempt) gate(ctx context.Context, g *Gate, scratch *stage.Stage, answer string) (evidence string, err error) {
	defer scratch.Discard()
	ctx, name := stage.With(ctx, scratch), "the gate"
	if g.Check != nil {
		err = g.Check(ctx, answer)
	}
	if g.Command != "" && err == nil {
		if err = a.commands.Acquire(ctx, 1); err == nil {
			_, err = a.Runner.Loop.Funnel.Call(ctx, shellTool, []any{g.Command}, nil)
			a.commands.Release(1)
		}
		name += " `" + a.line(g.Command, textLength) + "`"
	}
	if err != nil {
		err = fmt.Errorf("%s failed: %w", name, err)
		return a.line(err.Error(), 4*textLength), err
	}
	return name + " passed", nil
}
