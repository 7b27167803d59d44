package loop

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/loop/reply"
	"github.com/errand/errand/tool"
)

// functionName is a tool's name as servers allow it.
func functionName(t *tool.Tool) string {
	return strings.Map(func(r rune) rune {
		if tool.CheckName("a"+string(r)) != nil {
			return '_'
		}
		return r
	}, t.Name)
}

func (c *conversation) functions() []model.Function {
	var functions []model.Function
	for _, t := range c.sandbox.scope.Tools {
		functions = append(functions, model.Function{Name: functionName(t), Description: t.Description, Parameters: t.Schema()})
	}
	return functions
}

// scan finds the steps of a reply. Under the native protocol its calls are all of them: words
// beside them are remarks, and words alone are the answer.
func (c *conversation) scan(r model.Reply) reply.Reply {
	message := reply.Message{Content: r.Content, Reasoning: r.Reasoning, Truncated: r.Truncated}
	for _, call := range r.ToolCalls {
		for _, t := range c.sandbox.scope.Tools {
			if functionName(t) == call.Name {
				call.Name = t.Name
			}
		}
		message.Calls = append(message.Calls, reply.Call{Name: call.Name, Arguments: call.Arguments})
	}
	if c.isNative() {
		return reply.ScanNative(message, c.sandbox.scope)
	}
	return reply.Scan(message, c.sandbox.scope)
}

// withIDs returns calls fit to be sent back: each with an id, with JSON for its arguments, and without secrets.
func withIDs(calls []model.ToolCall, turn int, secrets *event.Secrets) []model.ToolCall {
	sendable := make([]model.ToolCall, min(len(calls), maxForms))
	for i := range sendable {
		call := calls[i]
		call.ID, call.Arguments = cmp.Or(call.ID, fmt.Sprintf("call%03d%02d", turn, i)), secrets.Redact(call.Arguments)
		if !json.Valid([]byte(call.Arguments)) {
			call.Arguments = "{}"
		}
		sendable[i] = call
	}
	return sendable
}

// callsJSON writes calls as a message's tool_calls, or gives "" for none.
func callsJSON(calls []model.ToolCall) string {
	if len(calls) == 0 {
		return ""
	}
	text, _ := json.Marshal(calls) // they are strings
	return string(text)
}

// nativeMessages gives each call its results in a message of its own.
func (h *history) nativeMessages(e *exchange, closing string) []event.Message {
	messages := []event.Message{{Role: event.Assistant, Calls: callsJSON(e.calls)}}
	unlabelled := slices.Clone(e.results) // a call's id names it, and its Scheme would be copied
	for i := range unlabelled {
		unlabelled[i].label = ""
	}
	lines := renderEach(unlabelled, h.resultsRoom())
	for step, call := range e.calls {
		var own []string
		for i, r := range e.results {
			if r.step == step {
				own = append(own, strings.TrimPrefix(lines[i], " "))
			}
		}
		messages = append(messages, event.Message{Role: event.Tool, CallID: call.ID, Content: cmp.Or(strings.Join(own, "\n"), "This did not run.")})
	}
	if e.request != "" {
		return append(messages, event.Message{Role: event.Assistant, Content: "..."}, event.Message{Role: event.User, Content: closing})
	}
	if closing = strings.TrimSpace(closing); closing != "" {
		messages[len(messages)-1].Content += "\n\n" + closing // some templates refuse a user's message after a tool's
	}
	return messages
}
