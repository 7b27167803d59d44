package errand

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/errand/errand/bridge/lua"
	"github.com/errand/errand/event"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/tool"
)

// The bundled plugin has one tool of its own name, and is loaded on first use.
//
//go:embed bridge/lua/bundled/technical-analysis.lua
var bundledSource string

const (
	bundledName  = "technical-analysis"
	maxLogLength = 4000
)

// plugins are a host's Lua plugins, as last loaded.
type plugins struct {
	lua     *lua.Host
	paths   []string
	userDir string
	current atomic.Pointer[lua.Plugins]

	mu      sync.Mutex // held while loading
	bundled *lua.Plugins
}

func (h *Host) startPlugins(o Options) error {
	funnel, secrets := h.runner.Loop.Funnel, &h.runner.Loop.Events.Secrets
	for _, settings := range o.PluginConfig {
		for _, name := range settings.Secrets {
			secrets.Add(strings.TrimSpace(o.Getenv(name)))
		}
	}
	p := &h.plugins
	p.paths, p.userDir, h.runner.Hooks = o.Plugins, o.UserPluginDir, p
	p.lua = &lua.Host{
		Funnel: funnel, Store: h.store, Secrets: secrets, Config: o.PluginConfig, Getenv: o.Getenv, Transport: o.Transport,
		Log: func(plugin, line string) {
			fmt.Fprintf(o.Stderr, "%s: %s\n", plugin, loop.Line(line, maxLogLength, secrets))
		},
		Reserved: func(name string) bool {
			return h.skills.IsReserved(name) || funnel.IsFixed(name)
		},
	}
	if err := funnel.AddSources(&tool.Source{Name: bundledName, Tools: p.bundledTools}); err != nil {
		return err
	}
	return h.Reload(h.life)
}

// Reload reads the plugins again. If one fails to load, they all stay as they were.
// Calls that are under way finish with the old ones.
func (h *Host) Reload(ctx context.Context) error {
	ctx, done, err := h.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	p, funnel := &h.plugins, h.runner.Loop.Funnel
	p.mu.Lock()
	defer p.mu.Unlock()
	files, err := lua.ReadFiles(withUserDir(p.userDir, p.paths))
	if err != nil {
		return err
	}
	loaded, err := p.lua.Load(ctx, files)
	if err != nil {
		return err
	}
	if err := funnel.SetPlugins(loaded.Tools(), loaded); err != nil {
		loaded.Close()
		return err
	}
	if old := p.current.Swap(loaded); old != nil {
		old.Close()
	}
	h.skills.DefineTools(loaded.Tools())
	return nil
}

func (p *plugins) bundledTools(ctx context.Context) (_ []*tool.Tool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bundled == nil {
		host := *p.lua
		host.Reserved = func(string) bool { return false } // the name is reserved for it
		if p.bundled, err = host.Load(ctx, []lua.File{{Path: bundledName + ".lua", Text: bundledSource}}); err != nil {
			return nil, err
		}
	}
	return p.bundled.Tools(), nil
}

func (p *plugins) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, loaded := range []*lua.Plugins{p.current.Load(), p.bundled} {
		if loaded != nil {
			loaded.Close()
		}
	}
}

func delegation(task Task) lua.Delegation {
	return lua.Delegation{Goal: task.Goal, Tools: task.Tools, Persona: task.Persona, Turns: task.Turns}
}

func (p *plugins) BeforeRun(ctx context.Context, task Task) (Task, error) {
	d := delegation(task)
	err := p.current.Load().BeforeDelegate(ctx, &d)
	task.Goal, task.Tools, task.Persona, task.Turns = d.Goal, d.Tools, d.Persona, d.Turns
	return task, err
}

func (p *plugins) AfterRun(ctx context.Context, task Task, end event.RunEnded) (string, error) {
	return p.current.Load().AfterDelegate(ctx, delegation(task), end)
}
