package budget

import (
	"context"
	"fmt"
	"time"

	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop/persona"
)

const (
	// worstScale bounds a prompt's tokens over their estimate: at worst each byte is one.
	worstScale = 4
	// leastOutput is the smallest cap with which a call is worth making.
	leastOutput = 16
	// pollInterval is how soon the end of another process's hold is noticed.
	pollInterval = 50 * time.Millisecond
	longestHold  = 15 * time.Minute
)

// A hold is what is set aside for one call.
type hold struct {
	tokens    int
	maxOutput int
	stored    store.Hold
}

// allowance returns a call's hold, which has no tokens if the call must wait. Beside other
// calls it gets its worst case or nothing. Alone, it gets whatever is left.
func allowance(c Call, scale float64, ceiling, spent, held int) (hold, error) {
	likely := int(float64(c.Input) * max(scale, 1))
	left, worst := ceiling-spent, max(c.Input*worstScale, likely)+c.MaxOutput
	if c.advance {
		left /= 2
	}
	switch {
	case left < likely+min(c.MaxOutput, leastOutput):
		return hold{}, fmt.Errorf("%w: %d of %d tokens are used, and the next call needs about %d; start another thread, or raise budget.max_tokens",
			ErrCeiling, spent, ceiling, likely+leastOutput)
	case worst <= left-held:
		return hold{tokens: worst, maxOutput: c.MaxOutput}, nil
	case held > 0:
		return hold{}, nil
	}
	return hold{tokens: left, maxOutput: min(c.MaxOutput, left-likely)}, nil
}

func (t *Thread) admit(ctx context.Context, c Call) (hold, error) {
	if t.ledger.Store.Lasting() { // a call that cannot be recorded is not made
		if err := t.ledger.Store.Check(ctx); err != nil {
			return hold{}, err
		}
	}
	if c.Persona.Role == persona.Local {
		return hold{maxOutput: c.MaxOutput}, nil
	}
	return t.reserve(ctx, c)
}

func (t *Thread) reserve(ctx context.Context, c Call) (hold, error) {
	try := func(_ context.Context, c Call) (hold, <-chan struct{}, error) { return t.tryHere(c, t.Ceiling()) }
	if t.named {
		try = t.tryInStore
	} else if t.debt != nil {
		try = t.tryOnLoan
	}
	for {
		h, retry, err := try(ctx, c)
		if err != nil || h.tokens > 0 {
			return h, err
		}
		select {
		case <-retry:
		case <-ctx.Done():
			return h, context.Cause(ctx)
		}
	}
}

func (t *Thread) tryHere(c Call, ceiling int) (_ hold, retry <-chan struct{}, _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	h, err := allowance(c, t.scale, ceiling, t.balance.Spent, t.held)
	if t.held += h.tokens; h.tokens == 0 {
		retry = t.nextSettled()
	}
	return h, retry, err
}

// nextSettled needs the lock.
func (t *Thread) nextSettled() <-chan struct{} {
	if t.settled == nil {
		t.settled = make(chan struct{})
	}
	return t.settled
}

func (t *Thread) tryInStore(ctx context.Context, c Call) (h hold, retry <-chan struct{}, refusal error) {
	t.mu.Lock()
	scale := t.scale
	t.mu.Unlock()
	expires, bounded := ctx.Deadline()
	if !bounded {
		expires = time.Now().Add(longestHold)
	}
	stored, err := t.ledger.Store.Hold(ctx, t.ID(), expires, func(spent, held int) int {
		h, refusal = allowance(c, scale, t.Ceiling(), spent, held)
		return h.tokens
	})
	if h.stored = stored; err != nil {
		return hold{}, nil, err
	}
	later := make(chan struct{})
	time.AfterFunc(pollInterval, func() { close(later) })
	return h, later, refusal
}

func (t *Thread) settle(h hold, share store.Balance) {
	if t.named {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held -= h.tokens
	t.balance.Spent += share.Spent
	t.balance.UngatedCalls += share.UngatedCalls
	if t.settled != nil {
		close(t.settled)
		t.settled = nil
	}
}
