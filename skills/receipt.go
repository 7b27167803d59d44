package skills

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/swarm"
)

// A receiptObject is a receipt as Scheme holds it.
type receiptObject struct{ *swarm.Receipt }

func (r receiptObject) Describe() string {
	const digestLength = 40
	return r.Table(digestLength) + "\n"
}

func (r receiptObject) Handle() string { return r.ID }

func swarmNatives() []native {
	return []native{
		{"lane", "name goal" + laneKeywords +
			" [#:mode read-only] [#:after names] [#:write-set globs] [#:gate command] [#:roadmap-item id] [#:steering text] [#:unstaged #t] [#:model name] [#:thinking level]",
			"Describes one task of a swarm.", (*Set).lane},
		{"swarm", "lane ... [#:gate command] [#:steering text] [#:pool count] [#:dry-run #t]",
			"Runs lanes in parallel on staged files, merges all their changes or none, and returns a receipt.", (*Set).swarm},
		{"swarm-retry", "receipt [#:lanes names] [#:dry-run #t]",
			"Tries an unsealed swarm again, running only the lanes that need it. After a dry run, it commits.", (*Set).retrySwarm},
		accessor("receipt-sealed?", "Whether a swarm's changes were merged.", func(r *swarm.Receipt) any { return r.Sealed }),
		accessor("receipt-status", "Gives sealed, refused or dry-run.", func(r *swarm.Receipt) any { return interp.Symbol(string(r.Status)) }),
		accessor("receipt-id", "Gives the id of the swarm.", func(r *swarm.Receipt) any { return r.ID }),
		accessor("receipt-findings", "Lists why a swarm was refused, as hash tables with code, message and remedy.", func(r *swarm.Receipt) any { return r.Findings }),
		accessor("receipt-lanes", "Lists a hash table for each lane, with its name, status, digest and more.", func(r *swarm.Receipt) any { return r.Lanes }),
		accessor("receipt-files", "Lists a hash table for each path that a swarm changes.", func(r *swarm.Receipt) any { return r.Files }),
		accessor("receipt-patches", "Lists the patches to the roadmap, each with its outcome.", func(r *swarm.Receipt) any { return r.Patches }),
		accessor("receipt-diff", "Gives the unified diff of a dry run.", func(r *swarm.Receipt) any { return r.Diff }),
		accessor("receipt->json", "Gives a whole receipt as it is stored.", func(r *swarm.Receipt) any { return r.JSON }),
		{"receipt-lane", "receipt name", "Gives the hash table of one lane.", (*Set).receiptLane},
		{"roadmap", "", "Lists the workspace's roadmap, as a hash table for each item.", (*Set).roadmap},
		{"roadmap-add", "title [#:horizon next] [#:id id]", "Adds an item for now, next or later, and returns its id.", (*Set).addItem},
		{"roadmap-remove", "id", "Removes an item from the roadmap.", (*Set).removeItem},
	}
}

func receiptIn(name string, args []interp.Value, count int) (*swarm.Receipt, error) {
	if len(args) == count {
		object, _ := args[0].Object()
		if r, ok := object.(receiptObject); ok {
			return r.Receipt, nil
		}
	}
	return nil, fmt.Errorf("%s: give what swarm returned, as (doc '%[1]s) shows", name)
}

func accessor(name, text string, part func(*swarm.Receipt) any) native {
	return native{name, "receipt", text, func(_ *Set, c *interp.Call) (interp.Value, error) {
		r, err := receiptIn(name, c.Args, 1)
		if err != nil {
			return interp.Unspecified, err
		}
		return interp.ValueOf(part(r))
	}}
}

func (*Set) receiptLane(c *interp.Call) (interp.Value, error) {
	r, err := receiptIn("receipt-lane", c.Args, 2)
	if err != nil {
		return interp.Unspecified, err
	}
	name, _ := nameOf(c.Args[1])
	if i := slices.IndexFunc(r.Lanes, func(l swarm.LaneReport) bool { return l.Name == name }); i >= 0 {
		return interp.ValueOf(r.Lanes[i])
	}
	return interp.Unspecified, fmt.Errorf("receipt-lane: the swarm has no lane %q", name)
}

// onRoadmap returns what work does, as Scheme data.
func onRoadmap[T any](c *interp.Call, name string, fault error, work func(context.Context) (T, error)) (interp.Value, error) {
	var result T
	if fault == nil {
		fault = loop.Block(c, func(ctx context.Context) (err error) {
			result, err = work(ctx)
			return err
		})
	}
	if fault != nil {
		return interp.Unspecified, fmt.Errorf("%s: %w", name, fault)
	}
	return interp.ValueOf(result)
}

func (s *Set) roadmap(c *interp.Call) (interp.Value, error) {
	return onRoadmap(c, "roadmap", nil, func(ctx context.Context) ([]store.Item, error) {
		items, err := s.Swarms.Roadmap(ctx)
		return append([]store.Item{}, items...), err
	})
}

func (s *Set) addItem(c *interp.Call) (interp.Value, error) {
	var item store.Item
	args, err := takeOptions(c.Args, map[string]option{"horizon": textOption(&item.Horizon), "id": textOption(&item.ID)})
	if err == nil && (len(args) != 1 || textOption(&item.Title)(args[0]) != nil) {
		err = errors.New("give a title, and perhaps #:horizon or #:id")
	}
	return onRoadmap(c, "roadmap-add", err, func(ctx context.Context) (string, error) { return s.Swarms.AddItem(ctx, item) })
}

func (s *Set) removeItem(c *interp.Call) (interp.Value, error) {
	var id string
	var err error
	if len(c.Args) != 1 || textOption(&id)(c.Args[0]) != nil {
		err = errors.New("give the id of one item")
	}
	return onRoadmap(c, "roadmap-remove", err, func(ctx context.Context) (bool, error) { return s.Swarms.RemoveItem(ctx, id) })
}
