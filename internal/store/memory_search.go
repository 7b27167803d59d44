package store

import "context"

// Recall returns the memories on a shelf, or on any if it is empty, that best match words.
func (s *Store) Recall(ctx context.Context, shelf string, words []string, limit int) ([]Memory, error) {
	if len(words) == 0 {
		return nil, nil
	}
	match := `"` + words[0] + `"`
	for _, w := range words[1:] {
		match += ` OR "` + w + `"`
	}
	return selectAll(ctx, s, (*Memory).fields, `SELECT id, at, text FROM memory_words(?2) AS w CROSS JOIN memories ON place = w.rowid WHERE +`+onShelf+` ORDER BY place DESC LIMIT ?3`, shelf, match, limit)
}
