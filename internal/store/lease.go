package store

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

const leaseSchema = `
CREATE TABLE leases (
	token     INTEGER PRIMARY KEY AUTOINCREMENT,
	workspace TEXT NOT NULL,
	owner     TEXT NOT NULL,
	epoch     INTEGER NOT NULL,
	paths     TEXT NOT NULL, -- JSON
	expires   INTEGER NOT NULL,
	phase     INTEGER NOT NULL,
	plan      BLOB           -- of a stage.Commit
);
CREATE TABLE epochs (
	workspace TEXT PRIMARY KEY,
	epoch     INTEGER NOT NULL
) WITHOUT ROWID;`

// A Phase is how far the holder of a lease has come. Past the first, the lease does not expire.
type Phase int

// The phases, with what is left to do if the holder dies.
const (
	Held       Phase = iota // nothing
	Committing              // undo its plan
	Committed               // tidy up after it
)

// A Lease is the right to change some paths of a workspace.
type Lease struct {
	Token     int64 // greater than any before it
	Epoch     int64 // counts the workspace's leases
	Owner     string
	Workspace string
	Paths     []string
	Expires   time.Time
	Phase     Phase
	Plan      []byte
}

// The refusals of a lease.
var (
	ErrHeld = errors.New("another swarm holds a lease")
	ErrLost = errors.New("the lease has passed to another swarm")
)

const leaseColumns = `token, epoch, owner, workspace, paths, expires, phase`

func (l *Lease) fields() []any {
	return []any{&l.Token, &l.Epoch, &l.Owner, &l.Workspace, inJSON[[]string]{&l.Paths}, (*instant)(&l.Expires), &l.Phase}
}

// inJSON reads a value from a column that has it as JSON.
type inJSON[T any] struct{ value *T }

func (j inJSON[T]) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), j.value)
}

// TakeLease takes all of want's paths or none. It ends the leases in its way that have expired or
// whose process is gone. With [ErrHeld] it returns one that it cannot end.
func (s *Store) TakeLease(ctx context.Context, want Lease, inTheWay func(Lease) bool) (lease Lease, err error) {
	if want.Owner, err = s.self(); err != nil {
		return lease, err
	}
	var refusal error
	err = s.write(ctx, func(b *batch) error {
		held, err := scanAll(b.ctx, b.tx, (*Lease).fields, `SELECT `+leaseColumns+` FROM leases`)
		for _, other := range held {
			switch alive := s.isAlive(other.Owner); {
			case err != nil:
			case other.Phase == Held && (!alive || inTheWay(other) && other.Expires.Before(time.Now())):
				_, err = b.exec(`DELETE FROM leases WHERE token = ?`, other.Token)
			case inTheWay(other):
				lease, refusal = other, ErrHeld
				return nil
			}
		}
		if lease, refusal = want, nil; err == nil {
			err = b.tx.QueryRowContext(b.ctx, `INSERT INTO epochs VALUES (?, 1) ON CONFLICT DO UPDATE SET epoch = epoch + 1 RETURNING epoch`,
				want.Workspace).Scan(&lease.Epoch)
		}
		if err != nil {
			return err
		}
		paths, _ := json.Marshal(want.Paths) // they are strings
		return b.tx.QueryRowContext(b.ctx, `INSERT INTO leases VALUES (NULL, ?, ?, ?, ?, ?, 0, NULL) RETURNING token`,
			want.Workspace, want.Owner, lease.Epoch, string(paths), want.Expires.UnixMilli()).Scan(&lease.Token)
	})
	return lease, errors.Join(err, refusal)
}

// fenced changes a lease only while it is still its holder's.
func (b *batch) fenced(l Lease, assignment string, value any) error {
	result, err := b.exec(`UPDATE leases SET `+assignment+` WHERE token = ? AND owner = ?`, value, l.Token, l.Owner)
	if err != nil {
		return err
	}
	if count, err := result.RowsAffected(); err != nil || count > 0 {
		return err
	}
	return ErrLost
}

// Renew moves a lease's expiry.
func (s *Store) Renew(ctx context.Context, l Lease, expires time.Time) error {
	return s.write(ctx, func(b *batch) error { return b.fenced(l, `expires = ?`, expires.UnixMilli()) })
}

// BeginCommit lets one holder at a time change a workspace. With [ErrHeld] it returns the one that does.
func (s *Store) BeginCommit(ctx context.Context, l Lease) (other Lease, _ error) {
	err := s.write(ctx, func(b *batch) error {
		busy, err := scanAll(b.ctx, b.tx, (*Lease).fields, `SELECT `+leaseColumns+` FROM leases WHERE phase > 0`)
		if err == nil {
			err = b.fenced(l, `phase = ?`, Committing)
		}
		for _, other = range busy {
			if err == nil && (Within(other.Workspace, l.Workspace) || Within(l.Workspace, other.Workspace)) {
				return ErrHeld
			}
		}
		return err
	})
	return other, err
}

// Within reports whether a clean path is dir or lies in it.
func Within(dir, path string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
}

// SetPlan keeps what a commit is about to do.
func (s *Store) SetPlan(ctx context.Context, l Lease, plan []byte) error {
	return s.writeDurably(ctx, func(b *batch) error { return b.fenced(l, `plan = ?`, plan) })
}

// EndLease gives one up.
func (s *Store) EndLease(ctx context.Context, l Lease) error {
	_, err := s.exec(ctx, `DELETE FROM leases WHERE token = ? AND owner = ?`, l.Token, l.Owner)
	return err
}

// Abandon leaves a commit that could not be undone to whoever next asks for [Store.Orphans].
func (s *Store) Abandon(ctx context.Context, l Lease) error {
	return s.write(ctx, func(b *batch) error { return b.fenced(l, `owner = ?`, "nobody") })
}

// Orphans takes over the commits of processes that are gone, and returns them with their plans.
func (s *Store) Orphans(ctx context.Context) (orphans []Lease, _ error) {
	me, err := s.self()
	if err != nil {
		return nil, err
	}
	err = s.write(ctx, func(b *batch) error {
		orphans = nil
		begun, err := scanAll(b.ctx, b.tx, func(l *Lease) []any { return append(l.fields(), &l.Plan) },
			`SELECT `+leaseColumns+`, plan FROM leases WHERE phase > 0`)
		for _, l := range begun {
			if err == nil && !s.isAlive(l.Owner) {
				err = b.fenced(l, `owner = ?`, me)
				l.Owner = me
				orphans = append(orphans, l)
			}
		}
		return err
	})
	return orphans, err
}
