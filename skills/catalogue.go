package skills

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/agent"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/tool"
)

const maxDescription = 300

// forModels describes the natives that a parent gets. An orchestrator gets those whose results it can replay.
var forModels = []struct {
	name, text    string
	params        []string
	orchestrators bool
}{
	{"delegate", `Hand a goal to a subagent, and wait for it. tools is a string such as "read-file,grep". #:input shows it a value, and #:with '((name . value)) gives it variables. #:hard #t marks it as hard.`, []string{"goal", "tools", "persona", "turns"}, true},
	{"delegate-all", "delegate for each of a list of goals, in parallel.", []string{"goals", "tools", "persona", "turns"}, false},
	{"ask", "delegate, but return the whole value. #:returns takes a JSON schema as a string.", []string{"goal", "tools", "persona", "turns"}, false},
	{"spawn", `delegate in the background. #:name "survey" names the run, and #:context "fork" shows it this conversation. You are told when it ends.`, []string{"goal", "tools", "persona", "turns"}, true},
	{"swarm", `Run lanes in parallel, and merge all their changes to files or none. lanes is a list such as (list (lane "a" "goal")). #:gate "make test" must pass first, and #:dry-run #t only shows the diff.`, []string{"lanes"}, false},
	{"lane", `A task of a swarm. #:mode "read-only", #:after '("a") and #:write-set '("src/**") limit it. As JSON it is an object with those keys.`, []string{"name", "goal", "tools", "persona"}, false},
	{"swarm-retry", "Try a refused swarm again, or commit a dry run.", []string{"id"}, false},
	{"yield", "Wait for the next of your runs to end. Never poll.", nil, true},
	{"await", "Wait for one run, by its name or number.", []string{"run"}, true},
	{"stop", `Cancel a run, or "all".`, []string{"run"}, true},
	{"subagents", "List your runs.", nil, true},
	{"history", "Show what a run did.", []string{"run", "page"}, true},
	{"agents", "List the personas that you may start.", nil, true},
}

func (s *Set) nativesFor(orchestrator bool) (tools []*tool.Tool, bound map[string]loop.Native) {
	all := natives()
	bound = map[string]loop.Native{}
	for _, m := range forModels {
		if m.orchestrators || !orchestrator {
			tools = append(tools, dispatcher(m.name, m.text, m.params...))
			bound[m.name] = s.bind(all[slices.IndexFunc(all, func(n native) bool { return n.name == m.name })])
		}
	}
	return tools, bound
}

// Orchestration returns the skills of a subagent that may have children.
func (s *Set) Orchestration() ([]*tool.Tool, map[string]loop.Native) { return s.nativesFor(true) }

// Catalogue returns all that a parent can call. It starts the servers that have tools for it.
func (s *Set) Catalogue(ctx context.Context, parent *persona.Persona) (c agent.Catalogue) {
	c.Skills, c.Natives = s.nativesFor(false)
	for _, name := range s.funnel.Names() {
		if _, err := s.funnel.Find(ctx, name); err != nil {
			s.Warn("the agent goes on without " + name + ": " + err.Error())
		}
	}
	c.Tools = s.funnel.Tools()
	sandbox := interp.NewSandbox(interp.Options{})
	taken := func(name string) bool {
		_, isTool := s.funnel.Lookup(name)
		return isTool || c.Natives[name] != nil
	}
	own := slices.Clone(s.own)
	for _, k := range s.Defined() {
		own = append(own, k.Tool)
	}
	for _, t := range own {
		if !taken(t.Name) {
			c.Skills, c.Natives[t.Name] = append(c.Skills, t), loop.Own(s.funnel, t)
		}
	}
	for _, p := range s.Subagents(parent) {
		name, description := p.Key, s.Describe(p)
		if taken(name) || isNative(name) || sandbox.Bound(name) || tool.CheckName(name) != nil {
			name = "persona-" + strings.Map(nameRune, name)
		}
		c.Personas = append(c.Personas, dispatcher(name, description, "goal", "tools", "turns"))
		c.Natives[name] = func(call *interp.Call) (interp.Value, error) {
			args := call.Args
			if len(args) > 2 && !slices.ContainsFunc(args[:3], func(v interp.Value) bool { return v.Kind() == interp.KindKeyword }) {
				args = slices.Insert(args, 2, interp.Keyword("turns")) // it is third here, and fourth in delegate
			}
			result, err := s.dispatch(call, append(args, interp.Keyword("persona"), interp.String(p.Key)))
			return interp.String(result.Digest), err
		}
	}
	denied := func(t *tool.Tool) bool { return !s.Runner.Permits(parent, t) }
	c.Tools, c.Skills = slices.DeleteFunc(c.Tools, denied), slices.DeleteFunc(c.Skills, denied)
	if denied(dispatcher("delegate", "")) {
		c.Personas = nil
	}
	return c
}

func nameRune(r rune) rune {
	if tool.CheckName("a"+string(r)) != nil {
		return '-'
	}
	return r
}

// dispatcher describes a procedure that starts runs.
func dispatcher(name, description string, params ...string) *tool.Tool {
	t := &tool.Tool{Name: name, Description: description, Effect: tool.Indirect}
	for i, param := range params {
		t.Params = append(t.Params, tool.Param{Name: param, Optional: i > 0})
	}
	return t
}

// Subagents returns the personas that a requester, which may be nil, can start, but for those that serve as a parent or for embeddings.
func (s *Set) Subagents(requester *persona.Persona) []*persona.Persona {
	var usable []*persona.Persona
	for _, key := range s.Runner.Personas.Keys() {
		p, err := s.Runner.Persona(key, requester)
		if err != nil && s.Runner.Remote != nil { // a worker has its endpoint
			p, err = s.Runner.Personas.Outline(key)
		}
		if err == nil && key != config.DefaultParent && key != s.Memory.EmbeddingPersona && s.Runner.MayStart(requester, key) {
			usable = append(usable, p)
		}
	}
	return usable
}

// Describe says in a line what a persona is for, to a model that chooses among them.
func (s *Set) Describe(p *persona.Persona) string {
	text := loop.Line(cmp.Or(p.Description, "A subagent."), maxDescription, &s.Runner.Loop.Events.Secrets)
	if tools, _ := p.DefaultTools(func(string) bool { return false }); len(tools) > 0 {
		text += " Its tools: " + loop.Line(strings.Join(tools, ", "), maxDescription, nil) + "."
	}
	if p.Role.Gated() {
		text += " It is costly: try a cheaper one first, and set hard to true only for a hard task."
	}
	return text
}
