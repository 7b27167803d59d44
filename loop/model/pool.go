package model

import (
	"context"

	"golang.org/x/sync/semaphore"
)

type poolKey struct{}

// WithPool returns a context under which at most size requests are in flight, to whichever
// endpoints. The rest wait in order, and one that is backing off has no place.
func WithPool(ctx context.Context, size int) context.Context {
	return context.WithValue(ctx, poolKey{}, semaphore.NewWeighted(int64(size)))
}

func enterPool(ctx context.Context) (leave func(), _ error) {
	pool, ok := ctx.Value(poolKey{}).(*semaphore.Weighted)
	if !ok {
		return func() {}, nil
	}
	return func() { pool.Release(1) }, pool.Acquire(ctx, 1)
}
