package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/loop/reply"
	"github.com/errand/errand/tool"
)

const (
	// DefaultTurns is the turns of a task whose persona states none either.
	DefaultTurns  = 8
	maxInputBytes = 1 << 20
)

// A Task is a goal for a subagent.
type Task struct {
	Goal      string
	Tools     []string // nil means the persona's default, and an empty slice none
	Persona   string   // empty means "researcher"
	Turns     int      // zero means the persona's, or 8; clamped to the host's limit
	Workspace string   // empty means the host's
	Thread    string   // whose budget it spends; empty means the caller's, or one of its own

	Input   any            // shown to the model as JSON, if not nil
	With    map[string]any // copied into the sandbox as variables, and never into a prompt
	Returns *loop.Contract // an answer that breaks it goes back to the subagent
	Hard    bool           // tells the escalation policy that the task is worth the budget's second half
}

// A plan is a task with its defaults filled in, and the job that carries it out.
type plan struct {
	task Task
	job  loop.Job
}

// prepare finds every fault that can be found before a request is sent.
func (r *Runner) prepare(ctx context.Context, id string, task Task) (p plan, err error) {
	job := loop.Job{Run: id, Goal: strings.TrimSpace(task.Goal), Returns: task.Returns}
	r.LearnSecrets()
	if job.Goal == "" {
		return p, errors.New("the goal is empty; say what the subagent should do")
	}
	if job.Tools, err = r.resolve(ctx, task.Tools); err != nil {
		return p, err
	}
	if job.Persona, err = r.Persona(cmp.Or(task.Persona, persona.DefaultKey)); err != nil {
		return p, err
	}
	if task.Tools == nil {
		if job.Tools, err = r.defaultTools(ctx, job.Persona); err != nil {
			return p, err
		}
	}
	job.MaxTurns = max(1, min(cmp.Or(task.Turns, job.Persona.MaxTurns, DefaultTurns), r.MaxTurns))
	if job.With, err = variables(task.With, job.Tools); err != nil {
		return p, err
	}
	if task.Input != nil {
		if job.Input, err = tool.EncodeJSON(task.Input, false); err != nil {
			return p, fmt.Errorf("the input: %w", err)
		} else if len(job.Input) > maxInputBytes {
			return p, Fail(Overflow, errors.New("the input is larger than 1 MiB; pass it with #:with, which keeps it out of the prompt"))
		}
	}
	task.Goal, task.Persona, task.Turns, task.Tools = job.Goal, job.Persona.Key, job.MaxTurns, namesOf(job.Tools)
	return plan{task, job}, nil
}

// Persona loads one, and has its key redacted.
func (r *Runner) Persona(key string) (*persona.Persona, error) {
	p, err := r.Personas.Load(key)
	if err == nil {
		for _, secret := range append(p.Secrets, p.APIKey) {
			r.Loop.Events.Secrets.Add(secret)
		}
	}
	return p, err
}

func variables(with map[string]any, tools []*tool.Tool) (map[string]interp.Value, error) {
	if len(with) == 0 {
		return nil, nil
	}
	values := make(map[string]interp.Value, len(with))
	for name, data := range with {
		if err := tool.CheckName(name); err != nil {
			return nil, fmt.Errorf("a variable for the subagent: %w", err)
		}
		if name == reply.Emit || (reply.Scope{Tools: tools, Bound: func(string) bool { return true }}).IsTool(name) {
			return nil, fmt.Errorf("the variable %s would hide the subagent's %[1]s; give it another name", name)
		}
		v, err := interp.ValueOf(data)
		if err == nil {
			values[name], err = v.Copy()
		}
		if err != nil {
			return nil, fmt.Errorf("the variable %s: %w", name, err)
		}
	}
	return values, nil
}
