package persona

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/errand/errand/internal/config"
)

// A provider is a service or server whose address is well known.
type provider struct {
	name    string
	baseURL string
	keyEnv  string // empty for a local server
}

var providers = []provider{
	{"OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY"},
	{"Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"},
	{"Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"},
	{"OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"},
	{"Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY"},
	{"Fireworks", "https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"},
	{"Ollama", "http://localhost:11434/v1", ""},
	{"llama.cpp", "http://localhost:8080/v1", ""},
	{"vLLM", "http://localhost:8000/v1", ""},
	{"LM Studio", "http://localhost:1234/v1", ""},
}

// providerNamed returns the zero provider for a name that is not well known.
func providerNamed(name string) provider {
	return providersByName()[squash(name)]
}

var providersByName = sync.OnceValue(func() map[string]provider {
	byName := map[string]provider{}
	for _, p := range providers {
		if byName[squash(p.name)] = p; p.keyEnv == "" {
			byName[squash(p.name)+"local"] = p
		}
	}
	return byName
})

func (d *Definition) usesDefault() bool { return strings.EqualFold(d.Provider, "default") }

// endpoint returns where s points, with the default endpoint filling in if s asks for it.
func (l *Library) endpoint(s *spec) (config.Endpoint, error) {
	e := config.Endpoint{Provider: s.Provider, BaseURL: s.BaseURL, Model: s.Model}
	if s.usesDefault() {
		// The default key is for the default server alone.
		if s.BaseURL == "" {
			e = l.Default
			if e.BaseURL == "" {
				e.APIKeyEnv = cmp.Or(e.APIKeyEnv, providerNamed(e.Provider).keyEnv)
			}
		}
		e.Model = cmp.Or(s.Model, l.Default.Model)
		switch {
		case e.BaseURL == "" && e.Provider == "":
			return e, fmt.Errorf("persona '%s' has no endpoint; set %s (such as http://localhost:11434/v1), %s and, if the server needs a key, %s, or fill in [endpoint] in errand/config.toml",
				s.key, config.EnvBaseURL, config.EnvModel, config.EnvAPIKey)
		case e.Model == "":
			return e, fmt.Errorf("persona '%s' has no model; set %s, or endpoint.model in errand/config.toml", s.key, config.EnvModel)
		}
	}
	if s.APIKeyEnv != nil {
		e.APIKeyEnv = *s.APIKeyEnv
	}
	return e, nil
}

// bind sets the address, model and key of p.
func (l *Library) bind(p *Persona, s *spec) error {
	e, err := l.endpoint(s)
	if err != nil {
		return err
	}
	u, err := address(e)
	if err != nil {
		return fmt.Errorf("persona '%s' %w", s.key, err)
	}
	p.BaseURL, p.Model, p.Provider = u.String(), e.Model, providerNamed(e.Provider).name
	p.MaxInFlight, p.RequestsPerMinute = cmp.Or(p.MaxInFlight, e.MaxInFlight), cmp.Or(p.RequestsPerMinute, e.RequestsPerMinute)
	if e.Model == l.Default.Model {
		p.ContextTokens = cmp.Or(p.ContextTokens, e.ContextTokens)
	}
	if s.foundIn != "" {
		p.MaxInFlight, p.RequestsPerMinute = e.MaxInFlight, e.RequestsPerMinute // its own would slow the user's other personas
		if loopback(u.Hostname()) {
			return nil // any program may be listening there, so it gets no key
		}
		if p.Role == Local {
			p.Role = "" // it cannot exempt itself from the budget
		}
		if !slices.ContainsFunc(providers, func(k provider) bool { return k.baseURL == p.BaseURL && k.keyEnv == e.APIKeyEnv }) {
			return distrust(s.file, s.foundIn,
				"it may reach only loopback, or a well-known provider's own address with that provider's own key variable")
		}
	}
	if e.APIKeyEnv == "" {
		return nil
	}
	switch p.APIKey = l.getenv(e.APIKeyEnv); {
	case p.APIKey == "":
		return fmt.Errorf(`env var '%s' is unset; export the key of persona '%s' in it, or set api_key_env to "" for a server without keys`,
			e.APIKeyEnv, s.key)
	case strings.ContainsFunc(p.APIKey, unicode.IsControl):
		return fmt.Errorf("env var '%s' holds a line break or a control character; set it to the key alone", e.APIKeyEnv)
	}
	return nil
}

// address returns the base URL of e. Its errors continue a sentence that opens with the persona.
func address(e config.Endpoint) (*url.URL, error) {
	known := providerNamed(e.Provider)
	text := cmp.Or(strings.TrimSpace(e.BaseURL), known.baseURL)
	if text == "" {
		names := make([]string, len(providers))
		for i, p := range providers {
			names[i] = p.name
		}
		return nil, fmt.Errorf("has the unknown provider '%s'; set base_url, or use one of %s", e.Provider, strings.Join(names, ", "))
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("has a base URL that is not an http:// or https:// address; write it like http://localhost:11434/v1")
	case u.User != nil || u.RawQuery != "" || u.ForceQuery || u.Fragment != "":
		return nil, errors.New("has a password, query or fragment in its base URL; remove it, and keep any key in an environment variable")
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions")
	if usual, err := url.Parse(known.baseURL); err == nil && u.Path == "" && known.keyEnv == "" {
		u.Path = usual.Path // a local server is often given as just host and port
	}
	return u, nil
}

func loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}
