// Package temporal runs a host's subagents on workers, by way of a Temporal server.
//
// A run is a workflow with one activity, in which a worker's host runs the ordinary loop.
// The activity's heartbeats carry its progress, and bring back a stop.
package temporal

import (
	"log/slog"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/errand/errand/loop/run"
)

// The names have a version, so that no worker takes an order that it would misread.
const (
	workflowName = "errand.run.v1"
	activityName = "errand.serve.v1"
	grantName    = "grant" // a signal that sets the latest, and a query that gives it
)

const (
	heartbeatInterval = 500 * time.Millisecond
	heartbeatTimeout  = 10 * time.Second // after which a worker counts as dead
	advanceTerm       = time.Minute      // within which a run must begin to keep the tokens that it was sent with
	maxAttempts       = 5
)

// An envelope is a workflow's input.
type envelope struct {
	Order run.Order
	Sent  time.Time         `json:",omitzero"` // by the server's clock
	Trace map[string]string `json:",omitempty"`
}

// A Tracer joins the spans of a submitter and a worker.
type Tracer interface {
	// Export returns the trace context of a run.
	Export(run string) map[string]string
	// Import makes a trace context that of a run, until forget is called.
	Import(run string, trace map[string]string) (forget func())
}

// Dial returns a client that connects on first use, as Temporal's own variables and config file
// say. An address that is not empty takes the place of theirs.
func Dial(address string) (client.Client, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, err
	}
	if address != "" {
		options.HostPort = address
	}
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler)) // failures come back as errors
	return client.NewLazyClient(options)
}

func workflowID(runID string) string { return "errand-" + runID }

// runWorkflow lets Temporal retry any run, since only a worker knows whether its tools write. The next one then refuses it.
func runWorkflow(ctx workflow.Context, e envelope) (report run.Report, err error) {
	var latest run.Grant
	if err := workflow.SetQueryHandler(ctx, grantName, func() (run.Grant, error) { return latest, nil }); err != nil {
		return report, err
	}
	workflow.Go(ctx, func(ctx workflow.Context) {
		for grants := workflow.GetSignalChannel(ctx, grantName); ; {
			var grant run.Grant
			if grants.Receive(ctx, &grant); grant.Round > latest.Round {
				latest = grant
			}
		}
	})
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: e.Order.Bounds.Timeout + time.Hour, // the worker keeps the real deadline
		HeartbeatTimeout:    heartbeatTimeout,
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: maxAttempts},
	})
	e.Sent = workflow.GetInfo(ctx).WorkflowStartTime
	err = workflow.ExecuteActivity(ctx, activityName, e).Get(ctx, &report)
	return report, err
}
