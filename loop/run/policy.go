package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/tool"
)

// maxContextFile is the characters of AGENTS.md, and of TOOLS.md, that a prompt takes.
const maxContextFile = 4000

// Persona loads one for a requester, which may be nil, and has its secrets redacted.
func (r *Runner) Persona(key string, requester *persona.Persona) (*persona.Persona, error) {
	p, err := r.Personas.LoadFor(key, requester)
	if err == nil {
		for _, secret := range append(p.Secrets, p.APIKey) {
			r.Loop.Events.Secrets.Add(secret)
		}
	}
	return p, err
}

// MayStart reports whether a requester, which may be nil, is allowed a persona.
func (r *Runner) MayStart(requester *persona.Persona, key string) bool {
	return config.Allows(r.Limits.AllowAgents, key) && (requester == nil || config.Allows(requester.AllowAgents, key))
}

func notAllowed(key string) error {
	return Fail(Denied, fmt.Errorf("persona '%s' is not in allow_agents; (agents) lists those that are", key))
}

// personaFor returns the persona of a task, with its overrides.
func (r *Runner) personaFor(ctx context.Context, task Task) (*persona.Persona, error) {
	key, caller := cmp.Or(task.Persona, persona.DefaultKey), r.CallerOf(ctx)
	p, err := r.Persona(key, caller.Persona)
	switch {
	case err != nil:
		return nil, err
	case !r.MayStart(caller.Persona, key) || !caller.bounds.allowAgent(key):
		return nil, notAllowed(key)
	case task.Model != "" && task.Model != p.Model:
		p.Model, p.Prices, p.ContextTokens = task.Model, nil, 0
		known := caller.bounds == nil
		for _, key := range r.Personas.Keys() { // naming a model is no way round its gate or its prices
			if other, err := r.Personas.Load(key); err == nil && other.BaseURL == p.BaseURL && other.Model == p.Model {
				known = true
				if p.Prices, p.ContextTokens = other.Prices, other.ContextTokens; other.Role.Gated() {
					p.Role = other.Role
				}
			}
		}
		if !known {
			return nil, Fail(Denied, fmt.Errorf("no persona of this worker has the model %s on that endpoint", task.Model))
		}
	}
	if task.Thinking != "" {
		err = p.Think(task.Thinking)
	}
	return p, err
}

func providerOf(p *persona.Persona) string {
	if p.Provider != "" {
		return p.Provider
	}
	u, _ := url.Parse(p.BaseURL) // it has been checked
	return u.Host
}

// Permits reports whether the config and a persona let that persona's model have a tool.
func (r *Runner) Permits(p *persona.Persona, t *tool.Tool) bool {
	denies := func(policy config.ToolPolicy) bool { return !policy.Permits(t.Name, t.Effect == tool.Write) }
	return !denies(r.ToolPolicy) && !slices.ContainsFunc(p.ToolPolicies, denies)
}

// permitted returns the tools that p may have from the caller. Defaults are narrowed; a named one that it may not have is an error.
func (r *Runner) permitted(ctx context.Context, p *persona.Persona, tools []*tool.Tool, defaults bool) ([]*tool.Tool, error) {
	caller, kept := r.CallerOf(ctx), make([]*tool.Tool, 0, len(tools))
	for _, t := range tools {
		var refusal string
		switch {
		case !r.Permits(p, t):
			refusal = "the tool policy of the config or of persona '" + p.Key + "' does not allow it"
		case !caller.bounds.allowTool(t):
			refusal = "the submitter's tool policy or approval does not allow it"
		case caller.run != nil && !slices.Contains(caller.run.task.Tools, t.Name):
			refusal = "a subagent can give only tools that it has"
		}
		if refusal == "" {
			kept = append(kept, t)
		} else if !defaults {
			return nil, Fail(Denied, errors.New("skill(s) "+quoted([]string{t.Name})+" are denied: "+refusal))
		}
	}
	return kept, nil
}

// contextFiles returns the workspace's notes for agents, for a run that has tools. They are read as
// read-file reads, so a link cannot bring in a secret.
func (r *Runner) contextFiles(ctx context.Context, tools []*tool.Tool) string {
	reader, ok := r.Loop.Funnel.Lookup("read-file")
	if !ok || len(tools) == 0 || r.Limits.SkipContextFiles {
		return ""
	}
	var notes []string
	for _, name := range []string{"AGENTS.md", "TOOLS.md"} {
		if _, err := os.Lstat(filepath.Join(tool.ScopeOf(ctx).Workspace, name)); err != nil {
			continue
		}
		content, _ := reader.Run(ctx, tool.Args{"path": name}) // one that cannot be read is left out
		text, _ := content.(string)
		if runes := []rune(r.Loop.Events.Secrets.Redact(config.Text([]byte(text)))); len(runes) > maxContextFile {
			notes = append(notes, name+", the workspace's notes, clipped:\n"+string(runes[:maxContextFile]))
		} else if len(runes) > 0 {
			notes = append(notes, name+", the workspace's notes:\n"+strings.TrimSpace(string(runes)))
		}
	}
	return strings.Join(notes, "\n\n")
}
