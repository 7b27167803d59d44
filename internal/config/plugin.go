package config

import (
	"fmt"
	"maps"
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
	return p, nil
}
