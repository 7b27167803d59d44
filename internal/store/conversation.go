package store

import (
	"cmp"
	"context"
	"slices"
	"time"
)

const conversationSchema = `
CREATE TABLE messages (
	id        INTEGER PRIMARY KEY,
	at        INTEGER NOT NULL,
	workspace TEXT NOT NULL,
	thread    TEXT NOT NULL,
	role      TEXT NOT NULL,
	text      TEXT NOT NULL
);
CREATE INDEX messages_by_thread ON messages (workspace, thread);
CREATE INDEX messages_by_time ON messages (at);
CREATE TABLE pins (
	id        INTEGER PRIMARY KEY,
	workspace TEXT NOT NULL,
	thread    TEXT NOT NULL,
	text      TEXT NOT NULL,
	UNIQUE (workspace, thread, text)
);
CREATE TABLE latest_chats (
	workspace TEXT PRIMARY KEY,
	thread    TEXT NOT NULL
) WITHOUT ROWID;`

// A Conversation is what was said on one thread in one workspace.
type Conversation struct {
	store             *Store
	workspace, thread string
}

// Conversation returns one, which may be empty.
func (s *Store) Conversation(workspace, thread string) Conversation {
	return Conversation{s, workspace, thread}
}

// A Message is one entry of a conversation.
type Message struct {
	At   time.Time
	Role string
	Text string
}

func (m *Message) fields() []any { return []any{(*instant)(&m.At), &m.Role, &m.Text} }

// Add appends a message, and with it notes the runs that it announces.
func (c Conversation) Add(ctx context.Context, m Message, announced ...string) error {
	return c.store.write(ctx, func(b *batch) error {
		_, err := b.exec(`INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?)`, m.At.UnixMilli(), c.workspace, c.thread, m.Role, m.Text)
		for _, id := range announced {
			err = cmp.Or(err, b.announced(id))
		}
		return err
	})
}

// Last returns the latest messages, oldest first.
func (c Conversation) Last(ctx context.Context, count int) ([]Message, error) {
	messages, err := selectAll(ctx, c.store, (*Message).fields,
		`SELECT at, role, text FROM messages WHERE workspace = ? AND thread = ? ORDER BY id DESC LIMIT ?`, c.workspace, c.thread, count)
	slices.Reverse(messages)
	return messages, err
}

// Pins returns the pinned notes, oldest first.
func (c Conversation) Pins(ctx context.Context) ([]string, error) {
	return selectAll(ctx, c.store, column[string], `SELECT text FROM pins WHERE workspace = ? AND thread = ? ORDER BY id`, c.workspace, c.thread)
}

// Pin adds a note, unless it is there.
func (c Conversation) Pin(ctx context.Context, text string) error {
	_, err := c.store.exec(ctx, `INSERT OR IGNORE INTO pins VALUES (NULL, ?, ?, ?)`, c.workspace, c.thread, text)
	return err
}

// Unpin removes a note.
func (c Conversation) Unpin(ctx context.Context, text string) error {
	_, err := c.store.exec(ctx, `DELETE FROM pins WHERE workspace = ? AND thread = ? AND text = ?`, c.workspace, c.thread, text)
	return err
}

// MarkLatest makes c the chat that its workspace resumes.
func (c Conversation) MarkLatest(ctx context.Context) error {
	_, err := c.store.exec(ctx, `INSERT OR REPLACE INTO latest_chats VALUES (?, ?)`, c.workspace, c.thread)
	return err
}

// LatestChat returns the thread that a workspace resumes, or "".
func (s *Store) LatestChat(ctx context.Context, workspace string) (string, error) {
	threads, err := selectAll(ctx, s, column[string], `SELECT thread FROM latest_chats WHERE workspace = ?`, workspace)
	return cmp.Or(threads...), err
}

// Around returns up to count messages on each side of a time, oldest first, of two roles.
// An empty workspace stands for all.
func (s *Store) Around(ctx context.Context, workspace string, at time.Time, count int, role, otherRole string) ([]Message, error) {
	const from = `SELECT * FROM messages INDEXED BY messages_by_time WHERE ?1 IN ('', workspace) AND role IN (?4, ?5) AND text != '' AND `
	return selectAll(ctx, s, (*Message).fields, `SELECT at, role, text FROM (
		SELECT * FROM (`+from+`at < ?2 ORDER BY at DESC, id DESC LIMIT ?3) UNION ALL
		SELECT * FROM (`+from+`at >= ?2 ORDER BY at, id LIMIT ?3)) ORDER BY at, id`, workspace, at.UnixMilli(), count, role, otherRole)
}
