package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/store"
)

const (
	batchSize = 32
	// maxBacklog is how many missing vectors one Query makes.
	maxBacklog = 8 * batchSize
	// patience bounds the wait for a text, and for a backlog. A local server may first load its model.
	patience = 30 * time.Second
	// rest is how long Remember leaves a failed embedder alone, so that each call does not wait for it.
	rest = time.Minute
	// shortText is a length in bytes that fits a context of 512 tokens in any language.
	shortText = 500
)

// embedNew tries to give a new memory its vector.
func (m *Memory) embedNew(ctx context.Context, memory store.Memory) {
	if time.Since(time.Unix(m.failed.Load(), 0)) < rest {
		return
	}
	limited, cancel := m.limit(ctx)
	defer cancel()
	if m.embed(limited, memory) != nil && ctx.Err() == nil {
		m.failed.Store(time.Now().Unix())
	}
}

// similar returns the memories nearest to phrase. With an error, they are the nearest of those that have vectors.
func (m *Memory) similar(ctx context.Context, shelf, phrase string, limit int) ([]store.Memory, error) {
	limited, cancel := m.limit(ctx)
	defer cancel()
	vectors, err := m.vectors(limited, []string{phrase})
	if err != nil {
		return nil, err
	}
	model := m.label(vectors[0])
	behind := m.catchUp(limited, shelf, model)
	best := nearest{to: vectors[0], limit: limit}
	if err := m.Store.EachVector(ctx, shelf, model, best.consider); err != nil {
		return nil, err
	}
	found, err := m.Store.Memories(ctx, best.ids())
	if err != nil {
		return nil, err
	}
	return found, behind
}

// catchUp makes missing vectors, and returns an error if some are still missing.
func (m *Memory) catchUp(ctx context.Context, shelf, model string) error {
	backlog, err := m.Store.Unembedded(ctx, shelf, model, maxBacklog+1)
	if err != nil {
		return err
	}
	var refusal error
	for batch := range slices.Chunk(backlog[:min(len(backlog), maxBacklog)], batchSize) {
		if m.embed(ctx, batch...) == nil {
			continue
		}
		// The embedder just took the phrase, so the likely cause is one text, too long for the model.
		refused := 0
		for _, memory := range batch {
			err := m.embed(ctx, memory)
			if err != nil && len(memory.Text) > shortText {
				err = m.embed(ctx, store.Memory{ID: memory.ID, Text: strings.ToValidUTF8(memory.Text[:shortText], "")})
			}
			if err != nil {
				refusal = fmt.Errorf("embedding memory %d: %w", memory.ID, err)
				if refused++; refused == 3 {
					return refusal // it is not the texts
				}
			}
		}
	}
	if refusal == nil && len(backlog) > maxBacklog {
		return fmt.Errorf("they have no vector from %s yet, and each query makes %d more", m.Embedder.Model, maxBacklog)
	}
	return refusal
}

// embed makes and stores the vectors of memories.
func (m *Memory) embed(ctx context.Context, memories ...store.Memory) error {
	texts := make([]string, len(memories))
	for i, memory := range memories {
		texts[i] = m.Secrets.Redact(memory.Text) // a secret may have become known since
	}
	vectors, err := m.vectors(ctx, texts)
	if err != nil {
		return err
	}
	packed := make([]store.Vector, len(memories))
	for i, memory := range memories {
		packed[i] = store.Vector{ID: memory.ID, Data: pack(vectors[i])}
	}
	return m.Store.SetVectors(ctx, m.label(vectors[0]), packed)
}

// vectors calls the embedder, and checks its answer.
func (m *Memory) vectors(ctx context.Context, texts []string) ([][]float32, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	vectors, err := m.Embedder.Embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	if len(vectors) != len(texts) {
		return nil, fmt.Errorf("%s gave %d vectors for %d texts", m.Embedder.Model, len(vectors), len(texts))
	}
	if slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) != len(vectors[0]) || !hasDirection(v) }) {
		return nil, errors.New(m.Embedder.Model + " gave vectors that are empty, zero, not finite or of unequal lengths")
	}
	return vectors, nil
}

// label names the vectors that v can be compared with. It has the length too, since a local
// server may give another model the same name.
func (m *Memory) label(v []float32) string { return fmt.Sprintf("%s/%d", m.Embedder.Model, len(v)) }

func (m *Memory) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, patience, fmt.Errorf("%s took more than %s; check its server", m.Embedder.Model, patience))
}
