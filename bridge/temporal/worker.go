package temporal

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/errand/errand"
	"github.com/errand/errand/loop/run"
)

// A Worker carries out the runs of a queue on a host. Every field but Tracer must be set.
type Worker struct {
	Client client.Client
	Host   *errand.Host
	Queue  string
	Slots  int // runs at a time
	Tracer Tracer
	Log    func(line string)

	name    string
	closing sync.WaitGroup // workflows whose activity has been here
}

// Run works until ctx ends, and then takes no more runs and finishes those that it has.
func (w *Worker) Run(ctx context.Context) error {
	machine, _ := os.Hostname() // the process id will do
	w.name = fmt.Sprint(os.Getpid(), "@", machine)
	signalled := ctx
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	// Two, since workflows must still be served while activities drain.
	flows := worker.New(w.Client, w.Queue, worker.Options{LocalActivityWorkerOnly: true, StickyScheduleToStartTimeout: time.Second, OnFatalError: fail})
	flows.RegisterWorkflowWithOptions(runWorkflow, workflow.RegisterOptions{Name: workflowName})
	runs := worker.New(w.Client, w.Queue, worker.Options{
		DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: w.Slots, WorkerStopTimeout: math.MaxInt64, OnFatalError: fail,
	})
	runs.RegisterActivityWithOptions(func(during context.Context, e envelope) (run.Report, error) {
		defer w.seeOut(ctx, activity.GetInfo(during).WorkflowExecution.ID)
		return w.serve(during, e)
	}, activity.RegisterOptions{Name: activityName})
	for _, part := range []worker.Worker{flows, runs} {
		if err := part.Start(); err != nil {
			return fmt.Errorf("cannot work for Temporal: %w", err)
		}
	}
	w.Log(fmt.Sprintf("worker %s takes up to %d runs from the queue %s", w.name, w.Slots, w.Queue))
	<-ctx.Done()
	w.Log("finishing the runs under way; a second signal ends them")
	runs.Stop()
	w.closing.Wait()
	flows.Stop()
	if signalled.Err() == nil {
		return context.Cause(ctx)
	}
	return nil
}

// seeOut keeps the worker until a workflow has its result, since this may be the queue's last.
func (w *Worker) seeOut(working context.Context, id string) {
	const longest = 5 * time.Second
	w.closing.Go(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(working), longest)
		defer cancel()
		select {
		case <-working.Done():
			_ = w.Client.GetWorkflow(ctx, id, "").Get(ctx, nil) // the submitter hears of a failure
		case <-ctx.Done():
		}
	})
}

func (w *Worker) serve(ctx context.Context, e envelope) (run.Report, error) {
	l := &link{client: w.Client, info: activity.GetInfo(ctx), worker: w.name, heard: time.Now()}
	if activity.HasHeartbeatDetails(ctx) {
		if err := activity.GetHeartbeatDetails(ctx, &l.earlier); err != nil {
			return run.Report{}, err
		}
	}
	if l.progress = l.earlier; w.Tracer != nil {
		defer w.Tracer.Import(e.Order.ID, e.Trace)()
	}
	if l.info.Attempt > 1 || l.info.StartedTime.Sub(e.Sent) > advanceTerm {
		e.Order.Terms.Lent = 0
	}
	ctx, l.end = context.WithCancelCause(ctx)
	var beating sync.WaitGroup
	beating.Go(func() { l.beat(ctx) })
	report, err := w.Host.Serve(ctx, e.Order, l)
	if cause := context.Cause(ctx); err == nil && report.Run.Kind == string(run.Cancelled) && !errors.Is(cause, run.ErrStopped) {
		err = cause // nobody stopped it, so it is the next worker's to decide on
	}
	l.end(nil)
	beating.Wait()
	if !l.earlier.Writes {
		report.Worker = w.name
	}
	return report, err
}

// A link sends heartbeats itself, since the SDK's are delayed and their failures hidden.
type link struct {
	client  client.Client
	info    activity.Info
	worker  string
	earlier run.Progress
	end     context.CancelCauseFunc

	mu       sync.Mutex
	progress run.Progress
	heard    time.Time // when the server last took a heartbeat
	doubt    error     // of one that failed, and so may yet arrive after a later one
}

func (l *link) Earlier() run.Progress { return l.earlier }

// Tell waits for the server only with news that nothing may precede. The rest goes with the next heartbeat.
func (l *link) Tell(ctx context.Context, p run.Progress) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	begins, asks := p.Writes && !l.progress.Writes, p.Want != l.progress.Want
	if p.Worker = l.worker; begins && l.doubt != nil {
		l.end(l.doubt)
		return l.doubt
	}
	if l.progress = p; !begins && !asks {
		return nil
	}
	err := l.send(ctx)
	if err != nil && begins {
		l.end(err)
	}
	return err
}

// send needs the lock. It ends a run that is stopped, or that the server takes for another worker's.
func (l *link) send(ctx context.Context) error {
	ctx, cancel := context.WithDeadline(ctx, l.heard.Add(heartbeatTimeout))
	defer cancel()
	start := time.Now()
	err := l.client.RecordActivityHeartbeat(ctx, l.info.TaskToken, l.progress)
	_, gone := errors.AsType[*serviceerror.NotFound](err)
	switch {
	case err == nil:
		l.heard = start
	case temporal.IsCanceledError(err):
		l.end(run.ErrStopped)
	case gone || ctx.Err() != nil:
		l.end(err)
	default:
		l.doubt = err
	}
	return err
}

func (l *link) beat(ctx context.Context) {
	for ticks := time.Tick(heartbeatInterval); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		l.mu.Lock()
		_ = l.send(ctx) // it has acted on a failure
		l.mu.Unlock()
	}
}

func (l *link) Await(ctx context.Context, round int) (grant run.Grant, _ error) {
	for grant.Round < round {
		if !pause(ctx, heartbeatInterval/2) {
			return grant, context.Cause(ctx)
		}
		if answer, err := l.client.QueryWorkflow(ctx, l.info.WorkflowExecution.ID, "", grantName); err == nil { // or else next time
			if err := answer.Get(&grant); err != nil {
				return grant, err
			}
		}
	}
	return grant, nil
}
