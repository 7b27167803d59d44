package store

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
)

// A change is a write that waits for its commit.
type change struct {
	apply func(*batch) error
	done  chan error
}

// A writer commits whatever is queued in one transaction, since a commit costs far more than a row.
type writer struct {
	mu      sync.Mutex
	queue   []change
	running bool
	idle    sync.WaitGroup
}

// write returns once apply's changes are committed, even if ctx ends first. They are made whole
// or not at all. apply may be called twice, and must reach the file only through its batch.
func (s *Store) write(ctx context.Context, apply func(*batch) error) error {
	db, err := s.open(uninterrupted(ctx))
	if err != nil {
		return err
	}
	c, w := change{apply, make(chan error, 1)}, &s.writer
	w.mu.Lock()
	if w.queue = append(w.queue, c); !w.running {
		w.running = true
		w.idle.Go(func() { w.drain(db) })
	}
	w.mu.Unlock()
	if err := <-c.done; err != nil {
		return fmt.Errorf("writing to the store in %s: %w", s.dir, err)
	}
	return nil
}

func (w *writer) drain(db *sql.DB) {
	for {
		w.mu.Lock()
		changes := w.queue
		w.queue, w.running = nil, len(changes) > 0
		w.mu.Unlock()
		if len(changes) == 0 {
			return
		}
		refused, err := commit(db, changes)
		for _, c := range changes {
			if refused && len(changes) > 1 { // one that fails must not take the others with it
				_, err = commit(db, []change{c})
			}
			c.done <- err
		}
	}
}

// commit reports, beside its error, whether that came from one of the changes.
func commit(db *sql.DB, changes []change) (refused bool, _ error) {
	ctx := context.Background()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return false, err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after Commit
	b := &batch{ctx: ctx, tx: tx, statements: map[string]*sql.Stmt{}}
	for _, c := range changes {
		if err := c.apply(b); err != nil {
			return true, err
		}
	}
	return false, tx.Commit()
}

// A batch is a transaction that prepares each statement once.
type batch struct {
	ctx        context.Context
	tx         *sql.Tx
	statements map[string]*sql.Stmt // closed with tx
}

func (b *batch) exec(statement string, args ...any) (_ sql.Result, err error) {
	prepared := b.statements[statement]
	if prepared == nil {
		if prepared, err = b.tx.PrepareContext(b.ctx, statement); err != nil {
			return nil, err
		}
		b.statements[statement] = prepared
	}
	return prepared.ExecContext(b.ctx, args...)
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
	rows, err := db.QueryContext(uninterrupted(ctx), query, args...)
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
