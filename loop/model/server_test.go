package model_test

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop/model"
)

const key = "test-key-0123456789abcdef"

// An answer is one scripted HTTP response. The status defaults to 200.
type answer struct {
	status int
	body   string
	header map[string]string
	drop   bool // close the connection instead
}

var fine = answer{body: `{"choices":[{"message":{"content":"fine"}}]}`}

// A server gives its answers in order, and repeats the last.
type server struct {
	*httptest.Server
	mu          sync.Mutex
	requests    []map[string]any
	headers     []http.Header
	connections int
}

func serve(t *testing.T, answers ...answer) *server {
	t.Helper()
	s := &server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request map[string]any
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || r.URL.Path != "/v1/chat/completions" {
			t.Errorf("bad request to %s: %v", r.URL, err)
		}
		s.mu.Lock()
		a := answers[min(len(s.requests), len(answers)-1)]
		s.requests, s.headers = append(s.requests, request), append(s.headers, r.Header)
		s.mu.Unlock()
		if a.drop {
			panic(http.ErrAbortHandler)
		}
		for name, value := range a.header {
			w.Header().Set(name, value)
		}
		w.WriteHeader(cmp.Or(a.status, http.StatusOK))
		_, _ = io.WriteString(w, a.body)
	}))
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if state == http.StateNew {
			s.connections++
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func (s *server) request() model.Request {
	return model.Request{
		Run:       "run-1",
		Endpoint:  model.Endpoint{BaseURL: s.URL + "/v1", Model: "small", APIKey: key},
		Messages:  []event.Message{{Role: event.User, Content: "12345678"}},
		MaxTokens: 100,
	}
}

// An outcome is what came of one call to Complete.
type outcome struct {
	reply   model.Reply
	err     error
	retries []event.Retry
	waited  time.Duration
}

// complete makes one call on a fake clock, so that its waits are exact and take no time.
func (s *server) complete(t *testing.T, req model.Request, deadline time.Duration) (o outcome) {
	t.Helper()
	s.Config.SetKeepAlivesEnabled(false) // an open connection would keep the fake clock from moving
	synctest.Test(t, func(t *testing.T) {
		var events event.Stream
		events.Subscribe(func(e event.Event) {
			if retry, ok := e.(event.Retry); ok {
				o.retries = append(o.retries, retry)
			}
		})
		ctx, cancel := context.WithTimeout(t.Context(), deadline)
		defer cancel()
		start := time.Now()
		o.reply, o.err = model.NewClient(model.Options{Events: &events}).Complete(ctx, req)
		o.waited = time.Since(start)
	})
	return o
}

func (o outcome) wantError(t *testing.T, parts ...string) {
	t.Helper()
	if o.err == nil {
		t.Fatalf("got %+v, want an error with %q", o.reply, parts)
	}
	text := o.err.Error()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("the error lacks %q: %s", part, text)
		}
	}
	if strings.Contains(text, key[:12]) || strings.ContainsAny(text, "\n\x1b") || len(text) > 600 {
		t.Errorf("the error is not one short line without the key: %q", text)
	}
}
