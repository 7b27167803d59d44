// Package memory keeps texts for the long term, and finds them by their words and their meaning.
//
// A memory is on a shelf, which is its workspace's path. Shelves never see each other, but an
// empty shelf in Query and Forget means all of them.
package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/store"
)

const (
	maxText   = 8000 // characters
	maxPhrase = 1000 // characters
	maxLimit  = 1000
	// spare is how far past the limit each ranking is read, for fusion and for texts on several shelves.
	spare = 24
)

// ErrPartial is wrapped by the error of a Query that could not search every memory by meaning.
// The entries that come with it are sound, and the search by words was not affected.
var ErrPartial = errors.New("some memories were searched only by their words")

// A Memory is safe for concurrent use. Keep one for as long as its store.
type Memory struct {
	Store *store.Store
	// Embedder is nil unless config names an embedding model.
	Embedder *Embedder
	Secrets  *event.Secrets

	failed atomic.Int64 // when the embedder last failed Remember, in Unix seconds
}

// An Embedder turns texts into vectors, one for each.
type Embedder struct {
	Model string
	Embed func(ctx context.Context, texts []string) ([][]float32, error)
}

// An Entry is one memory.
type Entry struct {
	ID   int64
	At   time.Time // when it was last remembered
	Text string
}

// Remember returns once text is committed. A text that the shelf has already keeps its id and
// becomes the newest. An embedder's failure is left for Query to mend or report.
func (m *Memory) Remember(ctx context.Context, shelf, text string) (id int64, err error) {
	if shelf == "" {
		return 0, errors.New("a memory needs a shelf")
	}
	if text, err = m.clean("text", text, maxText); err != nil {
		return 0, err
	}
	if id, err = m.Store.Remember(ctx, shelf, text, words(text)); err != nil {
		return 0, err
	}
	if m.Embedder != nil {
		m.embedNew(ctx, store.Memory{ID: id, Text: text})
	}
	return id, nil
}

// Query returns at most limit memories, best first. With [ErrPartial], it returns both them and an error.
func (m *Memory) Query(ctx context.Context, shelf, phrase string, limit int) ([]Entry, error) {
	phrase, err := m.clean("phrase", phrase, maxPhrase)
	if err != nil {
		return nil, err
	}
	if limit < 1 || limit > maxLimit {
		return nil, fmt.Errorf("the limit is %d, and must be from 1 to %d", limit, maxLimit)
	}
	found, err := m.Store.Recall(ctx, shelf, keywords(phrase), limit+spare)
	if err != nil {
		return nil, err
	}
	if m.Embedder != nil {
		var similar []store.Memory
		similar, err = m.similar(ctx, shelf, phrase, limit+spare)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			err = fmt.Errorf("%w: %w", ErrPartial, err)
		}
		found = fuse(distinct(found), distinct(similar))
	}
	found = distinct(found)
	entries := make([]Entry, min(limit, len(found)))
	for i := range entries {
		// A secret may have become known since the text was stored.
		entries[i] = Entry{found[i].ID, time.UnixMilli(found[i].Millis), m.Secrets.Redact(found[i].Text)}
	}
	return entries, err
}

// Forget removes the memory whose text is exactly that, and reports whether there was one.
func (m *Memory) Forget(ctx context.Context, shelf, text string) (found bool, err error) {
	redacted, err := m.clean("text", text, maxText)
	if err != nil {
		return false, err
	}
	if found, err = m.Store.Forget(ctx, shelf, redacted); found || err != nil {
		return found, err
	}
	return m.Store.Forget(ctx, shelf, strings.TrimSpace(text)) // stored before its secret was known
}

// clean returns text as it is stored and sent.
func (m *Memory) clean(what, text string, most int) (string, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return "", fmt.Errorf("the %s is blank", what)
	}
	if n := utf8.RuneCountInString(text); n > most {
		return "", fmt.Errorf("the %s has %d characters, and the limit is %d; shorten it or split it", what, n, most)
	}
	return strings.ToValidUTF8(m.Secrets.Redact(text), "\ufffd"), nil
}

// distinct keeps the first of each text, which several shelves may hold.
func distinct(memories []store.Memory) []store.Memory {
	seen := map[string]bool{}
	return slices.DeleteFunc(memories, func(m store.Memory) bool {
		again := seen[m.Text]
		seen[m.Text] = true
		return again
	})
}

// fuse joins rankings by reciprocal rank. Ties go to the earlier ranking.
func fuse(rankings ...[]store.Memory) []store.Memory {
	// With the usual 60, anything that both rankings list would beat the first of either.
	const damping = 2
	scores := map[string]float64{}
	for _, ranking := range rankings {
		for rank, m := range ranking {
			scores[m.Text] += 1 / float64(damping+rank)
		}
	}
	all := slices.Concat(rankings...)
	slices.SortStableFunc(all, func(a, b store.Memory) int { return cmp.Compare(scores[b.Text], scores[a.Text]) })
	return all
}
