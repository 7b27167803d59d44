package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/tool"
)

// maxPinned bounds all pins together, since every prompt pays for them.
const maxPinned = 4000

// Pins returns the tools with which a parent, or a skill that it calls, keeps notes.
func Pins() []*tool.Tool {
	return []*tool.Tool{
		own("pin", "Keep a short note in every later prompt of this conversation.", tool.Param{Name: "text", Type: tool.String}, (*Agent).pin),
		own("unpin", "Remove a pinned note.", tool.Param{Name: "number", Type: tool.Integer}, (*Agent).unpin),
	}
}

// Send returns the tool with which a skill talks to the parent's user.
func Send() *tool.Tool {
	return own("send", "Tell the parent agent's user something.", tool.Param{Name: "text", Type: tool.String},
		func(a *Agent, ctx context.Context, args tool.Args) error {
			return a.chat.Tell(ctx, args.String("text"))
		})
}

func own(name, description string, param tool.Param, run func(*Agent, context.Context, tool.Args) error) *tool.Tool {
	return &tool.Tool{
		Name: name, Description: description, Params: []tool.Param{param}, Effect: tool.Indirect, NoValue: true, Cooperative: true,
		Run: func(ctx context.Context, args tool.Args) (any, error) {
			a, ok := ctx.Value(agentKey{}).(*Agent)
			if !ok {
				return nil, errors.New("there is no conversation; this works in errand agent, and in the skills that its model calls")
			}
			return nil, run(a, ctx, args)
		},
	}
}

func (a *Agent) pin(ctx context.Context, args tool.Args) error {
	text := strings.Join(strings.Fields(a.Runner.Loop.Events.Secrets.Redact(args.String("text"))), " ")
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case text == "":
		return errors.New("the note is empty")
	case slices.Contains(a.pins, text):
		return nil
	case len(strings.Join(a.pins, ""))+len(text) > maxPinned:
		return fmt.Errorf("pins may take %d bytes in all; unpin one, or use remember", maxPinned)
	}
	err := a.Conversation.Pin(ctx, text)
	if err == nil {
		a.pins = append(a.pins, text)
	}
	return err
}

func (a *Agent) unpin(ctx context.Context, args tool.Args) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	n := int(args.Int("number", 0))
	if n < 1 || n > len(a.pins) || a.pins[n-1] == "" {
		return fmt.Errorf("no note has the number %d", n)
	}
	err := a.Conversation.Unpin(ctx, a.pins[n-1])
	if err == nil {
		a.pins[n-1] = "" // the others keep their numbers, which the rest of this reply may use
	}
	return err
}

// Pinned returns the notes.
func (a *Agent) Pinned() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.pins), func(text string) bool { return text == "" })
}
