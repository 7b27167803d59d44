package budget

import (
	"context"
	"sync"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/store"
)

// A run on another host spends tokens that its thread holds for it here. When those run short it
// gives back the rest and asks again, so no two runs wait for each other's.

// usualLoan is enough for most runs, and lets a default thread have over a hundred at a time.
const usualLoan = 8000

// An Entry is a call that another host has made.
type Entry struct {
	Call  store.Call
	Share store.Balance
}

// Usage returns the call's tokens.
func (e Entry) Usage() event.Usage {
	return event.Usage{Input: e.Call.Input, Cached: e.Call.Cached, Output: e.Call.Output, Estimated: e.Call.Estimated}
}

// Terms are what a run takes to another host.
type Terms struct {
	Thread  string
	Ceiling int
	Before  store.Balance // the thread's
	Lent    int           // what the run may have spent in all
}

// A Loan is the tokens that a thread holds for one such run.
type Loan struct {
	thread  *Thread
	run     string
	hold    hold
	entered int // of the run's entries, those that are in the ledger
	spent   int // by all of its entries
}

// Lend returns a loan of nothing yet. For a run that is taken up again, it notes what the ledger has.
func (t *Thread) Lend(ctx context.Context, run string, again bool) (l *Loan, err error) {
	if l = (&Loan{thread: t, run: run}); again {
		l.entered, err = t.ledger.Store.CountCalls(ctx, t.ID(), run)
	}
	return l, err
}

// Advance waits for a first hold, which spares the run from asking, and returns its tokens. There may be none.
func (l *Loan) Advance(ctx context.Context) int {
	l.hold, _ = l.thread.reserve(ctx, Call{MaxOutput: usualLoan, advance: true}) // the other host may need none
	return l.hold.tokens
}

// Renew ends the hold, waits for a new one that covers a call, and returns what the run may then have spent in all.
func (l *Loan) Renew(ctx context.Context, input, output int) (lent int, err error) {
	l.End(ctx)
	l.hold, err = l.thread.reserve(ctx, Call{Input: input, MaxOutput: max(output, usualLoan, l.spent)})
	return l.spent + l.hold.tokens, err
}

// Enter puts in the ledger those of all the run's entries that are not there.
func (l *Loan) Enter(ctx context.Context, entries []Entry) error {
	t := l.thread
	l.spent = 0
	for i, e := range entries {
		if l.spent += e.Share.Spent; i < l.entered {
			continue
		}
		e.Call.Thread, e.Call.Run, e.Call.ParentCost = t.ID(), l.run, t.parentPrices().Cost(e.Usage())
		if err := t.record(ctx, e, "", nil); err != nil {
			return err
		}
		t.count(e.Call.Input, e.Call.Tally)
		t.settle(hold{}, e.Share)
		l.entered++
	}
	return nil
}

// End gives back what is held.
func (l *Loan) End(ctx context.Context) {
	l.thread.release(ctx, l.hold)
	l.thread.settle(l.hold, store.Balance{})
	l.hold = hold{}
}

// A Lender is the way to the host that has the thread.
type Lender interface {
	Note(Entry)
	// Borrow is [Loan.Renew], once every entry so far has been entered.
	Borrow(ctx context.Context, input, output int) (lent int, _ error)
}

// A debt is the other side of a [Loan].
type debt struct {
	Terms
	lender Lender
	asking sync.Mutex
}

// Borrow returns the thread of one run for another host. earlier is what other attempts at it have spent.
func (l *Ledger) Borrow(terms Terms, earlier []Entry, lender Lender) *Thread {
	t := l.Thread("")
	t.debt, t.id = &debt{Terms: terms, lender: lender}, func() string { return terms.Thread }
	for _, e := range earlier {
		t.settle(hold{}, e.Share)
	}
	return t
}

func (t *Thread) tryOnLoan(ctx context.Context, c Call) (_ hold, retry <-chan struct{}, err error) {
	d := t.debt
	d.asking.Lock()
	defer d.asking.Unlock()
	t.mu.Lock()
	short := d.Lent-t.balance.Spent-t.held < c.Input*worstScale+c.MaxOutput
	if short && t.held > 0 {
		retry = t.nextSettled()
	}
	t.mu.Unlock()
	if short && retry == nil {
		d.Lent, err = d.lender.Borrow(ctx, c.Input, c.MaxOutput)
	}
	if retry != nil || err != nil {
		return hold{}, retry, err
	}
	return t.tryHere(c, min(d.Lent, t.ledger.Ceiling))
}
