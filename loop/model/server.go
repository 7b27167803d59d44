package model

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// probeInterval is how often a request may try a server that is down.
	probeInterval = time.Second
	// restartTime is how long connections may fail, however many, before the server counts as down.
	restartTime = 3 * time.Second
)

// A server is what a client knows of one base URL, whichever model or persona uses it.
type server struct {
	limiter Limiter
	isLlama atomic.Bool // its answers say that it is llama.cpp

	mu       sync.Mutex
	down     *fault // why it counts as down, until a request gets through
	probeAt  time.Time
	failures int       // to connect, in a row
	since    time.Time // of the first
}

func (c *Client) serverOf(e Endpoint) *server {
	known, ok := c.servers.Load(e.BaseURL)
	if !ok {
		known, _ = c.servers.LoadOrStore(e.BaseURL, &server{})
	}
	s, _ := known.(*server)
	s.limiter.tighten(e.MaxInFlight, e.PerMinute)
	return s
}

// enter waits for a place at the server and in the shared limiter. It refuses at once while the
// server is down, but for a probe now and then.
func (c *Client) enter(ctx context.Context, e Endpoint) (s *server, leave func(), _ *fault) {
	s = c.serverOf(e)
	if f := s.refusal(false); f != nil {
		return nil, nil, f
	}
	unpool, err := enterPool(ctx)
	if err != nil {
		return nil, nil, transportFault(e, err)
	}
	own, err := s.limiter.enter(ctx)
	if err != nil {
		unpool()
		return nil, nil, transportFault(e, err)
	}
	shared, err := c.limiter.enter(ctx)
	leave = func() {
		defer unpool()
		c.limiter.leave(shared)
		s.limiter.leave(own)
	}
	f := s.refusal(true) // it may have gone down during the wait
	if err != nil {
		f = transportFault(e, err)
	}
	if f != nil {
		leave()
	}
	return s, leave, f
}

func (s *server) refusal(takeProbe bool) *fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down == nil {
		return nil
	}
	if now := time.Now(); now.After(s.probeAt) {
		if takeProbe {
			s.probeAt = now.Add(probeInterval)
		}
		return nil
	}
	return &fault{cause: s.down.cause + " (a moment ago, so this one was not sent)", cure: s.down.cure, unanswered: true}
}

// observe notes how a request went. last says that it has no attempt left.
func (s *server) observe(f *fault, last bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f == nil || !f.unanswered {
		s.down, s.failures = nil, 0
	}
	if f == nil || !f.unconnected {
		return
	}
	if s.failures++; s.failures == 1 {
		s.since = time.Now()
	}
	// In a long queue, no request would come to its last attempt.
	if last || s.down != nil || s.failures >= maxAttempts && time.Since(s.since) >= restartTime {
		f.retry = false
		s.down, s.probeAt = &fault{cause: f.cause, cure: f.cure}, time.Now().Add(probeInterval)
	}
}
