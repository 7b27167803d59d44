package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/cli/internal/screen"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/tool"
)

const listedGoal = 50

func (inv *invocation) runsCommand() *cobra.Command {
	var asJSON, asHTML, all, keyed bool
	var age time.Duration
	list := inv.storeCommand("runs", "List runs, and show, resume or prune them", 0, func(s session, _ []string) error {
		return s.listRuns(inv.namedWorkspace(s), all, asJSON)
	})
	list.Flags().BoolVar(&all, "all", false, "list the archived too")
	list.Flags().BoolVar(&asJSON, "json", false, "print JSON")

	show := inv.storeCommand("show ID", "Print a run's transcript", 1, func(s session, args []string) error {
		transcript, err := s.host.Transcript(s.ctx, args[0])
		switch {
		case err != nil:
		case asJSON:
			err = s.printJSON(transcript)
		case asHTML:
			writePage(s.console, transcript)
		default:
			s.console.printLine(screen.Visible(transcriptText(transcript)))
		}
		return err
	})
	show.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	show.Flags().BoolVar(&asHTML, "html", false, "print a page with a timeline")
	show.MarkFlagsMutuallyExclusive("json", "html")

	var prune *cobra.Command
	prune = inv.storeCommand("prune", "Remove the archived runs, and free their space", 0, func(s session, _ []string) error {
		if !prune.Flags().Changed("older-than") {
			age = -1
		}
		removed, err := s.host.Prune(s.ctx, age, keyed)
		if err == nil {
			s.console.printLine("Removed " + count(int(removed), "run") + ".")
		}
		return err
	})
	prune.Flags().DurationVar(&age, "older-than", 0, "remove instead those that ended over `AGE` ago, such as 72h or 0s")
	prune.Flags().BoolVar(&keyed, "keyed", false, "remove the results of keyed runs too")

	list.AddCommand(show, inv.resumeCommand(), prune)
	list.AddCommand(append(inv.ledgerCommands(), inv.receiptCommands()...)...)
	return list
}

// namedWorkspace is empty without --workspace, so that a list has every one.
func (inv *invocation) namedWorkspace(s session) string {
	if inv.flags.Workspace == "" {
		return ""
	}
	return s.options.Workspace
}

// storeCommand makes a command that works on the store, and runs none of the user's code.
func (inv *invocation) storeCommand(use, short string, arguments int, work func(session, []string) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(arguments), ValidArgsFunction: cobra.NoFileCompletions,
		Run: func(_ *cobra.Command, args []string) {
			inv.status = statusOf(func(console *console) error {
				return inv.withHost(console, func(o *errand.Options) {
					o.Plugins, o.UserPluginDir, o.Skills, o.UserSkillDir = nil, "", nil, ""
				}, func(s session) error { return work(s, args) })
			})
		},
	}
	inv.addSettings(cmd)
	return cmd
}

func (inv *invocation) resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "resume ID", Short: "Continue an interrupted run, and print its digest", Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		Run: func(_ *cobra.Command, args []string) {
			inv.status = statusOf(func(console *console) error {
				return inv.withHost(console, func(o *errand.Options) { o.OnEvent = newWatcher(console).listener(false) }, func(s session) error {
					return s.interruptible(func(ctx context.Context) error { return s.resume(ctx, args[0]) })
				})
			})
		},
	}
	inv.addSettings(cmd)
	inv.addSession(cmd)
	return cmd
}

func (s session) resume(ctx context.Context, target string) error {
	result := s.host.Resume(ctx, target)
	if s.console.printLine(result.Digest); result.Err != nil {
		return cmp.Or(ctx.Err(), errors.New(loop.Line(s.host.Redact(result.Err.Error()), 4*lineLength, nil)))
	}
	return nil
}

func (s session) listRuns(workspace string, archived, asJSON bool) error {
	runs, err := s.host.Runs(s.ctx, workspace, archived)
	switch {
	case err != nil:
		return err
	case asJSON:
		return s.printJSON(runs)
	case len(runs) == 0:
		s.console.say("There are no runs. --all lists the archived too.")
		return nil
	}
	table := tabwriter.NewWriter(visible{s.console}, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tNAME\tSTATUS\tPERSONA\tMODEL\tCREATED\tTOKENS\tGOAL")
	for _, r := range runs {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%d\t%s\n", run.ShortID(r.ID), cmp.Or(r.Name, "-"), r.Status, r.Persona, r.Model,
			r.Created.Local().Format(time.DateTime), r.Input+r.Output, loop.Line(cmp.Or(r.Label, r.Goal), listedGoal, nil))
	}
	return table.Flush()
}

// printJSON escapes the control characters that JSON lets stand, since a model may have written them.
func (s session) printJSON(data any) error {
	text, err := tool.EncodeJSON(data, true)
	s.console.printLine(screen.Escaped(text, `\u%04x`))
	return err
}
