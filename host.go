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
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/skills"
	"github.com/errand/errand/tool"
)

var (
	//go:embed skills.scm
	skillsSource string
	//go:embed personas-subagent/*.json personas-subagent/*.txt
	shipped embed.FS
)

// ErrClosed is the cause with which [Host.Close] ends work, and refuses more.
var ErrClosed = errors.New("the host is closed")

// A Task is a goal for a subagent.
type Task = run.Task

// A Result is how a task ended.
type Result = run.Result

// A Host runs scripts and subagents. It is safe for concurrent use, and shares
// nothing with other hosts.
type Host struct {
	in      *interp.Interp
	runner  *run.Runner
	manual  *skills.Manual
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
	if o.MaxTurns < 0 || o.MaxDigestChars < 0 || o.Timeout < 0 || o.MaxFileBytes < 0 {
		return nil, errors.New("a limit in the options is negative; zero takes the default")
	}
	workspace, err := folder(o.Workspace)
	if err != nil {
		return nil, err
	}
	embedded, err := fs.Sub(shipped, "personas-subagent")
	if err != nil {
		return nil, err
	}
	if o.Getenv == nil {
		o.Getenv = func(string) string { return "" }
	}
	o.Stderr = &lockedWriter{to: cmp.Or(o.Stderr, io.Discard)}
	h := &Host{store: store.New(o.StateDir)}
	for _, path := range slices.Concat(o.Protected, o.Plugins, []string{o.UserPluginDir, o.StateDir}) {
		h.protect(path)
	}
	events := &event.Stream{}
	funnel, err := h.newFunnel(o, events, workspace)
	if err != nil {
		return nil, err
	}
	h.runner = &run.Runner{
		Loop: &loop.Loop{Client: model.NewClient(events, o.Transport), Funnel: funnel, Events: events},
		Personas: &persona.Library{
			Dir: o.PersonaDir, UserDir: o.UserPersonaDir, Embedded: embedded, WorkDir: o.WorkDir,
			Default: o.Endpoint, Getenv: o.Getenv,
		},
		Workspace:      workspace,
		MaxTurns:       cmp.Or(o.MaxTurns, config.DefaultMaxTurns),
		MaxDigestChars: cmp.Or(o.MaxDigestChars, config.DefaultMaxDigestChars),
		Timeout:        cmp.Or(o.Timeout, config.DefaultTimeout),
	}
	h.runner.LearnSecrets() // a script's own tool calls can fail, log or send too
	if o.OnEvent != nil {
		events.Subscribe(o.OnEvent)
	}
	h.in = interp.New(interp.Options{
		Stdin: o.Stdin, Stdout: o.Stdout, Stderr: o.Stderr, Args: o.Args, OnLoad: h.protect, OnUnbound: skills.FindTool(funnel),
	})
	h.manual = skills.Define(h.in, h.runner)
	h.life, h.end = context.WithCancelCause(context.Background())
	if _, err = h.in.EvalSource(h.life, "skills.scm", skillsSource); err == nil {
		err = h.startPlugins(o)
	}
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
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

// Delegate hands task to a subagent and waits for it. Whatever goes wrong is in the result.
func (h *Host) Delegate(ctx context.Context, task Task) Result {
	ctx, done, err := h.begin(ctx)
	if err != nil {
		return h.runner.Refuse(err)
	}
	defer done()
	if task.Workspace != "" {
		if task.Workspace, err = folder(task.Workspace); err != nil {
			return h.runner.Refuse(err)
		}
	}
	return h.runner.Do(ctx, task)
}

// CallTool calls a tool as a script would. Either kind of arguments may be nil.
func (h *Host) CallTool(ctx context.Context, name string, positional []any, named map[string]any) (any, error) {
	ctx, done, err := h.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	return h.runner.Loop.Funnel.Call(ctx, name, positional, named)
}

// Define binds a name for scripts. A native procedure may call the host's methods only within
// [interp.Call.Wait], or it would wait for itself.
func (h *Host) Define(name string, value interp.Value) { h.in.Define(name, value) }

// Load runs a Scheme file, which no tool may change from then on.
func (h *Host) Load(ctx context.Context, path string) error {
	_, err := h.evaluate(ctx, func(ctx context.Context) (interp.Value, error) { return h.in.Load(ctx, path) })
	return err
}

// Eval evaluates Scheme source and returns its last value. Errors cite it by name.
// A mutable value must not be read while another evaluation may change it.
func (h *Host) Eval(ctx context.Context, name, source string) (interp.Value, error) {
	return h.evaluate(ctx, func(ctx context.Context) (interp.Value, error) { return h.in.EvalSource(ctx, name, source) })
}

// EvalForm is [Host.Eval] for a form from [interp.Read].
func (h *Host) EvalForm(ctx context.Context, form interp.Form) (interp.Value, error) {
	return h.evaluate(ctx, func(ctx context.Context) (interp.Value, error) { return h.in.EvalForm(ctx, form) })
}

func (h *Host) evaluate(ctx context.Context, work func(context.Context) (interp.Value, error)) (interp.Value, error) {
	ctx, done, err := h.begin(ctx)
	if err != nil {
		return interp.Unspecified, err
	}
	defer done()
	return work(ctx)
}

// Close cancels what is running, waits for it, and flushes the files that scripts left open.
func (h *Host) Close() error {
	h.mu.Lock()
	h.end(ErrClosed)
	h.mu.Unlock()
	h.active.Wait()
	h.runner.Loop.Client.Close()
	h.plugins.close()
	errs := []error{h.in.Close(), h.store.Close()}
	for _, closer := range h.closers {
		errs = append(errs, closer())
	}
	return errors.Join(errs...)
}

// begin returns the context of the operator's own work, which Close cancels and waits for.
func (h *Host) begin(ctx context.Context) (_ context.Context, done func(), _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.life.Err() != nil {
		return nil, nil, ErrClosed
	}
	h.active.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(h.life, func() { cancel(ErrClosed) })
	return tool.WithScope(ctx, tool.Scope{Workspace: h.runner.Workspace, Grant: tool.GrantAll()}), func() {
		stop()
		cancel(nil)
		h.active.Done()
	}, nil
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
