package model

import (
	"fmt"

	"github.com/errand/errand/event"
)

// tokensPerMessage is about what a chat template adds around each message.
const tokensPerMessage = 4

// EstimateTokens guesses how many tokens text takes, at four bytes each.
func EstimateTokens(text string) int { return (len(text) + 3) / 4 }

// EstimateInput guesses the tokens of the request's prompt.
func (r Request) EstimateInput() (tokens int) {
	for _, m := range r.Messages {
		tokens += EstimateTokens(m.Content) + EstimateTokens(m.Calls) + tokensPerMessage
	}
	for _, f := range r.Tools {
		tokens += (len(f.Name) + len(f.Description) + len(f.Parameters)) / 4
	}
	return tokens
}

// CheckSize returns an [*OverflowError] if the prompt is unlikely to fit a context, whose size is zero if unknown.
func (r Request) CheckSize(context int) error {
	const leastReply = 16
	if tokens := r.EstimateInput(); context > 0 && tokens+leastReply > context {
		return &OverflowError{Limit: context, Prompt: tokens, text: fmt.Sprintf(
			"the prompt takes about %d tokens, and context_tokens is %d; shorten the goal, or pass its data with #:with, which keeps that out of the prompt", tokens, context)}
	}
	return nil
}

// wholeUsage returns the tokens that the server reported, and estimates what it left out.
func wholeUsage(req Request, reply Reply) event.Usage {
	u := reply.Usage
	if u.Input <= 0 {
		u.Input, u.Estimated = req.EstimateInput(), true
	}
	if u.Output <= 0 {
		u.Output = EstimateTokens(reply.Content) + EstimateTokens(reply.Reasoning)
		for _, call := range reply.ToolCalls {
			u.Output += EstimateTokens(call.Name) + EstimateTokens(call.Arguments)
		}
		u.Estimated = u.Estimated || u.Output > 0
	}
	u.Cached = min(max(u.Cached, 0), u.Input)
	return u
}
