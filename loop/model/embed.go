package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/cenkalti/backoff/v5"
	openai "github.com/sashabaranov/go-openai"
)

// embedAttempts is low because a search can go on without vectors.
const embedAttempts = 2

// Embed returns a vector for each text, in order, and the tokens that they took, which are
// estimated if the server does not say. It retries once what is transient. Its errors are like
// those of [Client.Complete].
func (c *Client) Embed(ctx context.Context, e Endpoint, texts []string) (vectors [][]float32, tokens int, err error) {
	if len(texts) == 0 {
		return nil, 0, nil
	}
	attempts, pace := 0, newPacer()
	vectors, err = backoff.Retry(ctx, func() (vectors [][]float32, _ error) {
		attempts++
		var f *fault
		if vectors, tokens, f = c.embed(ctx, e, texts); f != nil {
			return nil, pace.plan(ctx, f)
		}
		return vectors, nil
	}, backoff.WithBackOff(pace), backoff.WithMaxTries(embedAttempts), backoff.WithMaxElapsedTime(0))
	if err == nil {
		return vectors, tokens, nil
	}
	f, ok := errors.AsType[*fault](err)
	if !ok || ctx.Err() != nil {
		return nil, 0, context.Cause(ctx)
	}
	return nil, 0, f.final(attempts)
}

// embed sends the request once.
func (c *Client) embed(ctx context.Context, e Endpoint, texts []string) (_ [][]float32, tokens int, _ *fault) {
	if err := c.limiter.enter(ctx); err != nil {
		return nil, 0, transportFault(e, err)
	}
	defer c.limiter.leave()
	api, doer := c.api(e)
	if _, err := api.CreateEmbeddings(ctx, openai.EmbeddingRequest{Model: openai.EmbeddingModel(e.Model), Input: texts}); err != nil {
		return nil, 0, transportFault(e, err)
	}
	var list embeddings
	if doer.answer.status != http.StatusOK || json.Unmarshal(doer.answer.body, &list) != nil || len(list.Data) == 0 {
		return nil, 0, embedFault(e, doer.answer.complaint())
	}
	vectors := list.vectors()
	if len(vectors) != len(texts) || slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 || len(v) != len(vectors[0]) }) {
		cause := fmt.Sprintf("%s did not answer with one whole vector for each of %d texts", e.address(), len(texts))
		return nil, 0, &fault{cause: cause, cure: checkEmbedder(e)}
	}
	if tokens = max(list.Usage.Input, list.Usage.Total, 0); tokens == 0 {
		for _, text := range texts {
			tokens += EstimateTokens(text)
		}
	}
	return vectors, tokens, nil
}

type embeddings struct {
	Data  []embedding `json:"data"`
	Usage struct {
		Input int `json:"prompt_tokens"`
		Total int `json:"total_tokens"`
	} `json:"usage"`
}

type embedding struct {
	Index  int       `json:"index"`
	Vector []float32 `json:"embedding"`
}

// vectors are in the order of their indexes, or as they came if the server gives none.
func (e *embeddings) vectors() [][]float32 {
	slices.SortStableFunc(e.Data, func(a, b embedding) int { return a.Index - b.Index })
	vectors := make([][]float32, len(e.Data))
	for i, item := range e.Data {
		vectors[i] = item.Vector
	}
	return vectors
}

// embedFault is diagnose, without the cures that are about chat.
func embedFault(e Endpoint, c *complaint) *fault {
	f := c.diagnose(e)
	switch {
	case f.overflow != nil:
		f.cure = "shorten the text, or use an embedding model with a larger context"
	case strings.Contains(f.cure, "max_output_tokens"):
		f.cure = checkEmbedder(e)
	}
	return f
}

func checkEmbedder(e Endpoint) string {
	return fmt.Sprintf("check that %s is an embedding model, and %s", e.Model, checkAddress)
}
