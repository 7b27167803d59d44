package errand

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/bridge/mcp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/tool"
)

// Doctor is [Check], and also tries the models' servers, the sandbox, the MCP servers and the store.
// To it, a missing endpoint or key is a fault.
func Doctor(ctx context.Context, flags Flags, skills ...string) []Finding {
	return diagnose(ctx, flags, skills,
		examination.models,
		examination.sandbox,
		examination.mcpServers,
		examination.store,
	)
}

func (e examination) models(ctx context.Context) []Finding {
	ctx, cancel := briefly(ctx)
	defer cancel()
	probes := prober{client: e.host.runner.Client}
	return e.eachPersona(func(key string) Finding {
		p, err := e.host.runner.Persona(key, nil)
		if err != nil {
			return finding(key, "", err)
		}
		remark, err := probes.check(ctx, loop.EndpointOf(p))
		if rule := p.Restriction(); err != nil && rule != nil {
			err = fmt.Errorf("%w; %w", err, rule)
		}
		f := finding(key, p.Model+" at "+p.BaseURL, err)
		if remark != "" {
			f.Verdict, f.Detail = Note, f.Detail+": "+remark
		}
		return f
	})
}

// A prober asks once about each server and each model, however many personas share them.
type prober struct {
	client          *model.Client
	servers, models sync.Map
}

func (p *prober) check(ctx context.Context, e model.Endpoint) (remark string, _ error) {
	server, err := once(&p.servers, [2]string{e.BaseURL, e.APIKey}, func() (*model.Server, error) {
		return p.client.Probe(ctx, e)
	})
	if err != nil {
		return "", err
	}
	return once(&p.models, e, func() (string, error) { return server.Check(ctx, e.Model) })
}

// once returns the result of the first work that was given for key.
func once[T any](results *sync.Map, key any, work func() (T, error)) (T, error) {
	first, _ := results.LoadOrStore(key, sync.OnceValues(work))
	result, _ := first.(func() (T, error))
	return result()
}

func (e examination) sandbox(ctx context.Context) []Finding {
	_, err := e.host.CallTool(ctx, "shell", []any{"true"}, nil)
	if err == nil && e.options.Shell.Unsandboxed {
		return []Finding{{Note, "sandbox", "it is off, so commands run with all your rights; remove shell.unsandboxed to turn it on"}}
	}
	return []Finding{finding("sandbox", "a command ran in it, in "+e.options.Workspace, err)}
}

func (e examination) mcpServers(ctx context.Context) []Finding {
	o := mcp.Options{Getenv: e.options.Getenv, Secrets: &e.host.runner.Loop.Events.Secrets, Workspace: e.options.Workspace}
	return inParallel(slices.Sorted(maps.Keys(e.options.MCP)), func(name string) []Finding {
		subject := "MCP server " + name
		if tool.CheckName(name) != nil {
			return nil // serverNames reports it
		}
		server := mcp.New(name, e.options.MCP[name], o)
		defer server.Close()
		tools, err := server.Tools(ctx)
		f := finding(subject, fmt.Sprintf("tools: %d", len(tools)), err)
		f.Detail = strings.TrimPrefix(f.Detail, subject+": ")
		return []Finding{f}
	})
}

func (e examination) store(ctx context.Context) []Finding {
	if e.options.StateDir == "" {
		return []Finding{{Note, "store", "with no home folder, nothing is kept after errand ends; name a folder with --state"}}
	}
	err := e.host.store.Check(ctx) // opening it takes the write lock
	return []Finding{finding("store", e.options.StateDir, err)}
}
