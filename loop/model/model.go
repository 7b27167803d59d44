// Package model sends chat requests to OpenAI-compatible endpoints, and evens out how they differ.
package model

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/errand/errand/event"
)

const (
	chatPath    = "/chat/completions"
	maxAttempts = 4
	// maxWait bounds a wait that a server asks for when the context has no deadline of its own.
	maxWait = 10 * time.Minute
)

// An Endpoint is a model on a server.
type Endpoint struct {
	BaseURL string // up to, and without, /chat/completions
	Model   string
	APIKey  string // empty for a server without keys

	Server                 Software // if it is known to be one that takes a grammar
	MaxInFlight, PerMinute int      // zero is no bound. For one base URL, the lowest so far holds
	Extras                 *Extras  // may be nil
}

// Software names a server program.
type Software string

// The servers that can hold a model to a grammar.
const (
	LlamaCpp Software = "llama.cpp"
	VLLM     Software = "vLLM"
)

// Extras go into each request, over what errand would send. A field that is null is left out.
type Extras struct {
	Header http.Header
	Body   map[string]json.RawMessage
}

// A Function offers a tool for native calls.
type Function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// A Request asks for one reply.
type Request struct {
	Run       string // the run's id, for events
	Endpoint  Endpoint
	Messages  []event.Message
	MaxTokens int // the cap on output; zero leaves it to the server

	Temperature *float64 // nil means 0.2, where the model takes one
	Thinking    string   // "off", or a reasoning effort; empty leaves it to the server
	Tools       []Function
	NoCalls     bool // the reply may call none of them
	// Grammar, if not nil, gives the GBNF of the reply. It is used where the server is known to
	// take one and the model does not think, or anywhere with ForceGrammar.
	Grammar      func() string
	ForceGrammar bool
}

// A Reply is what the model wrote. Any part may be empty.
type Reply struct {
	Content   string
	Reasoning string     // thinking that the server set apart, under whichever name
	ToolCalls []ToolCall // calls made in the server's native format
	Truncated bool       // the output cap cut it off
	Usage     event.Usage
}

// A ToolCall is a native tool call.
type ToolCall struct {
	ID        string
	Name      string
	Arguments string // JSON text as the model wrote it, which may be malformed
	// Extra is what the server must be sent back with the call, such as Gemini's signature.
	Extra json.RawMessage
}

// MarshalJSON writes the call as a message carries it.
func (c ToolCall) MarshalJSON() ([]byte, error) {
	arguments, _ := json.Marshal(c.Arguments) // it is a string
	return json.Marshal(wireCall{ID: c.ID, Type: "function", Function: function{c.Name, arguments}, Extra: c.Extra})
}

// A Completer answers requests. It must be safe for concurrent use.
type Completer interface {
	Complete(context.Context, Request) (Reply, error)
}

// CompleterFunc makes a [Completer] of a function.
type CompleterFunc func(context.Context, Request) (Reply, error)

// Complete calls f.
func (f CompleterFunc) Complete(ctx context.Context, req Request) (Reply, error) { return f(ctx, req) }

// Options configure a [Client]. Any may be nil.
type Options struct {
	Events  *event.Stream // is told of retries
	HTTP    *http.Client
	Limiter *Limiter
	// Own answers every request in place of its endpoint, and does its own retrying.
	Own Completer
}

// A Client sends requests to any number of endpoints. It keeps their connections and remembers
// their dialects, so a host needs only one. It is safe for concurrent use.
type Client struct {
	http     *http.Client
	events   *event.Stream
	limiter  *Limiter
	own      Completer
	dialects sync.Map // base URL and model → dialect
	servers  sync.Map // base URL → *server
}

// NewClient returns a client.
func NewClient(o Options) *Client {
	var client http.Client
	if o.HTTP != nil {
		client = *o.HTTP
	}
	if client.Transport == nil {
		client.Transport = &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: 4096,
			IdleConnTimeout:     90 * time.Second,
		}
	}
	// A redirect would take the key and the prompt to an address that nobody approved.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{http: &client, events: o.Events, limiter: o.Limiter, own: o.Own}
}

// Close drops the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Complete sends req and returns the reply. It retries what is transient, at most four attempts in
// all, and gives up rather than wait past ctx's deadline.
//
// If ctx ends, the error is its cause. A prompt that is too long gives an [*OverflowError]. Every
// other error is one line with the cause and the cure, and none holds the key.
func (c *Client) Complete(ctx context.Context, req Request) (Reply, error) {
	if c.own != nil {
		return c.completeOwn(ctx, req)
	}
	known := c.dialectOf(req.Endpoint)
	d := known
	var reply Reply
	err := c.retry(ctx, req.Run, req.Endpoint, maxAttempts, func(s *server) (f *fault) {
		reply, f = c.attempt(ctx, req, &d, s)
		return f
	})
	if err == nil && d != known { // only a reply shows that the change was the right one
		c.dialects.Store(req.Endpoint.dialectKey(), d)
	}
	return reply, err
}

// retry makes attempts, each with a place at the server, until one succeeds or it is no use.
func (c *Client) retry(ctx context.Context, run string, e Endpoint, most int, attempt func(*server) *fault) error {
	var pace *backoff.ExponentialBackOff
	for attempts := 1; ; attempts++ {
		s, leave, f := c.enter(ctx, e)
		if f == nil {
			f = attempt(s)
			if ctx.Err() == nil {
				s.observe(f, attempts == most)
			}
			leave()
		}
		switch {
		case f == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case pace == nil:
			pace = backoff.NewExponentialBackOff()
			pace.Multiplier = 2
		}
		wait, again := f.plan(ctx, pace.NextBackOff())
		if !again || attempts == most {
			return f.final(attempts)
		}
		c.events.Publish(event.Retry{Run: run, Attempt: attempts, Wait: wait, Cause: f.cause})
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (c *Client) completeOwn(ctx context.Context, req Request) (Reply, error) {
	_, leave, f := c.enter(ctx, req.Endpoint)
	if f != nil {
		return Reply{}, context.Cause(ctx) // no server is ever down
	}
	defer leave()
	reply, err := c.own.Complete(ctx, req)
	reply.Usage = wholeUsage(req, reply)
	return reply, err
}

// attempt sends the request once, and changes d by what it learns.
func (c *Client) attempt(ctx context.Context, req Request, d *dialect, s *server) (Reply, *fault) {
	answer, err := c.post(ctx, req.Endpoint, chatPath, chatOf(req, *d, s))
	if err != nil {
		return Reply{}, transportFault(req.Endpoint, err)
	}
	reply, complaint := answer.decode(req)
	if complaint == nil {
		if answer.header.Get("Server") == string(LlamaCpp) {
			s.isLlama.Store(true)
		}
		d.noGrammar = d.noGrammar || req.Endpoint.Server == "" && (reply.Reasoning != "" || strings.Contains(reply.Content, "</think>"))
		return reply, nil
	}
	f := complaint.diagnose(req.Endpoint)
	if f.overflow == nil && d.adapt(req, complaint) {
		f.retry, f.immediate = true, true
	}
	return Reply{}, f
}

// plan returns the wait before a retry, given the usual one, and whether there is to be one.
func (f *fault) plan(ctx context.Context, jittered time.Duration) (time.Duration, bool) {
	left := maxWait
	if deadline, ok := ctx.Deadline(); ok {
		left = time.Until(deadline)
	}
	switch {
	case !f.retry, f.immediate:
		return 0, f.retry
	case f.wait >= left:
		f.cure = fmt.Sprintf("it asks for a wait of %s, past the deadline, so try again later", f.wait.Round(time.Second))
		return 0, false
	case f.wait > 0:
		// Runs that were told the same wait should not all come back at the same moment.
		return f.wait + min(jittered/4, (left-f.wait)/2), true
	}
	return jittered, jittered < left
}
