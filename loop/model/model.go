// Package model sends chat requests to OpenAI-compatible endpoints, and evens out how they differ.
package model

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/errand/errand/event"
)

const (
	maxAttempts = 4
	// maxWait bounds a wait that a server asks for when the context has no deadline of its own.
	maxWait = 10 * time.Minute
)

// An Endpoint is a model on a server.
type Endpoint struct {
	BaseURL string // up to, and without, /chat/completions
	Model   string
	APIKey  string // empty for a server without keys
}

// A Request asks for one reply.
type Request struct {
	Run       string // the run's id, for events
	Endpoint  Endpoint
	Messages  []event.Message
	MaxTokens int // the cap on output; zero leaves it to the server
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
	Name      string
	Arguments string // JSON text as the model wrote it, which may be malformed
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
	dialects sync.Map // Endpoint without its key → dialect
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
			MaxIdleConnsPerHost: 256,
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
	attempts := 0
	pace := newPacer()
	known := c.dialectOf(req.Endpoint)
	d := known
	reply, err := backoff.Retry(ctx, func() (Reply, error) {
		attempts++
		reply, f := c.attempt(ctx, req, &d)
		if f == nil {
			return reply, nil
		}
		return Reply{}, pace.plan(ctx, f)
	},
		backoff.WithBackOff(pace), backoff.WithMaxTries(maxAttempts), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, wait time.Duration) {
			c.events.Publish(event.Retry{Run: req.Run, Attempt: attempts, Wait: wait, Cause: err.Error()})
		}))
	if err == nil {
		if d != known { // only a reply shows that the change was the right one
			c.dialects.Store(req.Endpoint.withoutKey(), d)
		}
		return reply, nil
	}
	f, ok := errors.AsType[*fault](err)
	if !ok || ctx.Err() != nil {
		return Reply{}, context.Cause(ctx)
	}
	return Reply{}, f.final(attempts)
}

func (c *Client) completeOwn(ctx context.Context, req Request) (Reply, error) {
	if err := c.limiter.enter(ctx); err != nil {
		return Reply{}, err
	}
	defer c.limiter.leave()
	reply, err := c.own.Complete(ctx, req)
	reply.Usage = wholeUsage(req, reply)
	return reply, err
}

// attempt sends the request once, and changes d if the server refuses one of its fields.
func (c *Client) attempt(ctx context.Context, req Request, d *dialect) (Reply, *fault) {
	if err := c.limiter.enter(ctx); err != nil {
		return Reply{}, transportFault(req.Endpoint, err)
	}
	defer c.limiter.leave()
	answer, err := c.send(ctx, req, *d)
	if err != nil {
		return Reply{}, transportFault(req.Endpoint, err)
	}
	reply, complaint := answer.decode(req)
	if complaint == nil {
		return reply, nil
	}
	f := complaint.diagnose(req.Endpoint)
	if f.overflow == nil && d.adapt(complaint) {
		f.retry, f.immediate = true, true
	}
	return Reply{}, f
}

// A pacer chooses the wait before each retry.
type pacer struct {
	*backoff.ExponentialBackOff
	next time.Duration
}

func newPacer() *pacer {
	b := backoff.NewExponentialBackOff()
	b.Multiplier = 2
	return &pacer{ExponentialBackOff: b}
}

// NextBackOff returns the wait that plan chose.
func (p *pacer) NextBackOff() time.Duration { return p.next }

// plan sets the wait after f, and returns f marked as permanent if there is to be no retry.
func (p *pacer) plan(ctx context.Context, f *fault) error {
	if !f.retry {
		return backoff.Permanent(f)
	}
	left := maxWait
	if deadline, ok := ctx.Deadline(); ok {
		left = time.Until(deadline)
	}
	switch jittered := p.ExponentialBackOff.NextBackOff(); {
	case f.immediate:
		p.next = 0
	case f.wait >= left:
		f.cure = fmt.Sprintf("it asks for a wait of %s, past the deadline, so try again later", f.wait.Round(time.Second))
		return backoff.Permanent(f)
	case f.wait > 0:
		// Runs that were told the same wait should not all come back at the same moment.
		p.next = f.wait + min(jittered/4, (left-f.wait)/2)
	case jittered >= left:
		return backoff.Permanent(f)
	default:
		p.next = jittered
	}
	return f
}
