// Package skills defines the native skills as Scheme sees them.
package skills

import (
	"slices"
	"strings"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/tool"
)

// A host is what skills work with.
type host struct {
	runner  *run.Runner
	manual  *Manual
	display interp.Value
}

// A skill is a native procedure and its entry in the manual.
type skill struct {
	name, operands, text string
	run                  func(*interp.Call, *host) (interp.Value, error)
}

// native is the one list of skills. Whatever is here is bound, completed and documented.
var native = []skill{
	{"delegate", "goal [#:tools names] [#:persona name] [#:turns count]",
		"Hands a goal to a subagent and returns its one-line digest. A failure is a digest that starts with (subagent. The keywords may be left out.", delegate},
	{"delegate-all", "goals [#:tools names] [#:persona name] [#:turns count]",
		"Delegates each of a list of goals, eight at a time. It returns the digests in order.", delegateAll},
	{"help", "[name]", "Lists the skills, tools and commands.", showing(help)},
	{"doc", "name", "Shows how a name is used, as in (doc 'delegate).", showing(doc)},
	{"apropos", "text", `Searches all names and descriptions, as in (apropos "json").`, showing(apropos)},
}

// IsSkill reports whether a name is a native skill's.
func IsSkill(name string) bool {
	return slices.ContainsFunc(native, func(s skill) bool { return s.name == name })
}

// Define gives in the native skills and a procedure for each of runner's tools, and returns their manual.
func Define(in *interp.Interp, runner *run.Runner) *Manual {
	h := &host{runner: runner, manual: &Manual{in: in, funnel: runner.Loop.Funnel}}
	h.display, _ = in.Lookup("display")
	for _, s := range native {
		in.Define(s.name, interp.Func(s.name, func(c *interp.Call) (interp.Value, error) { return s.run(c, h) }))
		doc := Doc{Name: s.name, Kind: "skill", Usage: "(" + s.name + " " + s.operands + ")", Text: s.text}
		for _, operand := range strings.Split(s.operands, "#:")[1:] {
			doc.Keywords = append(doc.Keywords, strings.Fields(operand)[0])
		}
		h.manual.Add(doc)
	}
	DefineTools(in, runner.Loop.Funnel, runner.Loop.Funnel.Tools())
	return h.manual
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
