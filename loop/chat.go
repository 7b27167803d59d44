package loop

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/errand/errand/event"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/tool"
)

// A Role says what an entry of a chat's record is. These texts are stored.
type Role string

// The roles of entries.
const (
	Asked     Role = "user"    // the user's message
	Replied   Role = "reply"   // the model's reply, before it is evaluated
	Observed  Role = "results" // what the model was told of it
	Told      Role = "agent"   // what the user was told
	Announced Role = "news"    // what the model was told of its subagents
)

// An Entry is a part of a chat's record. It holds no secrets.
type Entry struct {
	Role Role
	Text string
	Runs []string // that it announces
}

// A Native serves the calls of a tool that needs Scheme values, or that the funnel does not list.
type Native func(*interp.Call) (interp.Value, error)

// A Party is what a chat needs of its owner.
type Party struct {
	System func() string // asked before each turn
	Send   func(text string)
	Record func(context.Context, Entry) error
}

func (p *Party) record(ctx context.Context, role Role, text string) error {
	if p == nil {
		return nil
	}
	return p.Record(ctx, Entry{Role: role, Text: text})
}

// A Chat is a conversation with a user. Its history and its sandbox outlast each answer.
// It serves one message at a time.
type Chat struct{ conversation }

// The procedures that only a chat's sandbox has.
var (
	sendTool = &tool.Tool{
		Name: "send", Description: "Tell the user something now, and go on working.", Effect: tool.Read,
		Params: []tool.Param{{Name: "text"}},
	}
	mettaTool = &tool.Tool{
		Name: "metta", Description: "Evaluate Scheme, given as a string or as quoted code, where your calls run.", Effect: tool.Indirect,
		Params: []tool.Param{{Name: "code"}},
	}
	// ChatTools describes them, for a prompt.
	ChatTools = []*tool.Tool{sendTool, mettaTool}
)

const aboutExamples = "Each GOAL is a made-up example. The user's own messages start with a time.\n\n"

// Open starts a chat that goes on from earlier entries. The job's Run, Goal and Model are not used.
func (l *Loop) Open(job Job, party Party, earlier []Entry) *Chat {
	c := &Chat{conversation{Loop: l, party: &party}}
	natives := map[string]Native{sendTool.Name: c.send, mettaTool.Name: c.metta}
	maps.Copy(natives, job.Natives)
	job.Skills, job.Natives = slices.Concat(job.Skills, ChatTools), natives
	s := newSandbox(l.Funnel, job, &l.Events.Secrets)
	c.job, c.sandbox = job, s
	metta, _ := s.in.Lookup(mettaTool.Name)
	s.in.Define("eval", metta)
	c.history = newHistory(job.Persona, chatBudget, party.System(), c.counter)
	if job.isCoached() {
		c.history.examples = rehearsal(within(chatExamples, job.callable()))
		c.history.examples[0].Content = aboutExamples + c.history.examples[0].Content
	}
	c.history.restore(earlier)
	return c
}

// Say works on a user's message as the run of that id, until it is answered.
func (c *Chat) Say(ctx context.Context, run string, m model.Completer, message string) Outcome {
	c.job.Run, c.job.Model, c.sandbox.sent = run, m, ""
	clear(c.sandbox.seen) // what was true for the last message may have changed
	message = c.Events.Secrets.Redact(message)
	if err := c.party.record(ctx, Asked, message); err != nil {
		return Outcome{Err: err}
	}
	c.history.request(message)
	return c.run(ctx)
}

// conclude leaves an answer in the history, for the next message to follow.
func (c *conversation) conclude(ctx context.Context, x exchange) error {
	if c.party == nil {
		return nil
	}
	answer := &c.outcome.Answer
	answer.Text = c.Events.Secrets.Redact(answer.Text)
	if answer.Text == c.sandbox.sent {
		answer.Text = "" // the user has it
	}
	x.notes = answerNote(x.said, answer.Text)
	c.history.add(x)
	return c.party.record(ctx, Told, answer.Text)
}

// answerNote tells the model an answer that it computed, and so has not seen.
func answerNote(said, answer string) []string {
	if strings.Contains(said, answer) {
		return nil
	}
	return []string{"Your answer was: " + abridge(answer, previewLength)}
}

func (c *Chat) send(call *interp.Call) (_ interp.Value, err error) {
	s := c.sandbox
	mark, args := unmark(call.Args)
	answer, err := answerOf(args)
	if err != nil {
		return interp.Unspecified, fmt.Errorf("send%s", strings.TrimPrefix(err.Error(), "emit"))
	}
	if err := s.doubt(mark); err != nil {
		return interp.Unspecified, interp.Abort(err)
	}
	s.sent = c.Events.Secrets.Redact(answer.Text)
	return interp.Unspecified, Block(call, func(ctx context.Context) error { return c.Tell(ctx, answer.Text) })
}

// Tell passes text to the user, and into the record.
func (c *Chat) Tell(ctx context.Context, text string) error {
	text = c.Events.Secrets.Redact(text)
	c.party.Send(text)
	return c.party.record(ctx, Told, text)
}

func (c *Chat) metta(call *interp.Call) (value interp.Value, err error) {
	if len(call.Args) == 0 {
		return interp.Unspecified, fmt.Errorf("metta: call it as %s", mettaTool.Signature())
	}
	ctx, code := call.Context(), call.Args[0]
	source, isText := code.Text()
	call.Wait(func() {
		if isText {
			value, err = c.sandbox.in.Eval(ctx, source)
		} else {
			value, err = c.sandbox.in.EvalForm(ctx, interp.Form{Datum: code})
		}
	})
	return value, err
}

func (c *Chat) counter(turn int) string {
	switch {
	case turn == c.job.MaxTurns:
		return "This is your last turn for this message, so answer the user now."
	case c.job.isCoached() && length(c.history.current) <= maxRepeatedGoal:
		return remind(c.history.current)
	}
	return fmt.Sprintf("TURN %d of %d. Answer the user if you can, or make the next call.", turn, c.job.MaxTurns)
}

// copiesExample reports whether a reply names a file that the model has seen only in the examples.
func (h *history) copiesExample(said string) bool {
	for _, name := range madeUp {
		if strings.Contains(name, ".") && strings.Contains(said, name) && shown(name, h.examples) &&
			!shown(name, slices.Delete(h.messages(), 1, 1+len(h.examples))) {
			return true
		}
	}
	return false
}

func shown(text string, messages []event.Message) bool {
	return slices.ContainsFunc(messages, func(m event.Message) bool { return m.Role != event.Assistant && strings.Contains(m.Content, text) })
}

// restore replays the record of an earlier process.
func (h *history) restore(entries []Entry) {
	for i, e := range entries {
		switch {
		case e.Role == Asked:
			h.request(e.Text)
		case e.Role == Announced && h.opening != "":
			h.tell(e.Text)
		case e.Role == Replied && h.opening != "": // else its message is older than the entries
			h.add(restored(e.Text, entries[i+1:]))
		}
	}
	if n := len(h.exchanges); n > 0 && h.exchanges[n-1].request == "" {
		last := &h.exchanges[n-1]
		last.notes = append(last.notes, "errand has restarted since, so what you defined is gone.")
	}
}

// restored finds what came of a reply in the entries after it.
func restored(said string, later []Entry) exchange {
	x := exchange{said: said, notes: []string{"errand stopped here, so these calls may or may not have run."}}
	for _, e := range later {
		switch e.Role {
		case Observed:
			x.notes = []string{cmp.Or(e.Text, "...")}
			return x
		case Told:
			x.notes = answerNote(said, e.Text)
		default:
			return x
		}
	}
	return x
}
