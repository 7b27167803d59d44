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

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/loop"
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

// A Finding is one result of [Check] or [Doctor]. Its texts are single lines without secrets or control characters.
type Finding struct {
	Verdict Verdict
	Subject string
	Detail  string // of a fault, the cause and the cure
}

// Check validates the config, personas, plugins and skill files that [UserOptionsWith] would give,
// and the skill files or folders named here. It goes on after a fault.
//
// It calls no model, reaches no server and leaves the store alone. Top-level code runs, but is
// stopped with a note where it would do any of that, or write.
func Check(ctx context.Context, flags Flags, skills ...string) []Finding {
	return diagnose(ctx, flags, skills, examination.endpoints)
}

// An examination has two hosts on the user's settings.
type examination struct {
	options Options
	file    string // of the config
	host    *Host  // has the real endpoints and store, and none of the user's code
	trial   *trial // has the user's code, and nothing real
}

// diagnose tries the user's code, and then makes the other checks.
func diagnose(ctx context.Context, flags Flags, skills []string, checks ...func(examination, context.Context) []Finding) []Finding {
	e, findings := examine(flags)
	if e.host == nil {
		return tidy(findings, nil)
	}
	defer e.host.Close()
	secrets := &e.host.runner.Loop.Events.Secrets
	var err error
	if e.trial, err = newTrial(e.options); err != nil {
		return tidy(append(findings, finding("config", "", err)), secrets)
	}
	defer e.trial.Close()
	return tidy(slices.Concat(
		findings,
		e.namedPersonas(),
		e.serverNames(),
		e.trial.loadPlugins(ctx, e.options),
		e.trial.loadSkills(ctx, slices.Concat(withUserDir(e.options.UserSkillDir, e.options.Skills), skills)),
		inParallel(checks, func(check func(examination, context.Context) []Finding) []Finding { return check(e, ctx) }),
	), secrets)
}

func tidy(findings []Finding, secrets *event.Secrets) []Finding {
	const maxLength = 1000
	for i, f := range findings {
		findings[i].Subject, findings[i].Detail = loop.Line(f.Subject, maxLength, secrets), loop.Line(f.Detail, maxLength, secrets)
	}
	return findings
}

// examine checks the config, and starts a host on as much of it as is sound.
func examine(flags Flags) (e examination, findings []Finding) {
	c, err := config.Load(flags)
	e.options, e.file = userOptionsOf(c), c.File
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			findings = append(findings, Finding{Fault, "config", line})
		}
		findings = append(findings, Finding{Note, "config", "the checks below leave out a faulty file or setting, so correct it first"})
	}
	bare := withoutCode(e.options)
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

func (e examination) serverNames() (findings []Finding) {
	for _, name := range slices.Sorted(maps.Keys(e.options.MCP)) {
		if err := tool.CheckName(name); err != nil {
			findings = append(findings, Finding{Fault, "MCP server " + name, err.Error()})
		}
	}
	return findings
}

// withoutCode leaves out the user's plugins, skill files and MCP servers, so that a broken one stops nothing.
func withoutCode(o Options) Options {
	o.Plugins, o.UserPluginDir, o.Skills, o.UserSkillDir, o.MCP = nil, "", nil, "", nil
	return o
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

// didYouMean ends a message with the nearest of the names, if one is near.
func didYouMean(name string, names []string) string {
	if meant := config.Nearest(name, names); meant != "" {
		return "; did you mean " + meant + "?"
	}
	return ""
}
