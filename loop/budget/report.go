package budget

import (
	"context"
	"slices"

	"github.com/errand/errand/internal/store"
)

// A Report sums the ledger. Its costs are those of the calls that have a price.
type Report struct {
	Thread  string `json:"thread,omitempty"`
	Spent   int    `json:"spent"` // against the ceiling; zero without a thread
	Ceiling int    `json:"ceiling"`
	store.Tally
	Unpriced int           `json:"unpriced_calls"`
	Personas []store.Tally `json:"personas"`
}

// Report sums the thread's calls.
func (t *Thread) Report(ctx context.Context) (Report, error) {
	if t.named {
		return t.ledger.Report(ctx, store.Filter{Thread: t.ID()})
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return Report{Thread: t.ID(), Spent: t.balance.Spent, Ceiling: t.Ceiling()}.With(slices.Clone(t.tallies)), nil
}

// Report sums the calls in the store that f selects.
func (l *Ledger) Report(ctx context.Context, f store.Filter) (Report, error) {
	tallies, err := l.Store.Tallies(ctx, f)
	if err != nil {
		return Report{}, err
	}
	balance, err := l.Store.Balance(ctx, f.Thread)
	return Report{Thread: f.Thread, Spent: balance.Spent, Ceiling: l.Ceiling}.With(tallies), err
}

// With returns the report with these tallies, and their sum.
func (r Report) With(tallies []store.Tally) Report {
	r.Tally, r.Unpriced, r.Personas = store.Tally{}, 0, append([]store.Tally{}, tallies...)
	for _, tally := range tallies {
		if r.Tally = plus(r.Tally, tally); tally.Cost == nil {
			r.Unpriced += tally.Calls
		}
	}
	return r
}

func plus(a, b store.Tally) store.Tally {
	a.Calls, a.Input, a.Cached, a.Output = a.Calls+b.Calls, a.Input+b.Input, a.Cached+b.Cached, a.Output+b.Output
	a.Estimated, a.Cost, a.ParentCost = a.Estimated || b.Estimated, sum(a.Cost, b.Cost), sum(a.ParentCost, b.ParentCost)
	return a
}

func sum(a, b *float64) *float64 {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return new(*a + *b)
}
