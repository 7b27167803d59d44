package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// FTS5's bm25 visits every match of every word. A search instead reads the rare words whole, and
// spends a fixed effort on the common ones where they are likeliest to change the order.
const (
	sampleSize = 64     // places read from each end of a word's list, to tell how common it is
	maxPlaces  = 10_000 // places read of the words that are read whole
	maxSteps   = 60_000 // places passed over in each round of conjunctions; a round stops once it is past this
	maxLeaders = 512    // matches of rare words that are checked for common ones
	maxTerms   = 64     // the bits of a termSet
)

// A term is a word of the phrase that some memory has.
type term struct {
	match  string  // as FTS5 takes it
	count  float64 // of memories with it; an estimate unless whole
	places []int64 // of those known so far
	whole  bool
}

// A search is the state of one Recall.
type search struct {
	store          *Store
	shelf          int64
	memories       float64
	oldest, newest int64 // places
	limit          int
	terms          []term // rarest first
	hits           map[int64]termSet
}

// Recall returns the memories on a shelf, or on any if it is empty, that have some of words, which
// are like those given to Remember. The most relevant come first, and among equals the newest.
func (s *Store) Recall(ctx context.Context, shelf string, words []string, limit int) ([]Memory, error) {
	q, err := s.newSearch(ctx, shelf, limit)
	if q == nil {
		return nil, err
	}
	if err := q.sample(ctx, words); err != nil {
		return nil, err
	}
	for _, stage := range []func(context.Context) error{q.readRare, q.checkLeaders, q.narrow} {
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	// The shelf is checked again, since the place of a memory just forgotten may be another's by now.
	return selectAll(ctx, s, (*Memory).fields, `SELECT m.id, at, text FROM json_each(?2) AS j
		CROSS JOIN memories AS m ON place = j.value WHERE +`+onShelf+` ORDER BY j.key`, shelf, numberList(q.best()))
}

// newSearch returns nil if the shelf has no memories.
func (s *Store) newSearch(ctx context.Context, shelf string, limit int) (*search, error) {
	found, err := selectAll(ctx, s, func(q *search) []any { return []any{&q.shelf, &q.memories, &q.oldest, &q.newest} },
		`SELECT iif(?1 = '', ?2, max(id)), sum(memories),
			min((SELECT min(place) FROM memories WHERE shelf = s.id)), max((SELECT max(place) FROM memories WHERE shelf = s.id))
		FROM shelves AS s WHERE ?1 IN (name, '') HAVING sum(memories) > 0`, shelf, everyShelf)
	if len(found) == 0 {
		return nil, err
	}
	q := &found[0]
	q.store, q.limit, q.hits = s, limit, map[int64]termSet{}
	return q, nil
}

// sample finds out how common each word is, and keeps the rarest as the terms.
func (q *search) sample(ctx context.Context, words []string) error {
	for _, word := range words {
		t := term{match: `"` + strings.ReplaceAll(token(q.shelf, word), `"`, `""`) + `"`}
		var err error
		if t.places, err = q.places(ctx, t.match, "DESC", sampleSize); err != nil {
			return err
		}
		t.count, t.whole = float64(len(t.places)), len(t.places) < sampleSize
		if !t.whole {
			early, err := q.places(ctx, t.match, "ASC", sampleSize)
			if err != nil {
				return err
			}
			// The sparser end decides, or else a topic of the last few days would pass for a common word.
			reach := q.newest - slices.Min(t.places)
			for _, place := range early {
				reach = max(reach, place-q.oldest)
			}
			t.count = min(sampleSize/q.share(reach), q.memories)
		}
		if t.count > 0 {
			q.terms = append(q.terms, t)
		}
	}
	slices.SortStableFunc(q.terms, func(a, b term) int { return cmp.Compare(a.count, b.count) })
	q.terms = q.terms[:min(len(q.terms), maxTerms)]
	return nil
}

// readRare reads as many terms whole as it can afford.
func (q *search) readRare(ctx context.Context) (err error) {
	left := maxPlaces
	for i := range q.terms {
		t := &q.terms[i]
		if !t.whole && t.count < float64(left) {
			if t.places, err = q.places(ctx, t.match, "DESC", left); err != nil {
				return err
			}
			t.count, t.whole = float64(len(t.places)), len(t.places) < left
			left -= len(t.places)
		}
		q.credit(t.places, 1<<i)
	}
	return nil
}

// checkLeaders finds which common terms are in the best matches of the rare ones, however old.
func (q *search) checkLeaders(ctx context.Context) error {
	common := q.common()
	if common == 0 {
		return nil
	}
	sizes := map[termSet]int{}
	for _, set := range q.hits {
		sizes[set&^common]++
	}
	delete(sizes, 0)
	sets := slices.SortedFunc(maps.Keys(sizes), func(a, b termSet) int {
		return cmp.Or(cmp.Compare(q.weight(b), q.weight(a)), cmp.Compare(a, b))
	})
	var leaders []string
	size, cost := 0, 0.0
	for _, set := range sets[:min(len(sets), 4)] {
		if size += sizes[set]; size > maxLeaders && leaders != nil {
			break
		}
		match, steps := q.all(set)
		leaders, cost = append(leaders, match), cost+steps
	}
	steps := float64(maxSteps)
	for i := range common.each {
		if leaders == nil || steps <= 0 {
			break
		}
		match := q.terms[i].match + " AND (" + strings.Join(leaders, " OR ") + ")"
		const halfPage = 128 // places passed over in a seek
		places, err := q.spend(ctx, &steps, match, cost+min(q.terms[i].count, cost*halfPage), max(maxLeaders, q.limit))
		if err != nil {
			return err
		}
		q.credit(places, 1<<i)
	}
	return nil
}

// narrow finds memories with many of the common terms, by requiring one more at a time.
func (q *search) narrow(ctx context.Context) error {
	var required termSet
	steps := float64(maxSteps)
	for i := range q.common().each {
		if steps <= 0 {
			break
		}
		match, cost := q.all(required | 1<<i)
		places, err := q.spend(ctx, &steps, match, cost, q.limit)
		if err != nil {
			return err
		}
		if len(places) > 0 {
			required |= 1 << i
			q.credit(places, required)
		}
	}
	return nil
}

// spend returns the newest matches of an expression, and takes what that used from steps. cost
// is the steps for the whole shelf.
func (q *search) spend(ctx context.Context, steps *float64, match string, cost float64, limit int) ([]int64, error) {
	places, err := q.places(ctx, match, "DESC", limit)
	if len(places) == limit {
		cost *= q.share(q.newest - slices.Min(places))
	}
	const perRead, perTerm = 8, 2000
	*steps -= cost + float64(perRead*len(places)+perTerm*strings.Count(match, `"`)/2)
	return places, err
}

// places returns those that match an expression, starting from the oldest (ASC) or the newest (DESC).
func (q *search) places(ctx context.Context, match, order string, limit int) ([]int64, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// One text is much cheaper to fetch than a row for each, and a bound limit would compile the statement twice.
	list, err := selectAll(ctx, q.store, column[string], `SELECT coalesce(group_concat(place, ' '), '') FROM (
		SELECT rowid AS place FROM memory_words(?) ORDER BY rowid `+order+` LIMIT `+strconv.Itoa(limit)+`)`, match)
	if err != nil {
		return nil, err
	}
	var places []int64
	for number := range strings.FieldsSeq(list[0]) {
		place, _ := strconv.ParseInt(number, 10, 64) // SQLite just printed it
		places = append(places, place)
	}
	return places, nil
}

// share is the part of the shelf's history that a distance between places covers.
func (q *search) share(distance int64) float64 {
	return float64(max(distance, 0)+1) / float64(q.newest-q.oldest+1)
}

// common returns the terms that were not read whole.
func (q *search) common() (set termSet) {
	for i, t := range q.terms {
		if !t.whole {
			set |= 1 << i
		}
	}
	return set
}

// all returns the expression that requires every term of set, and its cost in steps.
func (q *search) all(set termSet) (match string, steps float64) {
	var matches []string
	for i := range set.each {
		matches, steps = append(matches, q.terms[i].match), steps+q.terms[i].count
	}
	return "(" + strings.Join(matches, " AND ") + ")", steps
}
