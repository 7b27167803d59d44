package model

import (
	"net/http"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

// A dialect records what has been learnt of a model on a server.
type dialect struct {
	completionTokens bool // the cap goes in max_completion_tokens, not max_tokens
	noTemperature    bool
	noGrammar        bool // it refuses one, or thinks in a way that one would cut off
	noEffort         bool // it cannot be told not to think
}

func (e Endpoint) dialectKey() [2]string { return [2]string{e.BaseURL, e.Model} }

func (c *Client) dialectOf(e Endpoint) dialect {
	known, ok := c.dialects.Load(e.dialectKey())
	d, _ := known.(dialect)
	if !ok {
		// go-openai knows OpenAI's reasoning models by name, and that they refuse the older fields.
		reasons := openai.NewReasoningValidator().Validate(openai.ChatCompletionRequest{Model: e.Model, MaxTokens: 1}) != nil //nolint:staticcheck // the old field is the question
		d = dialect{completionTokens: reasons, noTemperature: reasons, noGrammar: strings.Contains(strings.ToLower(e.Model), "gpt-oss")}
		c.dialects.LoadOrStore(e.dialectKey(), d)
	}
	return d
}

// adapt changes d, and reports so, if the complaint is about a field that errand chose to send.
func (d *dialect) adapt(req Request, about *complaint) bool {
	if about.status != http.StatusBadRequest && about.status != http.StatusUnprocessableEntity {
		return false
	}
	switch {
	case !d.completionTokens && about.mentions("max_completion_tokens") && !about.mentions("too large", "at most"),
		!d.completionTokens && about.mentions("max_tokens") && about.mentions("unsupported", "not supported"):
		d.completionTokens = true
	case !d.noTemperature && req.Temperature == nil && about.mentions("temperature"):
		d.noTemperature = true
	case !d.noGrammar && req.Grammar != nil && !req.ForceGrammar && about.mentions("grammar", "structured_outputs"):
		d.noGrammar = true
	case !d.noEffort && req.Thinking == "off" && about.mentions("reasoning"):
		d.noEffort = true
	default:
		return false
	}
	return true
}

// grammarField names the request field that constrains the reply, or is "" if none is to.
func (d dialect) grammarField(req Request, s *server) string {
	thinks := req.Thinking != "" && req.Thinking != "off"
	switch {
	case req.Grammar == nil, !req.ForceGrammar && (d.noGrammar || thinks):
		return ""
	case req.Endpoint.Server == VLLM:
		return "structured_outputs"
	case req.Endpoint.Server == LlamaCpp, req.ForceGrammar, s.isLlama.Load():
		return "grammar"
	}
	return ""
}
