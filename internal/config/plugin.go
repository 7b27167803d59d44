package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Plugin is the table [plugins.NAME].
type Plugin struct {
	Hosts    []string       // private addresses that are opened to this plugin alone
	Env      []string       // variables that it may read
	Secrets  []string       // likewise, and their values are redacted
	System   bool           // it gets io and os
	Settings map[string]any // the other keys, which are the plugin's own
}

func pluginOf(name string, table map[string]any) (Plugin, error) {
	p := Plugin{Settings: maps.Clone(table)}
	for key, list := range map[string]*[]string{"hosts": &p.Hosts, "env": &p.Env, "secrets": &p.Secrets} {
		value, given := table[key]
		items, valid := value.([]any)
		for _, item := range items {
			text, isText := item.(string)
			valid = valid && isText && (key == "hosts" || IsVariableName(text))
			*list = append(*list, text)
		}
		switch {
		case given && !valid && key == "hosts":
			return p, fmt.Errorf("plugins.%s.hosts must be a list of strings", name)
		case given && !valid:
			return p, fmt.Errorf("plugins.%s.%s must be a list of the names of environment variables, never their values", name, key)
		}
		delete(p.Settings, key)
	}
	if value, given := table["system"]; given {
		var ok bool
		if p.System, ok = value.(bool); !ok {
			return p, fmt.Errorf("plugins.%s.system must be true or false", name)
		}
		delete(p.Settings, "system")
	}
	for _, key := range slices.Sorted(maps.Keys(p.Settings)) {
		if meant := misspeltGrant(key, table[key]); meant != "" && table[meant] == nil {
			return p, fmt.Errorf("unknown setting plugins.%s.%s; did you mean %s? If it is the plugin's own, set %[3]s too", name, key, meant)
		}
	}
	return p, nil
}

// misspeltGrant returns errand's key that key was meant to be. A plugin may have a "host" or
// "posts" of its own, so the type and the first letter must agree too.
func misspeltGrant(key string, value any) string {
	var meant string
	switch value.(type) {
	case []any:
		meant = Misspelt(key, []string{"hosts", "env", "secrets"})
	case bool:
		meant = Misspelt(key, []string{"system"})
	}
	if meant == "" || !strings.EqualFold(key[:1], meant[:1]) {
		return ""
	}
	return meant
}
