package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/tool"
)

// excluded are the parent's own skills: its memory, its interpreter, its voice,
// and all that starts or controls runs.
var excluded = []string{
	"remember", "forget", "pin", "unpin", "query", "episodes", "metta", "eval", "send",
	"delegate", "delegate-all", "ask", "spawn", "await", "await-all", "yield", "stop", "swarm", "swarm-retry",
	"run-status", "run-value", "run-info", "subagents", "history", "agents",
}

// Excluded reports whether a name is kept for one of those skills.
func Excluded(name string) bool { return slices.Contains(excluded, name) }

// resolve returns the named tools, each once. It passes over the names of skills that the run has anyway.
func (r *Runner) resolve(ctx context.Context, names []string, skills map[string]loop.Native) ([]*tool.Tool, error) {
	var tools []*tool.Tool
	var barred, unknown []string
	for i, name := range names {
		t, err := r.Loop.Funnel.Find(ctx, name)
		switch {
		case err != nil:
			return nil, fmt.Errorf("skill %s is not available: %w", quoted([]string{name}), err)
		case slices.Index(names, name) < i, skills[name] != nil:
		case Excluded(name):
			barred = append(barred, name)
		case t == nil && r.Policy.IsSkill(name):
			return nil, fmt.Errorf("skill(s) %s are not callable by subagents; declare it as a tool, with #:tool after its description", quoted([]string{name}))
		case t == nil:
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

func (r *Runner) defaultTools(ctx context.Context, p *persona.Persona, skills map[string]loop.Native) ([]*tool.Tool, error) {
	names, err := p.DefaultTools(func(name string) bool {
		t, _ := r.Loop.Funnel.Find(ctx, name) // resolve reports a failure
		return t != nil && t.Effect == tool.Write
	})
	if err != nil {
		return nil, err
	}
	tools, err := r.resolve(ctx, names, skills)
	if err != nil {
		return nil, fmt.Errorf("%w, in the call or in default_tool_subset of persona '%s'", err, p.Key)
	}
	return tools, nil
}

func namesOf(tools []*tool.Tool) []string {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	return names
}

func (r *Runner) offer() string {
	return strings.Join(slices.DeleteFunc(r.Loop.Funnel.Names(), Excluded), ", ")
}

// quoted writes names as OmegaClaw does, since programs match on it.
func quoted(names []string) string { return "['" + strings.Join(names, "', '") + "']" }
