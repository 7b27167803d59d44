// Package budget keeps the ledger of model calls, and holds each thread to its ceiling.
package budget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop/persona"
)

// ErrCeiling is the refusal of a call that its thread cannot pay for.
var ErrCeiling = errors.New("the thread's token budget is spent")

// A Ledger makes threads, and records their calls. Every field must be set.
type Ledger struct {
	Store   *store.Store
	Ceiling int
	// ParentPrices gives those of the parent of threads that have none of their own, or nil.
	ParentPrices func() *persona.Prices
}

// A Thread is the work that shares one ceiling. It is safe for concurrent use.
type Thread struct {
	ledger       *Ledger
	id           func() string
	named        bool // other processes may use it too, so its balance is the store's
	parentPrices func() *persona.Prices
	debt         *debt // set if it stands for a thread of another host

	mu      sync.Mutex
	balance store.Balance
	held    int
	tallies []store.Tally
	scale   float64       // reported over estimated input, in the last call
	settled chan struct{} // closed when a hold ends; nil if nobody waits
}

// Thread returns the thread of that name or, for an empty one, a new thread.
func (l *Ledger) Thread(name string) *Thread {
	id := sync.OnceValue(func() string { return cmp.Or(name, uuid.NewString()) })
	return &Thread{ledger: l, id: id, named: name != "", parentPrices: sync.OnceValue(l.ParentPrices)}
}

// Conversation is [Ledger.Thread] for one whose parent is known.
func (l *Ledger) Conversation(name string, parent *persona.Persona) *Thread {
	t := l.Thread(name)
	t.parentPrices = func() *persona.Prices { return parent.Prices }
	return t
}

// ID returns the thread's name in the ledger.
func (t *Thread) ID() string { return t.id() }

// Ceiling returns the tokens that it may spend.
func (t *Thread) Ceiling() int {
	if t.debt != nil {
		return t.debt.Ceiling
	}
	return t.ledger.Ceiling
}

// A Call is a request that is about to be sent.
type Call struct {
	Run, Workspace string
	Persona        *persona.Persona
	Input          int // tokens, estimated
	MaxOutput      int
	Embedding      bool // it is no attempt at a task, and no work that the parent could have done
	// Record, if not nil, is the run's. The run waits for it, and so for the ledger, before it writes, asks again or ends.
	Record *store.Record

	advance bool // it is a loan to a run that has not begun, so it leaves half for those that have
}

// Spend has send make the call, with a cap on output that the thread can pay for, and returns
// once the call is in the ledger. It waits while calls under way may need what is left.
func (t *Thread) Spend(ctx context.Context, c Call, send func(maxOutput int) (event.Usage, error)) error {
	h, err := t.admit(ctx, c)
	if err != nil {
		return err
	}
	var share store.Balance
	defer func() { t.settle(h, share) }()
	usage, err := send(h.maxOutput)
	if err != nil {
		t.release(ctx, h)
		return err
	}
	row := store.Call{At: time.Now(), Workspace: c.Workspace, Thread: t.ID(), Run: c.Run, Tally: store.Tally{
		Persona: c.Persona.Key, Model: c.Persona.Model, Calls: 1,
		Input: usage.Input, Cached: usage.Cached, Output: usage.Output, Estimated: usage.Estimated,
		Cost: c.Persona.Prices.Cost(usage), ParentCost: t.parentPrices().Cost(usage),
	}}
	if c.Persona.Role != persona.Local {
		share.Spent = usage.Input + usage.Output
	} else if row.Cost == nil {
		row.Cost = new(0.0)
	}
	if c.Embedding {
		row.ParentCost = row.Cost
	} else if !c.Persona.Role.Gated() {
		share.UngatedCalls = 1
	}
	t.count(c.Input, row.Tally)
	if t.debt != nil { // whose ledger it goes into
		t.debt.lender.Note(Entry{row, share})
		return nil
	}
	return t.record(ctx, Entry{row, share}, h.stored, c.Record)
}

// record puts a call in the store, if anyone could read it there.
func (t *Thread) record(ctx context.Context, e Entry, held store.Hold, with *store.Record) error {
	if !t.named && !t.ledger.Store.Lasting() {
		return nil
	}
	if err := t.ledger.Store.Record(ctx, e.Call, e.Share, held, with); err != nil {
		return fmt.Errorf("the call is not in the ledger: %w", err)
	}
	return nil
}

// release ends the store's side of a hold that no call has used.
func (t *Thread) release(ctx context.Context, h hold) {
	if h.stored != "" {
		_ = t.ledger.Store.Release(ctx, h.stored) // else it lapses
	}
}

func (t *Thread) count(estimate int, row store.Tally) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.scale = float64(row.Input) / float64(max(estimate, 1))
	i := slices.IndexFunc(t.tallies, func(sum store.Tally) bool {
		return sum.Persona == row.Persona && sum.Model == row.Model && (sum.Cost == nil) == (row.Cost == nil)
	})
	if i < 0 {
		t.tallies = append(t.tallies, row)
	} else {
		t.tallies[i] = plus(t.tallies[i], row)
	}
}

// Balance returns what the thread has used.
func (t *Thread) Balance(ctx context.Context) (store.Balance, error) {
	if t.named {
		return t.ledger.Store.Balance(ctx, t.ID())
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.debt != nil {
		return store.Balance{Spent: t.debt.Before.Spent + t.balance.Spent, UngatedCalls: t.debt.Before.UngatedCalls + t.balance.UngatedCalls}, nil
	}
	return t.balance, nil
}

// Record keeps a decision on an escalation.
func (t *Thread) Record(ctx context.Context, e event.Escalation) error {
	return t.ledger.Store.Decide(ctx, store.Decision{
		At: time.Now(), Thread: t.ID(), Run: e.Run, Persona: e.Persona, Allowed: e.Allowed, Rule: e.Rule,
	})
}
