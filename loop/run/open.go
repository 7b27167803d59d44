package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop"
)

// fingerprint is the same for the runs that one key may stand for.
func (run *Run) fingerprint(q request) string {
	if run.task.Key == "" {
		return ""
	}
	q.Tools = slices.Sorted(slices.Values(q.Tools))
	text, _ := json.Marshal([]any{run.info.Workspace, run.task.Key, q}) // it is plain data
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// open gives an admitted run its journal, once it has leave. A keyed run may instead end at once,
// or take over or follow an earlier one.
func (run *Run) open(ctx context.Context, leave func() error) error {
	r := run.runner
	if r.Tape == nil && !r.Store.Lasting() && !run.task.spawned && run.task.Key == "" && run.children == nil {
		return leave()
	}
	q := run.request()
	run.info.Workspace = store.Place(run.task.Workspace)
	if r.Tape != nil && run.info.Depth == 1 {
		return run.openTape(ctx, q, leave)
	}
	for fingerprint, asked := run.fingerprint(q), false; ; asked = true {
		var earlier store.Row
		var err error
		if fingerprint != "" {
			if earlier, err = r.Store.Keyed(ctx, fingerprint); err != nil {
				return Fail(Internal, err)
			} else if run.reuse(ctx, earlier, fingerprint) {
				return nil
			}
		}
		if !asked {
			if err := leave(); err != nil {
				return err
			}
		}
		if earlier.Status == store.Interrupted {
			err = run.takeOver(ctx, earlier, run.unheard)
		} else {
			err = run.begin(ctx, q, fingerprint, earlier)
		}
		if !errors.Is(err, store.ErrTaken) {
			return Fail(Internal, err)
		}
	}
}

func (run *Run) begin(ctx context.Context, q request, fingerprint string, after store.Row) error {
	row := store.Row{Run: run.info, Task: run.storedTask(q), Unannounced: run.unheard && run.info.Requester != ""}
	record, err := run.runner.Store.NewRecord(ctx, row, fingerprint, after)
	if err == nil {
		run.journal = &journal{runner: run.runner, record: record}
	}
	return err
}

// reuse reports whether an earlier run with the same key gives this one its result, now or when it ends.
func (run *Run) reuse(ctx context.Context, earlier store.Row, fingerprint string) bool {
	if earlier.ID != "" && earlier.Ended.IsZero() {
		run.follows, run.info.ID, run.info.Key = fingerprint, earlier.ID, earlier.Key
		return true
	}
	result := run.runner.resultOf(earlier)
	if !earlier.Lost && (result.Err != nil || earlier.Value == "" ||
		run.job.Returns != nil && run.job.Returns.Check(ctx, loop.Answer{Text: result.Digest, Value: result.Value, Datum: result.datum}) != nil) {
		return false
	}
	earlier.Name, earlier.Cleanup = run.info.Name, run.info.Cleanup
	run.info, run.info.Ended = earlier.Run, time.Now() // so that it is listed
	run.info.Started = run.info.Ended
	run.family.add(run)
	run.finish(result)
	return true
}

// follow waits for the run that another call or process has under the same key.
func (run *Run) follow(ctx context.Context) Result {
	r := run.runner
	for {
		row, err := r.Store.Keyed(ctx, run.follows)
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return r.Refuse(classify(ctx, err, Internal))
		} else if !row.Ended.IsZero() {
			return r.resultOf(row)
		}
		select {
		case <-time.After(followInterval):
		case <-ctx.Done():
		}
	}
}
