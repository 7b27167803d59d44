package model

import (
	"context"
	"time"

	"golang.org/x/time/rate"
)

// A Limiter bounds requests, in the order that they come. Any number of hosts may share one.
// A request that waits to be retried holds no place in it. A nil Limiter bounds nothing.
type Limiter struct {
	slots chan struct{}
	pace  *rate.Limiter
}

// NewLimiter allows so many requests at once, and so many a minute, evenly spaced. Zero is no bound.
func NewLimiter(inFlight, perMinute int) *Limiter {
	l := &Limiter{}
	if inFlight > 0 {
		l.slots = make(chan struct{}, inFlight)
	}
	if perMinute > 0 {
		l.pace = rate.NewLimiter(rate.Every(time.Minute/time.Duration(perMinute)), 1)
	}
	return l
}

// enter waits for a place, which leave gives back. It fails only if ctx ends.
func (l *Limiter) enter(ctx context.Context) error {
	if l == nil {
		return nil
	}
	if l.slots != nil {
		select {
		case l.slots <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if l.pace != nil { // its own Wait gives up early on a deadline, with an error that is not the context's
		turn := l.pace.Reserve()
		select {
		case <-time.After(turn.Delay()):
		case <-ctx.Done():
			turn.Cancel()
			l.leave()
			return context.Cause(ctx)
		}
	}
	return nil
}

func (l *Limiter) leave() {
	if l != nil && l.slots != nil {
		<-l.slots
	}
}
