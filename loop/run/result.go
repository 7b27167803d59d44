package run

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/errand/errand/event"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/budget"
	"github.com/errand/errand/loop/model"
)

// A Result is how a task ended.
type Result struct {
	Run    string // the id that the run's events carry
	Status event.Status
	Digest string // one line: the answer, or "(subagent…)" with the cause
	Value  any    // the whole answer as plain Go data, if Status is ok
	Err    error  // nil if Status is ok. It matches one [Kind]
	Turns  int
	// Persona and Model are those really used, which may be a fallback's. They are empty if no run started.
	Persona, Model string
	Usage          event.Usage

	datum interp.Value
}

// Datum returns the whole answer of a result as Scheme data that no interpreter holds.
func Datum(r Result) interp.Value { return r.datum }

// Decode stores the answer in what target points to, as [json.Unmarshal] would. It returns Err if there is none.
func (r Result) Decode(target any) error {
	if r.Err != nil {
		return r.Err
	}
	data, err := json.Marshal(r.Value)
	if err == nil {
		err = json.Unmarshal(data, target)
	}
	// Without a contract, a number or an object often comes as its text.
	if text, isText := r.Value.(string); err != nil && isText && json.Valid([]byte(text)) {
		err = json.Unmarshal([]byte(text), target)
	}
	return Fail(InvalidResult, err)
}

func (r Result) event(elapsed time.Duration) event.RunEnded {
	return event.RunEnded{Run: r.Run, Status: r.Status, Digest: r.Digest, Turns: r.Turns, Usage: r.Usage, Elapsed: elapsed}
}

// A Kind is a stable name for why a run failed. It is an error, for [errors.Is] and [errors.As].
type Kind string

// The kinds.
const (
	Config        Kind = "config"         // the call, the persona or the setup is wrong
	Unreachable   Kind = "unreachable"    // the endpoint is down or overloaded
	Refused       Kind = "refused"        // the endpoint refused the request
	Overflow      Kind = "overflow"       // the prompt does not fit the model's context
	Denied        Kind = "denied"         // by a policy, a hook or the user
	Budget        Kind = "budget"         // the thread is at its ceiling
	Turns         Kind = "turns"          // the model gave no answer
	InvalidResult Kind = "invalid-result" // it gave none that the contract accepts
	Timeout       Kind = "timeout"
	Cancelled     Kind = "cancelled"
	Interrupted   Kind = "interrupted" // its process ended
	Internal      Kind = "internal"    // the store failed, or code panicked
)

func (k Kind) Error() string { return string(k) }

type kindError struct {
	kind  Kind
	cause error
}

func (e kindError) Error() string   { return e.cause.Error() }
func (e kindError) Unwrap() []error { return []error{e.kind, e.cause} }

// Fail gives err a kind, unless it has one or is nil.
func Fail(kind Kind, err error) error {
	if _, has := errors.AsType[Kind](err); has || err == nil {
		return err
	}
	return kindError{kind, err}
}

// classify gives the kind to an error of work under ctx.
func classify(ctx context.Context, err error, otherwise Kind) error {
	_, unreachable := errors.AsType[*model.UnreachableError](err)
	_, overflow := errors.AsType[*model.OverflowError](err)
	switch {
	case errors.Is(err, loop.ErrInvalid):
		return kindError{InvalidResult, err} // whatever kind the complaint has
	case errors.Is(err, loop.ErrTurns), errors.Is(err, loop.ErrStuck):
		return Fail(Turns, err)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return Fail(Timeout, err)
	case ctx.Err() != nil:
		return Fail(Cancelled, err)
	case errors.Is(err, budget.ErrCeiling):
		return Fail(Budget, err)
	case unreachable:
		return Fail(Unreachable, err)
	case overflow:
		return Fail(Overflow, err)
	}
	return Fail(otherwise, err)
}

func statusOf(err error) event.Status {
	switch kind, _ := errors.AsType[Kind](err); kind {
	case "":
		return event.StatusOK
	case Turns, InvalidResult:
		return event.StatusIncomplete
	case Timeout:
		return event.StatusTimeout
	case Interrupted:
		return event.StatusInterrupted
	case Cancelled:
		return event.StatusCancelled
	}
	return event.StatusError
}

// Refuse returns the result of a task that could not start because of err.
func (r *Runner) Refuse(err error) Result { return r.settle(loop.Outcome{Err: Fail(Config, err)}) }

// settle needs an outcome whose error has a kind.
func (r *Runner) settle(o loop.Outcome) Result {
	digest, status := o.Answer.Text, statusOf(o.Err)
	if o.Err != nil {
		o.Answer = loop.Answer{}
		digest = loop.FailureOpening + " error: " + o.Err.Error()
		if status == event.StatusIncomplete {
			digest = loop.FailureOpening + ": " + o.Err.Error()
		}
		if status == event.StatusIncomplete || !o.Findings.Empty() {
			digest += "; " + o.Findings.Report(r.MaxDigestChars-len(digest)-len("; )"))
		}
		digest += ")"
	}
	return Result{
		Status: status,
		Digest: loop.Line(digest, r.MaxDigestChars, &r.Loop.Events.Secrets),
		Value:  o.Answer.Value, datum: o.Answer.Datum, Err: o.Err, Turns: o.Turns, Usage: o.Usage,
	}
}
