package errand

import (
	"cmp"
	"context"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop/swarm"
)

// The types of swarms.
type (
	// A Swarm is lanes whose changes stand or fall together.
	Swarm = swarm.Swarm
	// A Lane is a task in a swarm.
	Lane = swarm.Lane
	// A Gate judges staged files.
	Gate = swarm.Gate
	// A Retry says how an unsealed swarm goes on.
	Retry = swarm.Retry
	// A Receipt is the record of one attempt of a swarm.
	Receipt = swarm.Receipt
	// A RoadmapItem is an entry of a workspace's roadmap.
	RoadmapItem = store.Item
)

func (h *Host) newCoordinator(o Options, warn func(string)) *swarm.Coordinator {
	return &swarm.Coordinator{Runner: h.runner, Files: h.fileRules(o), Warn: warn, Limits: config.Swarm{
		Pool:             cmp.Or(o.Swarm.Pool, config.DefaultPool),
		LeaseSeconds:     cmp.Or(o.Swarm.LeaseSeconds, config.DefaultLeaseSeconds),
		LeaseWaitSeconds: cmp.Or(o.Swarm.LeaseWaitSeconds, config.DefaultLeaseWaitSeconds),
	}}
}

// Swarm runs lanes on staged files, and merges all their changes or none. That needs [Options.StateDir].
// An error means that nothing ran; any later failure is in the receipt.
func (h *Host) Swarm(ctx context.Context, s Swarm) (*Receipt, error) {
	return during(ctx, h, func(ctx context.Context) (*Receipt, error) { return h.swarms.Run(ctx, s) })
}

// RetrySwarm makes another attempt of one of this host's unsealed swarms, running only the lanes that need it.
func (h *Host) RetrySwarm(ctx context.Context, id string, how Retry) (*Receipt, error) {
	return during(ctx, h, func(ctx context.Context) (*Receipt, error) { return h.swarms.Retry(ctx, id, how) })
}

// Receipt returns the latest of the swarm whose id starts with prefix, or for "last" of any.
func (h *Host) Receipt(ctx context.Context, prefix string) (*Receipt, error) {
	return during(ctx, h, func(ctx context.Context) (*Receipt, error) { return h.swarms.Find(ctx, prefix) })
}

// Receipts lists those in the store, oldest first, of one workspace unless that is empty.
func (h *Host) Receipts(ctx context.Context, workspace string) ([]*Receipt, error) {
	if workspace != "" {
		workspace = store.Place(workspace)
	}
	return during(ctx, h, func(ctx context.Context) ([]*Receipt, error) { return h.swarms.Receipts(ctx, workspace, "") })
}

// Roadmap returns the workspace's items: those for now, then next, then later.
func (h *Host) Roadmap(ctx context.Context) ([]RoadmapItem, error) {
	return during(ctx, h, h.swarms.Roadmap)
}

// AddToRoadmap adds an item's title, horizon and id, and returns the id, which it makes up if need be.
func (h *Host) AddToRoadmap(ctx context.Context, item RoadmapItem) (string, error) {
	return during(ctx, h, func(ctx context.Context) (string, error) { return h.swarms.AddItem(ctx, item) })
}
