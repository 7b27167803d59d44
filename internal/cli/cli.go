// Package cli is the errand command: its flags, its REPL and what it shows on a terminal.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/cli/internal/tester"
	"github.com/errand/errand/interp"
)

// The exit statuses, beside what a script gives to exit.
const (
	exitError       = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// An invocation is what the command line asks for.
type invocation struct {
	flags       errand.Flags
	loads       []string
	expressions []string
	script      []string // its path and its arguments
}

// Main runs the command with args, on the process's standard streams, and returns its exit status.
func Main(args []string) int {
	status := 0
	var inv invocation
	cmd := &cobra.Command{
		Use:   "errand [flags] [FILE [ARG...]]",
		Short: "errand runs Scheme in which (delegate goal) hands a task to a subagent on a cheaper model.",
		Example: `  errand                 start the REPL, or evaluate piped input
  errand script.scm      run a script
  errand -e '(delegate "What does notes.md say about the deadline?")'`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 && len(inv.expressions) > 0 {
				return fmt.Errorf("-e takes one argument, and %q follows it; put the expression in quotes", args[0])
			}
			return nil
		},
		Run: func(_ *cobra.Command, args []string) {
			inv.script = args
			status = statusOf(inv.runOn)
		},
		SilenceErrors:         true,
		SilenceUsage:          true,
		DisableFlagsInUseLine: true,
		CompletionOptions:     cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // what follows a script is the script's
	flags.StringArrayVarP(&inv.expressions, "eval", "e", nil, "evaluate `EXPR` and print its value")
	flags.StringArrayVar(&inv.loads, "load", nil, "load `FILE` first; may be repeated")
	flags.StringVar(&inv.flags.Personas, "personas", "", "look for personas in `DIR` first")
	flags.StringVar(&inv.flags.Workspace, "workspace", "", "confine tools to `DIR` (default: the working directory)")
	flags.StringVar(&inv.flags.Config, "config", "", "read settings from `FILE`")
	flags.StringVar(&inv.flags.State, "state", "", "keep what plugins store in `DIR`")
	cmd.PersistentFlags().StringArrayVar(&inv.flags.Plugins, "plugins", nil, "load the Lua plugins at `PATH`, a file or a folder; may be repeated")
	cmd.AddCommand(&cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run the *_test.lua and *_test.scm files at PATH (default: the working directory)",
		Run:   func(_ *cobra.Command, paths []string) { status = inv.test(paths) },
	})
	cmd.SetArgs(args)
	if err := cmd.Execute(); err != nil {
		fmt.Fprintf(os.Stderr, "errand: %v\nRun errand --help for usage.\n", err)
		return exitUsage
	}
	return status
}

func (inv *invocation) test(paths []string) int {
	return statusOf(func(console *console) error {
		return interruptible(func(ctx context.Context) error { return tester.Run(ctx, paths, inv.flags.Plugins, console) })
	})
}

// statusOf does some work, reports its error, and returns the exit status.
func statusOf(work func(*console) error) int {
	console := newConsole(os.Stdout, os.Stderr)
	err := work(console)
	if flushErr := console.Flush(); flushErr != nil {
		err = flushErr
	}
	if exit, ok := errors.AsType[*interp.ExitError](err); ok {
		return exit.Code
	}
	if err == nil {
		return 0
	}
	console.say("errand: " + describe(err))
	if errors.Is(err, context.Canceled) {
		return exitInterrupted
	}
	return exitError
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// describe shows an error with its source line and backtrace, if it has them.
func describe(err error) string {
	if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	if e, ok := errors.AsType[*interp.Error](err); ok {
		return e.Report()
	}
	return err.Error()
}
