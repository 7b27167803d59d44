package run

import (
	"container/list"
	"context"
	"sync"
)

// slots let so many runs work at once, and the rest wait in the order in which they joined.
type slots struct {
	mu      sync.Mutex
	taken   int
	waiting list.List // of *ticket
}

// A ticket is a place in the queue. Nil is a slot that was free.
type ticket struct {
	waited context.Context // ends when it becomes a slot, or its run is cancelled
	call   context.CancelFunc
	place  *list.Element // nil once it is a slot
}

// join takes a slot, or a place at the back of the queue or, for a run that has already begun, at its front.
func (s *slots) join(ctx context.Context, limit int, front bool) *ticket {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken < limit {
		s.taken++
		return nil
	}
	t := &ticket{}
	if t.waited, t.call = context.WithCancel(ctx); front {
		t.place = s.waiting.PushFront(t)
	} else {
		t.place = s.waiting.PushBack(t)
	}
	return t
}

// then starts work once its wait would be over, so that a queued run needs no goroutine.
func (t *ticket) then(work func()) {
	if t == nil {
		go work()
	} else {
		context.AfterFunc(t.waited, work)
	}
}

// wait reports whether the ticket became a slot before its context ended.
func (s *slots) wait(t *ticket) bool {
	if t == nil {
		return true
	}
	<-t.waited.Done()
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.place != nil {
		s.waiting.Remove(t.place)
	}
	return t.place == nil
}

func (s *slots) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting.Len() == 0 {
		s.taken--
	} else if next, ok := s.waiting.Remove(s.waiting.Front()).(*ticket); ok {
		next.place = nil
		next.call()
	}
}
