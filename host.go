// Package errand hands bounded tasks to subagents on cheaper models.
//
// A [Host] holds a Scheme interpreter in which (delegate goal tools persona turns)
// is a native skill. Go code can also delegate directly:
//
//	options, err := errand.UserOptions()
//	host, err := errand.New(options)
//	defer host.Close()
//	result := host.Delegate(ctx, errand.Task{Goal: "What does notes.md say?"})
package errand

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/loop/swarm"
	"github.com/errand/errand/skills"
)

var (
	//go:embed skills.scm
	skillsSource string
	//go:embed personas-subagent/*.json personas-subagent/*.txt
	shipped embed.FS
)

// ErrClosed is the cause with which [Host.Close] ends work, and refuses more.
var ErrClosed = errors.New("the host is closed")

// A Host runs scripts and subagents. It is safe for concurrent use, and shares
// nothing with other hosts.
type Host struct {
	in      *interp.Interp
	runner  *run.Runner
	swarms  *swarm.Coordinator
	skills  *skills.Set
	family  *run.Family // of the callers that have none of their own
	agent   AgentConfig
	store   *store.Store
	plugins plugins
	closers []func() error // of the tools

	life   context.Context // ends with Close
	end    context.CancelCauseFunc
	active sync.WaitGroup

	mu        sync.Mutex // also orders additions to active before Close's wait
	protected []string
}

// New returns a host. It takes nothing from the user's environment or folders: see [UserOptions].
func New(o Options) (*Host, error) {
	if o.MaxTurns < 0 || o.MaxDigestChars < 0 || o.Timeout < 0 || o.MaxFileBytes < 0 || o.MaxThreadTokens < 0 {
		return nil, errors.New("a limit in the options is negative; zero takes the default")
	}
	workspace, err := folder(o.Workspace)
	if err = cmp.Or(err, o.Agent.Validate(), o.Runs.Validate(), o.Swarm.Validate(), o.ToolPolicy.Validate()); err != nil {
		return nil, err
	}
	if o.Getenv == nil {
		o.Getenv = func(string) string { return "" }
	}
	o.Stderr = &lockedWriter{to: cmp.Or(o.Stderr, io.Discard)}
	h := &Host{store: store.New(o.StateDir), agent: o.Agent}
	for _, path := range slices.Concat(o.Protected, o.Plugins, []string{o.UserPluginDir, o.UserSkillDir, o.StateDir, o.Record, o.Replay}) {
		h.protect(path)
	}
	events := &event.Stream{}
	funnel, err := h.newFunnel(o, events, workspace)
	if err != nil {
		return nil, err
	}
	h.runner = newRunner(o, &loop.Loop{Funnel: funnel, Events: events}, h.store, workspace)
	h.runner.LearnSecrets() // a script's own tool calls can fail, log or send too
	if o.OnEvent != nil {
		events.Subscribe(o.OnEvent)
	}
	h.in = interp.New(interp.Options{
		Stdin: o.Stdin, Stdout: o.Stdout, Stderr: o.Stderr, Args: o.Args, OnLoad: h.protect,
		OnUnbound: func(c *interp.Call, name string) (interp.Value, error) { return h.skills.Supply(c, name) },
	})
	warn := func(line string) { fmt.Fprintln(o.Stderr, "errand: "+loop.Line(line, maxLogLength, &events.Secrets)) }
	h.swarms = h.newCoordinator(o, warn)
	h.skills = skills.Define(h.in, skills.Options{Runner: h.runner, Swarms: h.swarms, Store: h.store, Memory: o.Memory, Shipped: skillsSource, Warn: warn})
	h.runner.Policy = h.skills
	h.life, h.end = context.WithCancelCause(context.Background())
	h.runner.Life, h.family = h.life, h.runner.NewFamily("", nil)
	h.swarms.Recover(h.life)
	if h.runner.Tape, err = tapeOf(o); err == nil {
		err = h.startPlugins(o)
	}
	for _, path := range withUserDir(o.UserSkillDir, o.Skills) {
		if err == nil {
			err = h.Load(h.life, path)
		}
	}
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// withUserDir puts one of the user's folders, which need not exist, before the named paths.
func withUserDir(userDir string, named []string) []string {
	if _, err := os.Stat(userDir); os.IsNotExist(err) {
		return named
	}
	return slices.Concat([]string{userDir}, named)
}

// A lockedWriter lets scripts and plugins write to one stream.
type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(data)
}

// folder returns the absolute path of a workspace.
func folder(path string) (string, error) {
	if info, err := os.Stat(cmp.Or(path, ".")); err != nil || !info.IsDir() {
		return "", fmt.Errorf("workspace %s is not a folder; create it, or name another", path)
	}
	return filepath.Abs(path)
}

// Subscribe calls listen with every later event, without secrets, until cancel is called.
// Concurrent runs call it concurrently. It should return quickly.
func (h *Host) Subscribe(listen func(event.Event)) (cancel func()) {
	return h.runner.Loop.Events.Subscribe(listen)
}

// Redact returns text without the secrets that the host knows.
func (h *Host) Redact(text string) string { return h.runner.Loop.Events.Secrets.Redact(text) }

// Define binds a name for scripts. A native procedure may call the host's methods only within
// [interp.Call.Wait], or it would wait for itself.
func (h *Host) Define(name string, value interp.Value) { h.in.Define(name, value) }

// Eval evaluates Scheme source and returns its last value. Errors cite it by name.
// A mutable value must not be read while another evaluation may change it.
func (h *Host) Eval(ctx context.Context, name, source string) (interp.Value, error) {
	return during(ctx, h, func(ctx context.Context) (interp.Value, error) { return h.in.EvalSource(ctx, name, source) })
}

// EvalForm is [Host.Eval] for a form from [interp.Read].
func (h *Host) EvalForm(ctx context.Context, form interp.Form) (interp.Value, error) {
	return during(ctx, h, func(ctx context.Context) (interp.Value, error) { return h.in.EvalForm(ctx, form) })
}

// Close cancels what is running, waits for it, and flushes the files that scripts left open.
func (h *Host) Close() error {
	h.mu.Lock()
	h.end(ErrClosed)
	h.mu.Unlock()
	h.active.Wait()
	h.runner.Wait()
	h.runner.Client.Close()
	h.plugins.close()
	errs := []error{h.in.Close(), h.runner.Tape.Close(), h.swarms.Close(), h.store.Close()}
	for _, closer := range h.closers {
		errs = append(errs, closer())
	}
	return errors.Join(errs...)
}

func (h *Host) protect(path string) {
	if path == "" {
		return
	}
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Contains(h.protected, path) {
		h.protected = append(h.protected, path)
	}
}

func (h *Host) protectedPaths() []string {
	paths := h.runner.Personas.Paths()
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Concat(paths, h.protected)
}
