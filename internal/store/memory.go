package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// The rowids of memory_words are places. Its pages are small, since a seek reads through one.
const memorySchema = `
CREATE TABLE shelves (
	id       INTEGER PRIMARY KEY,
	name     TEXT NOT NULL UNIQUE,
	memories INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE memories (
	id     INTEGER PRIMARY KEY AUTOINCREMENT,
	shelf  INTEGER NOT NULL,
	place  INTEGER NOT NULL UNIQUE,
	at     INTEGER NOT NULL, -- Unix milliseconds
	digest BLOB NOT NULL,
	text   TEXT NOT NULL,
	UNIQUE (digest, shelf)
);
CREATE INDEX memories_by_shelf ON memories (shelf, place);
CREATE VIRTUAL TABLE memory_words USING fts5 (
	words, content = '', contentless_delete = 1, detail = none, tokenize = "porter ascii tokenchars '_'"
);
INSERT INTO memory_words (memory_words, rank) VALUES ('pgsz', 512);
CREATE TABLE memory_vectors (
	id     INTEGER PRIMARY KEY, -- the memory's
	shelf  INTEGER NOT NULL,
	model  TEXT NOT NULL DEFAULT '',
	vector BLOB
);
CREATE INDEX memory_vectors_by_model ON memory_vectors (shelf, model);
CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN
	UPDATE shelves SET memories = memories + 1 WHERE id = new.shelf;
	INSERT INTO memory_vectors (id, shelf) VALUES (new.id, new.shelf);
END;
CREATE TRIGGER memory_moved AFTER UPDATE OF place ON memories BEGIN
	DELETE FROM memory_words WHERE rowid = old.place;
END;
CREATE TRIGGER memory_removed AFTER DELETE ON memories BEGIN
	UPDATE shelves SET memories = memories - 1 WHERE id = old.shelf;
	DELETE FROM memory_vectors WHERE id = old.id;
	DELETE FROM memory_words WHERE rowid = old.place;
END;`

// A place is a serial number followed by sizeBits for the memory's length, so that the index
// alone is enough to rank by.
const sizeBits = 3

// sizeOf is 0 for under 32 words, and one more for each doubling.
func sizeOf(words int) int { return min(bits.Len(uint(words/32)), 1<<sizeBits-1) }

// everyShelf stands for all shelves in a token.
const everyShelf = 0

// token is a word as one shelf's index has it. A memory is indexed under its shelf and under
// everyShelf, so a search reads nothing of the shelves that it was not asked about.
func token(shelf int64, word string) string {
	if len(word) < 3 {
		word += "_" // the prefix must not make it long enough to stem
	}
	return strconv.FormatInt(shelf, 10) + "_" + word
}

// onShelf is the condition that a row is on the shelf named ?1, or on any if that is empty.
const onShelf = `shelf IN (SELECT id FROM shelves WHERE ?1 IN (name, ''))`

// A Memory is a text that was remembered.
type Memory struct {
	ID     int64
	Millis int64 // when it was last remembered, in Unix time
	Text   string
}

func (m *Memory) fields() []any { return []any{&m.ID, &m.Millis, &m.Text} }

// Remember puts text on a shelf, to be found by words, which hold no ASCII but letters and digits.
// If the text is there already, it keeps its id and becomes the newest.
func (s *Store) Remember(ctx context.Context, shelf, text string, words []string) (id int64, _ error) {
	digest := sha256.Sum256([]byte(text))
	err := s.write(ctx, func(b *batch) error {
		if _, err := b.exec(`INSERT OR IGNORE INTO shelves (name) VALUES (?)`, shelf); err != nil {
			return err
		}
		var shelfID, place int64
		err := b.tx.QueryRowContext(b.ctx, `INSERT INTO memories (shelf, place, at, digest, text) VALUES (
				(SELECT id FROM shelves WHERE name = ?1),
				((coalesce((SELECT max(place) FROM memories), 0) >> ?2) + 1 << ?2) + ?3, ?4, ?5, ?6)
			ON CONFLICT (digest, shelf) DO UPDATE SET place = excluded.place, at = excluded.at
			RETURNING id, shelf, place`,
			shelf, sizeBits, sizeOf(len(words)), time.Now().UnixMilli(), digest[:], text).Scan(&id, &shelfID, &place)
		if err != nil {
			return err
		}
		tokens := make([]string, 0, 2*len(words))
		for _, word := range words {
			tokens = append(tokens, token(shelfID, word), token(everyShelf, word))
		}
		_, err = b.exec(`INSERT INTO memory_words (rowid, words) VALUES (?, ?)`, place, strings.Join(tokens, " "))
		return err
	})
	return id, err
}

// Forget removes text from a shelf, or from all if shelf is empty, and reports whether it was there.
func (s *Store) Forget(ctx context.Context, shelf, text string) (bool, error) {
	digest := sha256.Sum256([]byte(text))
	result, err := s.exec(ctx, `DELETE FROM memories WHERE digest = ?2 AND `+onShelf, shelf, digest[:])
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// Memories returns those with the ids, in that order, leaving out any that are gone.
func (s *Store) Memories(ctx context.Context, ids []int64) ([]Memory, error) {
	return selectAll(ctx, s, (*Memory).fields,
		`SELECT m.id, at, text FROM json_each(?) AS j CROSS JOIN memories AS m ON m.id = j.value ORDER BY j.key`, numberList(ids))
}

// numberList is an argument for json_each.
func numberList(numbers []int64) string {
	text, _ := json.Marshal(numbers) // numbers always encode
	return string(text)
}
