package errand

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/bridge/lua"
	"github.com/errand/errand/bridge/mcp"
	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/tool"
)

// A Verdict says how a check went.
type Verdict string

// The verdicts. A note is for what works but may not be what was meant.
const (
	Sound Verdict = "ok"
	Note  Verdict = "note"
	Fault Verdict = "FAULT"
)

// A Finding is one result of [Doctor]. Its texts are single lines without secrets or control characters.
type Finding struct {
	Verdict Verdict
	Subject string
	Detail  string // of a fault, the cause and the cure
}

// Personas returns the keys of the personas that can be named, sorted.
func (h *Host) Personas() []string { return h.runner.Personas.Keys() }

// An examination has a host without plugins or MCP servers, so that a broken one stops nothing.
type examination struct {
	host    *Host
	options Options
}

// Doctor checks the setup that [UserOptionsWith] would give, and goes on after a fault.
func Doctor(ctx context.Context, flags Flags) []Finding {
	checks := []func(examination, context.Context) []Finding{
		examination.personas,
		examination.sandbox,
		examination.plugins,
		examination.mcpServers,
		examination.store,
	}
	e, findings := examine(flags)
	var secrets *event.Secrets
	if e.host != nil {
		defer e.host.Close()
		secrets = &e.host.runner.Loop.Events.Secrets
		findings = append(findings, inParallel(checks, func(check func(examination, context.Context) []Finding) []Finding {
			return check(e, ctx)
		})...)
	}
	const maxLength = 1000
	for i, f := range findings {
		findings[i].Subject, findings[i].Detail = loop.Line(f.Subject, maxLength, secrets), loop.Line(f.Detail, maxLength, secrets)
	}
	return findings
}

// examine checks the config, and starts a host on as much of it as is sound.
func examine(flags Flags) (e examination, findings []Finding) {
	c, err := config.Load(flags)
	e.options = userOptionsOf(c)
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			findings = append(findings, Finding{Fault, "config", line})
		}
		findings = append(findings, Finding{Note, "config", "the checks below leave out a faulty file or setting, so correct it first"})
	}
	bare := e.options
	bare.Plugins, bare.UserPluginDir, bare.Skills, bare.UserSkillDir, bare.MCP = nil, "", nil, "", nil
	if e.host, err = New(bare); err != nil {
		findings = append(findings, Finding{Fault, "config", err.Error()})
		bare.Web = WebConfig{} // the one table that only New checks
		e.host, _ = New(bare)  // any other cause has just been reported
	}
	if findings != nil {
		return e, findings
	}
	if _, err := os.Stat(c.File); err != nil {
		return e, []Finding{{Sound, "config", "none is needed, and there is none at " + c.File}}
	}
	return e, []Finding{{Sound, "config", c.File}}
}

// inParallel checks every item at once, and keeps the findings in the items' order.
func inParallel[T any](items []T, check func(T) []Finding) []Finding {
	results := make([][]Finding, len(items))
	var checks sync.WaitGroup
	for i, item := range items {
		checks.Go(func() { results[i] = check(item) })
	}
	checks.Wait()
	return slices.Concat(results...)
}

func finding(subject, detail string, err error) Finding {
	if err != nil {
		return Finding{Fault, subject, err.Error()}
	}
	return Finding{Sound, subject, detail}
}

// briefly bounds a check that has no time limit of its own.
func briefly(ctx context.Context) (context.Context, context.CancelFunc) {
	const limit = 10 * time.Second
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %s", limit))
}

func (e examination) personas(ctx context.Context) []Finding {
	ctx, cancel := briefly(ctx)
	defer cancel()
	probes := prober{client: e.host.runner.Client}
	keys := e.host.Personas()
	var findings []Finding
	// Personas that fare alike share a line.
	for _, f := range inParallel(keys, func(key string) []Finding { return e.persona(ctx, key, &probes) }) {
		if i := slices.IndexFunc(findings, func(other Finding) bool { return other.Detail == f.Detail }); i >= 0 {
			findings[i].Subject += ", " + f.Subject
		} else {
			findings = append(findings, Finding{f.Verdict, "persona " + f.Subject, f.Detail})
		}
	}
	return findings
}

func (e examination) persona(ctx context.Context, key string, probes *prober) []Finding {
	p, err := e.host.runner.Personas.Load(key)
	if err != nil {
		// Without the key, a cause that personas share is reported once.
		return []Finding{{Fault, key, strings.TrimPrefix(err.Error(), "persona '"+key+"' ")}}
	}
	e.host.runner.Loop.Events.Secrets.Add(p.APIKey)
	remark, err := probes.check(ctx, model.Endpoint{BaseURL: p.BaseURL, Model: p.Model, APIKey: p.APIKey})
	if rule := p.Restriction(); err != nil && rule != nil {
		err = fmt.Errorf("%w; %w", err, rule)
	}
	findings := []Finding{finding(key, p.Model+" at "+p.BaseURL, err)}
	if remark != "" {
		findings[0] = Finding{Note, key, findings[0].Detail + ": " + remark}
	}
	writes := func(name string) bool {
		t, known := e.host.runner.Loop.Funnel.Lookup(name)
		return known && t.Effect != tool.Read
	}
	if _, err := p.DefaultTools(writes); err != nil {
		findings = append(findings, Finding{Note, key, err.Error()})
	}
	for _, field := range p.Ignored {
		detail := fmt.Sprintf("the field %q is ignored", field)
		if meant := config.Nearest(field, persona.Fields()); meant != "" {
			detail += fmt.Sprintf("; did you mean %q?", meant)
		}
		findings = append(findings, Finding{Note, key, detail})
	}
	return findings
}

// A prober asks once about each server and each model, however many personas share them.
type prober struct {
	client          *model.Client
	servers, models sync.Map
}

func (p *prober) check(ctx context.Context, e model.Endpoint) (remark string, _ error) {
	server, err := once(&p.servers, [2]string{e.BaseURL, e.APIKey}, func() (*model.Server, error) {
		return p.client.Probe(ctx, e.BaseURL, e.APIKey)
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

func (e examination) plugins(ctx context.Context) (findings []Finding) {
	names := []string{bundledName}
	var sound []string
	for _, path := range withUserDir(e.options.UserPluginDir, e.options.Plugins) {
		files, err := lua.ReadFiles([]string{path})
		if err != nil {
			findings = append(findings, Finding{Fault, "plugins", err.Error() + "; correct --plugins or load.plugins"})
		}
		for _, file := range files {
			if slices.Contains(sound, file.Path) {
				continue
			}
			err := e.load(ctx, file.Path)
			if names = append(names, file.Name()); err == nil {
				sound = append(sound, file.Path)
			} else {
				err = fmt.Errorf("%w; errand will not start until %s is corrected or removed", err, file.Path)
			}
			findings = append(findings, finding("plugin "+file.Name(), file.Path, err))
		}
	}
	if len(sound) > 1 { // each loads alone, but two may want one name
		if err := e.load(ctx, sound...); err != nil {
			findings = append(findings, Finding{Fault, "plugins", err.Error()})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.options.PluginConfig)) {
		if slices.Contains(names, name) {
			continue
		}
		detail := fmt.Sprintf("[plugins.%s] is for no plugin that is loaded", name)
		if meant := config.Nearest(name, names); meant != "" {
			detail += "; did you mean " + meant + "?"
		}
		findings = append(findings, Finding{Note, "plugins", detail})
	}
	return findings
}

func (e examination) load(ctx context.Context, paths ...string) error {
	ctx, cancel := briefly(ctx)
	defer cancel()
	ctx, done, err := e.host.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	files, err := lua.ReadFiles(paths)
	if err != nil {
		return err
	}
	loaded, err := e.host.plugins.lua.Load(ctx, files)
	if err == nil {
		loaded.Close()
	}
	return err
}

func (e examination) mcpServers(ctx context.Context) []Finding {
	o := mcp.Options{Getenv: e.options.Getenv, Secrets: &e.host.runner.Loop.Events.Secrets, Workspace: e.options.Workspace}
	return inParallel(slices.Sorted(maps.Keys(e.options.MCP)), func(name string) []Finding {
		subject := "MCP server " + name
		if err := tool.CheckName(name); err != nil {
			return []Finding{{Fault, subject, err.Error()}}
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
