// Package store keeps what outlasts a process, in one SQLite file that processes can share.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/cenkalti/backoff/v5"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// File is the store's name in its folder.
const File = "errand.db"

// migrations[i] takes a file from version i to the next. One that was released never changes.
var migrations = []string{
	`CREATE TABLE plugin_values (
		plugin TEXT NOT NULL,
		key    TEXT NOT NULL,
		value  TEXT NOT NULL, -- JSON
		PRIMARY KEY (plugin, key)
	) WITHOUT ROWID`,
	ledgerSchema + conversationSchema + memorySchema + runSchema + leaseSchema + receiptSchema,
}

// A Store opens its file on first use. It is safe for concurrent use.
type Store struct {
	dir     string
	writer  writer
	syncing sync.Mutex // while commits reach the disk

	mu    sync.Mutex
	db    *sql.DB
	owner string // this process's name, once it has runs
	lock  *os.File
}

// New returns the store in a folder. With no folder, it lasts only until Close.
func New(dir string) *Store {
	return &Store{dir: dir, writer: writer{prepared: map[string]*sql.Stmt{}}}
}

// Lasting reports whether the store has a file.
func (s *Store) Lasting() bool { return s.dir != "" }

// Check opens the store, and reports why it cannot be used.
func (s *Store) Check(ctx context.Context) error {
	_, err := s.open(ctx)
	return err
}

// Close closes the file, if it was opened.
func (s *Store) Close() error {
	s.writer.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lock != nil {
		defer s.lock.Close()
		defer os.Remove(s.lock.Name())
	}
	if s.db == nil {
		return nil
	}
	return s.db.Close()
}

func (s *Store) open(ctx context.Context) (*sql.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db != nil {
		return s.db, nil
	}
	source, err := s.source()
	if err == nil {
		// SQLite does not wait for another process that is switching the file to WAL.
		s.db, err = backoff.Retry(ctx, func() (*sql.DB, error) {
			db, err := connect(ctx, source)
			if e, ok := errors.AsType[*sqlite.Error](err); err != nil && (!ok || e.Code()&0xff != codes.SQLITE_BUSY) {
				err = backoff.Permanent(err)
			}
			return db, err
		}, backoff.WithMaxTries(5))
	}
	if err != nil {
		return nil, fmt.Errorf("opening the store in %s: %w; --state names another folder", s.dir, err)
	}
	return s.db, nil
}

// source makes the file, for its owner alone; SQLite gives its other files the same mode.
func (s *Store) source() (string, error) {
	if s.dir == "" {
		return ":memory:", nil
	}
	path, err := filepath.Abs(filepath.Join(s.dir, File))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return "", err
	}
	// Only a new one is opened: closing a file drops the locks that this process holds on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}
	const settings = "_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_txlock=immediate"
	return (&url.URL{Scheme: "file", Path: path, RawQuery: settings}).String(), nil
}

func connect(ctx context.Context, source string) (*sql.DB, error) {
	db, err := sql.Open("sqlite", source)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := migrate(uninterrupted(ctx), db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// uninterrupted is for statements, which are short. Cancelling one discards the
// connection, and with it a store that is only in memory.
func uninterrupted(ctx context.Context) context.Context { return context.WithoutCancel(ctx) }

func migrate(ctx context.Context, db *sql.DB) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after Commit
	var version int
	if err := tx.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if version > len(migrations) {
		return fmt.Errorf("a newer errand wrote it (version %d), so upgrade this one", version)
	}
	for i := version; i < len(migrations); i++ {
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s; PRAGMA user_version = %d", migrations[i], i+1)); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// Place returns the name under which a workspace's memories and conversations are kept, whichever link led to it.
func Place(workspace string) string {
	if resolved, err := filepath.EvalSymlinks(workspace); err == nil {
		return resolved
	}
	return workspace
}
