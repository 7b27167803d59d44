// Package swarm runs lanes in parallel on private stages, and merges their changes whole or not at all.
package swarm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/files"
	"github.com/errand/errand/tool/stage"
)

// A Swarm is lanes whose changes stand or fall together.
type Swarm struct {
	Lanes    []Lane
	Gate     *Gate  // run on the combined result
	Steering string // added to the prompt of every lane and of its descendants
	Pool     int    // model requests at a time; zero means the host's setting
	DryRun   bool   // it stops before the commit, and its receipt has a diff
}

// A Lane is a task in a swarm. The task's Name is the lane's, and its Goal may hold tags.
type Lane struct {
	run.Task
	Mode        Mode
	After       []string // the lanes that must succeed first, by name or, as "#0", by place
	WriteSet    []string // globs; nil allows any path
	Gate        *Gate
	RoadmapItem string
	Steering    string
	Unstaged    bool // it may have tools that write past its stage
}

// A Gate judges staged files. It is a command or a function, and what it writes is thrown away.
type Gate struct {
	Command string
	// Check is given the lane's answer, or "" for a swarm. Tools called with ctx see the staged files.
	Check func(ctx context.Context, answer string) error
}

// A Mode says whether a lane may write.
type Mode string

// Mutation is the default, and the only mode that may.
const Mutation Mode = "mutation"

var modes = []Mode{Mutation, "read-only", "audit-only", "planning-only", "documentation-only", "diagnostic-only"}

// keptSwarms is how many unsealed swarms can still be retried.
const keptSwarms = 16

// A Coordinator runs a host's swarms. Its exported fields must be set, and Limits filled in. It is safe for concurrent use.
type Coordinator struct {
	Runner *run.Runner
	Files  files.Options
	Limits config.Swarm
	Warn   func(line string)

	mu        sync.Mutex
	unsealed  []*swarm // oldest first, and none that is under way
	yard      string
	unsettled bool // a commit could not be undone, so the next start must try
}

// A swarm is the state that its attempts share.
type swarm struct {
	*Coordinator
	Swarm
	id, workspace string
	family        *run.Family
	lanes         []*lane // each after those that it follows
	last          *Receipt
	shown         bool // its lanes last ran in a dry run
}

// Run carries out a swarm. An error means that nothing ran; any later failure is in the receipt.
func (c *Coordinator) Run(ctx context.Context, spec Swarm) (*Receipt, error) {
	lanes, err := plan(spec)
	if err != nil {
		return nil, run.Fail(run.Config, err)
	}
	s := &swarm{
		Coordinator: c, Swarm: spec, id: uuid.NewString(), lanes: lanes,
		workspace: store.Place(tool.ScopeOf(ctx).Workspace), family: c.Runner.CallerOf(ctx).Family,
	}
	if ctx, err = s.admit(ctx); err != nil {
		return nil, err
	}
	return s.attempt(ctx, nil), nil
}

// A Retry says how an unsealed swarm goes on.
type Retry struct {
	Lanes  []string // to run again, beside those that need it
	DryRun bool
}

// Retry makes another attempt of a swarm of this process, given the start of its id. It keeps the work of the
// lanes that need no other. Of a swarm that is sealed it returns the receipt.
func (c *Coordinator) Retry(ctx context.Context, id string, how Retry) (*Receipt, error) {
	s := c.take(ctx, id)
	if s == nil && id == "last" {
		return nil, run.Fail(run.Config, errors.New("this process has no unsealed swarm"))
	} else if s == nil {
		receipt, err := c.Find(ctx, id)
		if err == nil && !receipt.Sealed {
			receipt, err = nil, fmt.Errorf("swarm %s is under way, or its staged files are gone; run it afresh", run.ShortID(receipt.ID))
		}
		return receipt, run.Fail(run.Config, err)
	}
	s.DryRun = how.DryRun
	ctx, err := s.admit(ctx)
	for _, name := range how.Lanes {
		if err == nil && s.lane(name) == nil {
			err = run.Fail(run.Config, fmt.Errorf("the swarm has no lane %q", name))
		}
	}
	if err != nil {
		c.keep(s)
		return nil, err
	}
	return s.attempt(ctx, how.Lanes), nil
}

func (c *Coordinator) take(ctx context.Context, id string) *swarm {
	caller := c.Runner.CallerOf(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, s := range slices.Backward(c.unsealed) {
		if (id == "last" || len(id) >= shortestID && strings.HasPrefix(s.id, id)) && (!caller.IsModel || caller.Family == s.family) {
			c.unsealed = slices.Delete(c.unsealed, i, i+1)
			return s
		}
	}
	return nil
}

func (c *Coordinator) keep(s *swarm) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unsealed = append(c.unsealed, s); len(c.unsealed) > keptSwarms {
		c.unsealed[0].discard()
		c.unsealed = slices.Delete(c.unsealed, 0, 1)
	}
}

func (s *swarm) discard() {
	for _, l := range s.lanes {
		l.reset()
	}
}

func (s *swarm) lane(name string) *lane {
	if i := slices.IndexFunc(s.lanes, func(l *lane) bool { return l.Name == name }); i >= 0 {
		return s.lanes[i]
	}
	return nil
}

func (c *Coordinator) makeYard() (dir string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.yard == "" {
		if dir, err = c.Runner.Store.Yard(); err != nil {
			return "", err
		}
		c.yard = dir
	}
	return c.yard, nil
}

// Close removes all that is staged. No swarm may be under way.
func (c *Coordinator) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.yard == "" || c.unsettled {
		return nil
	}
	return stage.RemoveAll(c.yard)
}

func (c *Coordinator) line(text string, limit int) string {
	return loop.Line(text, limit, &c.Runner.Loop.Events.Secrets)
}
