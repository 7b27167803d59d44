package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/tool"
)

const (
	// maxCrashes is how often a run is resumed without getting further, before it is set aside.
	maxCrashes     = 3
	followInterval = 50 * time.Millisecond
)

// A storedTask is a task as the store and tapes keep it.
type storedTask struct {
	request
	Turns        int    `json:"turns"`
	Key          string `json:"key,omitempty"`
	Orchestrator bool   `json:"orchestrator,omitempty"`
	Predicate    bool   `json:"predicate,omitempty"`
	Staged       bool   `json:"staged,omitempty"`
	Served       bool   `json:"served,omitempty"` // by this host as a worker
	Altered      bool   `json:"altered,omitempty"`
}

// A request is the part of a task that decides its answer.
type request struct {
	Goal     string            `json:"goal"`
	Persona  string            `json:"persona"`
	Tools    []string          `json:"tools"`
	Model    string            `json:"model,omitempty"`
	Thinking string            `json:"thinking,omitempty"`
	Input    string            `json:"input,omitempty"`
	With     map[string]string `json:"with,omitempty"` // serialized
	Schema   string            `json:"schema,omitempty"`
	Context  string            `json:"context,omitempty"`
}

func (run *Run) request() request {
	task, job := run.task, run.job
	q := request{Goal: task.Goal, Persona: task.Persona, Tools: task.Tools, Model: task.Model, Thinking: task.Thinking, Input: job.Input, Context: task.Context}
	for name, value := range job.With {
		if q.With == nil {
			q.With = map[string]string{}
		}
		q.With[name], _ = value.Serialize() // it is a copy
	}
	if job.Returns != nil {
		q.Schema = string(job.Returns.Schema)
	}
	return q
}

func (run *Run) storedTask(q request) string {
	t := storedTask{request: q, Turns: run.task.Turns, Key: run.task.Key, Orchestrator: run.children != nil, Staged: run.staged, Served: run.served}
	t.Predicate = run.job.Returns != nil && q.Schema == ""
	secrets := &run.runner.Loop.Events.Secrets
	t.Goal, t.Input, t.Context = secrets.Redact(q.Goal), secrets.Redact(q.Input), secrets.Redact(q.Context) // as the prompt has them
	text, _ := tool.EncodeJSON(t, false)                                                                    // it is plain data
	if secrets.Redact(text) != text {
		t.Altered = true
		text, _ = tool.EncodeJSON(t, false)
	}
	return secrets.Redact(text)
}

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
	if result.Err != nil || earlier.Value == "" ||
		run.job.Returns != nil && run.job.Returns.Check(ctx, loop.Answer{Text: result.Digest, Value: result.Value, Datum: result.datum}) != nil {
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

// resultOf returns what the store has of a result. It has no turns or usage, since it cost none now.
func (r *Runner) resultOf(row store.Row) Result {
	switch row.Status {
	case string(event.StatusOK):
		// Without its value, which is not kept if it held a secret, the digest is all there is.
		result := Result{Status: event.StatusOK, Digest: row.Digest, Value: row.Digest, datum: interp.String(row.Digest)}
		if datum, err := interp.Deserialize(row.Value); err == nil {
			result.datum = datum
			result.Value, _ = loop.Export(datum) // it was an answer
		}
		return result
	case store.Interrupted:
		return r.Refuse(Fail(Interrupted, errors.New("its process ended; continue it with errand runs resume "+ShortID(row.ID))))
	}
	return r.Refuse(Fail(Kind(row.Kind), errors.New(row.Error)))
}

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

// takeOver makes the run the continuation of an interrupted one.
func (run *Run) takeOver(ctx context.Context, row store.Row, announce bool) error {
	r := run.runner
	var task storedTask
	if err := json.Unmarshal([]byte(row.Task), &task); err != nil {
		return err
	}
	if (row.Queue == "") != (run.info.Queue == "") { // its writes would be repeated
		return Fail(Config, errors.New("a run that was sent to a worker goes on only with errand-cluster --temporal, and any other only without"))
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
	case row.Status != store.Interrupted:
		return r.resultOf(row)
	case stored.Staged:
		return r.Refuse(errors.New("it worked in a swarm, whose staged files ended with its process; run the swarm again"))
	case stored.Served:
		return r.Refuse(errors.New("this host ran it as a worker, so only its submitter can take it up"))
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

func (t storedTask) task(row store.Row) (task Task, err error) {
	task = Task{
		Goal: t.Goal, Persona: t.Persona, Tools: t.Tools, Turns: t.Turns, Workspace: row.Workspace, Thread: row.Thread,
		Model: t.Model, Thinking: t.Thinking, Context: t.Context, Key: t.Key, Cleanup: row.Cleanup, With: map[string]any{},
	}
	if t.Input != "" {
		task.Input = json.RawMessage(t.Input)
	}
	for name, text := range t.With {
		if task.With[name], err = interp.Deserialize(text); err != nil {
			return task, err
		}
	}
	if t.Schema != "" {
		task.Returns, err = loop.SchemaContract([]byte(t.Schema))
	}
	return task, err
}
