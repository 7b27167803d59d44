package interp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// Limits bound an evaluation. A program cannot catch the error that passing one
// causes, and no dynamic-wind thunk runs after it. A zero field takes the
// default, and a negative one removes the limit.
type Limits struct {
	// Steps counts calls, turns of loops and their equal in work inside
	// builtins. The default is a billion in a sandbox, and none elsewhere.
	Steps int64
	// Memory is the bytes that the interpreter may keep reachable; garbage does
	// not count. The default is 64 MB in a sandbox, and 4 GB elsewhere.
	Memory int64
	// Time leaves out what is spent in [Call.Wait]. The default is 10 s in a
	// sandbox, and none elsewhere.
	Time time.Duration
}

var (
	sandboxLimits = Limits{Steps: 1e9, Memory: 64 << 20, Time: 10 * time.Second}
	trustedLimits = Limits{Steps: -1, Memory: 4 << 30, Time: -1}
)

// The errors of passing a limit, for [errors.Is].
var (
	ErrSteps  = errors.New("step limit reached")
	ErrMemory = errors.New("memory limit reached")
	ErrTime   = errors.New("time limit reached")

	errDepth = fmt.Errorf("%w: recursion is too deep", ErrMemory)
)

func (l Limits) or(fallback Limits) Limits {
	return Limits{cmp.Or(l.Steps, fallback.Steps), cmp.Or(l.Memory, fallback.Memory), cmp.Or(l.Time, fallback.Time)}
}

// spending is what the evaluations that share a set of limits have used.
type spending struct {
	limits         Limits
	steps, elapsed atomic.Int64
}

type budget struct {
	Limits
	spent *spending
}

// Under scopeKey a context holds a *spending or, within a native procedure, the
// *thread that called it. So limits do not follow a call into another interpreter.
type scopeKey struct{}

// WithLimits returns a context under which evaluations share one allowance of
// steps and time, instead of each having its own. Zero fields take the
// interpreter's limits.
func WithLimits(ctx context.Context, limits Limits) context.Context {
	return context.WithValue(ctx, scopeKey{}, &spending{limits: limits})
}

// pollInterval is the steps between looks at the context, the clock and memory.
const pollInterval = 5000

// work spends steps.
func (t *thread) work(steps int) {
	if t.fuel -= int64(steps); t.fuel < 0 {
		t.poll()
	}
}

// scan spends the steps of a pass over so many bytes.
func (t *thread) scan(bytes int) { t.work(bytes >> 4) }

// charge comes before an allocation. It spends a step for every 32 bytes, so a
// large one is always polled for.
func (t *thread) charge(bytes int) {
	t.allocated += int64(bytes)
	if t.fuel -= int64(bytes+31) >> 5; t.fuel < 0 {
		t.poll()
	}
}

// maxAllocation is refused whatever the limits: Go does not survive a failed allocation.
const maxAllocation = 16 << 30

func (t *thread) chargeEach(count, size int) {
	if size > 0 && count > maxAllocation/size {
		panic(halt{fmt.Errorf("%w: %d items are too many to allocate", ErrMemory, count)})
	}
	t.charge(count * size)
}

// account books what the thread has used since it was last refuelled.
func (t *thread) account() {
	now := time.Now()
	t.budget.spent.steps.Add(t.granted - t.fuel)
	t.budget.spent.elapsed.Add(int64(now.Sub(t.since)))
	t.in.memory.allocated += t.allocated
	t.mark -= t.allocated
	t.granted, t.since, t.allocated = t.fuel, now, 0
}

func (t *thread) refuel() {
	t.fuel = pollInterval
	if t.budget.Steps > 0 {
		t.fuel = min(t.fuel, t.budget.Steps-t.budget.spent.steps.Load())
	}
	t.granted, t.since = t.fuel, time.Now()
}

// poll ends the thread if it was cancelled or has passed a limit.
func (t *thread) poll() {
	if t.in == nil {
		return
	}
	t.account()
	b := t.budget
	if b.Memory > 0 && t.in.memory.headroom(b.Memory) < 0 {
		t.measureMemory()
	}
	if b.Steps > 0 && b.spent.steps.Load() > b.Steps {
		panic(halt{fmt.Errorf("%w (%d steps)", ErrSteps, b.Steps)})
	}
	t.checkClock()
	t.refuel()
}

func (t *thread) checkClock() {
	if err := t.ctx.Err(); err != nil {
		panic(halt{err})
	}
	if b := t.budget; b.Time > 0 && time.Duration(b.spent.elapsed.Load()) > b.Time {
		panic(halt{fmt.Errorf("%w (%s)", ErrTime, b.Time)})
	}
}
