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
)

// A ledgerQuery is what a subcommand of runs asks for.
type ledgerQuery struct {
	errand.Filter
	since, parent string
	json          bool
}

// A ledgerView returns its data, and writes it as a table.
type ledgerView func(ctx context.Context, host *errand.Host, q ledgerQuery, table io.Writer) (data any, _ error)

func (inv *invocation) ledgerCommands() []*cobra.Command {
	var q ledgerQuery
	usage := inv.ledgerCommand("usage", "Sum the tokens and cost of model calls, by persona", &q, showUsage)
	usage.Flags().StringVar(&q.parent, "parent", "", "compare with the prices of persona `KEY` instead of the parent's at the time")
	return []*cobra.Command{
		usage,
		inv.ledgerCommand("calls", "List the model calls", &q, showCalls),
		inv.ledgerCommand("decisions", "List the decisions on escalations", &q, showDecisions),
	}
}

func (inv *invocation) ledgerCommand(name, short string, q *ledgerQuery, view ledgerView) *cobra.Command {
	cmd := inv.storeCommand(name, short, 0, func(s session, _ []string) error { return s.showLedger(*q, view) })
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		if q.since != "" {
			if q.Since, err = skills.ParseTime(q.since); err != nil {
				return fmt.Errorf("--since: %w", err)
			}
		}
		return nil
	}
	cmd.Flags().StringVar(&q.Thread, "thread", "", "only those of the thread `NAME`")
	cmd.Flags().StringVar(&q.since, "since", "", "only those from `TIME` on, such as 2027-01-02")
	cmd.Flags().BoolVar(&q.json, "json", false, "print JSON")
	return cmd
}

func (s session) showLedger(q ledgerQuery, view ledgerView) error {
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
	return s.printJSON(data)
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
