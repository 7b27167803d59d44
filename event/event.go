// Package event describes what happens in a run, and carries it to whoever listens.
//
// Everything that leaves for a log or a record passes through a [Stream], so this is also the home
// of [Secrets], which keeps keys out of events, prompts and digests.
package event

import (
	"slices"
	"time"
)

// An Event is a [RunStarted], [RunEnded], [TurnStarted], [TurnEnded], [Retry], [ToolCall],
// [Escalation], [Fallback], [Progress] or [Lane].
type Event interface {
	run() string
	// redacted returns a copy without secrets. The original is not changed.
	redacted(s *Secrets) Event
}

// RunOf returns the id of the run that an event is of, or "".
func RunOf(e Event) string { return e.run() }

// Status is where a run stands in its life. Only the runtime sets it, never model text.
type Status string

// The statuses of a run. All but the first two are final.
const (
	StatusQueued      Status = "queued"
	StatusRunning     Status = "running"
	StatusOK          Status = "ok"
	StatusIncomplete  Status = "incomplete" // it stopped without an answer
	StatusError       Status = "error"
	StatusTimeout     Status = "timeout"
	StatusCancelled   Status = "cancelled"
	StatusInterrupted Status = "interrupted" // its process ended
)

// Role says who speaks in a [Message].
type Role string

// The roles of a chat.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool" // the result of a native call
)

// A Message is one part of a prompt.
type Message struct {
	Role    Role
	Content string
	Calls   string // an assistant's native calls, as the JSON of tool_calls
	CallID  string // of the call that a tool's message answers
}

// Usage counts tokens.
type Usage struct {
	Input     int
	Cached    int // the part of Input that the server took from its cache
	Output    int
	Estimated bool // the server did not report some of it
}

// Plus returns the sum of u and v.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		Input:     u.Input + v.Input,
		Cached:    u.Cached + v.Cached,
		Output:    u.Output + v.Output,
		Estimated: u.Estimated || v.Estimated,
	}
}

// RunStarted is published before a run's first turn.
type RunStarted struct {
	Run        string
	Requester  string // the run that started it, or ""
	Queue      string // that it was sent to, if a worker does its work
	Provider   string
	Thread     string
	Background bool // it was spawned, or is a subagent's child
	Parent     bool // it is the parent agent's work on one message, not a subagent
	Goal       string
	Persona    string
	Model      string
	Tools      []string
	Unmapped   []string // tools that its persona's file names, and errand does not have
	MaxTurns   int
}

// RunEnded is published once, when a run is settled.
type RunEnded struct {
	Run     string
	Status  Status
	Digest  string
	Turns   int
	Usage   Usage
	Elapsed time.Duration
}

// TurnStarted is published before a turn's request is sent.
type TurnStarted struct {
	Run      string
	Turn     int // from 1
	MaxTurns int
}

// TurnEnded is published when the model has replied, before the reply is evaluated.
type TurnEnded struct {
	Run      string
	Turn     int // from 1
	MaxTurns int
	Prompt   []Message // exactly as sent
	Reply    string    // exactly as received
	Calls    string    // the native calls beside it, as in a [Message]
	Usage    Usage
	Elapsed  time.Duration
}

// Retry is published when a request has failed and will be sent again.
type Retry struct {
	Run     string
	Attempt int // the one that failed, from 1
	Wait    time.Duration
	Cause   string
}

// ToolCall is published when a tool call has returned, failed or been refused.
type ToolCall struct {
	Run     string // empty for a call that a script made itself
	Tool    string
	Args    []any // in the order of the parameters, nil where one was left out; as given, if refused
	Result  any
	Error   string // empty on success
	Elapsed time.Duration
}

// Escalation is published when the policy has decided on a run for a gated persona.
type Escalation struct {
	Run     string
	Persona string
	Allowed bool
	Rule    string
}

// Fallback is published when a run starts again on another persona, because its endpoint is down.
type Fallback struct {
	Run     string
	Persona string
	Model   string
	Cause   string
}

// Progress is published when a fan-out starts, and after each of its runs.
type Progress struct{ Done, Total int }

// Lane is published when a lane of a swarm changes its status. That is a run's, or "blocked" or "retrying".
type Lane struct {
	Swarm, Name string
	Status      Status
	Digest      string
}

func (e Lane) redacted(s *Secrets) Event {
	e.Name, e.Digest = s.Redact(e.Name), s.Redact(e.Digest)
	return e
}

func (Lane) run() string          { return "" }
func (e RunStarted) run() string  { return e.Run }
func (e RunEnded) run() string    { return e.Run }
func (e TurnStarted) run() string { return e.Run }
func (e TurnEnded) run() string   { return e.Run }
func (e Retry) run() string       { return e.Run }
func (e ToolCall) run() string    { return e.Run }
func (e Escalation) run() string  { return e.Run }
func (e Fallback) run() string    { return e.Run }
func (Progress) run() string      { return "" }

func (e Progress) redacted(*Secrets) Event { return e }

func (e Fallback) redacted(s *Secrets) Event {
	e.Cause = s.Redact(e.Cause)
	return e
}

func (e Escalation) redacted(s *Secrets) Event {
	e.Rule = s.Redact(e.Rule)
	return e
}

func (e RunStarted) redacted(s *Secrets) Event {
	e.Goal, e.Persona = s.Redact(e.Goal), s.Redact(e.Persona)
	return e
}

func (e RunEnded) redacted(s *Secrets) Event {
	e.Digest = s.Redact(e.Digest)
	return e
}

func (e TurnStarted) redacted(*Secrets) Event { return e }

func (e TurnEnded) redacted(s *Secrets) Event {
	e.Prompt = slices.Clone(e.Prompt)
	for i := range e.Prompt {
		e.Prompt[i].Content, e.Prompt[i].Calls = s.Redact(e.Prompt[i].Content), s.Redact(e.Prompt[i].Calls)
	}
	e.Reply, e.Calls = s.Redact(e.Reply), s.Redact(e.Calls)
	return e
}

func (e Retry) redacted(s *Secrets) Event {
	e.Cause = s.Redact(e.Cause)
	return e
}

func (e ToolCall) redacted(s *Secrets) Event {
	e.Tool, e.Error = s.Redact(e.Tool), s.Redact(e.Error)
	e.Args, e.Result = s.redactList(e.Args), s.redactData(e.Result)
	return e
}
