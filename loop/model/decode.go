package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/errand/errand/event"
)

// completion is a chat response, with the fields that any of the known servers use.
type completion struct {
	Choices []struct {
		Message      *message `json:"message"`
		FinishReason string   `json:"finish_reason"`
		Error        any      `json:"error"`
	} `json:"choices"`
	Error any `json:"error"`
	Usage struct {
		Input   int `json:"prompt_tokens"`
		Output  int `json:"completion_tokens"`
		Details struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
	Timings struct {
		Cached int `json:"cache_n"`
	} `json:"timings"`
}

type message struct {
	Content          any        `json:"content"` // a string, or a list of parts
	Refusal          string     `json:"refusal"`
	Reasoning        string     `json:"reasoning"`
	ReasoningContent string     `json:"reasoning_content"`
	ToolCalls        []wireCall `json:"tool_calls"`
	FunctionCall     *function  `json:"function_call"`
}

type wireCall struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Function function        `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"`
}

type function struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"` // JSON in a string, or the object itself
}

// decode returns the reply in a, or else what the server had to say instead.
func (a *answer) decode(req Request) (Reply, *complaint) {
	if a.status < http.StatusOK || a.status >= http.StatusMultipleChoices {
		return Reply{}, a.complaint()
	}
	// A field of an unexpected type is skipped while the rest is decoded, and malformed JSON
	// leaves no choices. So the result says all that the error would.
	var c completion
	_ = json.Unmarshal(a.body, &c)
	if len(c.Choices) == 0 {
		return Reply{}, a.complaint()
	}
	choice := c.Choices[0]
	reply := choice.Message.reply()
	switch {
	case choice.FinishReason == "content_filter":
		return Reply{}, &complaint{status: a.status, filtered: true}
	case choice.Message == nil, choice.Error != nil, choice.FinishReason == "error",
		c.Error != nil && reply.Content == "" && len(reply.ToolCalls) == 0:
		return Reply{}, a.complaint()
	}
	reply.Truncated = choice.FinishReason == "length" || choice.FinishReason == "max_tokens"
	reply.Usage = event.Usage{Input: c.Usage.Input, Cached: max(c.Usage.Details.Cached, c.Timings.Cached), Output: c.Usage.Output}
	reply.Usage = wholeUsage(req, reply)
	return reply, nil
}

func (m *message) reply() Reply {
	if m == nil {
		return Reply{}
	}
	content, thinking := flatten(m.Content)
	r := Reply{Content: cmp.Or(content, m.Refusal), Reasoning: cmp.Or(m.ReasoningContent, m.Reasoning, thinking)}
	for _, wire := range m.ToolCalls {
		call := wire.Function.toolCall()
		call.ID, call.Extra = wire.ID, wire.Extra
		r.ToolCalls = append(r.ToolCalls, call)
	}
	if len(r.ToolCalls) == 0 && m.FunctionCall != nil && m.FunctionCall.Name != "" {
		r.ToolCalls = []ToolCall{m.FunctionCall.toolCall()}
	}
	return r
}

// flatten joins content that came as parts, keeping thinking apart from what was said.
func flatten(content any) (said, thinking string) {
	switch content := content.(type) {
	case string:
		return content, ""
	case []any:
		var allSaid, allThinking strings.Builder
		for _, part := range content {
			said, thinking := flatten(part)
			allSaid.WriteString(said)
			allThinking.WriteString(thinking)
		}
		return allSaid.String(), allThinking.String()
	case map[string]any:
		said, _ = flatten(content["text"])
		thinking, _ = flatten(content["thinking"])
		if kind, _ := content["type"].(string); kind == "thinking" || strings.HasPrefix(kind, "reasoning") {
			return "", said + thinking
		}
	}
	return said, thinking
}

func (f *function) toolCall() ToolCall {
	var arguments string
	if json.Unmarshal(f.Arguments, &arguments) != nil {
		arguments = string(f.Arguments)
	}
	return ToolCall{Name: f.Name, Arguments: cmp.Or(arguments, "{}")}
}
