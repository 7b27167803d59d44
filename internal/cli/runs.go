package cli

import (
	"context"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand"
	"github.com/errand/errand/skills"
	"github.com/errand/errand/tool"
)

// A ledgerQuery is what a subcommand of runs asks for.
type ledgerQuery struct {
	errand.Filter
	since, parent string
	json          bool
}

// A ledgerView returns its data, and writes it as a table.
type ledgerView func(ctx context.Context, host *errand.Host, q ledgerQuery, table io.Writer) (data any, _ error)

func (inv *invocation) runsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "runs", Short: "Show what runs have used", Args: cobra.NoArgs, Run: func(cmd *cobra.Command, _ []string) {
		_ = cmd.Help() // it only prints
	}}
	var q ledgerQuery
	usage := inv.ledgerCommand("usage", "Sum the tokens and cost of model calls, by persona", &q, showUsage)
	usage.Flags().StringVar(&q.parent, "parent", "", "compare with the prices of persona `KEY` instead of the parent's at the time")
	cmd.AddCommand(usage,
		inv.ledgerCommand("calls", "List the model calls", &q, showCalls),
		inv.ledgerCommand("decisions", "List the decisions on escalations", &q, showDecisions))
	return cmd
}

func (inv *invocation) ledgerCommand(name, short string, q *ledgerQuery, view ledgerView) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) (err error) {
			if q.since != "" {
				if q.Since, err = skills.ParseTime(q.since); err != nil {
					return fmt.Errorf("--since: %w", err)
				}
			}
			inv.status = statusOf(func(console *console) error {
				return inv.withHost(console, runNothing, func(s session) error { return s.show(*q, view) })
			})
			return nil
		},
	}
	inv.addSettings(cmd)
	cmd.Flags().StringVar(&q.Thread, "thread", "", "only those of the thread `NAME`")
	cmd.Flags().StringVar(&q.since, "since", "", "only those from `TIME` on, such as 2027-01-02")
	cmd.Flags().BoolVar(&q.json, "json", false, "print JSON")
	return cmd
}

// runNothing keeps the user's code out of a command that only reads the store.
func runNothing(o *errand.Options) {
	o.Plugins, o.UserPluginDir, o.Skills, o.UserSkillDir = nil, "", nil, ""
}

func (s session) show(q ledgerQuery, view ledgerView) error {
	table := tabwriter.NewWriter(visible{s.console}, 0, 0, 2, ' ', 0)
	out := io.Writer(table)
	if q.json {
		out = io.Discard
	}
	data, err := view(s.ctx, s.host, q, out)
	if err != nil {
		return err
	} else if !q.json {
		return table.Flush()
	}
	text, err := tool.EncodeJSON(data, true)
	s.console.printLine(text)
	return err
}

func showUsage(ctx context.Context, host *errand.Host, q ledgerQuery, table io.Writer) (any, error) {
	usage, err := host.Usage(ctx, q.Filter)
	if err == nil && q.parent != "" {
		var priced bool
		if usage, priced = host.Reprice(usage, q.parent); !priced {
			return nil, fmt.Errorf(`persona '%s' does not exist or states no "prices"`, q.parent)
		}
	}
	fmt.Fprint(table, usageTable(usage))
	return usage, err
}

func showCalls(ctx context.Context, host *errand.Host, q ledgerQuery, table io.Writer) (any, error) {
	calls, err := host.ModelCalls(ctx, q.Filter)
	fmt.Fprintln(table, "TIME\tTHREAD\tRUN\t"+tallyHeading)
	for _, c := range calls {
		fmt.Fprintf(table, "%s\t%s\t%.8s\t%s\n", c.At.Format(time.DateTime), c.Thread, c.Run, tallyRow(c.Tally))
	}
	return append([]errand.ModelCall{}, calls...), err
}

func showDecisions(ctx context.Context, host *errand.Host, q ledgerQuery, table io.Writer) (any, error) {
	decisions, err := host.Decisions(ctx, q.Filter)
	fmt.Fprintln(table, "TIME\tTHREAD\tPERSONA\tDECISION\tRULE")
	for _, d := range decisions {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", d.At.Format(time.DateTime), d.Thread, d.Persona, verdict(d.Allowed), d.Rule)
	}
	return append([]errand.Decision{}, decisions...), err
}

func verdict(allowed bool) string {
	if allowed {
		return "allowed"
	}
	return "denied"
}
