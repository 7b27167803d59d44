package store

import (
	"strings"
	"testing"
)

// TestRecallAmongMany has words with more matches than a search reads.
func TestRecallAmongMany(t *testing.T) {
	s, ctx := New(""), t.Context()
	defer s.Close()
	remember := func(shelf string, texts ...string) {
		for _, text := range texts {
			if _, err := s.Remember(ctx, shelf, text, strings.Fields(text)); err != nil {
				t.Fatal(err)
			}
		}
	}
	remember("small", "red")
	remember("large", "zeppelin red green", "red green blue", "comet", "topic blue")
	// Only the index has these, which is much quicker. None of them should come first.
	const many = 2 * maxPlaces
	_, err := s.exec(ctx, `WITH RECURSIVE n (i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
		INSERT INTO memory_words (rowid, words) SELECT i << ?2, CASE
			WHEN i > ?1 - 100 THEN '2_topic' WHEN i % 200 = 0 THEN '2_zeppelin'
			WHEN i % 3 = 0 THEN '2_red 2_green' WHEN i % 3 = 1 THEN '2_green 2_blue' ELSE '2_blue 2_red' END FROM n`, many, sizeBits)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.exec(ctx, `INSERT INTO memories (shelf, place, at, digest, text) VALUES (2, ?, 0, '', '')`, (many+1)<<sizeBits); err != nil {
		t.Fatal(err)
	}
	if _, err := s.exec(ctx, `UPDATE shelves SET memories = ? WHERE id = 2`, many); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ shelf, phrase, want string }{
		{"large", "comet red green", "comet"},
		{"large", "zeppelin red green", "zeppelin red green"},
		{"large", "red green blue", "red green blue"},
		{"large", "topic blue", "topic blue"},
		{"small", "red green zeppelin", "red"},
	} {
		if got, err := s.Recall(ctx, c.shelf, strings.Fields(c.phrase), 1); len(got) != 1 || got[0].Text != c.want {
			t.Errorf("%s: got %v, %v, want %q", c.phrase, got, err, c.want)
		}
	}
}
