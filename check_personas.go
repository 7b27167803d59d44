package errand

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/tool"
)

// Personas returns the keys of the personas that can be named, sorted.
func (h *Host) Personas() []string { return h.runner.Personas.Keys() }

// endpoints loads each persona. One that lacks only an endpoint or a key is no fault, since CI has neither.
func (e examination) endpoints(context.Context) []Finding {
	return e.eachPersona(func(key string) Finding {
		if _, err := e.trial.runner.Persona(key, nil); err != nil {
			return finding(key, "", err)
		}
		p, err := e.host.runner.Persona(key, nil)
		if err != nil {
			return Finding{Note, key, err.Error()}
		}
		return Finding{Sound, key, p.Model + " at " + p.BaseURL}
	})
}

// eachPersona gives what check finds of each persona, and what is wrong with its tools and fields.
// Personas that fare alike share a line.
func (e examination) eachPersona(check func(key string) Finding) (findings []Finding) {
	for _, f := range inParallel(e.host.Personas(), func(key string) []Finding { return append([]Finding{check(key)}, e.trial.persona(key)...) }) {
		f.Detail = strings.TrimPrefix(f.Detail, "persona '"+f.Subject+"' ")
		if i := slices.IndexFunc(findings, func(other Finding) bool { return other.Detail == f.Detail }); i >= 0 {
			findings[i].Subject += ", " + f.Subject
		} else {
			findings = append(findings, Finding{f.Verdict, "persona " + f.Subject, f.Detail})
		}
	}
	return findings
}

// persona needs the plugins and skills loaded, since they add tools.
func (t *trial) persona(key string) (findings []Finding) {
	p, err := t.runner.Persona(key, nil)
	if err != nil {
		return nil // the check of its endpoint says so
	}
	_, err = p.DefaultTools(func(name string) bool {
		known, ok := t.runner.Loop.Funnel.Lookup(name)
		return ok && known.Effect != tool.Read
	})
	if err != nil {
		findings = append(findings, Finding{Note, key, err.Error()})
	}
	names, _ := p.DefaultTools(func(string) bool { return false }) // it fails only for one that writes
	for _, name := range names {
		switch subject := "its default tool " + name; {
		case run.Excluded(name):
			findings = append(findings, Finding{Fault, key, subject + " is not callable by subagents; remove it"})
		case t.hasTool(name):
		case t.skills.IsSkill(name):
			findings = append(findings, Finding{Fault, key, subject + " is a skill; declare it as a tool, with #:tool after its description"})
		default:
			findings = append(findings, t.unknown(key, subject+" does not exist"+cmp.Or(didYouMean(name, t.Tools()), "; remove it, or load what defines it")))
		}
	}
	if len(p.Unmapped) > 0 {
		findings = append(findings, Finding{Note, key, "it runs without " + strings.Join(p.Unmapped, ", ") + ", which errand does not have"})
	}
	for _, field := range p.Ignored {
		detail := fmt.Sprintf("the field %q is ignored", field)
		if meant := config.Nearest(field, persona.Fields()); meant != "" {
			detail += fmt.Sprintf("; did you mean %q?", meant)
		}
		findings = append(findings, Finding{Note, key, detail})
	}
	return findings
}

// namedPersonas checks the settings whose value is a persona's key.
func (e examination) namedPersonas() (findings []Finding) {
	keys := e.host.Personas()
	check := func(table, setting, key string) {
		if key != "" && !slices.Contains(keys, key) {
			cure := cmp.Or(didYouMean(key, keys), "; use one of "+strings.Join(keys, ", "))
			findings = append(findings, Finding{Fault, "config", fmt.Sprintf("%s: %s.%s is %q, and there is no such persona%s", e.placeOf(setting), table, setting, key, cure)})
		}
	}
	check("agent", "persona", e.options.Agent.Persona)
	check("memory", "embedding_persona", e.options.Memory.EmbeddingPersona)
	return findings
}

// placeOf returns the config file's name, with the line of a setting if that can be found.
func (e examination) placeOf(setting string) string {
	data, _ := os.ReadFile(e.file) // it has been read before
	sets := regexp.MustCompile(`^[^#]*\b` + setting + `\s*=`)
	if i := slices.IndexFunc(strings.Split(config.Text(data), "\n"), sets.MatchString); i >= 0 {
		return fmt.Sprintf("%s:%d", e.file, i+1)
	}
	return e.file
}
