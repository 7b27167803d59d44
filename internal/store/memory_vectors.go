package store

import "context"

// A Vector is what a model made of a memory. A memory has one at most.
type Vector struct {
	ID   int64 // the memory's
	Data []byte
}

// SetVectors replaces the vectors of those memories that still exist.
func (s *Store) SetVectors(ctx context.Context, model string, vectors []Vector) error {
	return s.write(ctx, func(b *batch) error {
		for _, v := range vectors {
			if _, err := b.exec(`UPDATE memory_vectors SET model = ?, vector = ? WHERE id = ?`, model, v.Data, v.ID); err != nil {
				return err
			}
		}
		return nil
	})
}

// Unembedded returns some of the memories on a shelf, or on any if it is empty, that have no vector from model.
func (s *Store) Unembedded(ctx context.Context, shelf, model string, limit int) ([]Memory, error) {
	// Two ranges of the index, since != would read all of it.
	return selectAll(ctx, s, (*Memory).fields, `SELECT id, at, text FROM memories WHERE id IN (
			SELECT id FROM memory_vectors WHERE model < ?2 AND `+onShelf+` UNION ALL
			SELECT id FROM memory_vectors WHERE model > ?2 AND `+onShelf+` LIMIT ?3
		) ORDER BY id DESC`, shelf, model, limit)
}

// EachVector visits model's vectors on a shelf, or on all if it is empty.
func (s *Store) EachVector(ctx context.Context, shelf, model string, visit func(Vector)) error {
	shelves, err := selectAll(ctx, s, column[int64], `SELECT id FROM shelves WHERE ? IN (name, '')`, shelf)
	if err != nil {
		return err
	}
	const page = 1024 // between pages, others get the connection
	for _, id := range shelves {
		for after := int64(0); ctx.Err() == nil; {
			vectors, err := selectAll(ctx, s, func(v *Vector) []any { return []any{&v.ID, &v.Data} },
				`SELECT id, vector FROM memory_vectors WHERE shelf = ? AND model = ? AND id > ? ORDER BY id LIMIT ?`, id, model, after, page)
			if err != nil {
				return err
			}
			for _, v := range vectors {
				visit(v)
				after = v.ID
			}
			if len(vectors) < page {
				break
			}
		}
	}
	return context.Cause(ctx)
}
