package store

import (
	"cmp"
	"context"
)

// Values are one plugin's keys and their JSON texts. An empty text means that the key is absent.
type Values struct {
	store  *Store
	plugin string
}

// Values returns those of a plugin.
func (s *Store) Values(plugin string) Values { return Values{s, plugin} }

// Get returns a key's text.
func (v Values) Get(ctx context.Context, key string) (string, error) {
	texts, err := selectAll(ctx, v.store, column[string], `SELECT value FROM plugin_values WHERE plugin = ? AND key = ?`, v.plugin, key)
	return cmp.Or(texts...), err
}

// Set stores a key's text.
func (v Values) Set(ctx context.Context, key, text string) error {
	statement := `INSERT OR REPLACE INTO plugin_values VALUES (?1, ?2, ?3)`
	if text == "" {
		statement = `DELETE FROM plugin_values WHERE plugin = ?1 AND key = ?2`
	}
	_, err := v.change(ctx, statement, key, text)
	return err
}

// Swap stores a key's text if it still holds old, and reports whether it did.
func (v Values) Swap(ctx context.Context, key, old, text string) (bool, error) {
	statement := `UPDATE plugin_values SET value = ?3 WHERE plugin = ?1 AND key = ?2 AND value = ?4`
	switch {
	case old == text:
		return true, nil // as of when old was read
	case old == "":
		statement = `INSERT OR IGNORE INTO plugin_values VALUES (?1, ?2, ?3)`
	case text == "":
		statement = `DELETE FROM plugin_values WHERE plugin = ?1 AND key = ?2 AND value = ?4`
	}
	return v.change(ctx, statement, key, text, old)
}

func (v Values) change(ctx context.Context, statement string, args ...any) (changed bool, _ error) {
	result, err := v.store.exec(ctx, statement, append([]any{v.plugin}, args...)...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// Keys returns those that start with prefix, in order.
func (v Values) Keys(ctx context.Context, prefix string) ([]string, error) {
	return selectAll(ctx, v.store, column[string],
		`SELECT key FROM plugin_values WHERE plugin = ? AND key >= ? AND key < ? ORDER BY key`, v.plugin, prefix, prefix+"\xff")
}
