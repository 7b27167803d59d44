package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/tool"
)

// excluded are the parent's own skills: its memory, its interpreter, its voice,
// and all that starts or controls runs.
var excluded = []string{
	"remember", "pin", "query", "episodes", "metta", "eval", "send",
	"delegate", "ask", "spawn", "await", "await-all", "yield", "stop", "swarm",
}

// resolve returns the named tools, each once.
func (r *Runner) resolve(names []string) ([]*tool.Tool, error) {
	var tools []*tool.Tool
	var barred, unknown []string
	for i, name := range names {
		t, ok := r.Loop.Funnel.Lookup(name)
		switch {
		case slices.Index(names, name) < i:
		case slices.Contains(excluded, name):
			barred = append(barred, name)
		case !ok:
			unknown = append(unknown, name)
		default:
			tools = append(tools, t)
		}
	}
	switch {
	case barred != nil:
		return nil, fmt.Errorf("skill(s) %s are not callable by subagents; choose from %s", quoted(barred), r.offer())
	case unknown != nil:
		return nil, fmt.Errorf("unknown skill(s) %s; choose from %s", quoted(unknown), r.offer())
	}
	return tools, nil
}

func (r *Runner) defaultTools(p *persona.Persona) ([]*tool.Tool, error) {
	names, err := p.DefaultTools(func(name string) bool {
		t, ok := r.Loop.Funnel.Lookup(name)
		return ok && t.Effect == tool.Write
	})
	if err != nil {
		return nil, err
	}
	tools, err := r.resolve(names)
	if err != nil {
		return nil, fmt.Errorf("%w, in the call or in default_tool_subset of '%s.json'", err, p.Key)
	}
	return tools, nil
}

func (r *Runner) offer() string {
	var names []string
	for _, t := range r.Loop.Funnel.Tools() {
		if !slices.Contains(excluded, t.Name) {
			names = append(names, t.Name)
		}
	}
	return strings.Join(names, ", ")
}

// quoted writes names as OmegaClaw does, since programs match on it.
func quoted(names []string) string { return "['" + strings.Join(names, "', '") + "']" }
