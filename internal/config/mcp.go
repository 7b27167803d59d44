package config

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// WorkspaceMark stands for the workspace's path in an MCP server's Args, Env and Dir.
const WorkspaceMark = "{workspace}"

// MCPServer says how to reach an MCP server: by Command, or at URL. A zero value means the default.
type MCPServer struct {
	Command string            `toml:"command"` // an absolute path, or a name to find on PATH
	Args    []string          `toml:"args"`
	Dir     string            `toml:"dir"` // where it runs; the default is the root folder
	Env     map[string]string `toml:"env"`
	PassEnv []string          `toml:"pass_env"` // the names of variables to pass on, as secrets

	URL         string            `toml:"url"`
	Headers     map[string]string `toml:"headers"`
	TokenEnv    string            `toml:"token_env"`    // the name of the variable that holds the token
	TokenHeader string            `toml:"token_header"` // carries the token in place of "Authorization: Bearer"

	TimeoutSeconds int `toml:"timeout_seconds"` // of starting, and of each call
}

// resolve checks the settings as the file gave them, and makes their paths absolute. Its errors
// leave it to the caller to name the server.
func (s *MCPServer) resolve(c *Config) error {
	switch {
	case (s.Command == "") == (s.URL == ""):
		return errors.New("set either command, for a server that errand starts, or url, for one that runs elsewhere")
	case s.URL != "" && len(s.Args)+len(s.Dir)+len(s.Env)+len(s.PassEnv) > 0:
		return errors.New("args, dir, env and pass_env go with command; a server at a url takes headers and token_env")
	case s.Command != "" && len(s.Headers)+len(s.TokenEnv)+len(s.TokenHeader) > 0:
		return errors.New("headers, token_env and token_header go with url; give a command its token with pass_env")
	case s.TokenHeader != "" && s.TokenEnv == "":
		return errors.New("token_header needs token_env, the name of the variable that holds the token")
	case s.TokenEnv != "" && !IsVariableName(s.TokenEnv):
		return errors.New("token_env must be the name of an environment variable, never the token itself")
	case slices.ContainsFunc(s.PassEnv, func(name string) bool { return !IsVariableName(name) }):
		return errors.New("pass_env must list the names of environment variables, never their values")
	}
	if err := errors.Join(checkURL("url", s.URL), checkLimit("timeout_seconds", s.TimeoutSeconds)); err != nil {
		return err
	}
	var paths []*string
	if strings.Contains(s.Command, "/") {
		paths = append(paths, &s.Command)
	}
	if !strings.HasPrefix(s.Dir, WorkspaceMark) {
		paths = append(paths, &s.Dir)
	}
	for i, arg := range s.Args {
		// Only the spelling decides: if a file's existence did, whoever can write one named "-m" would.
		if strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../") || strings.HasPrefix(arg, "~/") {
			paths = append(paths, &s.Args[i])
		}
	}
	for _, path := range paths {
		located, err := c.locate(*path)
		if err == nil && located != "" {
			*path, err = filepath.Abs(located) // the config file's own path may be relative
		}
		if err != nil {
			return err
		}
	}
	return nil
}
