package errand

import (
	"context"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop/budget"
)

// The ledger's types.
type (
	// Usage sums model calls, in all and by persona.
	Usage = budget.Report
	// A Tally is one such sum.
	Tally = store.Tally
	// A ModelCall is a row of the ledger.
	ModelCall = store.Call
	// A Decision is what the escalation policy said of a run.
	Decision = store.Decision
	// A Filter selects from the ledger. The zero Filter takes all of it.
	Filter = store.Filter
)

// Usage sums the model calls in the ledger. With no StateDir it holds only named threads.
func (h *Host) Usage(ctx context.Context, f Filter) (Usage, error) {
	return during(ctx, h, func(ctx context.Context) (Usage, error) { return h.runner.Ledger.Report(ctx, f) })
}

// ModelCalls returns the rows of the ledger, oldest first.
func (h *Host) ModelCalls(ctx context.Context, f Filter) ([]ModelCall, error) {
	return during(ctx, h, func(ctx context.Context) ([]ModelCall, error) { return h.store.Calls(ctx, f) })
}

// Decisions returns those on escalations, oldest first.
func (h *Host) Decisions(ctx context.Context, f Filter) ([]Decision, error) {
	return during(ctx, h, func(ctx context.Context) ([]Decision, error) { return h.store.Decisions(ctx, f) })
}

// Reprice returns u with a persona's prices in the place of the parent's. It is false if that states none.
func (h *Host) Reprice(u Usage, persona string) (_ Usage, ok bool) {
	prices := h.runner.Personas.Prices(persona)
	tallies := append([]Tally{}, u.Personas...)
	for i, t := range tallies {
		tallies[i].ParentCost = prices.Cost(event.Usage{Input: t.Input, Cached: t.Cached, Output: t.Output})
	}
	return u.With(tallies), prices != nil
}
