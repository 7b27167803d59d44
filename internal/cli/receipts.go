package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/cli/internal/screen"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/loop/swarm"
)

func (inv *invocation) receiptCommands() []*cobra.Command {
	var asJSON bool
	list := inv.storeCommand("receipts", "List the attempts of swarms", 0, func(s session, _ []string) error {
		receipts, err := s.host.Receipts(s.ctx, inv.namedWorkspace(s))
		if err != nil {
			return err
		}
		return s.listReceipts(receipts, asJSON)
	})
	show := inv.storeCommand("receipt ID", "Print a swarm's latest receipt", 1, func(s session, args []string) error {
		receipt, err := s.host.Receipt(s.ctx, args[0])
		if err == nil && asJSON {
			err = s.printJSON(json.RawMessage(receipt.JSON))
		} else if err == nil {
			s.console.printLine(screen.Visible(receipt.Table(lineLength) + "\n" + receipt.Diff))
		}
		return err
	})
	for _, cmd := range []*cobra.Command{list, show} {
		cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	}
	verify := inv.storeCommand("verify [ID|FILE]", "Check receipts against their checksums: a swarm's, a file's, or all", 0, session.verify)
	verify.Args, verify.ValidArgsFunction = cobra.MaximumNArgs(1), nil
	return []*cobra.Command{list, show, verify}
}

func (s session) listReceipts(receipts []*errand.Receipt, asJSON bool) error {
	if asJSON {
		stored := make([]json.RawMessage, len(receipts))
		for i, r := range receipts {
			stored[i] = json.RawMessage(r.JSON)
		}
		return s.printJSON(stored)
	} else if len(receipts) == 0 {
		s.console.say("There are no receipts.")
		return nil
	}
	table := tabwriter.NewWriter(visible{s.console}, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tATTEMPT\tSTATUS\tSTARTED\tLANES\tFILES\tWORKSPACE")
	for _, r := range receipts {
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%d\t%d\t%s\n", run.ShortID(r.ID), r.Attempt, r.State(),
			r.Started.Local().Format(time.DateTime), len(r.Lanes), len(r.Files), r.Workspace)
	}
	return table.Flush()
}

func (s session) verify(args []string) error {
	if len(args) == 1 {
		if data, err := os.ReadFile(args[0]); err == nil {
			return s.verdict(args[0], config.Text(data))
		} else if strings.ContainsAny(args[0], "./") {
			return err
		}
	}
	receipts, err := s.host.Receipts(s.ctx, "")
	if err == nil && len(args) == 1 {
		var latest *errand.Receipt
		latest, err = s.host.Receipt(s.ctx, args[0])
		receipts = slices.DeleteFunc(receipts, func(r *errand.Receipt) bool { return latest == nil || r.ID != latest.ID })
	}
	for _, r := range receipts {
		err = errors.Join(err, s.verdict(fmt.Sprintf("swarm %s, attempt %d", run.ShortID(r.ID), r.Attempt), r.JSON))
	}
	if err == nil && len(receipts) == 0 {
		s.console.say("There are no receipts.")
	}
	return err
}

func (s session) verdict(name, receipt string) error {
	if err := swarm.Verify(receipt); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	s.console.printLine("ok  " + screen.Visible(name))
	return nil
}
