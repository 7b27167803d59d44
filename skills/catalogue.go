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

// forParent describes the natives that a parent gets.
var forParent = map[string]string{
	"delegate":     `Hand a goal to a subagent. tools is a string such as "read-file,grep". #:input shows it a value, and #:with '((name . value)) gives it variables. #:hard #t marks it as hard.`,
	"delegate-all": "delegate for each of a list of goals, in parallel.",
	"ask":          "delegate, but return the whole value. #:returns takes a JSON schema as a string.",
}

// Catalogue returns all that a parent can call. It starts the servers that have tools for it.
func (s *Set) Catalogue(ctx context.Context, parent string) agent.Catalogue {
	c := agent.Catalogue{Natives: map[string]loop.Native{}}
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
	for _, n := range natives {
		if description := forParent[n.name]; description != "" {
			first, _, _ := strings.Cut(n.operands, " ")
			c.Skills, c.Natives[n.name] = append(c.Skills, dispatcher(n.name, description, first, "tools", "persona", "turns")), s.bind(n)
		}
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

// Subagents returns the personas that load, but for those that serve as a parent or for embeddings.
func (s *Set) Subagents(parent string) []*persona.Persona {
	var usable []*persona.Persona
	for _, key := range s.Runner.Personas.Keys() {
		if p, err := s.Runner.Persona(key); err == nil && key != parent && key != config.DefaultParent && key != s.Memory.EmbeddingPersona {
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
