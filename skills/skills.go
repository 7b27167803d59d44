// Package skills defines the native skills as Scheme sees them.
package skills

import (
	"context"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/run"
)

// Define gives in the skill delegate, and a procedure for each of runner's tools.
func Define(in *interp.Interp, runner *run.Runner) {
	in.Define("delegate", interp.Func("delegate", func(c *interp.Call) (interp.Value, error) {
		return delegate(c, runner)
	}))
	funnel := runner.Loop.Funnel
	for _, t := range funnel.Tools() {
		in.Define(t.Name, interp.Func(t.Name, func(c *interp.Call) (interp.Value, error) {
			return loop.CallTool(c, funnel, t)
		}))
	}
}

// delegate returns a digest whatever happens, unless its caller was cancelled.
func delegate(c *interp.Call, runner *run.Runner) (interp.Value, error) {
	task, err := taskOf(c.Args)
	if err != nil {
		return interp.String(runner.Refuse(err).Digest), nil
	}
	var result run.Result
	ctx := c.Context()
	c.Wait(func() { result = runner.Do(ctx, task) })
	if cause := context.Cause(ctx); cause != nil {
		return interp.Unspecified, interp.Abort(cause)
	}
	return interp.String(result.Digest), nil
}
