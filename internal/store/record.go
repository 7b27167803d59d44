package store

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// A Step is one thing that happened in a run.
type Step struct {
	At       time.Time `json:"at"`
	Kind     string    `json:"kind"`
	Request  string    `json:"request"`
	Response string    `json:"response"`
	Altered  bool      `json:"altered,omitempty"` // it is not what the run saw, so the run cannot be replayed
}

// A Record writes one run. Writes are committed in order, so waiting for one waits for all before it.
type Record struct {
	store   *Store
	seq     int64 // set and read by the writer
	steps   int
	pending sync.WaitGroup
	failed  atomic.Pointer[error]
}

// ErrTaken reports that another process, or another call, got to a run first.
var ErrTaken = errors.New("another process is running it")

// NewRecord adds a run. A keyed one is refused with [ErrTaken] unless after is still the latest with its fingerprint.
func (s *Store) NewRecord(ctx context.Context, row Row, fingerprint string, after Row) (*Record, error) {
	owner, err := s.self()
	if err != nil {
		return nil, err
	}
	r := &Record{store: s}
	return r, r.write(ctx, fingerprint != "", func(b *batch) error {
		var latest int64
		if fingerprint != "" {
			if err := b.tx.QueryRowContext(b.ctx, `SELECT coalesce(max(seq), 0) FROM runs WHERE fingerprint = ?`, fingerprint).Scan(&latest); err != nil {
				return err
			} else if latest != after.seq {
				return ErrTaken
			}
		}
		info, _ := json.Marshal(row.Run) // it is plain data
		result, err := b.exec(`INSERT INTO runs VALUES (NULL, ?, ?, ?, nullif(?, ''), ?, ?, NULL, ?, 0, 0, ?, ?, '')`,
			row.ID, row.Workspace, row.Requester, fingerprint, row.Status, owner, row.Unannounced, string(info), row.Task)
		if err == nil {
			r.seq, err = result.LastInsertId()
		}
		return err
	})
}

// Claim makes an interrupted run this process's, queued again. It returns its steps, and how often
// in a row it has been claimed without gaining one.
func (s *Store) Claim(ctx context.Context, row Row) (_ *Record, steps []Step, crashes int, _ error) {
	owner, err := s.self()
	if err != nil {
		return nil, nil, 0, err
	}
	err = s.write(ctx, func(b *batch) error {
		rows, err := b.tx.QueryContext(b.ctx, `UPDATE runs SET status = 'queued', owner = ?2, ended = NULL, unannounced = ?3,
			crashes = iif(crash_steps = counted, crashes + 1, 1), crash_steps = counted
			FROM (SELECT count(*) AS counted FROM steps WHERE run = ?1) WHERE seq = ?1 AND status = 'interrupted' RETURNING crashes`,
			row.seq, owner, row.Unannounced)
		if err != nil {
			return err
		}
		defer rows.Close()
		if !rows.Next() {
			return errors.Join(ErrTaken, rows.Err())
		}
		return rows.Scan(&crashes)
	})
	if err == nil {
		steps, err = s.Steps(ctx, row)
	}
	return &Record{store: s, seq: row.seq, steps: len(steps)}, steps, crashes, err
}

// Steps returns those of a run, in order.
func (s *Store) Steps(ctx context.Context, row Row) ([]Step, error) {
	return selectAll(ctx, s, func(s *Step) []any { return []any{(*instant)(&s.At), &s.Kind, &s.Request, &s.Response, &s.Altered} },
		`SELECT at, kind, request, response, altered FROM steps WHERE run = ? ORDER BY n`, row.seq)
}

// Update replaces what is known of the run. With an end, it waits, and keeps the value too.
func (r *Record) Update(ctx context.Context, run Run, value string) error {
	var ended *int64
	if !run.Ended.IsZero() {
		ended = new(run.Ended.UnixMilli())
	}
	info, _ := json.Marshal(run) // it is plain data
	apply := func(b *batch) error {
		_, err := b.exec(`UPDATE runs SET status = ?, ended = ?, info = ?, value = ? WHERE seq = ?`, run.Status, ended, string(info), value, r.seq)
		return err
	}
	if ended != nil {
		return r.write(ctx, true, apply)
	}
	r.store.enqueue(ctx, apply, func(error) {}) // no Sync waits for it, since only lists read it and the end replaces it
	return r.failure()
}

// Add appends a step.
func (r *Record) Add(ctx context.Context, s Step, wait bool) error {
	n := r.steps
	r.steps++
	return r.write(ctx, wait, func(b *batch) error {
		_, err := b.exec(`INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?)`, r.seq, n, s.At.UnixMilli(), s.Kind, s.Request, s.Response, s.Altered)
		return err
	})
}

// Sync waits for the writes so far, and returns the first that failed.
func (r *Record) Sync() error {
	r.pending.Wait()
	return r.failure()
}

func (r *Record) failure() error {
	if err := r.failed.Load(); err != nil {
		return *err
	}
	return nil
}

// write returns the failure of this write, if it waits, or of any before it.
func (r *Record) write(ctx context.Context, wait bool, apply func(*batch) error) error {
	r.pending.Add(1)
	r.store.enqueue(ctx, apply, func(err error) {
		if err != nil {
			r.failed.CompareAndSwap(nil, &err)
		}
		r.pending.Done()
	})
	if wait {
		return r.Sync()
	}
	return r.failure()
}
