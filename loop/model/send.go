package model

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

const (
	maxBodyBytes = 8 << 20
	// Tool calls want a steady hand, and with no temperature most servers sample at 0.8 to 1.
	temperature = 0.2
)

// A dialect records which request fields an endpoint refuses.
type dialect struct {
	completionTokens bool // the cap goes in max_completion_tokens, not max_tokens
	noTemperature    bool
}

func (e Endpoint) withoutKey() Endpoint { return Endpoint{BaseURL: e.BaseURL, Model: e.Model} }

func (c *Client) dialectOf(e Endpoint) dialect {
	// go-openai knows OpenAI's reasoning models by name, and refuses to send them the older fields.
	if openai.NewReasoningValidator().Validate(openai.ChatCompletionRequest{Model: e.Model, MaxTokens: 1}) != nil { //nolint:staticcheck // the old field is the question
		return dialect{completionTokens: true, noTemperature: true}
	}
	known, _ := c.dialects.Load(e.withoutKey())
	d, _ := known.(dialect)
	return d
}

// adapt changes d, and reports so, if the complaint is about a field that d sends.
func (d *dialect) adapt(about *complaint) bool {
	if about.status != http.StatusBadRequest && about.status != http.StatusUnprocessableEntity {
		return false
	}
	switch {
	case !d.completionTokens && about.mentions("max_completion_tokens") && !about.mentions("too large", "at most"),
		!d.completionTokens && about.mentions("max_tokens") && about.mentions("unsupported", "not supported"):
		d.completionTokens = true
	case !d.noTemperature && about.mentions("temperature"):
		d.noTemperature = true
	default:
		return false
	}
	return true
}

// send has go-openai make one request, and returns the server's answer whatever its status.
func (c *Client) send(ctx context.Context, req Request, d dialect) (*answer, error) {
	chat := openai.ChatCompletionRequest{
		Model:    req.Endpoint.Model,
		Messages: make([]openai.ChatCompletionMessage, len(req.Messages)),
	}
	for i, m := range req.Messages {
		// go-openai omits an empty content, and servers refuse a message that has none.
		chat.Messages[i] = openai.ChatCompletionMessage{Role: string(m.Role), Content: cmp.Or(m.Content, "(empty)")}
	}
	if d.completionTokens {
		chat.MaxCompletionTokens = req.MaxTokens
	} else {
		chat.MaxTokens = req.MaxTokens //nolint:staticcheck // Ollama takes no other
	}
	if !d.noTemperature {
		chat.Temperature = temperature
	}

	api, doer := c.api(req.Endpoint)
	_, err := api.CreateChatCompletion(ctx, chat)
	return &doer.answer, err
}

// api returns a go-openai client for one request, and the recorder that will hold its answer.
func (c *Client) api(e Endpoint) (*openai.Client, *recorder) {
	doer := &recorder{client: c.http}
	config := openai.DefaultConfig(e.APIKey)
	config.BaseURL, config.HTTPClient = e.BaseURL, doer
	return openai.NewClientWithConfig(config), doer
}

// An answer is an HTTP response, read whole.
type answer struct {
	status int
	header http.Header
	body   []byte
}

var errTooLarge = fmt.Errorf("its answer is larger than %d MiB", maxBodyBytes>>20)

// A recorder is the openai.HTTPDoer of one request. It keeps the answer for decode and hands
// go-openai an empty one, since go-openai's decoding loses reasoning, errors sent with status 200
// and the headers of a failure.
type recorder struct {
	client *http.Client
	answer answer
}

// Do implements openai.HTTPDoer.
func (r *recorder) Do(req *http.Request) (*http.Response, error) {
	resp, err := r.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBodyBytes+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxBodyBytes {
		return nil, errTooLarge
	}
	r.answer = answer{status: resp.StatusCode, header: resp.Header, body: body}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}
