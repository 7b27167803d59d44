package swarm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/errand/errand/internal/store"
)

const pollInterval = 50 * time.Millisecond

// A LeaseEvent is an entry of a receipt's lease history.
type LeaseEvent struct {
	Event string    `json:"event"` // waited, acquired, renewed (the last time), lost, committed or released
	At    time.Time `json:"at"`
	Owner string    `json:"owner"`
	Epoch int64     `json:"epoch"`
	Token string    `json:"token"` // in decimal, since JSON's numbers lose digits
	Paths []string  `json:"paths,omitempty"`
}

// A lease is one that an attempt wants or holds, and renews until its end. A nil lease does nothing.
type lease struct {
	*Coordinator
	held store.Lease // zero until it is acquired
	stop func()

	mu      sync.Mutex
	history []LeaseEvent
}

func leaseEvent(event string, of store.Lease) LeaseEvent {
	e := LeaseEvent{Event: event, At: time.Now(), Owner: of.Owner, Epoch: of.Epoch, Token: strconv.FormatInt(of.Token, 10)}
	if event == "waited" || event == "acquired" {
		e.Paths = of.Paths
	}
	return e
}

// note adds to the history. A repeated event replaces the one before.
func (l *lease) note(event string, of store.Lease) {
	e := leaseEvent(event, of)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.history = append(slices.DeleteFunc(l.history, func(old LeaseEvent) bool { return old.Event == e.Event && old.Token == e.Token }), e)
}

func (l *lease) events() []LeaseEvent {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.history)
}

func (l *lease) loss() error {
	if slices.ContainsFunc(l.events(), func(e LeaseEvent) bool { return e.Event == "lost" }) {
		return store.ErrLost
	}
	return nil
}

func (l *lease) term() time.Duration { return time.Duration(l.Limits.LeaseSeconds) * time.Second }

func (a *attempt) takeLease(ctx context.Context, globs []string) error {
	l, want := &lease{Coordinator: a.Coordinator}, store.Lease{Workspace: a.workspace, Paths: globs}
	a.lease = l
	got, err := l.await(ctx, func() (store.Lease, error) {
		want.Expires = time.Now().Add(l.term())
		return a.Runner.Store.TakeLease(ctx, want, func(other store.Lease) bool { return mayShare(want, other) })
	})
	if err != nil {
		return err
	}
	l.held = got
	l.note("acquired", got)
	renewing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var group sync.WaitGroup
	group.Go(func() { l.renew(renewing) })
	l.stop = func() { cancel(); group.Wait() }
	return nil
}

// await tries until no other lease is in the way. Before each try it settles what dead processes have left.
func (l *lease) await(ctx context.Context, try func() (store.Lease, error)) (store.Lease, error) {
	limit := time.Duration(l.Limits.LeaseWaitSeconds) * time.Second
	for start := time.Now(); ; {
		unsettled := l.settleOrphans(ctx)
		other, err := try()
		if errors.Is(err, store.ErrLost) {
			l.note("lost", l.held)
		}
		if !errors.Is(err, store.ErrHeld) {
			return other, inStore(err)
		}
		if l.stop == nil { // else it has its lease, and waits only for a commit to end
			l.note("waited", other)
		}
		if unsettled != nil {
			return other, unsettled
		} else if time.Since(start) >= limit {
			return other, fmt.Errorf("%w on %s, and kept it for longer than swarm.lease_wait_seconds", store.ErrHeld, some(other.Paths))
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return other, context.Cause(ctx)
		}
	}
}

func (l *lease) renew(ctx context.Context) {
	for {
		select {
		case <-time.After(l.term() / 3):
		case <-ctx.Done():
			return
		}
		switch err := l.Runner.Store.Renew(ctx, l.held, time.Now().Add(l.term())); {
		case errors.Is(err, store.ErrLost):
			l.note("lost", l.held)
			return
		case err == nil: // after any other failure, the commit finds out whether it still holds
			l.note("renewed", l.held)
		}
	}
}

func (l *lease) end(ctx context.Context) {
	if l == nil || l.stop == nil {
		return
	}
	if l.stop(); l.Runner.Store.EndLease(ctx, l.held) == nil && l.loss() == nil { // or else it expires
		l.note("released", l.held)
	}
}
