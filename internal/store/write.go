package store

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
)

// maxBatch keeps a thousand runs from waiting for one commit, and then all working at once.
const maxBatch = 200

// A change is a write that waits for its commit.
type change struct {
	apply func(*batch) error
	done  func(error)
}

// A writer commits whatever is queued in one transaction, since a commit costs far more than a row.
type writer struct {
	mu      sync.Mutex
	queue   []change
	running bool

	// prepared outlasts a transaction. A nil statement is prepared once the only connection is free.
	prepared map[string]*sql.Stmt
}

// write returns once apply's changes are committed, even if ctx ends first. They are made whole
// or not at all. apply may be called twice, and must reach the file only through its batch.
func (s *Store) write(ctx context.Context, apply func(*batch) error) error {
	done := make(chan error, 1)
	s.enqueue(ctx, apply, func(err error) { done <- err })
	return <-done
}

// writeDurably is write for what must outlast a power cut too.
func (s *Store) writeDurably(ctx context.Context, apply func(*batch) error) error {
	db, err := s.open(uninterrupted(ctx))
	if err != nil {
		return err
	}
	s.syncing.Lock()
	defer s.syncing.Unlock()
	if _, err := db.ExecContext(uninterrupted(ctx), `PRAGMA synchronous = FULL`); err != nil {
		return err
	}
	defer db.ExecContext(uninterrupted(ctx), `PRAGMA synchronous = NORMAL`) //nolint:errcheck // writes would only be slower
	return s.write(ctx, apply)
}

// enqueue is write without the wait. Changes are committed in the order in which they were queued.
func (s *Store) enqueue(ctx context.Context, apply func(*batch) error, done func(error)) {
	db, err := s.open(uninterrupted(ctx))
	if err != nil {
		done(err)
		return
	}
	w := &s.writer
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = append(w.queue, change{apply, func(err error) {
		if err != nil {
			err = fmt.Errorf("writing to the store in %s: %w", s.dir, err)
		}
		done(err)
	}})
	if !w.running {
		w.running = true
		go w.drain(db)
	}
}

// flush returns when all that was queued before it is committed.
func (w *writer) flush() {
	done := make(chan struct{})
	w.mu.Lock()
	if w.running {
		w.queue = append(w.queue, change{func(*batch) error { return nil }, func(error) { close(done) }})
	} else {
		close(done)
	}
	w.mu.Unlock()
	<-done
}

func (w *writer) drain(db *sql.DB) {
	for {
		w.mu.Lock()
		changes := w.queue[:min(len(w.queue), maxBatch)]
		if w.queue, w.running = w.queue[len(changes):], len(changes) > 0; len(w.queue) == 0 {
			w.queue = nil
		}
		w.mu.Unlock()
		if len(changes) == 0 {
			return
		}
		refused, err := w.commit(db, changes)
		for _, c := range changes {
			if refused && len(changes) > 1 { // one that fails must not take the others with it
				_, err = w.commit(db, []change{c})
			}
			c.done(err)
		}
	}
}

// commit reports, beside its error, whether that came from one of the changes.
func (w *writer) commit(db *sql.DB, changes []change) (refused bool, _ error) {
	ctx := context.Background()
	for statement, prepared := range w.prepared {
		if prepared == nil {
			w.prepared[statement], _ = db.PrepareContext(ctx, statement) // its next use reports a failure
		}
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return false, err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after Commit
	b := &batch{ctx: ctx, tx: tx, prepared: w.prepared, statements: map[string]*sql.Stmt{}, shares: map[string]Balance{}}
	for _, c := range changes {
		if err := c.apply(b); err != nil {
			return true, err
		}
	}
	if err := b.addShares(); err != nil {
		return false, err
	}
	return false, tx.Commit()
}

// A batch is a transaction that prepares each statement once.
type batch struct {
	ctx        context.Context
	tx         *sql.Tx
	prepared   map[string]*sql.Stmt // the writer's
	statements map[string]*sql.Stmt // closed with tx
	shares     map[string]Balance   // by thread, still to be added
}

func (b *batch) exec(statement string, args ...any) (_ sql.Result, err error) {
	if b.statements[statement] == nil {
		if prepared := b.prepared[statement]; prepared != nil {
			b.statements[statement] = b.tx.StmtContext(b.ctx, prepared)
		} else if b.statements[statement], err = b.tx.PrepareContext(b.ctx, statement); err != nil {
			return nil, err
		} else {
			b.prepared[statement] = nil
		}
	}
	return b.statements[statement].ExecContext(b.ctx, args...)
}

// exec is write for one statement.
func (s *Store) exec(ctx context.Context, statement string, args ...any) (result sql.Result, _ error) {
	err := s.write(ctx, func(b *batch) (err error) {
		result, err = b.exec(statement, args...)
		return err
	})
	return result, err
}

// selectAll returns the rows of a query. fields says where the columns of each go.
func selectAll[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, args ...any) ([]T, error) {
	db, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	return scanAll(uninterrupted(ctx), db, fields, query, args...)
}

// A querier is the store's connection, or a batch's transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func scanAll[T any](ctx context.Context, from querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// column is selectAll's fields for a query of one column.
func column[T any](value *T) []any { return []any{value} }
