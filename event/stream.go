package event

import (
	"slices"
	"sync"
)

// A Stream carries events to listeners. It is safe for concurrent use, and its zero value is ready.
type Stream struct {
	// Secrets are redacted from every event before a listener sees it.
	Secrets Secrets

	mu        sync.RWMutex
	listeners []*func(Event)         // replaced, never changed, so that Publish can call them unlocked
	followers map[string]func(Event) // by run
}

// Subscribe calls listen with every later event, until cancel is called.
//
// listen runs on the publisher's goroutine: the events of one run arrive in order, and those of
// different runs concurrently. It should return quickly, and must not change the event.
func (s *Stream) Subscribe(listen func(Event)) (cancel func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = append(slices.Clone(s.listeners), &listen)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.listeners = slices.DeleteFunc(slices.Clone(s.listeners), func(l *func(Event)) bool { return l == &listen })
	}
}

// Follow is Subscribe for the events of one run, which can have one follower.
func (s *Stream) Follow(run string, listen func(Event)) (cancel func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.followers == nil {
		s.followers = map[string]func(Event){}
	}
	s.followers[run] = listen
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.followers, run)
	}
}

// Publish hands e to each listener. A nil Stream discards it.
func (s *Stream) Publish(e Event) {
	if s == nil {
		return
	}
	s.mu.RLock()
	listeners, follower := s.listeners, s.followers[e.run()]
	s.mu.RUnlock()
	if len(listeners) == 0 && follower == nil {
		return
	}
	e = e.redacted(&s.Secrets)
	for _, listen := range listeners {
		(*listen)(e)
	}
	if follower != nil {
		follower(e)
	}
}
