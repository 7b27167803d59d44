package mcp

import (
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// learnSecrets registers the named variables, and what was written in the settings under a name
// that suggests a key.
func (s *Server) learnSecrets() {
	add := s.options.Secrets.Add
	for _, name := range append([]string{s.config.TokenEnv}, s.config.PassEnv...) {
		if name != "" {
			add(s.getenv(name))
		}
	}
	addIfKey := func(name, value string) {
		for _, hint := range []string{"token", "key", "secret", "passw", "auth", "cookie"} {
			if strings.Contains(strings.ToLower(name), hint) && !filepath.IsAbs(value) {
				add(strings.TrimPrefix(strings.TrimPrefix(value, "Bearer "), "Basic "))
			}
		}
	}
	for _, settings := range []map[string]string{s.config.Env, s.config.Headers} {
		for name, value := range settings {
			addIfKey(name, value)
		}
	}
	for i, arg := range s.config.Args {
		if name, value, joined := strings.Cut(arg, "="); joined {
			addIfKey(name, value)
		} else if strings.HasPrefix(arg, "--") && i+1 < len(s.config.Args) {
			addIfKey(arg, s.config.Args[i+1])
		}
	}
	for _, text := range slices.Concat([]string{s.config.URL}, s.config.Args, slices.Collect(maps.Values(s.config.Env))) {
		if u, err := url.Parse(text); err == nil {
			password, _ := u.User.Password()
			add(password)
			for name, values := range u.Query() {
				addIfKey(name, values[0])
			}
		}
	}
}
