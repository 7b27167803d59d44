// Package loop is the turn loop: prompt a model, evaluate its reply in a
// sandbox, and feed the results back until it answers.
package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/event"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/tool"
)

// maxStaleTurns is how many turns in a row may repeat earlier ones, results and all.
const maxStaleTurns = 3

// The ways in which a model can fail to answer, for [errors.Is].
var (
	ErrTurns   = errors.New("reached without emit")
	ErrStuck   = errors.New("stopped without emit, because it kept repeating itself")
	ErrInvalid = errors.New("stopped without a valid answer")
)

// A Loop holds what runs share. It is safe for concurrent use.
type Loop struct {
	Funnel *tool.Funnel
	Events *event.Stream
}

// A Job is the work of one run.
type Job struct {
	Run      string // its id
	Goal     string
	Persona  *persona.Persona
	Model    model.Completer
	Tools    []*tool.Tool
	MaxTurns int

	Input    string                  // shown as data
	With     map[string]interp.Value // bound in the sandbox, which owns them from then on
	Returns  *Contract               // nil accepts any answer
	Notes    string                  // the workspace's, for the system message
	Context  string                  // a transcript to start from
	Briefing string                  // what a lane is told of its swarm
	// Gate, if set, sees an answer that the contract accepts. Its complaint goes back to the model.
	Gate func(context.Context, Answer) error

	Skills  []*tool.Tool      // that it has beside its tools
	Natives map[string]Native // by the name of a tool or skill that the funnel does not list
	// Intercept, if set, serves each call, whose source it is given, by way of the call's native.
	Intercept func(c *interp.Call, t *tool.Tool, source string, native Native) (interp.Value, error)
	// Inbox, if set, is asked before each turn.
	Inbox func(context.Context) Mail
}

// Mail is what a model is told of its subagents.
type Mail struct {
	News   string   // stays in the history
	Runs   []string // whose ends it announces, if only by silence
	Status string   // is shown for this turn
}

// An Answer is what a model emitted.
type Answer struct {
	Text  string       // as display shows it
	Value any          // as plain Go data
	Datum interp.Value // as a copy that no interpreter holds
}

// An Outcome is how a job ended.
type Outcome struct {
	Answer   Answer
	Err      error // nil if there is an answer
	Findings Findings
	Wrote    bool // it called a tool that writes
	Turns    int
	Usage    event.Usage
}

// Run works on job until it is answered, runs out of turns or fails, or ctx ends.
// Its tool calls are made under the scope of ctx.
func (l *Loop) Run(ctx context.Context, job Job) Outcome {
	secrets := &l.Events.Secrets
	job.Goal = secrets.Redact(job.Goal)
	c := conversation{Loop: l, job: job, sandbox: newSandbox(l.Funnel, job, secrets)}
	for name, value := range job.With {
		c.sandbox.in.Define(name, value)
	}
	c.history = newHistory(job.Persona, historyBudget, secrets.Redact(systemMessage(job)), func(turn int) string { return counter(turn, job) })
	c.history.opening = secrets.Redact(opening(job))
	if c.coach = newCoach(job); c.coach != nil {
		c.history.examples = rehearsal(examplesFor(job.Tools))
	}
	c.readAhead(ctx)
	return c.run(ctx)
}

// A conversation is the state of one subagent's run, or of a [Chat].
type conversation struct {
	*Loop
	job     Job
	history *history
	sandbox *sandbox
	party   *Party // nil for a subagent
	coach   *coach
	attempt
}

// An attempt is the work on one goal or message.
type attempt struct {
	earlier   map[fingerprint]bool // of each turn so far
	stale     int
	complaint error // about the last answer that broke the contract
	outcome   Outcome
}

func (c *conversation) run(ctx context.Context) Outcome {
	c.attempt = attempt{earlier: map[fingerprint]bool{}}
	if c.job.Inbox != nil {
		ctx = context.WithValue(ctx, historyKey{}, c.history)
	}
	for done := false; !done && c.outcome.Err == nil; {
		done, c.outcome.Err = c.turn(ctx)
	}
	if err := c.outcome.Err; c.complaint != nil && (errors.Is(err, ErrTurns) || errors.Is(err, ErrStuck)) {
		c.outcome.Err = fmt.Errorf("%w: %w", ErrInvalid, c.complaint)
	}
	return c.outcome
}

func (c *conversation) turn(ctx context.Context) (answered bool, _ error) {
	c.outcome.Turns++
	message, err := c.ask(ctx)
	if err != nil {
		return false, err
	}
	scanned := c.scan(message)
	x := exchange{said: c.Events.Secrets.Redact(restate(scanned))}
	if c.isNative() {
		x.calls = withIDs(message.ToolCalls, c.outcome.Turns, &c.Events.Secrets)
	}
	if err := c.party.record(ctx, Replied, x.said); err != nil {
		return false, err
	}
	c.coach.vet(scanned.Steps)
	e := c.sandbox.evaluate(ctx, scanned.Steps)
	c.coach.observe(e.results)
	if len(scanned.Steps) == 0 && !message.Truncated {
		e.answer = c.answerIn(scanned.Prose)
	}
	c.outcome.Wrote = c.sandbox.wrote
	if e.answer != nil {
		if c.outcome.Answer, c.complaint = c.accept(ctx, *e.answer, x.said); c.complaint == nil {
			x.calls = nil
			return true, c.conclude(ctx, x)
		}
		short := Line(c.complaint.Error(), errorLength, &c.Events.Secrets)
		shown := short
		if _, hasOutput := errors.AsType[*tool.OutputError](c.complaint); hasOutput {
			shown = c.Events.Secrets.Redact(c.complaint.Error())
		}
		c.complaint = errors.New(short)
		x.notes = []string{"Your answer was refused: " + shown + "\nPut that right, then answer again."}
		c.countStale(x.said, e)
	} else {
		x.notes = slices.Concat(e.notes, advice(message.Truncated, scanned, c.countStale(x.said, e)), c.coach.reminders(c.sandbox))
	}
	x.results = e.results
	c.outcome.Findings.update(x.said, e.results, message.Truncated, c.job.Persona)
	switch err = context.Cause(ctx); {
	case err != nil:
		x.notes = []string{"This was interrupted."}
	case c.outcome.Turns >= c.job.MaxTurns:
		err = fmt.Errorf("max_turns (%d) %w", c.job.MaxTurns, ErrTurns)
	case c.stale >= maxStaleTurns:
		err = ErrStuck
	default:
		x.turn = c.outcome.Turns + 1
	}
	return false, errors.Join(err, c.party.record(ctx, Observed, c.history.add(x)))
}

var errNoCall = errors.New("you have called no tool, so it is a guess. Call one first")

func (c *conversation) accept(ctx context.Context, a Answer, said string) (Answer, error) {
	if require := c.job.Persona.RequireToolCall; require != nil && *require && c.party == nil && len(c.job.Tools) > 0 && !c.sandbox.called {
		return Answer{}, errNoCall
	}
	if c.party != nil && c.history.copiesExample(said) {
		return Answer{}, errCopied
	}
	if err := c.coach.doubt(a, said, c.sandbox, c.outcome.Turns == c.job.MaxTurns); err != nil {
		return Answer{}, err
	}
	a, err := c.job.Returns.Accept(ctx, a)
	if err == nil && c.job.Gate != nil {
		err = c.job.Gate(ctx, a)
	}
	if err != nil {
		return Answer{}, err
	}
	return a, nil
}

func (c *conversation) isNative() bool { return c.job.Persona.Protocol == persona.Native }

// answerIn returns the answer in a reply that calls nothing, or nil: plain words where those are the
// way to answer, or bare JSON where that was asked for.
func (c *conversation) answerIn(prose string) *Answer {
	if c.party != nil && (prose != "" || c.sandbox.sent != "") {
		return textAnswer(prose)
	}
	if c.isNative() || c.job.Returns != nil && isJSON(prose) {
		if answer, err := answerOf([]interp.Value{interp.String(prose)}); err == nil {
			return &answer
		}
	}
	return nil
}

// countStale reports whether the turn repeats an earlier one.
func (c *conversation) countStale(said string, e *evaluation) bool {
	key := fingerprintOf(said, e.results, e.calls)
	if c.earlier[key] {
		c.stale++
	} else {
		c.earlier[key], c.stale = true, 0
	}
	return c.stale > 0
}
