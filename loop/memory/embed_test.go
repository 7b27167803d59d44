package memory_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/errand/errand/loop/memory"
)

// An embedder knows of pets and of vehicles, and records what it is sent.
type embedder struct {
	seen   []string
	refuse func(text string) bool
}

var errRefused = errors.New("refused")

func always(string) bool { return true }

func (e *embedder) named(model string) *memory.Embedder {
	return &memory.Embedder{Model: model, Embed: func(_ context.Context, texts []string) (vectors [][]float32, _ error) {
		e.seen = append(e.seen, texts...)
		for _, text := range texts {
			if e.refuse != nil && e.refuse(text) {
				return nil, errRefused
			}
			count := func(a, b string) float32 { return float32(strings.Count(text, a) + strings.Count(text, b)) }
			v := []float32{count("dog", "puppy"), count("car", "truck"), 0}
			if v[0]+v[1] == 0 {
				v[2] = 1
			}
			vectors = append(vectors, v)
		}
		return vectors, nil
	}}
}

func partial(t *testing.T, m *memory.Memory, phrase, cause string) []string {
	t.Helper()
	entries, err := m.Query(t.Context(), here, phrase, 8)
	if !errors.Is(err, memory.ErrPartial) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want ErrPartial with %q", err, cause)
	}
	return textsOf(entries)
}

func TestJoinsWordsAndMeaning(t *testing.T) {
	m := open(t, "")
	m.Embedder = new(embedder).named("m")
	remember(t, m, here, "Rex the dog", "dog", "dog in a big truck, car or truck", "Rex", "truck")
	remember(t, m, "elsewhere", "a dog")
	want(t, query(t, m, here, "puppy"), "dog", "Rex the dog", "dog in a big truck, car or truck")
	want(t, query(t, m, here, "puppy Rex"), "Rex the dog", "Rex", "dog", "dog in a big truck, car or truck")
	want(t, query(t, m, "", "puppy")[:2], "a dog", "dog")
}

func TestVectorsAreMadeLaterInBatches(t *testing.T) {
	m, e := open(t, ""), &embedder{}
	remember(t, m, "elsewhere", "a dog")
	for i := range 300 {
		remember(t, m, here, fmt.Sprint("note ", i))
	}
	remember(t, m, here, "dog")
	for _, model := range []string{"b", "a", "c"} {
		m.Embedder, e.seen = e.named(model), nil
		partial(t, m, "puppy", "each query makes 256 more")
		if len(e.seen) != 1+256 {
			t.Errorf("the first query embedded %d texts", len(e.seen))
		}
		want(t, query(t, m, here, "puppy"), "dog")
		want(t, query(t, m, here, "puppy"), "dog")
		if len(e.seen) != 3+301 {
			t.Errorf("three queries embedded %d texts", len(e.seen))
		}
	}
}

func TestEmbedderThatIsDown(t *testing.T) {
	m, e := open(t, ""), &embedder{refuse: always}
	m.Embedder = e.named("m")
	remember(t, m, here, "dog", "truck")
	want(t, e.seen, "dog") // it is then left alone
	want(t, partial(t, m, "truck", "refused"), "truck")
	e.refuse = nil
	want(t, query(t, m, here, "puppy"), "dog")
}

func TestEmbedderThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := open(t, "")
		m.Embedder = &memory.Embedder{Model: "m", Embed: func(ctx context.Context, _ []string) ([][]float32, error) {
			<-ctx.Done()
			return nil, context.Cause(ctx)
		}}
		remember(t, m, here, "dog")
		want(t, partial(t, m, "dog", "took more than 30s"), "dog")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := m.Query(ctx, here, "dog", 8); !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, memory.ErrPartial) {
			t.Errorf("got %v, want the deadline", err)
		}
	})
}

func TestRefusedTextHoldsUpNoOther(t *testing.T) {
	m, e := open(t, ""), &embedder{refuse: func(text string) bool { return len(text) > 600 || text == "bad" }}
	long := "dog " + strings.Repeat("é", 600)
	remember(t, m, here, "dog", long, "bad")
	m.Embedder = e.named("m")
	want(t, partial(t, m, "puppy", "embedding memory 3: refused"), long, "dog")
}

func TestUnusableVectors(t *testing.T) {
	m := open(t, "")
	remember(t, m, here, "dog")
	answer := func(vectors ...[]float32) {
		m.Embedder = &memory.Embedder{Model: "m", Embed: func(context.Context, []string) ([][]float32, error) { return vectors, nil }}
	}
	for _, vectors := range [][][]float32{nil, {{}}, {{0, 0}}, {{1, float32(math.NaN())}}, {{float32(math.Inf(1))}}, {{1}, {1}}} {
		answer(vectors...)
		want(t, partial(t, m, "dog", "m gave"), "dog")
	}
	for _, v := range [][]float32{{1, 2}, {1, 2, 3}} { // another model under the same name
		answer(v)
		want(t, query(t, m, here, "puppy"), "dog")
	}
}
