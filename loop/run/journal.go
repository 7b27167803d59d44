package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/stage"
)

// A journal records a run's steps, after it has given back those of an earlier attempt. A nil journal does neither.
type journal struct {
	runner *Runner
	record *store.Record // nil if the store keeps none
	reel   *reel         // nil unless the run is on a tape
	past   []Step        // still to be replayed
	turns  int
	bytes  int
	err    error // after which the run may do nothing
}

func (j *journal) add(ctx context.Context, s Step, wait bool) {
	secrets := &j.runner.Loop.Events.Secrets
	response := secrets.Redact(s.Response)
	s.At, s.Request, s.Response, s.Altered = time.Now(), secrets.Redact(s.Request), response, s.Altered || response != s.Response
	if j.reel != nil {
		j.reel.Steps = append(j.reel.Steps, s)
	}
	if j.record != nil {
		j.fail(j.record.Add(ctx, s, wait))
	}
}

func (j *journal) fail(err error) {
	if j.err == nil {
		j.err = Fail(Internal, err)
	}
}

func (j *journal) update(ctx context.Context, info Info) {
	if j != nil && j.record != nil {
		j.fail(j.record.Update(ctx, info, ""))
	}
}

// end keeps the value only where a later process may want it, and only if it is whole.
func (j *journal) end(info Info, result Result, task Task) error {
	if j == nil {
		return nil
	}
	j.runner.Tape.finish(j, info)
	if j.record == nil {
		return nil
	}
	var value string
	if result.Err == nil && (task.Key != "" || task.spawned && info.Requester != "") {
		if value, _ = result.datum.Serialize(); j.runner.Loop.Events.Secrets.Redact(value) != value {
			value = ""
		}
	}
	return j.record.Update(context.Background(), info, value)
}

// next returns the recorded step that stands for what the run is about to do, or nil once the run goes on by itself.
func (j *journal) next(doing, request string, kinds ...string) *Step {
	switch {
	case j.err != nil:
	case len(j.past) == 0 && j.reel.isReplaying():
		j.err = j.reel.overrun(j, doing)
	case len(j.past) == 0:
	case !slices.Contains(kinds, j.past[0].Kind) || request != "" && request != j.past[0].Request:
		j.err = j.departure(doing, describeStep(j.past[0]))
	default:
		step := &j.past[0]
		j.past = j.past[1:]
		return step
	}
	return nil
}

func describeStep(s Step) string {
	if s.Kind == stepReply {
		return "a reply of the model"
	}
	return s.Request
}

func (j *journal) departure(doing, recorded string) error {
	r := j.runner
	return r.Tape.depart(fmt.Errorf("in turn %d it came to %s, where the record has %s", j.turns, r.line(doing, goalLength), r.line(recorded, goalLength)))
}

func (j *journal) recordedReply() (_ model.Reply, replayed bool, _ error) {
	if j == nil {
		return model.Reply{}, false, nil
	}
	step := j.next("a request to the model", "", stepReply)
	if step == nil {
		if j.record != nil { // a turn is finished, for good, before the next is asked for
			j.fail(j.record.Sync())
		}
		return model.Reply{}, false, j.err
	}
	j.turns++
	var stored storedReply
	err := json.Unmarshal([]byte(step.Response), &stored)
	reply := model.Reply{Content: stored.Content, Reasoning: stored.Reasoning, Truncated: stored.Truncated, Usage: stored.Usage}
	for _, call := range stored.Calls {
		if string(call.Extra) == "null" {
			call.Extra = nil
		}
		reply.ToolCalls = append(reply.ToolCalls, model.ToolCall(call))
	}
	return reply, true, err
}

func (j *journal) addReply(ctx context.Context, req model.Request, reply model.Reply) {
	if j == nil {
		return
	}
	var gained []string
	for i := len(req.Messages) - 1; i >= 0 && (j.turns == 0 || req.Messages[i].Role != event.Assistant); i-- {
		gained = append(gained, req.Messages[i].Content)
	}
	slices.Reverse(gained)
	stored := storedReply{Content: reply.Content, Reasoning: reply.Reasoning, Truncated: reply.Truncated, Usage: reply.Usage}
	for _, call := range reply.ToolCalls {
		stored.Calls = append(stored.Calls, toolCall(call))
	}
	text, _ := tool.EncodeJSON(stored, false) // it is plain data
	j.turns++
	j.add(ctx, Step{Kind: stepReply, Request: strings.Join(gained, "\n\n"), Response: text}, false)
}

var errUnknownOutcome = errors.New("errand stopped during this call, so its outcome is unknown, and it was not run again. Check before you repeat it")

// call makes a call, or gives back its recorded outcome.
func (j *journal) call(c *interp.Call, t *tool.Tool, source string, native loop.Native) (value interp.Value, err error) {
	if j == nil {
		return native(c)
	}
	ctx, writes := c.Context(), t.Effect != tool.Read
	begun := writes && j.next(source, source, stepIntent) != nil
	switch step := j.next(source, source, stepResult, stepFailure); {
	case j.err != nil:
		return interp.Unspecified, interp.Abort(j.err)
	case step != nil && writes && t.Reach == tool.Workspace && stage.Of(ctx) != nil: // gates and the merge need the files
		return native(c)
	case step != nil && step.Kind == stepResult:
		return interp.Deserialize(step.Response)
	case step != nil:
		var failure storedError
		return interp.Unspecified, cmp.Or(json.Unmarshal([]byte(step.Response), &failure), error(&failure))
	case begun:
		value, err = interp.Unspecified, fmt.Errorf("%s: %w", t.Name, errUnknownOutcome)
	case writes:
		if c.Wait(func() { j.add(ctx, Step{Kind: stepIntent, Request: source}, true) }); j.err != nil {
			return interp.Unspecified, interp.Abort(j.err)
		}
		fallthrough
	default:
		value, err = native(c)
	}
	if ctx.Err() == nil {
		step := j.outcome(source, value, err)
		c.Wait(func() { j.add(ctx, step, writes) })
	}
	return value, err
}

func (j *journal) outcome(source string, value interp.Value, err error) Step {
	step := Step{Kind: stepResult, Request: source}
	if err != nil {
		failure := storedError{Message: err.Error()}
		failure.Output, _ = errors.AsType[*tool.OutputError](err)
		step.Kind = stepFailure
		step.Response, _ = tool.EncodeJSON(failure, false) // it is plain data
	} else if step.Response, err = value.Serialize(); err != nil || j.bytes+len(step.Response) > maxRecorded {
		step.Response, step.Altered = `"(too large to record)"`, true
	}
	j.bytes += len(step.Response)
	return step
}

// inbox records the news that an orchestrator is given.
func (j *journal) inbox(children *Family) func(context.Context) loop.Mail {
	return func(ctx context.Context) (mail loop.Mail) {
		if j != nil && (len(j.past) > 0 || j.reel.isReplaying()) {
			if len(j.past) > 0 && j.past[0].Kind == stepNews {
				mail.News = j.next("", "", stepNews).Response
			}
			return mail
		}
		if mail = children.Mail(ctx); j != nil && mail.News != "" {
			j.add(ctx, Step{Kind: stepNews, Response: mail.News}, false)
		}
		for _, id := range mail.Runs {
			children.runner.Store.Announced(ctx, id)
		}
		return mail
	}
}

// intercept is the way of each of a subagent's calls.
func (run *Run) intercept(c *interp.Call, t *tool.Tool, source string, native loop.Native) (interp.Value, error) {
	path := ""
	if t.Effect == tool.Write && t.NoValue && len(t.Params) > 0 && t.Params[0].Name == "path" && len(c.Args) > 0 {
		path, _ = c.Args[0].Text()
	}
	value, err := run.journal.call(c, t, source, native)
	r, info := run.runner, &run.info
	r.mu.Lock()
	defer r.mu.Unlock()
	info.ToolCalls++
	list, item := &info.Writers, t.Name
	if path != "" {
		list, item = &info.Files, r.line(path, goalLength)
	}
	if t.Effect == tool.Write && (path == "" || err == nil) && len(*list) < maxFiles && !slices.Contains(*list, item) {
		*list = append(slices.Clip(*list), item)
	}
	return value, err
}
