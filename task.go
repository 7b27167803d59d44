package errand

import (
	"context"
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/run"
)

// A Task is a goal for a subagent.
type Task = run.Task

// A Result is how a task ended.
type Result = run.Result

// A Kind says why a task failed. Each [Result.Err] matches one of these with [errors.Is].
type Kind = run.Kind //nolint:errname // it reads as errand.Kind, beside the Err constants

// The kinds of failure.
const (
	ErrConfig        = run.Config        // the task, the persona or the setup is wrong
	ErrUnreachable   = run.Unreachable   // the endpoint is down or overloaded
	ErrRefused       = run.Refused       // the endpoint refused the request
	ErrOverflow      = run.Overflow      // the prompt does not fit the model's context
	ErrDenied        = run.Denied        // by a policy, a hook or the user
	ErrBudget        = run.Budget        // the thread is at its ceiling
	ErrTurns         = run.Turns         // the model gave no answer
	ErrInvalidResult = run.InvalidResult // it gave none that the contract accepts
	ErrTimeout       = run.Timeout
	ErrCancelled     = run.Cancelled
	ErrInterrupted   = run.Interrupted // its process ended
	ErrInternal      = run.Internal    // the store failed, or code panicked
)

// ErrDeparted reports, in a result and from [Host.Close], a replay that did not do what its record did.
var ErrDeparted = run.ErrDeparted

// Delegate hands task to a subagent and waits for it. Whatever goes wrong is in the result.
func (h *Host) Delegate(ctx context.Context, task Task) Result {
	result, err := during(ctx, h, func(ctx context.Context) (_ Result, err error) {
		if task.Workspace, err = taskFolder(task); err != nil {
			return Result{}, err
		}
		return h.runner.Do(ctx, task), nil
	})
	if err != nil {
		return h.runner.Refuse(err)
	}
	return result
}

func taskFolder(task Task) (string, error) {
	if task.Workspace == "" {
		return "", nil
	}
	return folder(task.Workspace)
}

// A Contract says which answers a task accepts.
type Contract = loop.Contract

// Schema returns the contract of a JSON Schema.
func Schema(text string) (*Contract, error) { return loop.SchemaContract([]byte(text)) }

// SchemaFor returns the contract of the answers that [Result.Decode] can store in a T.
// A field's jsonschema tag describes it to the model.
func SchemaFor[T any]() (*Contract, error) {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	return loop.SchemaContract(text)
}

// Predicate returns a contract that the model is told as description. check gets an answer as
// plain data, and its error goes back to the model.
func Predicate(description string, check func(ctx context.Context, value any) error) *Contract {
	return &Contract{Description: description, Check: func(ctx context.Context, a loop.Answer) error { return check(ctx, a.Value) }}
}
