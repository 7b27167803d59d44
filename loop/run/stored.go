package run

import (
	"encoding/json"
	"errors"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/tool"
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

// redacted returns the request with its texts as a prompt has them.
func (q request) redacted(secrets *event.Secrets) request {
	q.Goal, q.Input, q.Context = secrets.Redact(q.Goal), secrets.Redact(q.Input), secrets.Redact(q.Context)
	return q
}

func (run *Run) storedTask(q request) string {
	secrets := &run.runner.Loop.Events.Secrets
	t := storedTask{request: q.redacted(secrets), Turns: run.task.Turns, Key: run.task.Key, Orchestrator: run.children != nil, Staged: run.staged, Served: run.served}
	t.Predicate = run.job.Returns != nil && q.Schema == ""
	text, _ := tool.EncodeJSON(t, false) // it is plain data
	if secrets.Redact(text) != text {
		t.Altered = true
		text, _ = tool.EncodeJSON(t, false)
	}
	return secrets.Redact(text)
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
		if row.Lost {
			return r.Refuse(ErrWorkerLost)
		}
		return r.Refuse(Fail(Interrupted, errors.New("its process ended; continue it with errand runs resume "+ShortID(row.ID))))
	}
	return r.Refuse(Fail(Kind(row.Kind), errors.New(row.Error)))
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
