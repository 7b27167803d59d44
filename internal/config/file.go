package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
)

// file is the layout of config.toml. A nil number was not set.
type file struct {
	Endpoint Endpoint `toml:"endpoint"`
	Subagent struct {
		PersonaDir     string `toml:"persona_dir"`
		MaxTurns       *int   `toml:"max_turns"`
		MaxDigestChars *int   `toml:"max_digest_chars"`
		TimeoutSeconds *int   `toml:"timeout_seconds"`
	} `toml:"subagent"`
	Files struct {
		MaxBytes     *int     `toml:"max_bytes"`
		AllowSecrets []string `toml:"allow_secrets"`
	} `toml:"files"`
	Load struct {
		Plugins []string `toml:"plugins"`
		Skills  []string `toml:"skills"`
	} `toml:"load"`
	Budget struct {
		MaxTokens *int `toml:"max_tokens"`
	} `toml:"budget"`
	Agent   Agent                     `toml:"agent"`
	Memory  Memory                    `toml:"memory"`
	Runs    Runs                      `toml:"runs"`
	Swarm   Swarm                     `toml:"swarm"`
	Tools   ToolPolicy                `toml:"tools"`
	Shell   Shell                     `toml:"shell"`
	Web     Web                       `toml:"web"`
	Plugins map[string]map[string]any `toml:"plugins"`
	MCP     map[string]MCPServer      `toml:"mcp"`
}

// readFile applies c.File, which must exist only if the operator named it.
func (c *Config) readFile(named bool) error {
	data, err := os.ReadFile(c.File)
	if errors.Is(err, fs.ErrNotExist) && !named {
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading the config file: %w", err)
	}
	var f file
	if err := toml.NewDecoder(strings.NewReader(Text(data))).DisallowUnknownFields().Decode(&f); err != nil {
		return explain(c.File, Text(data), err)
	}
	if err := c.apply(&f); err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	return nil
}

// explain gives the place of a decoding error. It never quotes the line, which may hold a key.
func explain(name, text string, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var document map[string]any
		_ = toml.Unmarshal([]byte(text), &document) // if it fails, the decoder's paths will do
		var errs []error
		for _, setting := range unknown.Errors {
			line, _ := setting.Position()
			path := wholePath(document, setting.Key())
			if path == nil {
				path = setting.Key()
			}
			errs = append(errs, fmt.Errorf("%s:%d: %s", name, line, describeUnknown(path)))
		}
		return errors.Join(errs...)
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := malformed.Position()
		if strings.Contains(err.Error(), "cannot decode") { // the library's message names Go types
			return fmt.Errorf("%s:%d:%d: %s has the wrong type; see docs/configuration.md",
				name, line, column, strings.Join(malformed.Key(), "."))
		}
		return fmt.Errorf("%s:%d:%d: %w", name, line, column, err)
	}
	return fmt.Errorf("%s: %w", name, err)
}

func (c *Config) apply(f *file) error {
	for _, count := range []struct {
		name  string
		value *int
		set   func(int)
	}{
		{"subagent.max_turns", f.Subagent.MaxTurns, func(n int) { c.MaxTurns = n }},
		{"subagent.max_digest_chars", f.Subagent.MaxDigestChars, func(n int) { c.MaxDigestChars = n }},
		{"subagent.timeout_seconds", f.Subagent.TimeoutSeconds, func(n int) { c.Timeout = time.Duration(n) * time.Second }},
		{"budget.max_tokens", f.Budget.MaxTokens, func(n int) { c.Ceiling = n }},
		{"files.max_bytes", f.Files.MaxBytes, func(n int) { c.MaxFileBytes = int64(n) }},
	} {
		if count.value == nil {
			continue
		}
		if *count.value < 1 || *count.value > math.MaxInt32 {
			return fmt.Errorf("%s is %d; set it between 1 and %d", count.name, *count.value, math.MaxInt32)
		}
		count.set(*count.value)
	}
	for _, pattern := range f.Files.AllowSecrets {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("files.allow_secrets: %q: %w", pattern, err)
		}
	}
	if name := f.Endpoint.APIKeyEnv; name != "" && !IsVariableName(name) {
		return errors.New("endpoint.api_key_env must be the name of an environment variable, never the key itself")
	}
	if e := f.Endpoint; min(e.ContextTokens, e.MaxInFlight, e.RequestsPerMinute) < 0 {
		return errors.New("a limit in [endpoint] is negative")
	}
	c.Endpoint, c.AllowSecrets, c.Agent, c.Memory = f.Endpoint, f.Files.AllowSecrets, f.Agent, f.Memory
	c.Runs, c.Swarm, c.Tools = f.Runs, f.Swarm, f.Tools
	err := cmp.Or(f.Agent.Validate(), f.Runs.Validate(), f.Swarm.Validate(), f.Tools.Validate())
	if err != nil {
		return err
	}
	if c.PersonaDir, err = c.locate(f.Subagent.PersonaDir); err != nil {
		return err
	}
	return c.applyTools(f)
}

func (c *Config) applyTools(f *file) (err error) {
	if err := cmp.Or(f.Shell.resolve(c), f.Web.resolve(c)); err != nil {
		return err
	}
	c.Shell, c.Web, c.MCP, c.Plugins, c.Skills = f.Shell, f.Web, f.MCP, f.Load.Plugins, f.Load.Skills
	for name, server := range c.MCP {
		if err := server.resolve(c); err != nil {
			return fmt.Errorf("mcp.%s: %w", name, err)
		}
		c.MCP[name] = server
	}
	for _, paths := range [][]string{c.Plugins, c.Skills} {
		for i, path := range paths {
			if paths[i], err = c.locate(path); err != nil {
				return err
			}
		}
	}
	for name, table := range f.Plugins {
		if c.PluginConfig == nil {
			c.PluginConfig = map[string]Plugin{}
		}
		if c.PluginConfig[name], err = pluginOf(name, table); err != nil {
			return err
		}
	}
	return nil
}

// locate resolves a path in the config file against the file's own folder, so that the setting
// never trusts whichever folder errand happens to start in.
func (c *Config) locate(name string) (string, error) {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	if name == "" || filepath.IsAbs(name) {
		return name, nil
	}
	return filepath.Join(filepath.Dir(c.File), name), nil
}

// IsVariableName reports whether s could name an environment variable and does not look like a
// key pasted in its place. Only then is it safe to show in an error.
func IsVariableName(s string) bool {
	for i, r := range s {
		letter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !letter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	for word := range strings.SplitSeq(s, "_") {
		if len(word) >= 20 && strings.ContainsAny(word, "0123456789") {
			return false
		}
	}
	return s != ""
}
