package errand

import (
	"cmp"
	"errors"
	"io/fs"
	"net/http"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/budget"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/loop/run"
)

func newRunner(o Options, l *loop.Loop, s *store.Store, workspace string) *run.Runner {
	if getenv := o.Getenv; o.Replay != "" { // it needs no endpoint and no key
		o.Getenv = func(name string) string { return cmp.Or(getenv(name), "unset") }
	}
	if (o.Model != nil || o.Replay != "") && o.Endpoint.BaseURL == "" && o.Endpoint.Provider == "" { // it is never dialled
		o.Endpoint.BaseURL, o.Endpoint.Model = "http://model.invalid", cmp.Or(o.Endpoint.Model, "default")
	}
	embedded, _ := fs.Sub(shipped, "personas-subagent") // it fails only for a malformed name
	personas := &persona.Library{
		Values: o.Personas, Dir: o.PersonaDir, UserDir: o.UserPersonaDir, Embedded: embedded, WorkDir: o.WorkDir,
		Default: o.Endpoint, Getenv: o.Getenv,
		HasServer: func(name string) bool { _, ok := o.MCP[name]; return ok },
	}
	return &run.Runner{
		Loop:   l,
		Client: model.NewClient(model.Options{Events: l.Events, HTTP: cmp.Or(o.HTTPClient, &http.Client{Transport: o.Transport}), Limiter: o.Limiter, Own: o.Model}),
		Ledger: &budget.Ledger{
			Store: s, Ceiling: cmp.Or(o.MaxThreadTokens, config.DefaultCeiling),
			ParentPrices: func() *persona.Prices { return personas.Prices(cmp.Or(o.Agent.Persona, config.DefaultParent)) },
		},
		Limits: config.Runs{
			MaxConcurrent:       cmp.Or(o.Runs.MaxConcurrent, config.DefaultMaxConcurrent),
			MaxChildrenPerAgent: cmp.Or(o.Runs.MaxChildrenPerAgent, config.DefaultMaxChildren),
			MaxSpawnDepth:       max(o.Runs.MaxSpawnDepth, 1),
			ArchiveAfterMinutes: cmp.Or(o.Runs.ArchiveAfterMinutes, config.DefaultArchiveMinutes),
			FocusIdleMinutes:    cmp.Or(o.Runs.FocusIdleMinutes, config.DefaultFocusIdle),
			FocusMaxMinutes:     cmp.Or(o.Runs.FocusMaxMinutes, config.DefaultFocusAge),
			AllowAgents:         o.Runs.AllowAgents,
			SkipContextFiles:    o.Runs.SkipContextFiles,
		},
		Remote:         o.Remote,
		ToolPolicy:     o.ToolPolicy,
		Store:          s,
		Personas:       personas,
		Workspace:      workspace,
		MaxTurns:       cmp.Or(o.MaxTurns, config.DefaultMaxTurns),
		MaxDigestChars: cmp.Or(o.MaxDigestChars, config.DefaultMaxDigestChars),
		Timeout:        cmp.Or(o.Timeout, config.DefaultTimeout),
	}
}

func tapeOf(o Options) (*run.Tape, error) {
	switch {
	case o.Record != "" && o.Replay != "":
		return nil, errors.New("a host can record or replay, not both")
	case o.Remote != nil && o.Record+o.Replay != "":
		return nil, errors.New("runs on workers can be neither recorded nor replayed; do that on one machine")
	case o.Record != "":
		return run.Record(o.Record)
	case o.Replay != "":
		return run.Replay(o.Replay)
	}
	return nil, nil
}
