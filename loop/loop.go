// Package loop is the turn loop: prompt a model, evaluate its reply in a
// sandbox, and feed the results back until it answers.
package loop

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/loop/reply"
	"github.com/errand/errand/tool"
)

// maxStaleTurns is how many turns in a row may repeat earlier ones, results and all.
const maxStaleTurns = 3

// The ways in which a model can fail to answer, for [errors.Is].
var (
	ErrTurns = errors.New("reached without emit")
	ErrStuck = errors.New("stopped without emit, because it kept repeating itself")
)

// A Loop holds what runs share. It is safe for concurrent use.
type Loop struct {
	Client *model.Client
	Funnel *tool.Funnel
	Events *event.Stream
}

// A Job is the work of one run.
type Job struct {
	Run       string // its id
	Goal      string
	Persona   *persona.Persona
	Tools     []*tool.Tool
	Workspace string
	MaxTurns  int
}

// An Answer is what a model emitted.
type Answer struct {
	Text  string // as display shows it
	Value any    // as plain Go data
}

// An Outcome is how a job ended.
type Outcome struct {
	Answer   Answer
	Err      error // nil if there is an answer
	Findings Findings
	Turns    int
	Usage    event.Usage
}

// Run works on job until it is answered, runs out of turns or fails, or ctx ends.
func (l *Loop) Run(ctx context.Context, job Job) Outcome {
	names := make([]string, len(job.Tools))
	for i, t := range job.Tools {
		names[i] = t.Name
	}
	ctx = tool.WithScope(ctx, tool.Scope{Run: job.Run, Workspace: job.Workspace, Grant: tool.GrantOnly(names...)})
	l.Events.Publish(event.RunStarted{
		Run: job.Run, Goal: job.Goal, Persona: job.Persona.Key, Model: job.Persona.Model, Tools: names, MaxTurns: job.MaxTurns,
	})
	c := conversation{
		Loop:    l,
		job:     job,
		history: newHistory(job, &l.Events.Secrets),
		sandbox: newSandbox(l.Funnel, job.Tools, &l.Events.Secrets),
		earlier: map[fingerprint]bool{},
	}
	c.outcome.Err = c.run(ctx)
	return c.outcome
}

// A conversation is the state of one Run.
type conversation struct {
	*Loop
	job     Job
	history *history
	sandbox *sandbox
	earlier map[fingerprint]bool // of each turn so far
	stale   int
	outcome Outcome
}

func (c *conversation) run(ctx context.Context) error {
	for {
		c.outcome.Turns++
		message, err := c.ask(ctx)
		if err != nil {
			return err
		}
		scanned := reply.Scan(message, c.sandbox.scope)
		e := c.sandbox.evaluate(ctx, scanned.Steps)
		if e.answer != nil {
			c.outcome.Answer = *e.answer
			return nil
		}
		said := c.Events.Secrets.Redact(restate(scanned))
		c.outcome.Findings.update(said, e.results, message.Truncated, c.job.Persona)
		if err := context.Cause(ctx); err != nil {
			return err
		}
		c.countStale(said, e)
		switch {
		case c.outcome.Turns >= c.job.MaxTurns:
			return fmt.Errorf("max_turns (%d) %w", c.job.MaxTurns, ErrTurns)
		case c.stale >= maxStaleTurns:
			return ErrStuck
		}
		c.history.add(exchange{
			said:    said,
			results: e.results,
			notes:   append(e.notes, advice(message, scanned, c.stale > 0)...),
			turn:    c.outcome.Turns + 1,
		})
	}
}

// ask sends the turn's request, and sends it again shorter if it does not fit.
func (c *conversation) ask(ctx context.Context) (reply.Message, error) {
	p, turn, start := c.job.Persona, c.outcome.Turns, time.Now()
	c.Events.Publish(event.TurnStarted{Run: c.job.Run, Turn: turn, MaxTurns: c.job.MaxTurns})
	request := model.Request{
		Run:       c.job.Run,
		Endpoint:  model.Endpoint{BaseURL: p.BaseURL, Model: p.Model, APIKey: p.APIKey},
		MaxTokens: p.MaxOutputTokens,
	}
	for {
		request.Messages = c.history.messages()
		r, err := c.Client.Complete(ctx, request)
		if _, overflow := errors.AsType[*model.OverflowError](err); overflow && c.history.shrink() {
			continue
		}
		if err != nil {
			return reply.Message{}, err
		}
		c.outcome.Usage = c.outcome.Usage.Plus(r.Usage)
		c.Events.Publish(event.TurnEnded{
			Run: c.job.Run, Turn: turn, MaxTurns: c.job.MaxTurns,
			Prompt: request.Messages, Reply: r.Content, Usage: r.Usage, Elapsed: time.Since(start),
		})
		message := reply.Message{Content: r.Content, Reasoning: r.Reasoning, Truncated: r.Truncated}
		for _, call := range r.ToolCalls {
			message.Calls = append(message.Calls, reply.Call(call))
		}
		return message, nil
	}
}

func (c *conversation) countStale(said string, e *evaluation) {
	key := fingerprintOf(said, e.results, e.calls)
	if c.earlier[key] {
		c.stale++
	} else {
		c.earlier[key], c.stale = true, 0
	}
}
