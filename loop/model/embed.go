package model

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"github.com/errand/errand/event"
)

// embedAttempts is low because a search can go on without vectors.
const embedAttempts = 2

// Embed returns a vector for each text, in order, and the tokens that they took. It retries once
// what is transient. Its errors are like those of [Client.Complete].
func (c *Client) Embed(ctx context.Context, e Endpoint, texts []string) (vectors [][]float32, usage event.Usage, err error) {
	if len(texts) == 0 {
		return nil, usage, nil
	}
	err = c.retry(ctx, "", e, embedAttempts, func(*server) (f *fault) {
		vectors, usage.Input, f = c.embed(ctx, e, texts)
		return f
	})
	if err == nil && usage.Input == 0 {
		for _, text := range texts {
			usage = usage.Plus(event.Usage{Input: EstimateTokens(text), Estimated: true})
		}
	}
	return vectors, usage, err
}

// embed sends the request once.
func (c *Client) embed(ctx context.Context, e Endpoint, texts []string) (_ [][]float32, tokens int, _ *fault) {
	answer, err := c.post(ctx, e, "/embeddings", openai.EmbeddingRequest{Model: openai.EmbeddingModel(e.Model), Input: texts})
	if err != nil {
		return nil, 0, transportFault(e, err)
	}
	var list embeddings
	if answer.status != http.StatusOK || json.Unmarshal(answer.body, &list) != nil || len(list.Data) == 0 {
		return nil, 0, embedFault(e, answer.complaint())
	}
	vectors := list.vectors()
	if len(vectors) != len(texts) || slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 || len(v) != len(vectors[0]) }) {
		cause := fmt.Sprintf("%s did not answer with one whole vector for each of %d texts", e.address(), len(texts))
		return nil, 0, &fault{cause: cause, cure: checkEmbedder(e)}
	}
	return vectors, max(list.Usage.Input, list.Usage.Total, 0), nil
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
