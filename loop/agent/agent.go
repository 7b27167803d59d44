// Package agent is the parent: a model that keeps a conversation with the user, and hands work to subagents.
package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/tool"
)

const (
	// resumedEntries is more than a prompt holds of any but the tersest conversation.
	resumedEntries  = 2000
	maxMessageBytes = 1 << 20
)

// A Catalogue is what a parent can call, by the headings of its prompt.
type Catalogue struct {
	Tools, Skills, Personas []*tool.Tool
	Natives                 map[string]loop.Native // for all that the funnel does not list
}

// Options say what a parent is made of. Every field must be set.
type Options struct {
	Runner       *run.Runner
	Persona      *persona.Persona
	Settings     config.Agent
	Catalogue    Catalogue
	Conversation store.Conversation
	Family       *run.Family
	Send         func(text string)
}

// An Agent is one conversation. It is safe for concurrent use, and takes one message at a time.
type Agent struct {
	Options
	job    loop.Job
	chat   *loop.Chat
	prompt string // all but the pins
	busy   chan struct{}

	mu   sync.Mutex
	pins []string
}

// New opens a conversation, with whatever the store has of it.
func New(ctx context.Context, o Options) (*Agent, error) {
	a := &Agent{Options: o, prompt: systemMessage(o), busy: make(chan struct{}, 1)}
	stored, err := o.Conversation.Last(ctx, resumedEntries)
	if err != nil {
		return nil, err
	}
	if a.pins, err = o.Conversation.Pins(ctx); err != nil {
		return nil, err
	}
	earlier := make([]loop.Entry, len(stored))
	for i, m := range stored {
		if earlier[i] = (loop.Entry{Role: loop.Role(m.Role), Text: m.Text}); earlier[i].Role == loop.Asked {
			earlier[i].Text = stamp(m.At) + m.Text
		}
	}
	c := o.Catalogue
	a.job = loop.Job{
		Persona: o.Persona, Tools: c.Tools, Skills: slices.Concat(c.Skills, c.Personas), Natives: c.Natives, Inbox: o.Family.Mail,
		MaxTurns: cmp.Or(o.Settings.MaxTurns, config.DefaultParentTurns),
	}
	a.chat = o.Runner.Loop.Open(a.job, loop.Party{System: a.system, Send: o.Send, Record: a.record}, earlier)
	return a, nil
}

// stamp starts a user's message, so that the model can tell episodes a time.
func stamp(at time.Time) string { return at.Format("[" + time.DateTime + "] ") }

func (a *Agent) record(ctx context.Context, e loop.Entry) error {
	if e.Role == loop.Asked {
		_, e.Text, _ = strings.Cut(e.Text, "] ") // the stamp has a column
	}
	return a.Conversation.Add(ctx, store.Message{At: time.Now(), Role: string(e.Role), Text: e.Text}, e.Runs...)
}

type agentKey struct{}

// Say works on a message until it is answered. ctx must have a scope and a caller.
func (a *Agent) Say(ctx context.Context, message string) run.Result {
	switch message = strings.TrimSpace(message); {
	case message == "":
		return a.Runner.Refuse(errors.New("the message is empty"))
	case len(message) > maxMessageBytes:
		return a.Runner.Refuse(run.Fail(run.Overflow, errors.New("the message is larger than 1 MiB; put it in a file, and name that")))
	}
	select {
	case a.busy <- struct{}{}:
		defer func() { <-a.busy }()
	case <-ctx.Done():
		return a.Runner.Refuse(run.Fail(run.Cancelled, context.Cause(ctx)))
	}
	job := a.job
	job.Goal = stamp(time.Now()) + message
	return a.Runner.Converse(context.WithValue(ctx, agentKey{}, a), a.chat, job)
}
