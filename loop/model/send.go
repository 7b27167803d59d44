package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/errand/errand/event"
)

const (
	maxBodyBytes = 8 << 20
	// Tool calls want a steady hand, and with no temperature most servers sample at 0.8 to 1.
	defaultTemperature = 0.2
)

type chatRequest struct {
	Model               string            `json:"model"`
	Messages            []chatMessage     `json:"messages"`
	MaxTokens           int               `json:"max_tokens,omitempty"`
	MaxCompletionTokens int               `json:"max_completion_tokens,omitempty"`
	Temperature         *float64          `json:"temperature,omitempty"`
	Tools               []chatTool        `json:"tools,omitempty"`
	ToolChoice          string            `json:"tool_choice,omitempty"`
	ReasoningEffort     string            `json:"reasoning_effort,omitempty"`
	Template            map[string]bool   `json:"chat_template_kwargs,omitempty"`
	Grammar             string            `json:"grammar,omitempty"`
	Structured          map[string]string `json:"structured_outputs,omitempty"`
}

type chatMessage struct {
	Role    event.Role      `json:"role"`
	Content string          `json:"content"`
	Calls   json.RawMessage `json:"tool_calls,omitempty"`
	CallID  string          `json:"tool_call_id,omitempty"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function Function `json:"function"`
}

// chatOf writes a request in the dialect of its server.
func chatOf(req Request, d dialect, s *server) *chatRequest {
	chat := &chatRequest{Model: req.Endpoint.Model, Messages: make([]chatMessage, len(req.Messages)), Temperature: req.Temperature}
	for i, m := range req.Messages {
		if chat.Messages[i] = (chatMessage{Role: m.Role, Content: m.Content, CallID: m.CallID}); m.Calls != "" {
			chat.Messages[i].Calls = json.RawMessage(m.Calls)
		} else if m.Content == "" { // servers refuse a message that has nothing
			chat.Messages[i].Content = "(empty)"
		}
	}
	if d.completionTokens {
		chat.MaxCompletionTokens = req.MaxTokens
	} else {
		chat.MaxTokens = req.MaxTokens // Ollama takes no other
	}
	if req.Temperature == nil && !d.noTemperature {
		chat.Temperature = new(defaultTemperature)
	}
	for _, f := range req.Tools {
		chat.Tools = append(chat.Tools, chatTool{"function", f})
	}
	if len(req.Tools) > 0 && req.NoCalls {
		chat.ToolChoice = "none"
	}
	thinking := req.Thinking
	switch d.grammarField(req, s) {
	case "grammar":
		chat.Grammar, thinking = req.Grammar(), "off" // a grammar would bind the thinking too
	case "structured_outputs":
		chat.Structured, thinking = map[string]string{"grammar": req.Grammar()}, "off"
	}
	templated := req.Endpoint.Server != "" || chat.Grammar != "" || s.isLlama.Load()
	if thinking != "" && templated {
		chat.Template = map[string]bool{"enable_thinking": thinking != "off"}
	}
	if thinking != "off" {
		chat.ReasoningEffort = thinking
	} else if !templated && !d.noEffort {
		chat.ReasoningEffort = "none"
	}
	return chat
}

// An answer is an HTTP response, read whole.
type answer struct {
	status int
	header http.Header
	body   []byte
}

var errTooLarge = fmt.Errorf("its answer is larger than %d MiB", maxBodyBytes>>20)

// post sends data as JSON, with the endpoint's own fields laid over it.
func (c *Client) post(ctx context.Context, e Endpoint, path string, data any) (*answer, error) {
	body, err := json.Marshal(data)
	if err == nil && e.Extras != nil && len(e.Extras.Body) > 0 {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(body, &fields) // it was just encoded
		maps.Copy(fields, e.Extras.Body)
		maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
		body, err = json.Marshal(fields)
	}
	if err != nil {
		return nil, err
	}
	return c.do(ctx, e, http.MethodPost, path, body)
}

// do makes one request, and returns the server's answer whatever its status. go-openai would lose
// reasoning, errors sent with status 200 and the headers of a failure, and cannot add fields.
func (c *Client) do(ctx context.Context, e Endpoint, method, path string, body []byte) (*answer, error) {
	req, err := http.NewRequestWithContext(ctx, method, e.BaseURL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if req.Header["Content-Type"] = []string{"application/json"}; e.APIKey != "" {
		req.Header["Authorization"] = []string{"Bearer " + e.APIKey}
	}
	if e.Extras != nil {
		for name, values := range e.Extras.Header {
			req.Header[name] = slices.Clone(values)
		}
		req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(resp.Body, maxBodyBytes+1)); err == nil && len(body) > maxBodyBytes {
		err = errTooLarge
	}
	return &answer{status: resp.StatusCode, header: resp.Header, body: body}, err
}
