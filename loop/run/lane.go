package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/errand/errand/loop"
	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/stage"
)

// A Lane is what a swarm adds to a task.
type Lane struct {
	ReadOnly bool
	Unstaged bool         // it may have tools that write past its stage
	Tools    []*tool.Tool // of its own, which the funnel does not list
	Steering string       // for its descendants too
	Briefing string
	Gate     func(context.Context, loop.Answer) error
}

// Vet returns the tools that a lane would have, or what keeps it from running.
func (r *Runner) Vet(ctx context.Context, task Task, lane Lane) ([]*tool.Tool, error) {
	task.lane = &lane
	run, ctx := r.newRun(ctx, ctx, task, false)
	defer run.cancel(nil)
	err := run.prepare(ctx)
	return run.job.Tools, Fail(Config, err)
}

// DoLane is Do for a lane, whose stage is in ctx.
func (r *Runner) DoLane(ctx context.Context, task Task, lane Lane) Result {
	caller := r.CallerOf(ctx)
	task.lane, caller.steering = &lane, lane.Steering
	return r.Do(r.WithCaller(ctx, caller), task)
}

// fit narrows a job's default tools to those that the lane may have, refuses a named one that it
// may not, and adds its own. A nil lane changes nothing.
func (l *Lane) fit(r *Runner, job *loop.Job, defaults bool) (err error) {
	if l == nil {
		return nil
	}
	job.Tools = slices.DeleteFunc(job.Tools, func(t *tool.Tool) bool {
		switch {
		case t.Effect == tool.Read, !l.ReadOnly && (l.Unstaged || t.Reach != tool.Anywhere):
			return false
		case defaults:
		case l.ReadOnly:
			err = Fail(Denied, fmt.Errorf("%s writes, and only a lane whose mode is mutation may", t.Name))
		default:
			err = Fail(Denied, fmt.Errorf("%s can write past the lane's stage, which no refusal would undo; #:unstaged #t allows it", t.Name))
		}
		return true
	})
	natives := map[string]loop.Native{}
	maps.Copy(natives, job.Natives)
	for _, t := range l.Tools {
		if r.Permits(job.Persona, t) {
			job.Skills, natives[t.Name] = append(job.Skills, t), loop.Given(r.Loop.Funnel, t)
		}
	}
	job.Natives, job.Briefing, job.Gate = natives, l.Briefing, l.Gate
	return err
}

func checkOnStage(ctx context.Context, task Task) error {
	if (task.lane != nil || stage.Of(ctx) != nil) && (task.Key != "" || task.Detached) {
		return errors.New("a run in a swarm can have no key and cannot be detached, since its files last only as long as the swarm")
	}
	return nil
}
