package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/errand/errand/event"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop/reply"
	"github.com/errand/errand/tool"
)

// The limits on one reply.
const (
	maxForms     = 16
	maxToolCalls = 1000
	maxTime      = 2 * time.Second
	maxMemory    = 64 << 20

	maxCallsShown = 8 // for each form
)

var (
	errToolCalls    = fmt.Errorf("a reply may make at most %d tool calls. Do less at a time", maxToolCalls)
	errAfterFailure = errors.New("nothing was written, because an earlier call failed. Put that right, then send this again")
)

// A sandbox is the environment in which one run's replies are evaluated.
type sandbox struct {
	in                   *interp.Interp
	funnel               *tool.Funnel
	secrets              *event.Secrets
	scope                reply.Scope
	emitter              interp.Value
	printed              printout
	seen                 map[fingerprint]bool // tool calls, with their results, of earlier replies
	toolUsers            map[string]bool      // the model's own procedures that call tools
	natives              map[string]Native
	intercept            func(*interp.Call, *tool.Tool, string, Native) (interp.Value, error) // may be nil
	sent                 string                                                               // what the user was last told, in the work on this message
	called, wrote        bool                                                                 // some tool, and one that writes
	learned              bool                                                                 // a tool call has succeeded
	triedChange, changed bool                                                                 // by a tool that is called for its effect
	*evaluation
}

// An evaluation is what one reply came to.
type evaluation struct {
	answer  *Answer
	results []result
	notes   []string
	calls   []fingerprint // of the tool calls that returned something

	toolCalls int
	failed    bool
	noWrites  error      // why the form that is running may not write
	lastTool  *tool.Tool // that it called, or nil
	inner     []result   // of its first tool calls
}

func newSandbox(funnel *tool.Funnel, job Job, secrets *event.Secrets) *sandbox {
	tools := job.callable()
	s := &sandbox{natives: job.Natives, intercept: job.Intercept, funnel: funnel, secrets: secrets, seen: map[fingerprint]bool{}, toolUsers: map[string]bool{}}
	s.in = interp.NewSandbox(interp.Options{Stdout: &s.printed, Stderr: &s.printed})
	s.scope = reply.Scope{Tools: tools, Bound: s.in.Bound, Variable: func(name string) bool {
		v, ok := s.in.Lookup(name)
		return ok && v.Kind() != interp.KindProcedure
	}}
	s.emitter = interp.Func(reply.Emit, s.emit)
	s.in.Define(reply.Emit, s.emitter)
	for _, t := range tools {
		s.in.Define(t.Name, interp.Func(t.Name, func(c *interp.Call) (interp.Value, error) { return s.call(c, t) }))
	}
	return s
}

// evaluate runs the steps of a reply in order, under one set of limits.
func (s *sandbox) evaluate(ctx context.Context, steps []reply.Step) *evaluation {
	s.evaluation = &evaluation{}
	limited := interp.WithLimits(ctx, interp.Limits{Time: maxTime, Memory: maxMemory})
	for i, step := range steps {
		if i == maxForms {
			s.note(fmt.Sprintf("Only the first %d calls of a reply run. Send the other %d again.", maxForms, len(steps)-i))
			break
		}
		first := len(s.results)
		goesOn := s.step(limited, step, steps[i+1:])
		for j := first; j < len(s.results); j++ {
			s.results[j].step = i
		}
		if !goesOn || ctx.Err() != nil {
			break
		}
	}
	for _, call := range s.calls {
		s.seen[call] = true
	}
	return s.evaluation
}

func (s *sandbox) note(text string) { s.notes = append(s.notes, text) }

// step runs one top-level form, and reports whether the next may run.
func (s *sandbox) step(ctx context.Context, step reply.Step, following []reply.Step) bool {
	s.inner, s.lastTool, s.noWrites = nil, nil, step.Doubt
	if s.failed {
		s.noWrites = errAfterFailure
	}
	var value interp.Value
	form, err := reply.Mend(step, s.scope)
	if err == nil {
		if name := form.Defines(); name != "" {
			s.toolUsers[name] = form.Mentions(s.usesTools)
		}
		value, err = s.eval(ctx, s.markEmits(form, true, slices.ContainsFunc(following, s.callsTool)))
	}
	if s.answer != nil {
		return false
	}
	s.report(step, value, err)
	if reason, ok := errors.AsType[withheldError](err); ok {
		note := reason.Error()
		if form.Head() == sendTool.Name {
			note = strings.ReplaceAll(note, reply.Emit, sendTool.Name)
		}
		s.note(note)
		for i := range s.results {
			s.results[i].preview = false // the answer needs them
		}
		return false
	}
	s.failed = s.failed || err != nil
	spent := errors.Is(err, interp.ErrTime) || errors.Is(err, interp.ErrSteps) || errors.Is(err, errToolCalls)
	if spent && len(following) > 0 {
		s.note("The rest of your reply did not run.")
	}
	return !spent
}

// eval spares the usual form, a call on strings, its way through the reader and the compiler.
func (s *sandbox) eval(ctx context.Context, form reply.Form) (interp.Value, error) {
	procedure, _ := s.in.Lookup(form.Head())
	plain := procedure.Kind() == interp.KindProcedure
	var args []interp.Value
	for i := 1; plain && i < len(form.Items); i++ {
		if item := form.Items[i]; item.Kind == reply.Literal && item.Text == "#:"+markConstant {
			args = append(args, interp.Keyword(markConstant))
		} else {
			args, plain = append(args, interp.String(item.Text)), item.Kind == reply.String && utf8.ValidString(item.Text)
		}
	}
	switch {
	case !plain:
		return s.in.Eval(ctx, form.String())
	case procedure == s.emitter && ctx.Err() == nil:
		return interp.Unspecified, s.accept(args)
	}
	return s.in.Call(ctx, procedure, args...)
}

// usesTools reports whether name is a tool or a procedure that calls one.
func (s *sandbox) usesTools(name string) bool {
	return s.scope.IsTool(name) || s.toolUsers[name] && !s.scope.Variable(name)
}

// report adds the results of a form. Where its value does not show what its
// tool calls returned, as with define, they are shown too.
func (s *sandbox) report(step reply.Step, value interp.Value, err error) {
	label := step.Source
	if s.scope.IsTool(step.Form.Head()) {
		label = callLabel(label)
	}
	var own []result
	printed := s.printed.size > 0
	if printed {
		own = append(own, s.printed.take(s.secrets, label))
	}
	_, withheld := errors.AsType[withheldError](err)
	switch {
	case withheld:
	case err != nil && !hasOutput(err):
		own = append(own, errorResult(s.secrets, label, s.explain(step.Form, err)))
	case err != nil || value != interp.Unspecified || !printed:
		own = append(own, s.resultOf(s.lastTool, label, value, err))
	}
	sequence := step.Form.Head() == "begin"
	if !printed && (err != nil || value == interp.Unspecified || sequence) {
		if n := len(s.inner); n > 0 && len(own) > 0 && s.inner[n-1].text == own[0].text {
			s.inner = s.inner[:n-1]
		}
		for _, r := range s.inner {
			r.preview = !sequence
			s.results = append(s.results, r)
		}
	}
	s.results = append(s.results, own...)
}

// call serves a model's call of a tool.
func (s *sandbox) call(c *interp.Call, t *tool.Tool) (interp.Value, error) {
	if s.toolCalls++; s.toolCalls > maxToolCalls {
		return interp.Unspecified, interp.Abort(errToolCalls)
	}
	if t == sendTool || t == mettaTool { // they reach nothing but through other calls
		return s.natives[t.Name](c)
	}
	if t.Effect != tool.Read && s.noWrites != nil {
		return interp.Unspecified, interp.Abort(s.noWrites)
	}
	s.lastTool, s.called, s.wrote = t, true, s.wrote || t.Effect != tool.Read
	source := s.sourceOf(t, c.Args)
	label := callLabel(source)
	native := s.natives[t.Name]
	if native == nil {
		native = Listed(s.funnel, t)
	}
	var value interp.Value
	var err error
	if s.intercept != nil {
		value, err = s.intercept(c, t, source, native)
	} else {
		value, err = native(c)
	}
	s.learned, s.triedChange, s.changed = s.learned || err == nil, s.triedChange || t.NoValue, s.changed || t.NoValue && err == nil
	r := s.resultOf(t, label, value, err)
	if err != nil || value != interp.Unspecified {
		s.calls = append(s.calls, fingerprintOf(label, []result{r}, nil))
	}
	if len(s.inner) < maxCallsShown && !slices.Contains(s.inner, r) {
		s.inner = append(s.inner, r)
	}
	return value, err
}

// sourceOf writes a call as it would be written again in a replay, where a run is its id.
func (s *sandbox) sourceOf(t *tool.Tool, args []interp.Value) string {
	call := interp.Cons(interp.Symbol(t.Name), interp.List(args...))
	if s.natives[t.Name] != nil {
		if copied, err := call.Copy(); err == nil {
			call = copied
		}
	}
	source, _ := call.Write(resultsBudget*utf8.UTFMax + longestSecret)
	return abridge(s.secrets.Redact(source), resultsBudget)
}

func hasOutput(err error) bool {
	_, ok := errors.AsType[*tool.OutputError](err)
	return ok
}

// resultOf shows what came of a call of t, which is nil for a form that called no tool.
func (s *sandbox) resultOf(t *tool.Tool, label string, value interp.Value, err error) result {
	shown := 0
	if t != nil {
		shown = t.Shown
	}
	text, isText := value.Text()
	switch failure, ok := errors.AsType[*tool.OutputError](err); {
	case ok:
		summary := oneLine(s.secrets.Redact(failure.Summary), errorLength)
		return endsResult(s.secrets, label, "gave an error: "+summary+"; its output:", failure.Output, cmp.Or(shown, resultsBudget))
	case err != nil:
		return errorResult(s.secrets, label, err.Error())
	case isText && shown > 0:
		return endsResult(s.secrets, label, "returned:", text, shown)
	}
	if t != nil && !strings.HasPrefix(label, "(") { // else a program made it, which may need to see its shape
		if r, ok := listResult(s.secrets, label, value); ok {
			return r
		}
	}
	return valueResult(s.secrets, label, value)
}

// explain says what went wrong in form, and how to put it right.
func (s *sandbox) explain(form reply.Form, err error) string {
	e, ok := errors.AsType[*interp.Error](err)
	switch {
	case errors.Is(err, interp.ErrTime), errors.Is(err, interp.ErrSteps):
		return "this ran for too long. Make sure that every loop ends"
	case errors.Is(err, interp.ErrMemory):
		return "this used too much memory. Make sure that recursion ends, and build smaller values"
	case !ok:
		return err.Error()
	case e.Unbound == "":
		return e.Message
	case !calls(form, e.Unbound):
		return e.Message + ` (text goes in double quotes, with \" for a quote inside it)`
	}
	var offer []string
	for _, t := range s.scope.Tools {
		offer = append(offer, t.Name)
	}
	problem := e.Message
	if _, exists := s.funnel.Lookup(e.Unbound); exists {
		problem = e.Unbound + " is not granted"
	}
	return fmt.Sprintf("%s (your tools: %s)", problem, cmp.Or(strings.Join(offer, ", "), "none"))
}

// calls reports whether name is the head of a list in f.
func calls(f reply.Form, name string) bool {
	return f.Head() == name || slices.ContainsFunc(f.Items, func(item reply.Form) bool { return calls(item, name) })
}

// A printout keeps the start of what a form prints.
type printout struct {
	start []byte
	size  int // in bytes
}

func (p *printout) Write(data []byte) (int, error) {
	p.start = append(p.start, data[:min(len(data), maxShown-len(p.start))]...)
	p.size += len(data)
	return len(data), nil
}

func (p *printout) take(secrets *event.Secrets, label string) result {
	r := textResult(secrets, label, "printed:", string(p.start))
	r.larger = p.size > len(p.start)
	*p = printout{}
	return r
}
