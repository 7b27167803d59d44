package model

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

// capacity is shared out among the requests in flight, so that their bound can change under them.
const capacity = 1 << 40

// A Limiter bounds requests, in the order that they come. Any number of hosts may share one.
// A request that waits to be retried holds no place in it. A nil Limiter bounds nothing.
type Limiter struct {
	mu    sync.Mutex
	slots *semaphore.Weighted
	share int64 // of capacity, for each request
	pace  *rate.Limiter
}

// NewLimiter allows so many requests at once, and so many a minute, evenly spaced. Zero is no bound.
func NewLimiter(inFlight, perMinute int) *Limiter {
	l := &Limiter{}
	l.tighten(inFlight, perMinute)
	return l
}

// tighten takes those of the bounds that are lower than its own.
func (l *Limiter) tighten(inFlight, perMinute int) {
	if inFlight <= 0 && perMinute <= 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if inFlight > 0 {
		if l.share = max(l.share, capacity/int64(inFlight)); l.slots == nil {
			l.slots = semaphore.NewWeighted(capacity)
		}
	}
	switch limit := rate.Limit(perMinute) / 60; {
	case perMinute <= 0:
	case l.pace == nil:
		l.pace = rate.NewLimiter(limit, 1)
	case limit < l.pace.Limit():
		l.pace.SetLimit(limit)
	}
}

// enter waits for a place, and returns the share that leave gives back. It fails only if ctx ends.
func (l *Limiter) enter(ctx context.Context) (share int64, _ error) {
	if l == nil {
		return 0, nil
	}
	l.mu.Lock()
	share, pace := l.share, l.pace
	l.mu.Unlock()
	if share > 0 && l.slots.Acquire(ctx, share) != nil {
		return 0, context.Cause(ctx)
	}
	if pace != nil { // its own Wait gives up early on a deadline, with an error that is not the context's
		turn := pace.Reserve()
		select {
		case <-time.After(turn.Delay()):
		case <-ctx.Done():
			turn.Cancel()
			l.leave(share)
			return 0, context.Cause(ctx)
		}
	}
	return share, nil
}

func (l *Limiter) leave(share int64) {
	if share > 0 {
		l.slots.Release(share)
	}
}
