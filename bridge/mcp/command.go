package mcp

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/config"
)

// command returns the server's command, not yet started. It runs outside the sandbox, so it takes
// nothing from the workspace that its settings do not name: python -m and npx load code from the
// folder that they run in.
func (s *Server) command() (*exec.Cmd, error) {
	path, err := s.program()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: path, Args: []string{path}, Dir: cmp.Or(s.expand(s.config.Dir), "/")}
	if info, err := os.Stat(cmd.Dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; correct mcp.%s.dir", cmd.Dir, s.name)
	}
	for _, arg := range s.config.Args {
		cmd.Args = append(cmd.Args, s.expand(arg))
	}
	cmd.Env = []string{"PATH=" + strings.Join(s.searchPath(), string(filepath.ListSeparator))}
	for _, name := range append([]string{"HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR"}, s.config.PassEnv...) {
		if value := s.getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for name, value := range s.config.Env {
		cmd.Env = append(cmd.Env, name+"="+s.expand(value))
	}
	return cmd, nil
}

func (s *Server) program() (string, error) {
	name := s.config.Command
	if filepath.IsAbs(name) {
		return name, nil
	}
	if name != "" && !strings.Contains(name, "/") {
		for _, dir := range s.searchPath() {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return path, nil
			}
		}
	}
	if program, _, spaced := strings.Cut(name, " "); spaced {
		return "", fmt.Errorf("mcp.%s.command must be the program alone, such as %q; put the rest in args", s.name, program)
	}
	return "", fmt.Errorf("%q is not on PATH outside the workspace; install it, or give its full path in mcp.%s.command", name, s.name)
}

// searchPath returns the folders on PATH that the workspace does not supply.
func (s *Server) searchPath() []string {
	// A workspace that holds the home folder holds the user's own programs too.
	untrusted := s.options.Workspace != "" && !inside(cmp.Or(s.getenv("HOME"), "/"), s.options.Workspace)
	dirs := filepath.SplitList(cmp.Or(s.getenv("PATH"), "/usr/local/bin:/usr/bin:/bin"))
	return slices.DeleteFunc(dirs, func(dir string) bool {
		return !filepath.IsAbs(dir) || untrusted && inside(dir, s.options.Workspace)
	})
}

// inside reports whether path is in folder, as they are spelled or with their links followed.
func inside(path, folder string) bool {
	for _, path := range []string{path, followed(path)} {
		for _, folder := range []string{folder, followed(folder)} {
			if rel, err := filepath.Rel(folder, path); err == nil && filepath.IsLocal(rel) {
				return true
			}
		}
	}
	return false
}

func followed(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return cmp.Or(target, path)
}

// Paths returns the files that the server's settings name, which no tool may change:
// the command, and the arguments that name files.
func (s *Server) Paths() (paths []string) {
	if filepath.IsAbs(s.config.Command) {
		paths = append(paths, s.config.Command)
	}
	for _, arg := range s.config.Args {
		path := s.expand(arg)
		if !filepath.IsAbs(path) {
			path = filepath.Join(cmp.Or(s.expand(s.config.Dir), "/"), path)
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *Server) expand(text string) string {
	return strings.ReplaceAll(text, config.WorkspaceMark, s.options.Workspace)
}

func (s *Server) getenv(name string) string { return strings.TrimSpace(s.options.Getenv(name)) }
