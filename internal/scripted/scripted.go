// Package scripted is a chat endpoint on loopback that gives prepared replies, for tests.
package scripted

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/errand/errand/event"
)

// A Reply is one answer of an [Endpoint]. In JSON it is the content as a string,
// the message's fields with finish_reason and usage, {"status", "body", "headers"}
// for a raw response, {"drop": true}, or {"hang": true} to wait until the client leaves.
type Reply struct {
	fields  map[string]json.RawMessage
	control struct {
		Status     int
		Body       json.RawMessage
		Headers    map[string]string
		Drop, Hang bool
	}
}

// Say returns a reply with content.
func Say(content string) Reply {
	text, _ := json.Marshal(content) // a string always encodes
	return Reply{fields: map[string]json.RawMessage{"content": text}}
}

// Hang returns a reply that never comes.
func Hang() Reply {
	var r Reply
	r.control.Hang = true
	return r
}

// UnmarshalJSON implements [json.Unmarshaler].
func (r *Reply) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		r.fields = map[string]json.RawMessage{"content": slices.Clone(data)}
		return nil
	}
	if err := json.Unmarshal(data, &r.control); err != nil {
		return err
	}
	return json.Unmarshal(data, &r.fields)
}

// A Request is what an [Endpoint] received.
type Request struct {
	JSON     string      `json:"-"`
	Header   http.Header `json:"-"`
	Messages []event.Message
}

// Prompt returns the text of all messages.
func (r Request) Prompt() string {
	parts := make([]string, len(r.Messages))
	for i, m := range r.Messages {
		parts[i] = m.Content
	}
	return strings.Join(parts, "\n")
}

// An Endpoint serves until its test ends.
type Endpoint struct {
	URL string // the base URL

	mu       sync.Mutex
	requests []Request
}

// Serve starts an endpoint that gives replies in order.
func Serve(t testing.TB, replies ...Reply) *Endpoint {
	return ServeFunc(t, func(n int, _ Request) Reply {
		if n < len(replies) {
			return replies[n]
		}
		return Say(`(emit "OUT-OF-REPLIES")`)
	})
}

// ServeFunc starts an endpoint that asks answer for the reply to request n, counted from 0.
func ServeFunc(t testing.TB, answer func(n int, r Request) Reply) *Endpoint {
	e := &Endpoint{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		r := Request{JSON: string(body), Header: req.Header}
		if err != nil || json.Unmarshal(body, &r) != nil {
			http.Error(w, "not a chat request", http.StatusBadRequest)
			return
		}
		e.mu.Lock()
		n := len(e.requests)
		e.requests = append(e.requests, r)
		e.mu.Unlock()
		answer(n, r).serve(w, req)
	}))
	t.Cleanup(server.Close)
	e.URL = server.URL + "/v1"
	return e
}

// Requests returns those received so far.
func (e *Endpoint) Requests() []Request {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.requests)
}

// Response returns the reply as a transport would. It must not be one that hangs or drops.
func (r Reply) Response() *http.Response {
	recorder := httptest.NewRecorder()
	r.serve(recorder, nil)
	return recorder.Result()
}

func (r Reply) serve(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch c := r.control; {
	case c.Hang:
		<-req.Context().Done()
	case c.Drop:
		panic(http.ErrAbortHandler)
	case c.Status != 0:
		for name, value := range c.Headers {
			w.Header().Set(name, value)
		}
		w.WriteHeader(c.Status)
		body := string(c.Body)
		_ = json.Unmarshal(c.Body, &body) // a string is sent bare, and anything else as it is
		_, _ = io.WriteString(w, body)    // the client may have left
	default:
		message := map[string]json.RawMessage{
			"role":          json.RawMessage(`"assistant"`),
			"finish_reason": json.RawMessage(`"stop"`),
			"usage":         json.RawMessage(`{"prompt_tokens": 300, "completion_tokens": 20}`),
		}
		maps.Copy(message, r.fields)
		choice := map[string]any{"message": message, "finish_reason": message["finish_reason"]}
		body := map[string]any{"choices": []any{choice}, "usage": message["usage"]}
		delete(message, "finish_reason")
		delete(message, "usage")
		_ = json.NewEncoder(w).Encode(body) // the client may have left
	}
}
