package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

const ledgerSchema = `
CREATE TABLE calls (
	at          INTEGER NOT NULL, -- milliseconds since 1970, as every time here
	workspace   TEXT NOT NULL,
	thread      TEXT NOT NULL,
	run         TEXT NOT NULL,
	persona     TEXT NOT NULL,
	model       TEXT NOT NULL,
	input       INTEGER NOT NULL,
	cached      INTEGER NOT NULL,
	output      INTEGER NOT NULL,
	estimated   INTEGER NOT NULL,
	cost        REAL,
	parent_cost REAL
);
CREATE INDEX calls_by_thread ON calls (thread);
CREATE TABLE threads (
	thread        TEXT PRIMARY KEY,
	spent         INTEGER NOT NULL,
	ungated_calls INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE holds (
	id      TEXT PRIMARY KEY,
	thread  TEXT NOT NULL,
	tokens  INTEGER NOT NULL,
	expires INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE decisions (
	at      INTEGER NOT NULL,
	thread  TEXT NOT NULL,
	run     TEXT NOT NULL,
	persona TEXT NOT NULL,
	allowed INTEGER NOT NULL,
	rule    TEXT NOT NULL
);`

// A Tally counts model calls. A cost is in dollars, and nil where no price is known.
type Tally struct {
	Persona    string   `json:"persona,omitempty"`
	Model      string   `json:"model,omitempty"`
	Calls      int      `json:"calls"`
	Input      int      `json:"input"`
	Cached     int      `json:"cached"`
	Output     int      `json:"output"`
	Estimated  bool     `json:"estimated"`
	Cost       *float64 `json:"cost"`
	ParentCost *float64 `json:"parent_cost"` // of the same tokens on the parent's model
}

// A Call is a row of the ledger.
type Call struct {
	At        time.Time `json:"at"`
	Workspace string    `json:"workspace"`
	Thread    string    `json:"thread"`
	Run       string    `json:"run"`
	Tally
}

// A Balance is what a thread has used of its ceiling.
type Balance struct {
	Spent        int // tokens that count against it
	UngatedCalls int
}

// A Hold sets tokens aside for a call that is under way. The zero Hold is none.
type Hold string

// Record adds a call to the ledger and its share to the thread's balance, and ends its hold.
// With a run's record, which may be nil, it leaves the wait to that.
func (s *Store) Record(ctx context.Context, c Call, share Balance, hold Hold, with *Record) error {
	apply := func(b *batch) error {
		_, err := b.exec(`INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, c.At.UnixMilli(), c.Workspace, c.Thread,
			c.Run, c.Persona, c.Model, c.Input, c.Cached, c.Output, c.Estimated, c.Cost, c.ParentCost)
		sum := b.shares[c.Thread]
		b.shares[c.Thread] = Balance{sum.Spent + share.Spent, sum.UngatedCalls + share.UngatedCalls}
		if err == nil && hold != "" {
			_, err = b.exec(release, hold)
		}
		return err
	}
	if with != nil {
		return with.write(ctx, false, apply)
	}
	return s.write(ctx, apply)
}

// addShares brings the threads' balances up to date, with one statement for all the calls of each.
func (b *batch) addShares() error {
	for thread, share := range b.shares {
		if _, err := b.exec(`INSERT INTO threads VALUES (?1, ?2, ?3) ON CONFLICT DO
			UPDATE SET spent = spent + ?2, ungated_calls = ungated_calls + ?3`, thread, share.Spent, share.UngatedCalls); err != nil {
			return err
		}
	}
	return nil
}

const release = `DELETE FROM holds WHERE id = ?`

// Release ends the hold of a call that failed.
func (s *Store) Release(ctx context.Context, hold Hold) error {
	_, err := s.exec(ctx, release, hold)
	return err
}

// Hold sets aside as many tokens as decide asks for, given what every process has spent and holds
// on the thread. The hold lapses at expires, in case this process is killed.
func (s *Store) Hold(ctx context.Context, thread string, expires time.Time, decide func(spent, held int) int) (hold Hold, _ error) {
	err := s.write(ctx, func(b *batch) error {
		if _, err := b.exec(`DELETE FROM holds WHERE expires < ?`, time.Now().UnixMilli()); err != nil {
			return err
		}
		var spent, held int
		err := b.tx.QueryRowContext(b.ctx, `SELECT (SELECT coalesce(sum(spent), 0) FROM threads WHERE thread = ?1),
			(SELECT coalesce(sum(tokens), 0) FROM holds WHERE thread = ?1)`, thread).Scan(&spent, &held)
		if hold = ""; err != nil {
			return err
		}
		if tokens := decide(spent+b.shares[thread].Spent, held); tokens > 0 {
			hold = Hold(uuid.NewString())
			_, err = b.exec(`INSERT INTO holds VALUES (?, ?, ?, ?)`, hold, thread, tokens, expires.UnixMilli())
		}
		return err
	})
	return hold, err
}

// Balance returns a thread's, which is zero if it has made no call.
func (s *Store) Balance(ctx context.Context, thread string) (Balance, error) {
	rows, err := selectAll(ctx, s, func(b *Balance) []any { return []any{&b.Spent, &b.UngatedCalls} },
		`SELECT spent, ungated_calls FROM threads WHERE thread = ?`, thread)
	return append(rows, Balance{})[0], err
}

// CountCalls returns how many rows of the ledger are a run's.
func (s *Store) CountCalls(ctx context.Context, thread, run string) (int, error) {
	counts, err := selectAll(ctx, s, column[int], `SELECT count(*) FROM calls WHERE thread = ? AND run = ?`, thread, run)
	return append(counts, 0)[0], err
}

// A Filter selects from the ledger. The zero Filter takes all of it.
type Filter struct {
	Thread string
	Since  time.Time
}

func (f Filter) where() (string, []any) {
	if f.Thread == "" {
		return ` WHERE at >= ?`, []any{f.Since.UnixMilli()}
	}
	return ` WHERE at >= ? AND thread = ?`, []any{f.Since.UnixMilli(), f.Thread}
}

func (t *Tally) fields() []any {
	return []any{&t.Persona, &t.Model, &t.Calls, &t.Input, &t.Cached, &t.Output, &t.Estimated, &t.Cost, &t.ParentCost}
}

// Tallies sums the calls by persona and model. Those with a price are kept apart from those without.
func (s *Store) Tallies(ctx context.Context, f Filter) ([]Tally, error) {
	where, args := f.where()
	return selectAll(ctx, s, (*Tally).fields, `SELECT persona, model, count(*), sum(input), sum(cached), sum(output), max(estimated),
		sum(cost), sum(parent_cost) FROM calls`+where+` GROUP BY 1, 2, cost IS NULL, parent_cost IS NULL ORDER BY 1, 2`, args...)
}

// Calls returns the ledger's rows, oldest first.
func (s *Store) Calls(ctx context.Context, f Filter) ([]Call, error) {
	where, args := f.where()
	return selectAll(ctx, s, func(c *Call) []any {
		return append(c.fields(), (*instant)(&c.At), &c.Workspace, &c.Thread, &c.Run)
	}, `SELECT persona, model, 1, input, cached, output, estimated, cost, parent_cost, at, workspace, thread, run
		FROM calls`+where+` ORDER BY rowid`, args...)
}

// A Decision says whether a run could go to a gated persona, and by which rule.
type Decision struct {
	At      time.Time `json:"at"`
	Thread  string    `json:"thread"`
	Run     string    `json:"run"`
	Persona string    `json:"persona"`
	Allowed bool      `json:"allowed"`
	Rule    string    `json:"rule"`
}

// Decide records a decision.
func (s *Store) Decide(ctx context.Context, d Decision) error {
	_, err := s.exec(ctx, `INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?)`, d.At.UnixMilli(), d.Thread, d.Run, d.Persona, d.Allowed, d.Rule)
	return err
}

// Decisions returns those that were recorded, oldest first.
func (s *Store) Decisions(ctx context.Context, f Filter) ([]Decision, error) {
	where, args := f.where()
	return selectAll(ctx, s, func(d *Decision) []any {
		return []any{(*instant)(&d.At), &d.Thread, &d.Run, &d.Persona, &d.Allowed, &d.Rule}
	}, `SELECT * FROM decisions`+where+` ORDER BY rowid`, args...)
}

// An instant reads a time from its column.
type instant time.Time

func (i *instant) Scan(column any) error {
	milliseconds, _ := column.(int64)
	*i = instant(time.UnixMilli(milliseconds))
	return nil
}
