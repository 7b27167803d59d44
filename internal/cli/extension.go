package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/errand/errand"
)

// An Extension makes another command out of this one, with libraries that this one does without.
type Extension interface {
	// Extend adds flags and subcommands.
	Extend(root *cobra.Command, service func(use, short string, serve Service) *cobra.Command)
	// Adjust changes the options of the user's host. release is called once that is closed.
	Adjust(*errand.Options) (release func(), _ error)
}

// A Service works on the user's host until a signal ends ctx. A second signal ends the process.
type Service func(ctx context.Context, host *errand.Host, options errand.Options) error

func (inv *invocation) serviceCommand(use, short string, serve Service) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		Run: func(*cobra.Command, []string) {
			inv.status = statusOf(func(console *console) error {
				return inv.withHost(console, func(*errand.Options) {}, func(s session) error {
					ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
					defer stop()
					context.AfterFunc(ctx, stop)
					return serve(ctx, s.host, s.options)
				})
			})
		},
	}
	inv.addSettings(cmd)
	inv.addSession(cmd)
	_ = cmd.Flags().MarkHidden("thread") // each job names its own
	return cmd
}
