package store

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// A termSet has bit i for search.terms[i].
type termSet uint64

func (s termSet) each(yield func(int) bool) {
	for s != 0 && yield(bits.TrailingZeros64(uint64(s))) {
		s &= s - 1
	}
}

// credit notes that the memories at places have the terms of set.
func (q *search) credit(places []int64, set termSet) {
	for _, place := range places {
		q.hits[place] |= set
	}
}

// weight is the sum of BM25's inverse document frequencies.
func (q *search) weight(set termSet) (sum float64) {
	for i := range set.each {
		sum += math.Log((q.memories + 1) / (min(q.terms[i].count, q.memories) + 0.5))
	}
	return sum
}

// best returns the places with the highest scores, and among equals the newest. Unlike in BM25,
// repeats do not count and length counts only coarsely, so that a correction ties with the memory
// that it corrects.
func (q *search) best() []int64 {
	type hit struct {
		place int64
		score float64
	}
	order := func(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.place, a.place)) }
	var top []hit
	for place, set := range q.hits {
		const perDoubling = 0.1
		h := hit{place, q.weight(set) / (1 + perDoubling*float64(place&(1<<sizeBits-1)))}
		if len(top) < q.limit || order(h, top[q.limit-1]) < 0 {
			i, _ := slices.BinarySearchFunc(top, h, order)
			top = slices.Insert(top, i, h)[:min(len(top)+1, q.limit)]
		}
	}
	places := make([]int64, len(top))
	for i, h := range top {
		places[i] = h.place
	}
	return places
}
