// Package shell provides the tool that runs a command in a sandbox.
//
// A command may change the workspace and nothing else. Even there it cannot change what the host
// loads or what git runs, nor read secret files. docs/sandbox.md gives the rules.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/internal/trust"
	"github.com/errand/errand/tool/shell/internal/jail"
	"github.com/errand/errand/tool/stage"
)

const (
	defaultTimeoutSeconds = 30
	defaultShownChars     = 4096
	defaultMaxOutputBytes = 10 << 20
	defaultMaxMemoryMB    = 4096
	defaultMaxProcesses   = 1024

	maxCommandBytes = 128<<10 - 1      // of one argument, on Linux
	tidyTime        = 10 * time.Second // after a timeout, before the funnel gives up on the output
	idleWorkspaces  = 8                // whose indexes are kept
)

// Options are the host's rules for the shell tool.
type Options struct {
	Config config.Shell
	// Protected returns the files and folders that the host loads, which need not exist. It is
	// called before every command, perhaps concurrently. It may be nil.
	Protected func() []string
	// AllowSecrets holds the patterns of secret files that may be read all the same.
	AllowSecrets []string
	// Getenv looks up the user's variables: HOME, PATH, the locale, and those in Config.Env. If it is
	// nil, none is set.
	Getenv func(name string) string
}

// A Shell runs commands. It is safe for concurrent use.
type Shell struct {
	options Options
	machine func() *machine
	active  sync.WaitGroup

	mu         sync.Mutex // also orders additions to active before Close's wait
	closed     bool
	workspaces map[string]*workspace
}

// A Result is what a command did, for a caller that does not want a failure to raise.
type Result struct {
	Status int    `json:"status"`
	Output string `json:"output"`
	Errors string `json:"errors"`
}

// New returns a shell. It does no work until the first command.
func New(o Options) *Shell {
	c := &o.Config
	c.TimeoutSeconds = cmp.Or(c.TimeoutSeconds, defaultTimeoutSeconds)
	c.ShownChars = cmp.Or(c.ShownChars, defaultShownChars)
	c.MaxOutputBytes = cmp.Or(c.MaxOutputBytes, defaultMaxOutputBytes)
	c.MaxMemoryMB = cmp.Or(c.MaxMemoryMB, defaultMaxMemoryMB)
	c.MaxProcesses = cmp.Or(c.MaxProcesses, defaultMaxProcesses)
	if o.Getenv == nil {
		o.Getenv = func(string) string { return "" }
	}
	if o.Protected == nil {
		o.Protected = func() []string { return nil }
	}
	return &Shell{
		options: o, workspaces: map[string]*workspace{},
		machine: sync.OnceValue(func() *machine { return survey(o) }),
	}
}

// Tool returns the shell tool.
func (s *Shell) Tool() *tool.Tool {
	reach := tool.Workspace
	if c := s.options.Config; c.Unsandboxed {
		reach = tool.Anywhere
	} else if c.Network {
		reach = tool.Services
	}
	return &tool.Tool{
		Reach:       reach,
		Name:        "shell",
		Description: "Run a shell command in the workspace and return its output.",
		Params:      []tool.Param{{Name: "command", Type: tool.String}, {Name: "check", Type: tool.Boolean, Optional: true}},
		Timeout:     s.options.timeout() + tidyTime,
		Shown:       s.options.Config.ShownChars,
		Run:         s.call,
	}
}

// Close refuses new commands, and waits until the others have ended and been tidied up after.
func (s *Shell) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.active.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeIdle()
	return nil
}

func (o Options) timeout() time.Duration { return time.Duration(o.Config.TimeoutSeconds) * time.Second }

// limited returns the context of one command.
func (o Options) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, o.timeout(),
		fmt.Errorf("timed out after %s; do less in one command (shell.timeout_seconds in config lifts this)", o.timeout()))
}

func (s *Shell) call(ctx context.Context, args tool.Args) (any, error) {
	command := args.String("command")
	switch {
	case strings.TrimSpace(command) == "":
		return nil, errors.New(`the command is empty; give one, such as "ls"`)
	case strings.ContainsRune(command, 0):
		return nil, errors.New("the command holds a NUL character; remove it")
	case len(command) > maxCommandBytes:
		return nil, errors.New("the command is longer than 128 KB; write it to a file and run that")
	}
	scope := tool.ScopeOf(ctx)
	w, err := s.acquire(scope.Workspace)
	if err != nil {
		return nil, err
	}
	defer s.release(w)

	c := s.options.Config
	stdout, stderr := &output{limit: c.MaxOutputBytes}, &output{limit: c.MaxOutputBytes}
	run := w.run
	if stage.Of(ctx) != nil {
		run = w.runStaged
	}
	status, err := run(ctx, command, &jail.Process{
		Dir: w.dir, Stdout: stdout, Stderr: stderr,
		Network: c.Network, MaxMemory: int64(c.MaxMemoryMB) << 20, MaxProcesses: c.MaxProcesses,
	})
	result := Result{Status: status, Output: stdout.String(), Errors: stderr.String()}
	switch {
	case err != nil:
		return nil, &tool.OutputError{Summary: err.Error(), Output: result.both()}
	case !args.Bool("check", true):
		return result, nil
	case status != 0:
		return nil, &tool.OutputError{Summary: fmt.Sprint("exit status ", status), Output: result.both()}
	case scope.Run != "": // a model must see that the first part of a pipeline failed
		return result.both(), nil
	}
	return result.Output, nil
}

// both returns the output and then the errors, which start on a line of their own.
func (r Result) both() string {
	if r.Output == "" || r.Errors == "" || strings.HasSuffix(r.Output, "\n") {
		return r.Output + r.Errors
	}
	return r.Output + "\n" + r.Errors
}

func (s *Shell) acquire(path string) (*workspace, error) {
	if path == "" {
		return nil, errors.New("this call has no workspace")
	}
	path, err := filepath.Abs(path)
	if info, statErr := os.Stat(path); err != nil || statErr != nil || !info.IsDir() {
		return nil, errors.New("the workspace is not a folder that can be opened")
	}
	dir, m := trust.Resolve(path), s.machine()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the shell is closed")
	}
	w := s.workspaces[dir]
	if w == nil {
		if len(s.workspaces) >= idleWorkspaces {
			s.closeIdle()
		}
		w = &workspace{dir: dir, options: s.options, machine: m, isOurs: sync.OnceValue(func() bool { return ownsAll(dir) })}
		s.workspaces[dir] = w
	}
	w.callers++
	s.active.Add(1)
	return w, nil
}

func (s *Shell) release(w *workspace) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.callers--
	s.active.Done()
}

func (s *Shell) closeIdle() {
	for dir, w := range s.workspaces {
		if w.callers == 0 {
			w.close()
			delete(s.workspaces, dir)
		}
	}
}
