package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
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

	Name  string // a handle, as [a-z][a-z0-9_-]{0,63}, but not last or all
	Label string // shown in lists in place of the goal
	// Model and Thinking replace the persona's.
	Model, Thinking string
	Context         string // a transcript for the subagent to start from
	// Key makes the task one that is done once: an earlier success under it is returned, and an interrupted run resumed.
	Key      string
	Detached bool // a spawned run outlasts its requester
	Cleanup  bool // it is archived as soon as it is announced

	spawned  bool
	unmapped []string
	lane     *Lane
	// Its tools, or its turns, are only this host's idea of a worker's default.
	defaultTools, defaultTurns bool
}

// prepare finds every fault that can be found before a request is sent, and fills in the task's defaults.
func (run *Run) prepare(ctx context.Context) (err error) {
	r, task := run.runner, run.task
	job := loop.Job{Run: run.info.ID, Goal: strings.TrimSpace(task.Goal), Returns: task.Returns, Context: task.Context}
	r.LearnSecrets()
	if job.Goal == "" {
		return errors.New("the goal is empty; say what the subagent should do")
	}
	if err := cmp.Or(CheckName(task.Name), checkOnStage(ctx, task)); err != nil {
		return err
	}
	if task.Detached && run.served {
		return errors.New("a run on a worker cannot be detached, since nobody would pay for it or hear of it")
	}
	if r.Remote != nil && task.lane == nil && !run.staged {
		return run.prepareOrder(task, job)
	}
	var skills []*tool.Tool
	bounds := r.CallerOf(ctx).bounds
	if run.info.Depth < r.Limits.MaxSpawnDepth && bounds.allowDepth(run.info.Depth) {
		skills, job.Natives = r.Policy.Orchestration()
	}
	if job.Tools, err = r.resolve(ctx, task.Tools, job.Natives); err != nil {
		return err
	}
	if job.Persona, err = r.personaFor(ctx, task); err != nil {
		return err
	}
	if task.Tools == nil {
		if job.Tools, err = r.defaultTools(ctx, job.Persona, job.Natives); err != nil {
			return err
		}
		task.unmapped = job.Persona.Unmapped
	}
	if job.Tools, err = r.permitted(ctx, job.Persona, job.Tools, task.Tools == nil); err != nil {
		return err
	}
	job.Skills = slices.DeleteFunc(skills, func(t *tool.Tool) bool { return !r.Permits(job.Persona, t) || !bounds.allowTool(t) })
	if run.children = nil; slices.ContainsFunc(job.Skills, func(t *tool.Tool) bool { return t.Name == "spawn" }) {
		run.children = &Family{runner: r, name: run.info.ID, heir: run.family, depth: run.info.Depth}
	} else {
		job.Skills, job.Natives = nil, nil
	}
	if err := task.lane.fit(r, &job, task.Tools == nil); err != nil {
		return err
	}
	job.MaxTurns = max(1, min(cmp.Or(task.Turns, job.Persona.MaxTurns, DefaultTurns), r.MaxTurns, bounds.turns()))
	task.Tools = namesOf(job.Tools)
	run.info.Model, run.info.Provider = r.line(job.Persona.Model, labelLength), providerOf(job.Persona)
	return run.accept(task, job)
}

// accept makes them the run's, with the task's data.
func (run *Run) accept(task Task, job loop.Job) (err error) {
	if job.With, err = variables(task.With, job.Tools); err != nil {
		return err
	}
	if task.Input != nil {
		if job.Input, err = tool.EncodeJSON(task.Input, false); err != nil {
			return fmt.Errorf("the input: %w", err)
		} else if len(job.Input) > maxInputBytes {
			return Fail(Overflow, errors.New("the input is larger than 1 MiB; pass it with #:with, which keeps it out of the prompt"))
		}
	}
	task.Goal, task.Persona, task.Turns = job.Goal, job.Persona.Key, job.MaxTurns
	run.task, run.job, run.info.Name = task, job, cmp.Or(task.Name, run.info.Name)
	if run.info.Persona != task.Persona {
		run.identify(task.Persona)
	}
	return nil
}

// CheckName says why a name cannot be a run's.
func CheckName(name string) error {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	if name != "" && (len(name) > 64 || !strings.Contains(letters, name[:1]) || strings.Trim(name, letters+"0123456789_-") != "" || name == "last" || name == "all") {
		return errors.New("a run's name is up to 64 small letters, digits, _ and -, starts with a letter, and is not last or all")
	}
	return nil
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
