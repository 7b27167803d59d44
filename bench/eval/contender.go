package main

import (
	"context"
	"errors"
	"time"

	"github.com/errand/errand"
)

const personaKey = "eval"

// A contender drives a model through a task, and returns the answer that it gives as a success.
type contender struct {
	persona errand.Persona // errand's own settings
	solve   func(context.Context, *rig) (string, error)
}

var contenders = map[string]contender{
	"errand":        {solve: delegate},
	"errand-plain":  {solve: delegate, persona: errand.Persona{Grammar: "off"}},
	"errand-native": {solve: delegate, persona: errand.Persona{Protocol: "native"}},
	"seed":          {solve: seedLoop},
	"eino":          {solve: einoAgent},
}

func delegate(ctx context.Context, r *rig) (string, error) {
	result := r.host.Delegate(ctx, errand.Task{Goal: r.goal, Tools: r.tools, Persona: personaKey, Turns: r.MaxTurns})
	return result.Digest, result.Err
}

// attempt has a contender try an instance. Its error is the setup's fault, never the model's.
func attempt(ctx context.Context, s settings, name string, in instance) (_ record, err error) {
	r, err := newRig(s, in, contenders[name].persona)
	if err != nil {
		return record{}, err
	}
	defer func() { err = errors.Join(err, r.close()) }()

	start := time.Now()
	answer, failure := contenders[name].solve(ctx, r)
	rec := record{
		Settings: s, Contender: name, Instance: in.id, Kind: in.kind, Level: in.level,
		Goal: in.goal, Outcome: solved, traffic: r.meter.traffic, Seconds: time.Since(start).Seconds(),
	}
	left, err := r.left()
	switch err := errors.Join(err, ctx.Err(), r.meter.outage); {
	case err != nil:
		return record{}, err
	case errors.Is(failure, errand.ErrConfig):
		return record{}, failure
	case failure != nil:
		rec.Outcome, rec.Why = failed, failure.Error()
		return rec, nil
	}
	rec.Answer = answer
	if err := in.check(answer, left, r.looked.Load()); err != nil {
		rec.Outcome, rec.Why = wrong, err.Error()
	}
	return rec, nil
}
