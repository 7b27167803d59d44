// Package shell provides the tool that runs a command in a sandbox.
package shell

import (
	"context"
	"errors"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/tool"
)

// Options are the host's rules for the shell tool.
type Options struct {
	Config config.Shell
	// Protected returns the files and folders that the host loads, which need not exist. It is
	// called before every command, perhaps concurrently. It may be nil.
	Protected func() []string
	// AllowSecrets holds the patterns of secret files that may be read all the same.
	AllowSecrets []string
	// Getenv looks up the user's variables: PATH, the locale, and those in Config.Env. If it is
	// nil, none is set.
	Getenv func(name string) string
}

// A Shell runs commands. It is safe for concurrent use.
type Shell struct{ options Options }

// New returns a shell. It does no work until the first command.
func New(o Options) *Shell { return &Shell{options: o} }

// Tool returns the shell tool.
func (s *Shell) Tool() *tool.Tool {
	return &tool.Tool{
		Name:        "shell",
		Description: "Run a shell command in the workspace and return its output.",
		Params:      []tool.Param{{Name: "command", Type: tool.String}, {Name: "check", Type: tool.Boolean, Optional: true}},
		Run:         func(context.Context, tool.Args) (any, error) { return nil, errors.New("no sandbox is available") },
	}
}

// Close waits until every command has ended and been cleaned up after.
func (s *Shell) Close() error { return nil }
