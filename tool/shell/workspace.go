package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/tool/internal/trust"
	"github.com/errand/errand/tool/shell/internal/guard"
	"github.com/errand/errand/tool/shell/internal/jail"
	"github.com/errand/errand/tool/shell/internal/scan"
)

// A workspace is what the commands in one folder share.
type workspace struct {
	dir     string // absolute, without links
	options Options
	machine *machine
	isOurs  func() bool // asked once, by the first lane
	callers int         // guarded by the Shell's lock

	mu      sync.Mutex // held before and after a command, but not while it runs
	running int
	roots   jail.Rules // the folders that are scanned: the workspace, and what config grants
	indexes map[string]*scan.Index
	area    jail.Rules // all that commands can reach, while any runs
	cache   string     // empty if there is none
	git     *gitSettings
	guard   guard.Guard
	staged  bool // it stands for the workspace in one command of a lane, which needs no guard
}

// run completes p so that it runs command, runs it, and returns the exit status.
func (w *workspace) run(ctx context.Context, command string, p *jail.Process) (int, error) {
	ctx, cancel := w.options.limited(ctx)
	defer cancel()
	if w.options.Config.Unsandboxed {
		return w.runUnconfined(ctx, command, p)
	}
	private, discard, err := privateFolder()
	if err != nil {
		return 0, err
	}
	defer discard()
	program, err := w.enter(ctx, command, p, private)
	status := 0
	if err == nil {
		status, err = p.Confined(ctx, program)
	}
	return status, errors.Join(err, w.leave(context.WithoutCancel(ctx), program != ""))
}

func (w *workspace) runUnconfined(ctx context.Context, command string, p *jail.Process) (int, error) {
	p.Args, p.Env = w.arguments(command, nil), append(w.environment(), "HOME="+w.machine.home)
	return p.Unconfined(ctx)
}

// enter gives p its sandbox, and returns the program that enforces it. A call of leave must follow.
func (w *workspace) enter(ctx context.Context, command string, p *jail.Process, private string) (string, error) {
	protected := w.options.Protected()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running++
	finds, err := w.begin(ctx, protected)
	if err != nil {
		return "", err
	}
	return w.confine(ctx, command, p, finds, private)
}

// confine gives p the sandbox of the area.
func (w *workspace) confine(ctx context.Context, command string, p *jail.Process, finds []scan.Find, private string) (string, error) {
	program := w.machine.find(jail.Program, w.area)
	if program == "" {
		return "", fmt.Errorf("there is no sandbox to run commands in, since %s is not on PATH; %s, or set shell.unsandboxed in config to run them with all your rights", jail.Program, jail.Cure)
	}
	p.Args, p.Env = w.arguments(command, w.area), w.environment()
	if err := w.furnish(ctx, p, finds, private); err != nil {
		return "", err
	}
	return program, nil
}

// begin starts a period of the guard, or joins the one in progress.
func (w *workspace) begin(ctx context.Context, protected []string) ([]scan.Find, error) {
	joining := w.area != nil
	if !joining {
		if err := w.findRoots(); err != nil {
			return nil, err
		}
	}
	finds, err := w.refresh(ctx)
	if err != nil {
		return nil, err
	}
	if joining {
		return finds, w.guard.Join(protected)
	}
	area := w.layOut(finds)
	if err := w.guard.Begin(area, finds, protected); err != nil {
		return nil, errors.Join(err, w.guard.End())
	}
	w.area = slices.Concat(area, w.cacheRule(area))
	return finds, nil
}

// leave audits the workspace if a command may have run, and tidies up after the last.
func (w *workspace) leave(ctx context.Context, ran bool) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if ran {
		err = w.audit(ctx)
	}
	if w.running--; w.running == 0 && w.area != nil {
		w.area = nil
		err = errors.Join(err, w.guard.End())
	}
	return err
}

func (w *workspace) audit(ctx context.Context) error {
	finds, err := w.refresh(ctx)
	for err == nil && w.guard.Reopen(finds) {
		finds, err = w.refresh(ctx)
	}
	if err != nil {
		return err
	}
	undone, err := w.guard.Audit(finds)
	if err != nil {
		return fmt.Errorf("the command changed what errand loads or git runs, and this could not be undone; check it by hand before running git: %w", err)
	}
	if len(undone) == 0 {
		return nil
	}
	for i, path := range undone {
		undone[i] = w.name(path)
	}
	return fmt.Errorf("the command ran, but its change to %s was disabled, because that decides what errand loads or git runs; leave it to the user", strings.Join(undone, ", "))
}

// name returns path as a command in the workspace would write it.
func (w *workspace) name(path string) string {
	if name, ok := trust.Below(w.dir, path); ok {
		return name
	}
	return path
}

// refresh returns the special files below every root.
func (w *workspace) refresh(ctx context.Context) (finds []scan.Find, _ error) {
	for _, root := range w.roots {
		if root.Access == jail.Link {
			continue
		}
		if w.indexes[root.Path] == nil {
			if w.indexes == nil {
				w.indexes = map[string]*scan.Index{}
			}
			w.indexes[root.Path] = scan.New(root.Path, w.machine.home)
		}
		found, err := w.indexes[root.Path].Refresh(ctx)
		if err != nil {
			return nil, fmt.Errorf("looking for secret files: %w", err)
		}
		finds = append(finds, found...)
	}
	return finds, nil
}

// arguments prefers bash, since that is the language in which models write commands.
func (w *workspace) arguments(command string, area jail.Rules) []string {
	return []string{cmp.Or(w.machine.find("bash", area), "/bin/sh"), "-c", "--", command}
}

// The variables that a command inherits, beside those that config names. None holds a key.
var inherited = []string{
	"LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME",
	"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL",
	"JAVA_HOME", "PYENV_VERSION", "VIRTUAL_ENV", "CONDA_PREFIX",
}

func (w *workspace) environment() []string {
	env := []string{"PATH=" + strings.Join(w.machine.path, ":"), "TERM=dumb", "GIT_EDITOR=false", "GIT_TERMINAL_PROMPT=0"}
	for _, name := range slices.Concat(inherited, w.options.Config.Env) {
		if value := w.options.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (w *workspace) close() {
	w.guard.Close()
	for _, index := range w.indexes {
		index.Close()
	}
}
