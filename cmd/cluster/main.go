// Command cluster is built as errand-cluster: errand, with runs on Temporal's workers and with traces.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand"
	"github.com/errand/errand/bridge/temporal"
	"github.com/errand/errand/bridge/traces"
	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/cli"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/loop/run"
)

const (
	// submitterSlots takes the place of the usual max_concurrent, which would leave a second worker idle.
	submitterSlots = 256
	flushTimeout   = 5 * time.Second
)

func main() {
	os.Exit(cli.Main(os.Args[1:], &cluster{}))
}

type cluster struct {
	address, queue string
	workerWait     time.Duration
	worker         *cobra.Command
	tracer         temporal.Tracer // nil without traces
}

func (c *cluster) Extend(root *cobra.Command, service func(use, short string, serve cli.Service) *cobra.Command) {
	root.Use = strings.Replace(root.Use, "errand", "errand-cluster", 1)
	flags := root.PersistentFlags()
	flags.StringVar(&c.address, "temporal", "", "send runs to workers by way of the Temporal server at `ADDRESS`")
	flags.DurationVar(&c.workerWait, "worker-wait", 5*time.Minute, "fail a run whose queue has had no worker for `TIME`")
	c.worker = service("worker", "Carry out the runs of a queue, until SIGTERM", c.work)
	c.worker.Flags().StringVar(&c.queue, "queue", run.DefaultQueue, "take runs from the queue `NAME`")
	root.AddCommand(c.worker)
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		if flags.Changed("temporal") && c.address == "" || c.queue == "" || c.workerWait < 0 { // as from a variable that is not set
			return errors.New("neither --temporal nor --queue may be empty, nor --worker-wait negative")
		}
		return nil
	}
}

func (c *cluster) Adjust(o *errand.Options) (release func(), _ error) {
	tracer, err := traces.FromEnvironment(context.Background())
	if err != nil {
		return nil, fmt.Errorf("the OTEL_ variables: %w", err)
	}
	flush, log := func() {}, logTo(o.Stderr)
	if shown := o.OnEvent; tracer != nil {
		c.tracer, o.OnEvent = tracer, func(e event.Event) {
			if tracer.Listen(e); shown != nil {
				shown(e)
			}
		}
		flush = func() {
			ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
			defer cancel()
			if err := tracer.Close(ctx); err != nil {
				log("some traces were not sent: " + err.Error())
			}
		}
	}
	if c.address == "" || c.worker.CalledAs() != "" {
		return flush, nil
	}
	client, err := temporal.Dial(c.address)
	if err != nil {
		return nil, err
	}
	o.Remote = &temporal.Submitter{Client: client, WorkerWait: c.workerWait, Tracer: c.tracer, Log: log}
	o.Runs.MaxConcurrent = cmp.Or(o.Runs.MaxConcurrent, submitterSlots)
	return func() { client.Close(); flush() }, nil
}

func (c *cluster) work(ctx context.Context, host *errand.Host, o errand.Options) error {
	if usable, err := host.Eval(ctx, "worker", "(pair? (agents))"); err != nil || !usable.Truthy() {
		return cmp.Or(err, errors.New("this worker has no persona that can run, so it would fail every run; errand-cluster doctor says why"))
	}
	client, err := temporal.Dial(c.address)
	if err != nil {
		return err
	}
	defer client.Close()
	return (&temporal.Worker{
		Client: client, Host: host, Queue: c.queue, Slots: cmp.Or(o.Runs.MaxConcurrent, config.DefaultMaxConcurrent), Tracer: c.tracer, Log: logTo(o.Stderr),
	}).Run(ctx)
}

func logTo(w io.Writer) func(string) {
	return func(line string) { fmt.Fprintln(w, "errand: "+line) }
}
