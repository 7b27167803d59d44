// Package cli is the errand command: its flags, its REPL and what it shows on a terminal.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/cli/internal/tester"
	"github.com/errand/errand/internal/config"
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
	flags          errand.Flags
	loads          []string
	record, replay string
	maxConcurrent  int
	requester      string // under which a later session hears of the runs of this one
	thread         string
	expressions    []string
	script         []string // its path and its arguments
	extension      Extension
	status         int // set by the command that ran
}

const examples = `  export ERRAND_BASE_URL=http://localhost:11434/v1 ERRAND_MODEL=qwen3:8b
  errand doctor                    check the model, the sandbox and the rest
  errand                           start the REPL, where (help) lists what there is
  errand -e '(delegate "What does notes.md say about the deadline?")'
  errand review.scm main.go        run a script, with an argument
  errand --load skills.scm         start the REPL with your own skills
  errand agent                     chat with a parent model that delegates
  echo '(list-files)' | errand     evaluate piped input`

// Main runs the command with args, on the process's standard streams, and returns its exit status.
func Main(args []string, extension Extension) int {
	inv := invocation{extension: extension}
	var showVersion bool
	cmd := &cobra.Command{
		Use:     "errand [flags] [FILE [ARG...]]",
		Short:   "errand runs Scheme in which (delegate goal) hands a task to a subagent on a cheaper model.",
		Example: examples,
		Args:    inv.checkArguments,
		Run: func(_ *cobra.Command, args []string) {
			if showVersion {
				fmt.Println(version())
				return
			}
			inv.script = args
			inv.status = statusOf(inv.runOn)
		},
		ValidArgsFunction:     completeScript,
		SilenceErrors:         true,
		SilenceUsage:          true,
		DisableFlagsInUseLine: true,
		CompletionOptions:     cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // what follows a script is the script's
	flags.StringArrayVarP(&inv.expressions, "eval", "e", nil, "evaluate `EXPR` and print its value")
	flags.StringVar(&inv.record, "record", "", "write every run to `FILE`, for --replay")
	flags.StringVar(&inv.replay, "replay", "", "take every run from `FILE`, with no model, and fail if one departs from it")
	cmd.MarkFlagsMutuallyExclusive("record", "replay")
	flags.BoolVar(&showVersion, "version", false, "print the version")
	inv.addSettings(cmd)
	inv.addSession(cmd)

	testCmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run the *_test.lua and *_test.scm files at PATH (default: the working directory)",
		Run: func(_ *cobra.Command, paths []string) {
			inv.status = statusOfTask(func(ctx context.Context, out *console) error { return tester.Run(ctx, paths, inv.flags.Plugins, out) })
		},
	}
	inv.addPlugins(testCmd) // a test takes nothing else of the user's
	cmd.AddCommand(inv.agentCommand(), inv.mcpCommand(), inv.runsCommand(), inv.checkCommand(), inv.doctorCommand(), testCmd, completionCommand())

	if extension != nil {
		extension.Extend(cmd, inv.serviceCommand)
	}

	cmd.SetArgs(args)
	if failed, err := cmd.ExecuteC(); err != nil {
		fmt.Fprintf(os.Stderr, "errand: %v\nRun %s --help for usage.\n", err, failed.CommandPath())
		return exitUsage
	}
	return inv.status
}

// addSettings gives cmd the flags of a command that starts the user's host.
func (inv *invocation) addSettings(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&inv.flags.Personas, "personas", "", "look for personas in `DIR` first")
	flags.StringVar(&inv.flags.Workspace, "workspace", "", "confine tools to `DIR` (default: the working directory)")
	flags.StringVar(&inv.flags.Config, "config", "", "read settings from `FILE`")
	flags.StringVar(&inv.flags.State, "state", "", "keep the ledger, memories and history in `DIR`")
	for _, name := range []string{"personas", "workspace", "state"} {
		_ = cmd.MarkFlagDirname(name) // it fails only for a flag that does not exist
	}
	inv.addPlugins(cmd)
}

// addSession gives cmd the flags of a command that runs skills.
func (inv *invocation) addSession(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&inv.loads, "load", nil, "load the skills at `PATH`, a file or a folder; may be repeated")
	cmd.Flags().StringVar(&inv.thread, "thread", "", "share the budget of the thread `NAME`")
	cmd.Flags().Func("max-concurrent", "let `N` subagents work at once (default 8)", func(text string) (err error) {
		if inv.maxConcurrent, err = strconv.Atoi(text); err != nil || inv.maxConcurrent < 1 {
			return errors.New("give a whole number of at least 1")
		}
		return nil
	})
}

func (inv *invocation) addPlugins(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&inv.flags.Plugins, "plugins", nil, "load the Lua plugins at `PATH`, a file or a folder; may be repeated")
}

// checkArguments refuses what is unlikely to be meant as a script.
func (inv *invocation) checkArguments(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if len(inv.expressions) > 0 {
		return fmt.Errorf("-e takes one argument, and %q follows it; put the expression in quotes", args[0])
	}
	if info, err := os.Stat(args[0]); err == nil && !info.IsDir() || strings.ContainsAny(args[0], "./") {
		return nil
	}
	if meant := config.Nearest(args[0], append(subcommands(root), "--version")); meant != "" {
		return fmt.Errorf("%q is neither a command nor a script; did you mean errand %s?", args[0], meant)
	}
	return nil
}

// statusOfTask is statusOf for work that Ctrl-C cancels.
func statusOfTask(work func(context.Context, *console) error) int {
	return statusOf(func(console *console) error {
		return interruptible(context.Background(), func(ctx context.Context) error { return work(ctx, console) })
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
