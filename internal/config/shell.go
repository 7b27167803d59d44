package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Shell holds the settings of the shell tool. Its zero value, and a zero in any number, means the default.
type Shell struct {
	TimeoutSeconds int `toml:"timeout_seconds"`
	ShownChars     int `toml:"shown_chars"`      // of the output, to a model
	MaxOutputBytes int `toml:"max_output_bytes"` // kept of each stream
	MaxMemoryMB    int `toml:"max_memory_mb"`    // of each process, and of each temporary folder
	MaxProcesses   int `toml:"max_processes"`    // threads count too

	Network bool     `toml:"network"`
	Read    []string `toml:"read"`  // more paths to read, absolute
	Write   []string `toml:"write"` // more paths to read and write, absolute
	Env     []string `toml:"env"`   // the names of more variables to pass on

	CopyStages  bool `toml:"copy_stages"` // a lane's commands get a copy of the workspace, even where an overlay works
	Unsandboxed bool `toml:"unsandboxed"` // commands run with all of the user's rights
}

// resolve checks the settings as the file gave them, and makes their paths absolute.
func (s *Shell) resolve(c *Config) error {
	for _, count := range []struct {
		name  string
		value int
	}{
		{"timeout_seconds", s.TimeoutSeconds},
		{"shown_chars", s.ShownChars},
		{"max_output_bytes", s.MaxOutputBytes},
		{"max_memory_mb", s.MaxMemoryMB},
		{"max_processes", s.MaxProcesses},
	} {
		if count.value < 0 || count.value > math.MaxInt32 {
			return fmt.Errorf("shell.%s is %d; set it between 1 and %d", count.name, count.value, math.MaxInt32)
		}
	}
	if slices.ContainsFunc(s.Env, func(name string) bool { return !IsVariableName(name) }) {
		return errors.New("shell.env must list the names of environment variables, never their values")
	}
	for _, paths := range [][]string{s.Read, s.Write} {
		for i, path := range paths {
			if path == "" {
				return errors.New("shell.read or shell.write holds an empty path; remove it")
			}
			var err error
			if paths[i], err = c.locate(path); err != nil {
				return fmt.Errorf("shell path %s: %w", path, err)
			}
		}
	}
	return nil
}
