package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/errand/errand/loop/run"
)

const (
	pollInterval = time.Second
	callTimeout  = 10 * time.Second
	probeTimeout = 2 * time.Second
	stopTimeout  = 2 * time.Second // for a stopped run to report what it has spent
)

// A Submitter sends runs to workers. It is for [errand.Options.Remote]. Every field but Tracer must be set.
type Submitter struct {
	Client     client.Client
	WorkerWait time.Duration // after which a run whose queue has no worker fails
	Tracer     Tracer
	Log        func(line string)

	queues sync.Map // of *queue, by name
}

// A submission is one order under way.
type submission struct {
	*Submitter
	id, queue string
	progress  run.Progress
}

// Do implements [run.Remote].
func (s *Submitter) Do(ctx context.Context, order run.Order, hear func(context.Context, run.Progress) *run.Grant) (run.Report, error) {
	sub := &submission{Submitter: s, id: workflowID(order.ID), queue: order.Queue}
	if err := context.Cause(ctx); err != nil && !order.Sent {
		return run.Report{}, run.Fail(run.Cancelled, err)
	} else if err := sub.start(context.WithoutCancel(ctx), order); err != nil {
		return run.Report{}, err
	}
	hear(ctx, run.Progress{})
	var report run.Report
	waiting, settle := context.WithCancelCause(context.WithoutCancel(ctx))
	var group sync.WaitGroup
	group.Go(func() { settle(sub.await(waiting, &report)) })
	watching, unwatch := context.WithCancel(ctx)
	defer context.AfterFunc(waiting, unwatch)()
	err := sub.watch(watching, hear)
	if err == nil && ctx.Err() != nil {
		err = sub.stop(waiting, context.Cause(ctx))
	}
	if err != nil {
		settle(err)
	}
	group.Wait()
	if cause := context.Cause(waiting); !errors.Is(cause, errReported) {
		err = sub.failure(ctx, cmp.Or(err, cause))
		return run.Report{Progress: sub.progress}, err
	}
	return report, nil
}

func (s *submission) start(ctx context.Context, order run.Order) error {
	if order.Sent {
		return nil
	}
	e := envelope{Order: order}
	if s.Tracer != nil {
		e.Trace = s.Tracer.Export(order.ID)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := s.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: s.id, TaskQueue: s.queue, WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
	}, workflowName, e)
	if _, late := errors.AsType[*serviceerror.DeadlineExceeded](err); late || errors.Is(err, context.DeadlineExceeded) {
		return run.Fail(run.Interrupted, fmt.Errorf("the Temporal server did not say whether it took the run: %w; errand-cluster runs resume finds out", err))
	} else if err != nil {
		return run.Fail(run.Unreachable, fmt.Errorf("the Temporal server did not take the run: %w; check --temporal and the TEMPORAL_ variables", err))
	}
	return nil
}

var errReported = errors.New("the worker has reported")

// await outlasts a server that is away.
func (s *submission) await(ctx context.Context, report *run.Report) error {
	for {
		err := s.Client.GetWorkflow(ctx, s.id, "").Get(ctx, report)
		_, ended := errors.AsType[*temporal.WorkflowExecutionError](err)
		if _, unknown := errors.AsType[*serviceerror.NotFound](err); err == nil {
			return errReported
		} else if ended || unknown || !pause(ctx, pollInterval) {
			return err
		}
	}
}

func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

// watch passes on progress and grants until ctx ends, or returns why the run never will.
func (s *submission) watch(ctx context.Context, hear func(context.Context, run.Progress) *run.Grant) error {
	var grant *run.Grant
	for sent, served := time.Now(), time.Now(); pause(ctx, pollInterval); {
		late := time.Since(sent) > advanceTerm+callTimeout
		working, attempt, err := s.look(ctx)
		s.progress.Lapsed = err == nil && !working && (late || attempt > 1)
		switch {
		case ctx.Err() != nil:
			return nil
		case attempt > 1 && s.progress.Writes:
			return s.terminate(run.ErrWorkerLost)
		case err == nil && (working || s.hasWorker(ctx)):
			served = time.Now()
		case time.Since(served) < s.WorkerWait:
		case err != nil:
			return run.Fail(run.Interrupted, fmt.Errorf("the Temporal server is away: %w; errand-cluster runs resume takes the run up again", err))
		default:
			return s.terminate(run.Fail(run.Unreachable, fmt.Errorf("the queue %s has had no worker for %s; start one with errand-cluster worker --queue %[1]s", s.queue, s.WorkerWait)))
		}
		if next := hear(ctx, s.progress); next != nil {
			grant = next
		}
		if grant != nil && s.Client.SignalWorkflow(ctx, s.id, "", grantName, grant) == nil { // or else next time
			grant = nil
		}
	}
	return nil
}

// look notes the run's progress, and reports whether a worker has it.
func (s *submission) look(ctx context.Context) (working bool, attempt int32, _ error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	about, err := s.Client.DescribeWorkflow(ctx, s.id, "")
	if err != nil {
		return false, 0, err
	}
	for _, a := range about.RawResponse.GetPendingActivities() {
		var progress run.Progress
		if details := a.GetHeartbeatDetails(); details != nil && converter.GetDefaultDataConverter().FromPayloads(details, &progress) == nil {
			s.progress = progress
		}
		working, attempt = a.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED, a.GetAttempt()
	}
	return working, attempt, nil
}

// stop gives the worker a moment to end the run and report. Failing that, its next heartbeat is refused.
func (s *submission) stop(waiting context.Context, cause error) error {
	ctx, cancel := context.WithTimeout(waiting, stopTimeout)
	defer cancel()
	if s.Client.CancelWorkflow(ctx, s.id, "") == nil {
		<-ctx.Done()
	}
	if waiting.Err() != nil {
		return nil
	}
	looking, cancel := context.WithTimeout(waiting, stopTimeout)
	defer cancel()
	if _, _, _ = s.look(looking); s.progress.Writes { // a failure leaves the last that was seen
		return s.terminate(run.ErrWorkerLost)
	}
	return s.terminate(run.Fail(run.Cancelled, cause))
}

// terminate returns why; or nil if the workflow has ended by itself; or that the run may still be going on.
func (s *submission) terminate(why error) error {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	err := s.Client.TerminateWorkflow(ctx, s.id, "", why.Error())
	if _, ended := errors.AsType[*serviceerror.NotFound](err); ended {
		return nil
	} else if err != nil {
		return run.Fail(run.Interrupted, fmt.Errorf("it could not be ended (%w); errand-cluster runs resume takes it up again", err))
	}
	return why
}

// failure gives a kind to the end of a workflow that has no report.
func (s *submission) failure(ctx context.Context, err error) error {
	if timeout, ok := errors.AsType[*temporal.TimeoutError](err); ok && timeout.HasLastHeartbeatDetails() {
		_ = timeout.LastHeartbeatDetails(&s.progress) // or else the last that was seen
	}
	onlyReads := s.progress.Worker != "" && !s.progress.Writes
	switch _, hasKind := errors.AsType[run.Kind](err); {
	case hasKind:
		return err
	case ctx.Err() != nil && !s.progress.Writes:
		return run.Fail(run.Cancelled, context.Cause(ctx))
	case temporal.IsCanceledError(err) && !s.progress.Writes:
		return run.Fail(run.Cancelled, errors.New("its workflow was cancelled"))
	case onlyReads:
		return run.Fail(run.Unreachable, fmt.Errorf("no worker finished it: %w", err))
	}
	return run.ErrWorkerLost
}

// A queue is what is known of whether one has workers.
type queue struct {
	mu     sync.Mutex
	asked  time.Time
	silent bool
}

// hasWorker queries the workflow, which any worker answers, even a busy one. Temporal's list of pollers has the dead for minutes.
func (s *submission) hasWorker(ctx context.Context) bool {
	known, _ := s.queues.LoadOrStore(s.queue, &queue{})
	q, _ := known.(*queue)
	q.mu.Lock()
	defer q.mu.Unlock()
	if time.Since(q.asked) > probeTimeout {
		silent := !s.answers(ctx)
		if ctx.Err() != nil {
			return true
		}
		if silent && !q.silent {
			s.Log(fmt.Sprintf("no worker answers on the queue %s; its runs wait %s for one", s.queue, s.WorkerWait))
		}
		q.asked, q.silent = time.Now(), silent
	}
	return !q.silent
}

// answers asks three times, since a query may go to a worker that has just died.
func (s *submission) answers(ctx context.Context) bool {
	for range 3 {
		asking, cancel := context.WithTimeout(ctx, probeTimeout)
		_, err := s.Client.QueryWorkflow(asking, s.id, "", grantName)
		if cancel(); err == nil {
			return true
		}
	}
	return false
}
