package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/interp"
)

const (
	// maxCrashes is how often a run is resumed without getting further, before it is set aside.
	maxCrashes     = 3
	followInterval = 50 * time.Millisecond
)

// adoptRow lists a run that ended in an earlier process.
func (f *Family) adoptRow(row store.Row) {
	r, result := f.runner, f.runner.resultOf(row)
	run := &Run{runner: r, done: make(chan struct{}), cancel: func(error) {}, task: Task{spawned: true}, info: row.Run, unheard: row.Unannounced}
	if run.value = interp.Opaque(run); row.Status == store.Interrupted {
		run.info = r.describe(run.info, result)
	}
	f.add(run)
	run.finish(result)
}

// errElsewhere keeps a run's writes from being repeated on another host.
var errElsewhere = Fail(Config, errors.New("a run that was sent to a worker goes on only with errand-cluster --temporal, and any other only without"))

// takeOver makes the run the continuation of an interrupted one.
func (run *Run) takeOver(ctx context.Context, row store.Row, announce bool) error {
	r := run.runner
	var task storedTask
	if err := json.Unmarshal([]byte(row.Task), &task); err != nil {
		return err
	}
	if (row.Queue == "") != (run.info.Queue == "") {
		return errElsewhere
	}
	row.Unannounced = announce && row.Requester != ""
	record, steps, crashes, err := r.Store.Claim(ctx, row)
	if err != nil {
		return err
	}
	run.info.ID, run.info.Key, run.info.Created, run.info.Started, run.job.Run = row.ID, row.Key, row.Created, row.Started, row.ID
	run.journal = &journal{runner: r, record: record, past: steps}
	switch {
	case row.Queue != "": // a worker has its turns
		run.info.Queue = row.Queue
		return nil
	case crashes > maxCrashes:
		return Fail(Internal, fmt.Errorf("it is set aside, since %d resumes in a row crashed without getting further", maxCrashes))
	case task.Altered || slices.ContainsFunc(steps, func(s Step) bool { return s.Altered }):
		return Fail(Internal, errors.New("it cannot be resumed, since its record lost a secret to redaction, or a result to its size; "+
			"see what it did with errand runs show "+ShortID(row.ID)))
	}
	if !task.Orchestrator { // whatever the config says now
		run.children, run.job.Skills, run.job.Natives = nil, nil, nil
	} else if run.children != nil {
		run.children.name = row.ID
		earlier, err := r.Store.Runs(ctx, store.RunFilter{Requester: row.ID})
		for _, child := range earlier {
			if whole, err := r.Store.FindRun(ctx, child.ID); err == nil && !whole.Ended.IsZero() {
				run.children.adoptRow(whole)
			}
		}
		if err != nil {
			return err
		}
	}
	return run.skipToLastRestart(ctx)
}

// Resume continues an interrupted run, and waits for it. target is the start of its id, or its name.
func (r *Runner) Resume(ctx context.Context, target string) Result {
	row, err := r.Store.FindRun(ctx, target)
	var stored storedTask
	if err == nil {
		err = json.Unmarshal([]byte(row.Task), &stored)
	}
	switch {
	case err != nil:
		return r.Refuse(err)
	case row.Ended.IsZero():
		return r.Refuse(fmt.Errorf("run %s is still %s", ShortID(row.ID), row.Status))
	case row.Status != store.Interrupted || row.Lost:
		return r.resultOf(row)
	case stored.Staged:
		return r.Refuse(errors.New("it worked in a swarm, whose staged files ended with its process; run the swarm again"))
	case stored.Served:
		return r.Refuse(errors.New("this host ran it as a worker, so only its submitter can take it up"))
	case (row.Queue == "") != (r.Remote == nil):
		return r.Refuse(errElsewhere)
	case stored.Predicate:
		return r.Refuse(errors.New("its answer must pass a predicate, which is not stored; with #:key, running its script again resumes it"))
	}
	task, err := stored.task(row)
	if err != nil {
		return r.Refuse(err)
	}
	run, ctx := r.newRun(ctx, ctx, task, false)
	run.info.Name, run.info.Label, run.info.Requester, run.info.Depth, run.info.Workspace = row.Name, row.Label, row.Requester, row.Depth, row.Workspace
	err = run.prepare(ctx)
	if err == nil { // the hooks and the user have had their say
		err = run.takeOver(ctx, row, true)
	}
	if err != nil {
		run.refuse(err)
		return run.result
	}
	run.enqueue(ctx)
	run.execute(ctx)
	return run.result
}
