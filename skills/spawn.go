package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/run"
)

// spawn returns a run whatever happens, unless its caller was cancelled.
func (s *Set) spawn(c *interp.Call) (interp.Value, error) {
	task, fault := taskOf(c, c.Args)
	if fault == nil && task.Returns != nil && task.Returns.Schema == nil && c.Interp() != s.in {
		fault = errors.New("#:returns must be a JSON schema here") // a predicate would run in this sandbox beside its model
	}
	var spawned *run.Run
	err := loop.Block(c, func(ctx context.Context) error {
		if fault != nil {
			spawned = s.Runner.Refused(ctx, fault)
		} else {
			spawned = s.Runner.Spawn(ctx, task)
		}
		return nil
	})
	return spawned.Value(), err
}

// runsOf returns the runs that a target stands for: a run, what [run.Family.Find] takes, or a list of targets.
func (s *Set) runsOf(c *interp.Call, target interp.Value) (runs []*run.Run, _ error) {
	family, err := s.Runner.FamilyOf(c.Context())
	if err != nil {
		return nil, err
	}
	object, _ := target.Object()
	if r, ok := object.(*run.Run); ok {
		return []*run.Run{r}, nil
	}
	items, isList := target.List()
	if !isList {
		text, _ := target.Display(200)
		return family.Find(text)
	}
	for _, item := range items {
		if item.Kind() == interp.KindPair {
			return nil, errors.New("a list of targets cannot hold lists")
		}
		found, err := s.runsOf(c, item)
		if runs = append(runs, found...); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// onRuns makes a skill whose first argument is a target.
func onRuns(name string, most int, do func(*Set, *interp.Call, []*run.Run) (interp.Value, error)) func(*Set, *interp.Call) (interp.Value, error) {
	return func(s *Set, c *interp.Call) (interp.Value, error) {
		if len(c.Args) == 0 || len(c.Args) > most {
			return interp.Unspecified, fmt.Errorf("%s: give one target: a run, or its name or number", name)
		}
		runs, err := s.runsOf(c, c.Args[0])
		if err != nil {
			return interp.Unspecified, fmt.Errorf("%s: %w", name, err)
		}
		return do(s, c, runs)
	}
}

func onRun(name string, most int, do func(*Set, *interp.Call, *run.Run) (interp.Value, error)) func(*Set, *interp.Call) (interp.Value, error) {
	return onRuns(name, most, func(s *Set, c *interp.Call, runs []*run.Run) (interp.Value, error) {
		if len(runs) != 1 {
			return interp.Unspecified, fmt.Errorf("%s: give one run, not %d", name, len(runs))
		}
		return do(s, c, runs[0])
	})
}

func awaitAll(c *interp.Call, runs ...*run.Run) (results []run.Result, _ error) {
	err := loop.Block(c, func(ctx context.Context) error {
		results = run.AwaitAll(ctx, runs)
		return nil
	})
	for _, result := range results {
		err = errors.Join(err, departure(result))
	}
	return results, err
}

func (*Set) await(c *interp.Call, r *run.Run) (interp.Value, error) {
	results, err := awaitAll(c, r)
	return interp.String(results[0].Digest), err
}

func (*Set) awaitAll(c *interp.Call, runs []*run.Run) (interp.Value, error) {
	results, err := awaitAll(c, runs...)
	return listOf(results, func(result run.Result) interp.Value { return interp.String(result.Digest) }), err
}

func (*Set) runValue(c *interp.Call, r *run.Run) (interp.Value, error) {
	results, err := awaitAll(c, r)
	switch {
	case err != nil:
		return interp.Unspecified, err
	case results[0].Err != nil:
		return interp.Unspecified, askError{results[0]}
	}
	return run.Datum(results[0]).Copy() // it can be asked for again
}

func (*Set) runStatus(_ *interp.Call, r *run.Run) (interp.Value, error) {
	return interp.Symbol(r.Info().Status), nil
}

func (*Set) runInfo(_ *interp.Call, r *run.Run) (interp.Value, error) {
	return interp.ValueOf(r.Info())
}

func (*Set) stop(c *interp.Call, runs []*run.Run) (interp.Value, error) {
	c.Wait(func() { run.StopAll(runs) })
	return interp.Unspecified, nil
}

func (s *Set) history(c *interp.Call, r *run.Run) (interp.Value, error) {
	page, isNumber := append(slices.Clone(c.Args), interp.Int(1))[1].Int()
	if !isNumber {
		return interp.Unspecified, errors.New("history: the page must be a whole number")
	}
	var text string
	err := loop.Block(c, func(ctx context.Context) (err error) {
		text, err = s.Runner.History(ctx, r, int(page))
		return err
	})
	return interp.String(text), err
}

func listOf[T any](items []T, value func(T) interp.Value) interp.Value {
	values := make([]interp.Value, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return interp.List(values...)
}

// onFamily makes a skill that lists what it finds among the caller's runs. A script gets runs, and a model texts.
func onFamily(find func(context.Context, *run.Family, bool) []*run.Run, text func(*run.Run) string) func(*Set, *interp.Call) (interp.Value, error) {
	return func(s *Set, c *interp.Call) (interp.Value, error) {
		var runs []*run.Run
		isScript := c.Interp() == s.in
		err := loop.Block(c, func(ctx context.Context) error {
			family, err := s.Runner.FamilyOf(ctx)
			if err == nil {
				runs = find(ctx, family, isScript)
			}
			return err
		})
		if isScript {
			return listOf(runs, (*run.Run).Value), err
		}
		return listOf(runs, func(r *run.Run) interp.Value { return interp.String(text(r)) }), err
	}
}

// yield passes over, for a model, the runs that asked for no announcement.
func yield(ctx context.Context, f *run.Family, isScript bool) []*run.Run {
	for {
		runs := f.Yield(ctx)
		if isScript || len(runs) == 0 {
			return runs
		}
		if runs = slices.DeleteFunc(runs, func(r *run.Run) bool { return r.Announcement() == "" }); len(runs) > 0 {
			return runs
		}
	}
}

func subagents(_ context.Context, f *run.Family, _ bool) []*run.Run { return f.Runs() }

func (s *Set) agents(c *interp.Call) (interp.Value, error) {
	var lines []string
	err := loop.Block(c, func(ctx context.Context) error {
		_, err := s.Runner.FamilyOf(ctx)
		for _, p := range s.Subagents(s.Runner.CallerOf(ctx).Persona) {
			lines = append(lines, p.Key+" on "+cmp.Or(p.Model, "a worker")+": "+s.Describe(p))
		}
		return err
	})
	return listOf(lines, interp.String), err
}
