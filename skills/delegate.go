package skills

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/errand/errand/event"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop/run"
)

const maxConcurrent = 8

// delegate returns a digest whatever happens, unless its caller was cancelled.
func delegate(c *interp.Call, h *host) (interp.Value, error) {
	task, err := taskOf(c.Args)
	if err != nil {
		return interp.String(h.runner.Refuse(err).Digest), nil
	}
	var result run.Result
	ctx := c.Context()
	c.Wait(func() { result = h.runner.Do(ctx, task) })
	if cause := context.Cause(ctx); cause != nil {
		return interp.Unspecified, interp.Abort(cause)
	}
	return interp.String(result.Digest), nil
}

// delegateAll is delegate for each of a list of goals, several at a time.
func delegateAll(c *interp.Call, h *host) (interp.Value, error) {
	var goals []interp.Value
	isList := false
	if len(c.Args) > 0 {
		goals, isList = c.Args[0].List()
	}
	if !isList {
		return interp.Unspecified, errors.New("delegate-all: give a list of goals first")
	}
	tasks, faults := make([]run.Task, len(goals)), make([]error, len(goals))
	for i, goal := range goals {
		tasks[i], faults[i] = taskOf(slices.Concat([]interp.Value{goal}, c.Args[1:]))
	}
	digests, ctx := make([]interp.Value, len(goals)), c.Context()
	c.Wait(func() {
		var mu sync.Mutex // so that counts are published in order
		progress := event.Progress{Done: -1, Total: len(goals)}
		advance := func() {
			mu.Lock()
			defer mu.Unlock()
			progress.Done++
			h.runner.Loop.Events.Publish(progress)
		}
		advance()
		var group errgroup.Group
		group.SetLimit(maxConcurrent)
		for i := 0; i < len(goals) && ctx.Err() == nil; i++ {
			group.Go(func() error {
				defer advance()
				if faults[i] != nil {
					digests[i] = interp.String(h.runner.Refuse(faults[i]).Digest)
				} else {
					digests[i] = interp.String(h.runner.Do(ctx, tasks[i]).Digest)
				}
				return nil
			})
		}
		_ = group.Wait() // a failure is a digest
	})
	if cause := context.Cause(ctx); cause != nil {
		return interp.Unspecified, interp.Abort(cause)
	}
	return interp.List(digests...), nil
}
