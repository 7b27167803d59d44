package tester

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand"
	"github.com/errand/errand/bridge/lua"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/tool"
)

var (
	//go:embed prelude.lua
	luaPrelude string
	//go:embed prelude.scm
	schemePrelude string
)

// A trial is one run of a test file, on a host and in a workspace of its own.
type trial struct {
	path    string
	plugins []string
	wanted  int      // the test to run; the others are passed over
	names   []string // of the tests met so far

	host  *errand.Host
	stubs stubs

	mu     sync.Mutex
	output []byte
}

func (t *trial) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.output = append(t.output, data...)
	return len(data), nil
}

func (t *trial) printed() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.output)
}

// beside returns the file whose name is the test's with another ending, or "" if there is none.
func (t *trial) beside(ending string) string {
	path := t.path[:len(t.path)-len("_test.lua")] + ending
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

func (t *trial) run(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, testTimeout, fmt.Errorf("the test took more than %s", testTimeout))
	defer cancel()
	dir, err := os.MkdirTemp("", "errand-test")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if t.host, err = t.newHost(dir); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.host.Close()) }()
	if strings.EqualFold(filepath.Ext(t.path), ".scm") {
		err = t.runScheme(ctx)
	} else {
		err = t.runLua(ctx)
	}
	return err
}

// newHost takes nothing from the user's own config or keys, so a test does the same everywhere.
func (t *trial) newHost(dir string) (*errand.Host, error) {
	workspace := filepath.Join(dir, "workspace")
	o, err := errand.FileOptions(t.beside("_test.toml"))
	if err = cmp.Or(err, os.Mkdir(workspace, 0o700)); err != nil {
		return nil, err
	}
	if o.Plugins = append(o.Plugins, t.plugins...); t.beside(".lua") != "" {
		o.Plugins = append(o.Plugins, t.beside(".lua"))
	}
	o.Workspace, o.Stdout, o.Stderr, o.Transport, o.Getenv = workspace, t, t, &t.stubs, t.stubs.getenv
	o.StateDir = filepath.Join(dir, "state") // without which no swarm merges
	o.Endpoint = errand.Endpoint{BaseURL: "http://model.test/v1", Model: "stub"}
	return errand.New(o)
}

func (t *trial) runLua(ctx context.Context) error {
	data, err := os.ReadFile(t.path)
	if err != nil {
		return err
	}
	file := lua.File{Path: t.path, Text: config.Text(data)}
	functions, idle := t.functions(), true
	for name, function := range functions {
		functions[name] = func(ctx context.Context, args []any) (any, error) {
			idle = false
			return function(ctx, args)
		}
	}
	if err = lua.RunScript(ctx, file, luaPrelude, functions, func(line string) { fmt.Fprintln(t, line) }); err == nil && idle {
		return errors.New(`the file tests nothing; write test("name", function() ... end)`)
	}
	return err
}

func (t *trial) runScheme(ctx context.Context) error {
	for name, function := range t.functions() {
		name = strings.ReplaceAll(name, "_", "-")
		if name != "delegate" && name != "call" { // Scheme has its own
			t.host.Define(name, procedure(name, function))
		}
	}
	if _, err := t.host.Eval(ctx, "prelude", schemePrelude); err != nil {
		return err
	}
	if skills := t.beside(".scm"); skills != "" {
		if err := t.host.Load(ctx, skills); err != nil {
			return err
		}
	}
	return t.host.Load(ctx, t.path)
}

func procedure(name string, function lua.Function) interp.Value {
	return interp.Func(name, func(c *interp.Call) (_ interp.Value, err error) {
		args := make([]any, len(c.Args))
		for i, arg := range c.Args {
			if args[i], err = arg.Export(); err != nil {
				return interp.Unspecified, fmt.Errorf("%s: %w", name, err)
			}
		}
		result, err := function(c.Context(), args)
		if err != nil || result == any(tool.None) {
			return interp.Unspecified, err
		}
		return interp.ValueOf(result)
	})
}
