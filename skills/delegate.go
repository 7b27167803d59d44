package skills

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/errand/errand/event"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/tool"
)

// dispatch fails only if its caller was cancelled.
func (s *Set) dispatch(c *interp.Call, args []interp.Value) (result run.Result, _ error) {
	task, err := taskOf(c, args)
	if err != nil {
		return s.Runner.Refuse(err), nil
	}
	err = loop.Block(c, func(ctx context.Context) error {
		result = s.Runner.Do(ctx, task)
		return departure(result)
	})
	return result, err
}

// departure ends a replay where it has left its record, so that the error shows the place in the script.
func departure(result run.Result) error {
	if errors.Is(result.Err, run.ErrDeparted) {
		return interp.Abort(result.Err)
	}
	return nil
}

func (s *Set) delegate(c *interp.Call) (interp.Value, error) {
	result, err := s.dispatch(c, c.Args)
	return interp.String(result.Digest), err
}

// An askError says all that a digest would, and has the run's kind.
type askError struct{ run.Result }

func (e askError) Error() string {
	kind, _ := errors.AsType[run.Kind](e.Err)
	_, cause, _ := strings.Cut(strings.TrimSuffix(e.Digest, ")"), ": ")
	return fmt.Sprintf("ask failed (%s): %s", kind, cause)
}

// Unwrap keeps the stop of a run from passing for that of its caller.
func (e askError) Unwrap() error {
	if errors.Is(e.Err, run.Cancelled) {
		return run.Cancelled
	}
	return e.Err
}

func (s *Set) ask(c *interp.Call) (interp.Value, error) {
	result, err := s.dispatch(c, c.Args)
	if err == nil && result.Err != nil {
		err = askError{result}
	}
	return run.Datum(result), err
}

func (*Set) errorKind(c *interp.Call) (interp.Value, error) {
	if len(c.Args) != 1 {
		return interp.Unspecified, errors.New("error-kind: give one error, as guard binds it")
	}
	if kind, ok := errors.AsType[run.Kind](c.Args[0].Err()); ok {
		return interp.Symbol(string(kind)), nil
	}
	return interp.Bool(false), nil
}

// delegateAll is delegate for each of a list of goals, several at a time.
func (s *Set) delegateAll(c *interp.Call) (interp.Value, error) {
	var goals []interp.Value
	isList := false
	if len(c.Args) > 0 {
		goals, isList = c.Args[0].List()
	}
	if !isList {
		return interp.Unspecified, errors.New("delegate-all: give a list of goals first")
	}
	shared, fault := taskOf(c, slices.Concat([]interp.Value{interp.String("")}, c.Args[1:]))
	tasks, faults := make([]run.Task, len(goals)), make([]error, len(goals))
	for i, goal := range goals {
		own, err := taskOf(c, []interp.Value{goal})
		tasks[i], faults[i] = shared, errors.Join(fault, err)
		tasks[i].Goal = own.Goal
	}
	digests := make([]interp.Value, len(goals))
	err := loop.Block(c, func(ctx context.Context) error {
		ctx = s.approvingOnce(ctx, tasks)
		advance := s.progress(len(goals))
		var group errgroup.Group
		if group.SetLimit(s.Runner.Limits.MaxConcurrent); s.Runner.CallerOf(ctx).IsModel {
			group.SetLimit(s.Runner.Limits.MaxChildrenPerAgent)
		}
		for i := 0; i < len(goals) && ctx.Err() == nil; i++ {
			group.Go(func() error {
				defer advance()
				if faults[i] != nil {
					digests[i] = interp.String(s.Runner.Refuse(faults[i]).Digest)
					return nil
				}
				result := s.Runner.Do(ctx, tasks[i])
				digests[i] = interp.String(result.Digest)
				return departure(result)
			})
		}
		return group.Wait() // any other failure is a digest
	})
	return interp.List(digests...), err
}

// progress announces a fan-out, and returns what counts one of its runs.
func (s *Set) progress(total int) (advance func()) {
	var mu sync.Mutex // so that counts are published in order
	progress := event.Progress{Done: -1, Total: total}
	advance = func() {
		mu.Lock()
		defer mu.Unlock()
		progress.Done++
		s.Runner.Loop.Events.Publish(progress)
	}
	advance()
	return advance
}

// approvingOnce makes a batch one launch: the user sees every goal, and answers once for each set of tools.
func (s *Set) approvingOnce(ctx context.Context, tasks []run.Task) context.Context {
	scope := tool.ScopeOf(ctx)
	approve := scope.Approve
	if approve == nil || len(tasks) < 2 {
		return ctx
	}
	var mu sync.Mutex
	answers := map[string]error{}
	scope.Approve = func(ctx context.Context, a tool.Approval) error {
		mu.Lock()
		defer mu.Unlock()
		key := strings.Join(a.Tools, " ")
		if _, asked := answers[key]; !asked {
			a.Text += fmt.Sprintf("\nThat is one of a batch of %d, whose goals are:", len(tasks))
			for _, task := range tasks {
				a.Text += fmt.Sprintf("\n  %q", s.Runner.Loop.Events.Secrets.Redact(task.Goal))
			}
			answers[key] = approve(ctx, a)
		}
		return answers[key]
	}
	return tool.WithScope(ctx, scope)
}
