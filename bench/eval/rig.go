package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/errand/errand"
	"github.com/errand/errand/event"
	"github.com/errand/errand/tool"
	filetools "github.com/errand/errand/tool/files"
	"github.com/errand/errand/tool/shell"
)

// A rig is an instance set up for one contender: a fresh workspace, and a host that has its tools.
type rig struct {
	settings
	instance
	meter   *meter
	dir     string
	host    *errand.Host
	granted []*tool.Tool // only as descriptions: calls go through the host
	looked  atomic.Bool
}

func newRig(s settings, in instance, persona errand.Persona) (_ *rig, err error) {
	r := &rig{settings: s, instance: in, meter: &meter{settings: s}}
	if r.dir, err = os.MkdirTemp("", "errand-eval-"); err != nil {
		return nil, err
	}
	plugin := filepath.Join(r.dir, "plugin.lua") // outside the workspace, where no tool can read it
	err = os.WriteFile(plugin, []byte(in.lua()), 0o644)
	for path, text := range in.before {
		path = filepath.Join(r.workspace(), path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	if err == nil {
		persona.Prompt, persona.BaseURL, persona.Model = personaText, s.baseURL, s.Model
		persona.Provider, persona.MaxOutputTokens, persona.APIKeyEnv = s.provider, s.MaxOutput, new("")
		if s.key != "" {
			persona.APIKeyEnv = new(keyVariable)
		}
		env := map[string]string{"PATH": os.Getenv("PATH"), keyVariable: s.key}
		r.host, err = errand.New(errand.Options{
			Workspace: r.workspace(), Plugins: []string{plugin}, Personas: map[string]errand.Persona{personaKey: persona},
			MaxTurns: s.MaxTurns, HTTPClient: r.meter.client(), OnEvent: r.observe,
			Getenv: func(name string) string { return env[name] },
		})
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.dir))
	}
	known := slices.Concat(filetools.Tools(filetools.Options{}), in.plugins, []*tool.Tool{shell.New(shell.Options{}).Tool()})
	for _, name := range in.tools {
		r.granted = append(r.granted, known[slices.IndexFunc(known, func(t *tool.Tool) bool { return t.Name == name })])
	}
	return r, nil
}

func (r *rig) workspace() string { return filepath.Join(r.dir, "workspace") }

func (r *rig) close() error { return errors.Join(r.host.Close(), os.RemoveAll(r.dir)) }

// observe notes a call that could have shown the answer. Failing to open a file of the task is one.
func (r *rig) observe(e event.Event) {
	if call, ok := e.(event.ToolCall); ok && (call.Error == "" || holdsAny(words(call.Error), r.drawn)) {
		r.looked.Store(true)
	}
}

// left returns the workspace as it is now.
func (r *rig) left() (files, error) {
	left, root := files{}, os.DirFS(r.workspace())
	return left, fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := fs.ReadFile(root, path)
		left[path] = string(text)
		return err
	})
}

// call runs a tool for a baseline, and returns what its model is shown, which may be an error.
func (r *rig) call(ctx context.Context, name string, positional []any, named map[string]any) string {
	if !slices.Contains(r.tools, name) {
		return fmt.Sprintf("error: there is no tool %s; the tools are %s", name, strings.Join(r.tools, ", "))
	}
	if name == "shell" && len(positional) < 2 { // a subagent sees standard error; a script must ask
		named = maps.Collect(maps.All(named))
		named["check"] = false
	}
	result, err := r.host.CallTool(ctx, name, positional, named)
	if err != nil {
		return "error: " + err.Error()
	}
	if ran, ok := result.(shell.Result); ok {
		if result = ran.Output + ran.Errors; ran.Status != 0 {
			return fmt.Sprintf("error: exit status %d\n%s", ran.Status, result)
		}
	}
	if text, ok := result.(string); ok {
		return cmp.Or(strings.TrimSuffix(text, "\n"), "(no output)")
	}
	if result == nil || result == any(tool.None) {
		return "done"
	}
	text, err := tool.EncodeJSON(result, false)
	if err != nil {
		return "error: " + err.Error()
	}
	return text
}

// lua returns the source of the plugins that have a table in this instance.
func (in instance) lua() string {
	var b strings.Builder
	for _, t := range in.plugins {
		var params, args, entries []string
		for _, p := range t.Params {
			params = append(params, fmt.Sprintf(`{name = %q, type = "string"}`, p.Name))
			args = append(args, fmt.Sprintf("args[%q]", p.Name))
		}
		for line := range strings.Lines(in.tables[t.Name]) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			entries = append(entries, fmt.Sprintf("[%q] = %q", strings.ToLower(key), value))
		}
		if entries != nil {
			fmt.Fprintf(&b, `errand.tool{name = %q, description = %q, params = {%s}, effect = "read", run = function(args)
  local key = table.concat({%s}, " ")
  local value = ({%s})[key:lower()]
  if not value then return nil, "nothing is known of " .. key end
  return tonumber(value) or value
end}
`, t.Name, t.Description, strings.Join(params, ", "), strings.Join(args, ", "), strings.Join(entries, ", "))
		}
	}
	return b.String()
}
