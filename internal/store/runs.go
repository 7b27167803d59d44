package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const runSchema = `
CREATE TABLE runs (
	seq         INTEGER PRIMARY KEY,
	id          TEXT NOT NULL UNIQUE,
	workspace   TEXT NOT NULL,
	requester   TEXT NOT NULL,
	fingerprint TEXT,             -- of a keyed run
	status      TEXT NOT NULL,
	owner       TEXT,             -- the process that runs it, or that has yet to announce it
	ended       INTEGER,
	unannounced INTEGER NOT NULL,
	crashes     INTEGER NOT NULL, -- resumes since it last had more steps than crash_steps
	crash_steps INTEGER NOT NULL,
	info        TEXT NOT NULL,    -- JSON
	task        TEXT NOT NULL,
	value       TEXT NOT NULL
);
CREATE INDEX runs_by_fingerprint ON runs (fingerprint) WHERE fingerprint IS NOT NULL;
CREATE INDEX runs_by_end ON runs (ended);
CREATE INDEX runs_unannounced ON runs (workspace, requester) WHERE unannounced;
CREATE TABLE steps (
	run      INTEGER NOT NULL,
	n        INTEGER NOT NULL,
	at       INTEGER NOT NULL,
	kind     TEXT NOT NULL,
	request  TEXT NOT NULL,
	response TEXT NOT NULL,
	altered  INTEGER NOT NULL,
	PRIMARY KEY (run, n)
);`

// Interrupted is the status of a run whose process went away.
const Interrupted = "interrupted"

// A Run is what is known of one. Its texts hold no secrets.
type Run struct {
	ID        string `json:"id"`
	Key       string `json:"key"`
	Name      string `json:"name"`
	Label     string `json:"label,omitempty"`
	Status    string `json:"status"`
	Goal      string `json:"goal"` // its start
	Persona   string `json:"persona"`
	Model     string `json:"model"`
	Provider  string `json:"provider"`
	Workspace string `json:"workspace"`
	Thread    string `json:"thread"`
	Requester string `json:"requester,omitempty"` // a run's id, or the name of a session
	Depth     int    `json:"depth"`
	Queue     string `json:"queue,omitempty"`      // if it was sent to one
	Worker    string `json:"worker,omitempty"`     // that took it from there
	WorkerRun string `json:"worker_run,omitempty"` // its id on that, which has the transcript
	Lost      bool   `json:"lost,omitempty"`       // with its worker, after it may have written

	Created time.Time `json:"created"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`

	Digest    string   `json:"digest,omitempty"`
	Kind      string   `json:"error_kind,omitempty"`
	Error     string   `json:"error,omitempty"`
	Turns     int      `json:"turns"`
	Input     int      `json:"input_tokens"`
	Output    int      `json:"output_tokens"`
	Cost      *float64 `json:"cost"`
	ToolCalls int      `json:"tool_calls"`
	Files     []string `json:"files_changed,omitempty"`
	Writers   []string `json:"other_writers,omitempty"` // tools that it called, which may have changed more
	Cleanup   bool     `json:"cleanup,omitempty"`       // it is archived as soon as it is announced
}

// A Row is a run with all that is stored of it but its steps.
type Row struct {
	Run
	Task, Value string // empty if they are not kept
	Unannounced bool

	seq int64
}

const rowColumns = `seq, info, status, ended, unannounced, task, value FROM runs `

// scannedRow has the columns that are newer than info, which only the run's own process writes.
type scannedRow struct {
	Row
	info, status string
	ended        sql.NullInt64
}

func (r *scannedRow) fields() []any {
	return []any{&r.seq, &r.info, &r.status, &r.ended, &r.Unannounced, &r.Task, &r.Value}
}

func (r *scannedRow) row() (Row, error) {
	err := json.Unmarshal([]byte(r.info), &r.Run)
	if r.Status = r.status; r.ended.Valid && r.Ended.IsZero() {
		r.Ended = time.UnixMilli(r.ended.Int64)
	}
	return r.Row, err
}

func (s *Store) rows(ctx context.Context, columns, where string, args ...any) ([]Row, error) {
	scanned, err := selectAll(ctx, s, (*scannedRow).fields, "SELECT "+columns+where, args...)
	rows := make([]Row, len(scanned))
	for i := 0; i < len(rows) && err == nil; i++ {
		rows[i], err = scanned[i].row()
	}
	return rows, err
}

// A RunFilter selects runs. Its zero value takes them all.
type RunFilter struct {
	Workspace, Requester string
	// EndedAfter leaves out the archived: those that ended before it, or were cleaned up.
	// One that was interrupted stays until it is resumed or pruned.
	EndedAfter time.Time
}

// Runs returns those that f selects, oldest first, without their tasks and values.
func (s *Store) Runs(ctx context.Context, f RunFilter) ([]Row, error) {
	if err := s.reap(ctx); err != nil {
		return nil, err
	}
	return s.rows(ctx, `seq, info, status, ended, unannounced, '', '' FROM runs `, `WHERE ?1 IN ('', workspace) AND ?2 IN ('', requester) AND
		(?3 OR ended IS NULL OR status = 'interrupted' OR ended > ?4 AND (unannounced OR info ->> 'cleanup' IS NULL)) ORDER BY seq`,
		f.Workspace, f.Requester, f.EndedAfter.IsZero(), f.EndedAfter.UnixMilli())
}

// FindRun returns the run whose id starts with prefix or else, of those with that name, the latest.
func (s *Store) FindRun(ctx context.Context, prefix string) (Row, error) {
	err := s.reap(ctx)
	var rows []Row
	const shortest = 4 // so that a name such as "a" is no prefix
	if err == nil && len(prefix) >= shortest {
		rows, err = s.rows(ctx, rowColumns, `WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2`, prefix)
	}
	if err == nil && len(rows) == 0 && prefix != "" {
		rows, err = s.rows(ctx, rowColumns, `WHERE ?1 IN (info ->> 'name', info ->> 'key', 'last') ORDER BY seq DESC LIMIT 1`, prefix)
	}
	switch {
	case err != nil:
		return Row{}, err
	case len(rows) == 0:
		return Row{}, fmt.Errorf("there is no run %q; errand runs --all lists them", prefix)
	case len(rows) > 1:
		return Row{}, fmt.Errorf("the ids of several runs start with %q; give more of it", prefix)
	}
	return rows[0], nil
}

// Keyed returns the latest run with a fingerprint. Its ID is empty if there is none.
func (s *Store) Keyed(ctx context.Context, fingerprint string) (Row, error) {
	err := s.reap(ctx)
	if err != nil {
		return Row{}, err
	}
	rows, err := s.rows(ctx, rowColumns, `WHERE fingerprint = ? ORDER BY seq DESC LIMIT 1`, fingerprint)
	return append(rows, Row{})[0], err
}

// Inherit makes this process the one to announce a requester's runs that have ended unannounced,
// and whose own process is gone. It returns them.
func (s *Store) Inherit(ctx context.Context, workspace, requester string) (inherited []Row, _ error) {
	const pending = `WHERE unannounced AND workspace = ?1 AND requester = ?2 AND ended IS NOT NULL`
	err := s.reap(ctx)
	var owners []string
	if err == nil {
		owners, err = selectAll(ctx, s, column[string], `SELECT DISTINCT owner FROM runs `+pending, workspace, requester)
	}
	if err != nil || len(owners) == 0 {
		return nil, err
	}
	me, err := s.self()
	for _, owner := range owners {
		if err == nil && !s.isAlive(owner) {
			_, err = s.exec(ctx, `UPDATE runs SET owner = ?3 `+pending+` AND owner = ?4`, workspace, requester, me, owner)
		}
	}
	if err != nil {
		return nil, err
	}
	return s.rows(ctx, rowColumns, pending+` AND owner = ?3 ORDER BY ended`, workspace, requester, me)
}

// Announced notes, without waiting, that a run's requester has heard of its end.
func (s *Store) Announced(ctx context.Context, id string) {
	s.enqueue(ctx, func(b *batch) error { return b.announced(id) }, func(error) {}) // at worst it is announced again after a restart
}

func (b *batch) announced(id string) error {
	_, err := b.exec(`UPDATE runs SET unannounced = 0 WHERE id = ?`, id)
	return err
}

// Prune removes the runs that ended before a time, and returns how many. Of a keyed run that
// succeeded or was lost it removes only the steps, unless keyed is set. Memories and the ledger stay.
func (s *Store) Prune(ctx context.Context, before time.Time, keyed bool) (count int64, _ error) {
	err := s.reap(ctx)
	if err == nil {
		err = s.write(ctx, func(b *batch) error {
			const old = `FROM runs WHERE ended < ?1`
			_, err := b.exec(`DELETE FROM steps WHERE run IN (SELECT seq `+old+`)`, before.UnixMilli())
			result, otherErr := b.exec(`DELETE `+old+` AND (?2 OR fingerprint IS NULL OR status != 'ok' AND info ->> 'lost' IS NULL)`, before.UnixMilli(), keyed)
			if err = errors.Join(err, otherErr); err == nil {
				count, err = result.RowsAffected()
			}
			return err
		})
	}
	db, openErr := s.open(ctx)
	if err = errors.Join(err, openErr); err == nil {
		_, err = db.ExecContext(uninterrupted(ctx), `VACUUM; PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	return count, err
}
