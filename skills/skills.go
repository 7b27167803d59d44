// Package skills defines the native skills as Scheme sees them.
package skills

import (
	"context"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/tool"
)

// Define gives in the skill delegate, and a procedure for each of runner's tools.
func Define(in *interp.Interp, runner *run.Runner) {
	in.Define("delegate", interp.Func("delegate", func(c *interp.Call) (interp.Value, error) {
		return delegate(c, runner)
	}))
	DefineTools(in, runner.Loop.Funnel, runner.Loop.Funnel.Tools())
}

// DefineTools gives in a procedure for each of the tools.
func DefineTools(in *interp.Interp, funnel *tool.Funnel, tools []*tool.Tool) {
	for _, t := range tools {
		in.Define(t.Name, procedure(funnel, t))
	}
}

// FindTool supplies the procedure for a tool whose source has yet to be asked, as
// [interp.Options.OnUnbound].
func FindTool(funnel *tool.Funnel) func(*interp.Call, string) (interp.Value, error) {
	return func(c *interp.Call, name string) (_ interp.Value, err error) {
		var t *tool.Tool
		ctx := c.Context()
		if c.Wait(func() { t, err = funnel.Find(ctx, name) }); t == nil {
			return interp.Unspecified, err
		}
		return procedure(funnel, t), nil
	}
}

func procedure(funnel *tool.Funnel, t *tool.Tool) interp.Value {
	return interp.Func(t.Name, func(c *interp.Call) (interp.Value, error) { return loop.CallTool(c, funnel, t) })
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
