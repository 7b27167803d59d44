package errand

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/errand/errand/bridge/mcp"
	"github.com/errand/errand/event"
	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/files"
	"github.com/errand/errand/tool/shell"
	"github.com/errand/errand/tool/web"
)

// AddTool offers a function as a tool, to scripts and to the subagents that are granted it.
// [tool.Typed] says how In gives its parameters. It gets the context of whoever called the host.
func AddTool[In, Out any](h *Host, name, description string, effect tool.Effect, run func(context.Context, In) (Out, error)) error {
	t, err := tool.Typed(name, description, effect, run)
	switch {
	case err != nil:
		return err
	case h.skills.IsReserved(name) || effect == tool.Indirect:
		return fmt.Errorf("tool %q must read or write, and not have the name of a builtin or a skill", name)
	}
	if err := h.runner.Loop.Funnel.Swap(nil, t); err != nil {
		return err
	}
	h.skills.DefineTools([]*tool.Tool{t})
	return nil
}

// CallTool calls a tool as a script would. Either kind of arguments may be nil.
func (h *Host) CallTool(ctx context.Context, name string, positional []any, named map[string]any) (any, error) {
	return during(ctx, h, func(ctx context.Context) (any, error) { return h.runner.Loop.Funnel.Call(ctx, name, positional, named) })
}

func (h *Host) fileRules(o Options) files.Options {
	return files.Options{Protected: h.protectedPaths, AllowSecrets: o.AllowSecrets, MaxBytes: o.MaxFileBytes}
}

// newFunnel gathers every tool but the plugins'. Nothing is started yet.
func (h *Host) newFunnel(o Options, events *event.Stream, workspace string) (*tool.Funnel, error) {
	webTools, err := web.New(web.Options{Config: o.Web, Getenv: o.Getenv, Secrets: &events.Secrets, Transport: o.Transport})
	if err != nil {
		return nil, err
	}
	sh := shell.New(shell.Options{Config: o.Shell, Protected: h.protectedPaths, AllowSecrets: o.AllowSecrets, Getenv: o.Getenv})
	h.closers = append(h.closers, sh.Close, func() error { webTools.Close(); return nil })
	funnel, err := tool.NewFunnel(events, slices.Concat(
		files.Tools(h.fileRules(o)),
		[]*tool.Tool{sh.Tool()}, webTools.Tools(), o.Tools)...)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(o.MCP)) {
		if err := tool.CheckName(name); err != nil {
			return nil, fmt.Errorf("the name of an MCP server: %w", err)
		}
		server := mcp.New(name, o.MCP[name], mcp.Options{Getenv: o.Getenv, Secrets: &events.Secrets, Workspace: workspace})
		for _, path := range server.Paths() {
			h.protect(path)
		}
		h.closers = append(h.closers, server.Close)
		if err := funnel.AddSources(&tool.Source{Name: name + ".", Tools: server.Tools}); err != nil {
			return nil, err
		}
	}
	return funnel, nil
}
