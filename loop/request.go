package loop

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop/grammar"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/loop/persona"
)

// parentTimeout bounds a request of the parent, whose work has no deadline.
const parentTimeout = 10 * time.Minute

// EndpointOf returns where a persona's requests go.
func EndpointOf(p *persona.Persona) model.Endpoint {
	e := model.Endpoint{BaseURL: p.BaseURL, Model: p.Model, APIKey: p.APIKey, MaxInFlight: p.MaxInFlight, PerMinute: p.RequestsPerMinute}
	if server := model.Software(p.Provider); server == model.LlamaCpp || server == model.VLLM {
		e.Server = server
	}
	if p.Header != nil {
		e.Extras = &model.Extras{Header: p.Header, Body: p.ExtraBody}
	}
	return e
}

// ask sends the turn's request, and sends it again shorter if it does not fit.
func (c *conversation) ask(ctx context.Context) (model.Reply, error) {
	p, turn, start := c.job.Persona, c.outcome.Turns, time.Now()
	c.Events.Publish(event.TurnStarted{Run: c.job.Run, Turn: turn, MaxTurns: c.job.MaxTurns})
	if c.party != nil {
		c.history.setSystem(c.Events.Secrets.Redact(c.party.System()))
		timeout := p.TimeoutOr(parentTimeout)
		limited, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no reply within %s: %w", timeout, context.DeadlineExceeded))
		defer cancel()
		ctx = limited
	}
	request := model.Request{
		Run: c.job.Run, Endpoint: EndpointOf(p), MaxTokens: p.MaxOutputTokens, Temperature: p.Temperature, Thinking: p.Thinking,
	}
	if p.Protocol == persona.Native {
		request.Tools, request.NoCalls = c.functions(), turn == c.job.MaxTurns
	} else if c.party == nil && p.Grammar != "off" {
		request.Grammar, request.ForceGrammar = c.grammar, p.Grammar == "on"
	}
	status, err := c.readMail(ctx)
	if err != nil {
		return model.Reply{}, err
	}
	for {
		if request.Messages = c.history.messages(); status != "" {
			request.Messages[len(request.Messages)-1].Content += "\n\n" + status
		}
		var r model.Reply
		err := request.CheckSize(p.ContextTokens)
		if err == nil {
			r, err = c.job.Model.Complete(ctx, request)
		}
		if _, overflow := errors.AsType[*model.OverflowError](err); overflow && c.history.shrink() {
			continue
		}
		if err != nil {
			return r, err
		}
		c.outcome.Usage = c.outcome.Usage.Plus(r.Usage)
		c.Events.Publish(event.TurnEnded{
			Run: c.job.Run, Turn: turn, MaxTurns: c.job.MaxTurns,
			Prompt: request.Messages, Reply: r.Content, Calls: callsJSON(r.ToolCalls), Usage: r.Usage, Elapsed: time.Since(start),
		})
		return r, nil
	}
}

// readMail puts the news into the history, and returns the status.
func (c *conversation) readMail(ctx context.Context) (status string, _ error) {
	if c.job.Inbox == nil {
		return "", nil
	}
	mail := c.job.Inbox(ctx)
	if c.history.tell(mail.News); c.party != nil && len(mail.Runs) > 0 {
		return mail.Status, c.party.Record(ctx, Entry{Role: Announced, Text: mail.News, Runs: mail.Runs})
	}
	return mail.Status, nil
}

// grammar allows only an emit on the last turn, and none while the model has yet to look.
func (c *conversation) grammar() string {
	job, last := c.job, c.outcome.Turns == c.job.MaxTurns || c.stale > 0 && c.sandbox.learned
	turn := grammar.Turn{Tools: job.callable(), Calls: !last && len(job.Tools)+len(job.Skills)+len(job.With) > 0, Emit: true}
	turn.Variables = slices.Concat(slices.Sorted(maps.Keys(job.With)), slices.Sorted(maps.Keys(c.sandbox.toolUsers)))
	if c.coach != nil && len(c.coach.paths) < maxPaths {
		turn.Paths = append([]string{"."}, c.coach.paths...)
	}
	if job.Returns != nil {
		turn.Schema = job.Returns.Schema
	}
	// Unless the persona says either way, a model with nothing else to go on must look first.
	mustLook := job.Input+job.Context == "" && job.With == nil && len(job.Tools) > 0
	if require := job.Persona.RequireToolCall; require != nil {
		mustLook = *require && len(job.Tools) > 0
	}
	turn.Emit = last || !mustLook || c.sandbox.called
	return turn.String()
}
