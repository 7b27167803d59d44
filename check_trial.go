package errand

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/tool"
)

// A trial is a host on which the user's code can be loaded without effect.
type trial struct {
	*Host
	partial bool // a plugin or a nested file was stopped, so it may define more than is known
}

// A stopError says why a trial ended some code early.
type stopError string

func (e stopError) Error() string { return string(e) }

// Under stopKey a context holds what ends the code on trial.
type stopKey struct{}

// withhold ends the code that ctx belongs to. A mere error could be caught, or become a digest,
// and what followed from it would look like the code's own fault.
func withhold(ctx context.Context, deed string) error {
	err := stopError("it " + deed + " while loading, which a check does not do")
	if stop, ok := ctx.Value(stopKey{}).(context.CancelCauseFunc); ok {
		stop(err)
	}
	return err
}

type offline struct{}

func (offline) RoundTrip(r *http.Request) (*http.Response, error) {
	return nil, withhold(r.Context(), "reaches "+r.URL.Host)
}

// newTrial makes up for a missing endpoint and missing keys, so that the faults behind them show.
func newTrial(user Options) (*trial, error) {
	o := withoutCode(user)
	o.Web = WebConfig{} // it has been checked, and nothing is fetched
	o.StateDir, o.Transport, o.Args = "", offline{}, []string{"errand"}
	o.Model = model.CompleterFunc(func(ctx context.Context, _ model.Request) (model.Reply, error) {
		return model.Reply{}, withhold(ctx, "calls a model")
	})
	o.Getenv = func(name string) string { return cmp.Or(strings.TrimSpace(user.Getenv(name)), "unset") }
	if o.Endpoint.Model = cmp.Or(o.Endpoint.Model, "unset"); o.Endpoint.BaseURL == "" && o.Endpoint.Provider == "" {
		o.Endpoint.BaseURL = "http://localhost" // which even a persona that is not trusted may name
	}
	h, err := New(o)
	if err != nil {
		return nil, err
	}
	h.runner.Personas.HasServer = func(name string) bool { _, ok := user.MCP[name]; return ok }
	for name := range user.MCP {
		_ = h.runner.Loop.Funnel.AddSources(&tool.Source{Name: name + ".", Tools: func(ctx context.Context) ([]*tool.Tool, error) {
			return nil, withhold(ctx, "uses the MCP server "+name)
		}}) // no tool has a dot in its name yet
	}
	// These write without passing the funnel.
	for _, name := range []string{"open-output-file", "open-binary-output-file", "call-with-output-file", "with-output-to-file", "delete-file"} {
		h.Define(name, interp.Func(name, func(c *interp.Call) (interp.Value, error) {
			return interp.Unspecified, interp.Abort(withhold(c.Context(), "calls "+name))
		}))
	}
	return &trial{Host: h}, nil
}

// try does work as one call of the host. If that is stopped, the error is a [stopError].
func (t *trial) try(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := briefly(ctx)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx = t.As(context.WithValue(ctx, stopKey{}, stop), Caller{Approve: func(ctx context.Context, a tool.Approval) error {
		return withhold(ctx, "uses "+strings.Join(a.Tools, ", "))
	}})
	_, err := during(ctx, t.Host, func(ctx context.Context) (any, error) { return nil, work(ctx) })
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	if _, exits := errors.AsType[*interp.ExitError](err); exits {
		return stopError("it calls exit while loading, which ends errand")
	}
	return err
}

func isStop(err error) bool {
	_, ok := errors.AsType[stopError](err)
	return ok
}

// hasTool takes on trust the tools that are fetched on first use.
func (t *trial) hasTool(name string) bool {
	_, ok := t.runner.Loop.Funnel.Lookup(name)
	return ok || t.runner.Loop.Funnel.IsFixed(name)
}

// unknown is the finding for a name that nothing has defined.
func (t *trial) unknown(subject, detail string) Finding {
	if t.partial {
		return Finding{Note, subject, detail + " (unless the code that was stopped defines it)"}
	}
	return Finding{Fault, subject, detail}
}
