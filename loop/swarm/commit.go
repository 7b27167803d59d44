package swarm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/tool/stage"
)

// commit changes the workspace. Until the seal, its plan in the store lets anyone undo that.
func (a *attempt) commit(ctx context.Context, m *merge) error {
	db, held := a.Runner.Store, a.lease.held
	if _, err := a.lease.await(ctx, func() (store.Lease, error) { return db.BeginCommit(ctx, held) }); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	commit, err := m.compare() // the gate and the wait took time
	if a.report(m); err != nil || a.receipt.Findings != nil {
		return err
	}
	if err = a.saveUnderWay(ctx); err == nil {
		err = inStore(db.SetPlan(ctx, held, commit.Plan()))
	}
	if err != nil {
		return err
	}
	if err = commit.Apply(); err == nil {
		err = a.seal(ctx)
	}
	if err != nil {
		return errors.Join(err, a.undo(ctx, held, commit))
	}
	a.tidy(commit)
	return nil
}

// seal stores the receipt and the roadmap's patches.
func (a *attempt) seal(ctx context.Context) error {
	var held *store.Lease
	if a.lease != nil {
		held = &a.lease.held
	}
	var sealed *Receipt
	err := a.Runner.Store.Seal(ctx, a.workspace, held, func(items []store.Item) (row store.Receipt, changed []store.Item) {
		now, r := map[string]store.Item{}, a.draft(Sealed)
		for _, item := range items {
			now[item.ID] = item
		}
		if r.Patches, changed = a.reconcile(now, Sealed); held != nil {
			r.Leases = append(r.Leases, leaseEvent("committed", *held))
		}
		sealed, row = a.sign(r)
		return row, changed
	})
	if err == nil {
		a.receipt = *sealed
	}
	return inStore(err)
}

// undo leaves a commit that it cannot undo on record, where it keeps other swarms off the workspace.
func (c *Coordinator) undo(ctx context.Context, held store.Lease, commit *stage.Commit) error {
	left, err := commit.Undo()
	if len(left) > 0 {
		c.Warn(fmt.Sprintf("a swarm's commit in %s was undone, but for %s, which somebody has changed since; any original is beside it", commit.Workspace, some(left)))
	}
	if err == nil {
		return nil
	}
	c.mu.Lock()
	c.unsettled = c.unsettled || !errors.Is(err, fs.ErrNotExist) // a workspace that is gone can wait for its next swarm
	c.mu.Unlock()
	return errors.Join(fmt.Errorf("a swarm's commit in %s is half done, and will be undone once this is mended: %w", commit.Workspace, err), c.Runner.Store.Abandon(ctx, held))
}

func (c *Coordinator) tidy(commit *stage.Commit) {
	if err := commit.Tidy(); err != nil {
		c.Warn(fmt.Sprintf("a swarm was merged, but files named %s* are left in %s: %v", stage.TempPrefix, commit.Workspace, err))
	}
}

// settleOrphans completes the commits of dead processes that were sealed, and undoes the others.
func (c *Coordinator) settleOrphans(ctx context.Context) error {
	orphans, err := c.Runner.Store.Orphans(ctx)
	for _, held := range orphans {
		err = errors.Join(err, c.settle(ctx, held))
	}
	return err
}

func (c *Coordinator) settle(ctx context.Context, held store.Lease) error {
	if held.Plan != nil {
		commit, err := stage.ReadPlan(held.Plan)
		if err == nil && held.Phase == store.Committed {
			c.tidy(commit)
		} else if err == nil {
			err = c.undo(ctx, held, commit)
		}
		if err != nil {
			return err
		}
	}
	return c.Runner.Store.EndLease(ctx, held)
}

// Recover settles what processes that died in a swarm have left. It costs one system call if none ever ran.
func (c *Coordinator) Recover(ctx context.Context) {
	dead := c.Runner.Store.DeadYards()
	if len(dead) == 0 {
		return
	}
	_, err := c.makeYard() // in case this process dies too
	if err == nil {
		err = c.Runner.Store.Check(ctx)
	}
	if err == nil {
		err = c.settleOrphans(ctx)
		for _, dir := range dead {
			_ = stage.RemoveAll(dir) // or else the next start does
		}
	}
	if err != nil {
		c.Warn(err.Error())
	}
}
