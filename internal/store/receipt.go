package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const receiptSchema = `
CREATE TABLE receipts (
	seq       INTEGER PRIMARY KEY,
	swarm     TEXT NOT NULL,
	attempt   INTEGER NOT NULL,
	workspace TEXT NOT NULL,
	owner     TEXT NOT NULL, -- of an attempt that has not ended, whose receipt says what holds if it never does
	sealed    INTEGER NOT NULL,
	receipt   TEXT NOT NULL, -- JSON
	UNIQUE (swarm, attempt)
);
CREATE TABLE roadmap (
	seq       INTEGER PRIMARY KEY,
	workspace TEXT NOT NULL,
	id        TEXT NOT NULL,
	item      TEXT NOT NULL, -- JSON
	UNIQUE (workspace, id)
);`

// A Receipt is the record of one attempt of a swarm.
type Receipt struct {
	Swarm, Workspace string
	Attempt          int
	UnderWay, Sealed bool
	JSON             string
}

// SaveReceipt adds or replaces an attempt's, unless the swarm has one that is sealed.
func (s *Store) SaveReceipt(ctx context.Context, r Receipt) (err error) {
	var owner string
	if r.UnderWay {
		if owner, err = s.self(); err != nil {
			return err
		}
	}
	return s.write(ctx, func(b *batch) error { return b.saveReceipt(r, owner) })
}

func (b *batch) saveReceipt(r Receipt, owner string) error {
	_, err := b.exec(`INSERT INTO receipts SELECT NULL, ?1, ?2, ?3, ?4, ?5, ?6 WHERE NOT EXISTS (SELECT 1 FROM receipts WHERE swarm = ?1 AND sealed)
		ON CONFLICT DO UPDATE SET owner = ?4, sealed = ?5, receipt = ?6`, r.Swarm, r.Attempt, r.Workspace, owner, r.Sealed, r.JSON)
	return err
}

// Seal is the moment at which a swarm has happened. In one transaction it marks the lease, if there is
// one, as committed, and saves the receipt and the items that reconcile makes from the roadmap.
func (s *Store) Seal(ctx context.Context, workspace string, lease *Lease, reconcile func([]Item) (Receipt, []Item)) error {
	return s.writeDurably(ctx, func(b *batch) error {
		items, err := scanAll(b.ctx, b.tx, itemFields, selectItems, workspace)
		if err == nil && lease != nil {
			err = b.fenced(*lease, `phase = ?`, Committed)
		}
		if err != nil {
			return err
		}
		receipt, changed := reconcile(items)
		for _, item := range changed {
			if err := b.saveItem(workspace, item); err != nil {
				return err
			}
		}
		return b.saveReceipt(receipt, "")
	})
}

// Receipts returns, oldest first, those of the swarms whose ids start with prefix, in one workspace unless that is empty.
// The prefix "last" gives only the latest of all.
func (s *Store) Receipts(ctx context.Context, workspace, prefix string) ([]Receipt, error) {
	type owned struct {
		Receipt
		owner string
	}
	which := `swarm >= ?2 AND swarm < ?2 || '~' ORDER BY seq`
	if prefix == "last" {
		which = `?2 = 'last' ORDER BY seq DESC LIMIT 1`
	}
	rows, err := selectAll(ctx, s, func(r *owned) []any { return []any{&r.Swarm, &r.Attempt, &r.Workspace, &r.owner, &r.Sealed, &r.JSON} },
		`SELECT swarm, attempt, workspace, owner, sealed, receipt FROM receipts WHERE ?1 IN ('', workspace) AND `+which, workspace, prefix)
	receipts := make([]Receipt, len(rows))
	for i, row := range rows {
		row.UnderWay = row.owner != "" && s.isAlive(row.owner)
		receipts[i] = row.Receipt
	}
	return receipts, err
}

// An Item is an entry of a workspace's roadmap.
type Item struct {
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Horizon  string   `json:"horizon"` // now, next or later
	Done     bool     `json:"done"`
	Evidence []string `json:"evidence"`
	Blocked  []string `json:"blocked"` // reasons
}

const selectItems = `SELECT item FROM roadmap WHERE workspace = ? ORDER BY seq`

func itemFields(item *Item) []any { return []any{inJSON[Item]{item}} }

func (b *batch) saveItem(workspace string, item Item) error {
	item.Evidence, item.Blocked = append([]string{}, item.Evidence...), append([]string{}, item.Blocked...)
	text, _ := json.Marshal(item) // it is plain data
	_, err := b.exec(`INSERT INTO roadmap VALUES (NULL, ?1, ?2, ?3) ON CONFLICT DO UPDATE SET item = ?3`, workspace, item.ID, string(text))
	return err
}

// Roadmap returns a workspace's items, oldest first.
func (s *Store) Roadmap(ctx context.Context, workspace string) ([]Item, error) {
	return selectAll(ctx, s, itemFields, selectItems, workspace)
}

// AddItem returns the id of the item, which it makes up if there is none. One that has that id already is kept as it is.
func (s *Store) AddItem(ctx context.Context, workspace string, item Item) (id string, _ error) {
	err := s.write(ctx, func(b *batch) error {
		items, err := scanAll(b.ctx, b.tx, itemFields, selectItems, workspace)
		taken := func() bool { return slices.ContainsFunc(items, func(other Item) bool { return other.ID == id }) }
		id = item.ID
		for n := len(items) + 1; id == "" || item.ID == "" && taken(); n++ {
			id = fmt.Sprint(strings.ToUpper(item.Horizon), "-", n)
		}
		if err != nil || taken() {
			return err
		}
		return b.saveItem(workspace, Item{ID: id, Title: item.Title, Horizon: item.Horizon})
	})
	return id, err
}

// RemoveItem reports whether there was one.
func (s *Store) RemoveItem(ctx context.Context, workspace, id string) (bool, error) {
	result, err := s.exec(ctx, `DELETE FROM roadmap WHERE workspace = ? AND id = ?`, workspace, id)
	if err != nil {
		return false, err
	}
	count, err := result.RowsAffected()
	return count > 0, err
}
