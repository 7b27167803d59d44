package memory_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/errand/errand/loop/memory"
)

// word is the word of a rank. The commonest are English.
func word(rank uint64) string {
	if common := [...]string{"the", "of", "and", "to", "a", "in", "is", "it", "for", "what"}; rank < uint64(len(common)) {
		return common[rank]
	}
	return fmt.Sprint("w", rank)
}

// prose returns texts of 8 to 47 words from a Zipf distribution. Every other one has "half".
func prose(n int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.07, 1, 50_000)
	texts := make([]string, n)
	for i := range texts {
		words := make([]string, 8+random.IntN(40))
		for j := range words {
			words[j] = word(zipf.Uint64())
		}
		if i%2 == 0 {
			words[0] = "half"
		}
		texts[i] = strings.Join(words, " ")
	}
	return texts
}

// fill remembers texts in about their order, many to a commit.
func fill(t testing.TB, m *memory.Memory, texts []string, shelf func(i int) string) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(256)
	for i, text := range texts {
		group.Go(func() error {
			_, err := m.Remember(t.Context(), shelf(i), text)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
}

func BenchmarkQuery(b *testing.B) {
	m := open(b, b.TempDir())
	const old = "the zeppelin is in the hangar"
	remember(b, m, "large", old)
	remember(b, m, "small", old)
	fill(b, m, prose(100_100), func(i int) string {
		if i%1001 == 0 {
			return "small"
		}
		return "large"
	})
	for _, shelf := range []struct{ name, shelf string }{{"large", "large"}, {"small", "small"}, {"all", ""}} {
		for _, c := range []struct{ name, phrase string }{
			{"rare", "zeppelin"},
			{"the", "the"},
			{"half", "half"},
			{"ten-commonest", "what is it for in the a of and to"},
			{"ten-common", "half w10 w11 w12 w13 w14 w15 w16 w17 w18"},
			{"ten-middling", "w40 w50 w60 w70 w80 w90 w100 w120 w150 w200"},
			{"question", "is the zeppelin half w10 w100 or w1000?"},
		} {
			b.Run(shelf.name+"/"+c.name, func(b *testing.B) {
				for b.Loop() {
					found, err := m.Query(b.Context(), shelf.shelf, c.phrase, 8)
					if err != nil || len(found) != 8 && c.name != "rare" || c.name == "rare" && found[0].Text != old {
						b.Fatal(found, err)
					}
				}
			})
		}
	}
}

func BenchmarkQueryWithVectors(b *testing.B) {
	m, texts, stored := open(b, b.TempDir()), prose(100_000), 0
	m.Embedder = &memory.Embedder{Model: "noise", Embed: func(_ context.Context, texts []string) ([][]float32, error) {
		vectors := make([][]float32, len(texts))
		for i := range vectors {
			for range 384 {
				vectors[i] = append(vectors[i], rand.Float32()-0.5)
			}
		}
		return vectors, nil
	}}
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			fill(b, m, texts[stored:n], func(int) string { return here })
			stored = n
			for b.Loop() {
				query(b, m, here, "is it w10 w100 or w1000?")
			}
		})
	}
}

func BenchmarkRemember(b *testing.B) {
	m, texts := open(b, b.TempDir()), prose(1000)
	for i := 0; b.Loop(); i++ {
		remember(b, m, here, fmt.Sprint(i, " ", texts[i%len(texts)]))
	}
}
