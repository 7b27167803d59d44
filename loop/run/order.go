package run

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/loop/budget"
	"github.com/errand/errand/tool"
)

// DefaultQueue takes the runs of personas that name none.
const DefaultQueue = "errand"

// A Remote is where runs execute, if not here.
type Remote interface {
	// Do has a worker [Runner.Serve] an order, and waits for it. The end of ctx stops the run. It calls hear, one
	// call at a time: once the order is taken, and then with its progress. A grant that hear returns goes to the worker.
	// An error has a [Kind], and comes with the last progress.
	Do(ctx context.Context, order Order, hear func(context.Context, Progress) *Grant) (Report, error)
}

// An Order is a task on its way to a worker. It is plain data, as are the answers to it, and holds no secrets.
type Order struct {
	ID, Queue string
	Sent      bool `json:"-"` // by an earlier process, so it must not start anew

	Task    storedTask // whose Tools are nil for the worker's defaults
	Rule    string     // of a predicate, which stays with the submitter
	Hard    bool
	ByModel bool
	Bounds  Bounds
	Terms   budget.Terms
}

// Bounds narrow what a worker allows. Nil narrows nothing.
type Bounds struct {
	Tools    []config.ToolPolicy
	Writers  []string   // the only tools that may write; nil allows any
	Agents   [][]string // lists of patterns, each of which must allow a persona
	MaxDepth int
	MaxTurns int
	Timeout  time.Duration
}

func (b *Bounds) allowTool(t *tool.Tool) bool {
	writes := t.Effect == tool.Write
	return b == nil || (!writes || b.Writers == nil || slices.Contains(b.Writers, t.Name)) &&
		!slices.ContainsFunc(b.Tools, func(p config.ToolPolicy) bool { return !p.Permits(t.Name, writes) })
}

func (b *Bounds) allowAgent(key string) bool {
	return b == nil || !slices.ContainsFunc(b.Agents, func(patterns []string) bool { return !config.Allows(patterns, key) })
}

// allowDepth reports whether a run at that depth may have children.
func (b *Bounds) allowDepth(depth int) bool { return b == nil || depth < b.MaxDepth }

func (b *Bounds) turns() int {
	if b == nil {
		return math.MaxInt
	}
	return b.MaxTurns
}

func (b *Bounds) timeout(own time.Duration) time.Duration {
	if b == nil {
		return own
	}
	return min(own, cmp.Or(b.Timeout, own))
}

// Progress is what is known of an order under way. It passes from one worker to the next.
type Progress struct {
	Worker  string
	Writes  bool // it has begun with a tool that may, so it is never begun again
	Entries []budget.Entry
	Want    Want
	Lapsed  bool `json:"-"` // no worker has it, and the next will ask for its tokens anew
}

// A Want asks for the tokens of a call. Its round counts them from 1.
type Want struct{ Round, Input, Output int }

// A Grant answers the want of its round.
type Grant struct {
	Round, Lent int
	Refusal     string
}

// A Report is how an order ended.
type Report struct {
	Progress
	Run   Info   // as the worker has it
	Value []byte // serialized. As a string, JSON could make it six times as long
}

// A Link is a worker's way to the submitter of one order.
type Link interface {
	// Earlier returns the progress of the workers that had the order before.
	Earlier() Progress
	// Tell passes on progress, and returns once that would outlast this worker.
	Tell(context.Context, Progress) error
	// Await returns the grant of a round.
	Await(ctx context.Context, round int) (Grant, error)
}
