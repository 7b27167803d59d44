package persona

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/errand/errand/internal/config"
)

// The values of [Definition.Protocol].
const (
	Scheme = "scheme"
	Native = "native"
)

// checkSettings validates how d's model is spoken to, and spells each choice one way.
func (d *Definition) checkSettings() error {
	for _, choice := range []struct {
		name   string
		value  *string
		values []string
	}{
		{"protocol", &d.Protocol, []string{Scheme, Native}},
		{"grammar", &d.Grammar, []string{"auto", "on", "off"}},
		{"coach", &d.Coach, []string{"auto", "on", "off"}},
		{"thinking", &d.Thinking, []string{"off", "minimal", "low", "medium", "high"}},
	} {
		if *choice.value = strings.ToLower(*choice.value); *choice.value != "" && !slices.Contains(choice.values, *choice.value) {
			return fmt.Errorf("has the %s %q, which must be one of %s", choice.name, *choice.value, strings.Join(choice.values, ", "))
		}
	}
	if t := d.Temperature; t != nil && !(0 <= *t && *t <= 2) {
		return fmt.Errorf("has the temperature %v, which must be between 0 and 2", *t)
	}
	if err := cmp.Or(d.ToolPolicy.Validate(), config.Runs{AllowAgents: d.AllowAgents}.Validate()); err != nil {
		return fmt.Errorf("has a faulty policy: %w", err)
	}
	for name, value := range d.Headers {
		if _, variable := headerVariable(value); !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("has a header, %q, that HTTP does not allow", name)
		} else if variable != "" && !config.IsVariableName(variable) {
			return fmt.Errorf("needs the name of an environment variable after the $ in the header %q", name)
		}
	}
	for _, name := range []string{"model", "messages", "stream", "tools", "n", "max_tokens", "max_completion_tokens"} {
		if _, set := d.ExtraBody[name]; set {
			return fmt.Errorf("sets %q in extra_body, which errand must set itself", name)
		}
	}
	return nil
}

// Think sets the persona's thinking level.
func (p *Persona) Think(level string) error {
	d := Definition{Thinking: level}
	if err := d.checkSettings(); err != nil {
		return fmt.Errorf("the task %w", err)
	}
	p.Thinking = d.Thinking
	return nil
}

// headerVariable parts a value that ends in $NAME, such as "Bearer $TOKEN".
func headerVariable(value string) (start, variable string) {
	if i := strings.LastIndexByte(value, '$'); i >= 0 && (i == 0 || value[i-1] == ' ') {
		return value[:i], strings.Trim(value[i+1:], "{}")
	}
	return value, ""
}

// inheritSettings fills in how s's model is spoken to. What is meant for one server does not follow it to another.
func (s *spec) inheritSettings(parent *spec, sameServer bool) {
	s.Temperature, s.TimeoutSeconds = cmp.Or(s.Temperature, parent.Temperature), cmp.Or(s.TimeoutSeconds, parent.TimeoutSeconds)
	s.Protocol, s.Thinking = cmp.Or(s.Protocol, parent.Protocol), cmp.Or(s.Thinking, parent.Thinking)
	s.Coach, s.TaskQueue = cmp.Or(s.Coach, parent.Coach), cmp.Or(s.TaskQueue, parent.TaskQueue)
	if parent.Fallback != s.key {
		s.Fallback = cmp.Or(s.Fallback, parent.Fallback)
	}
	if sameServer {
		s.Grammar, s.Headers, s.ExtraBody = cmp.Or(s.Grammar, parent.Grammar), over(parent.Headers, s.Headers), over(parent.ExtraBody, s.ExtraBody)
		s.MaxInFlight, s.RequestsPerMinute = cmp.Or(s.MaxInFlight, parent.MaxInFlight), cmp.Or(s.RequestsPerMinute, parent.RequestsPerMinute)
	}
}

func over[V any](inherited, own map[string]V) map[string]V {
	if len(inherited) == 0 {
		return own
	}
	merged := maps.Clone(inherited)
	maps.Copy(merged, own)
	return merged
}

// bindExtras gives p its headers and body fields.
func (l *Library) bindExtras(p *Persona, s *spec) error {
	if len(s.Headers)+len(s.ExtraBody) == 0 {
		return nil
	}
	if err := p.Distrusted("it may set no headers or extra_body"); err != nil {
		return err
	}
	p.Header, p.ExtraBody = http.Header{}, map[string]json.RawMessage{}
	for name, value := range s.Headers {
		start, variable := headerVariable(value)
		secret := l.getenv(variable)
		if variable != "" && (secret == "" || !httpguts.ValidHeaderFieldValue(secret)) {
			return fmt.Errorf("env var '%s' is unset, or holds a line break; the header %s of persona '%s' needs it", variable, name, s.key)
		}
		p.Header.Set(name, start+secret)
		p.Secrets = append(p.Secrets, secret)
	}
	for name, value := range s.ExtraBody {
		text, err := json.Marshal(value)
		if err != nil {
			return fmt.Errorf("persona '%s': extra_body: %w", s.key, err)
		}
		p.ExtraBody[name] = text
	}
	return nil
}
