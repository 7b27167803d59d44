package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/errand/errand"
)

func (inv *invocation) checkCommand() *cobra.Command {
	return inv.diagnosing(errand.Check, &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Validate skill files, personas, plugins and config, without calling a model",
		Example: `  errand check                             your own setup
  errand check skills --personas personas  also a project's, as in CI`,
	})
}

// diagnosing makes cmd print what diagnose finds. Its arguments are skill files.
func (inv *invocation) diagnosing(diagnose func(context.Context, errand.Flags, ...string) []errand.Finding, cmd *cobra.Command) *cobra.Command {
	cmd.Run = func(_ *cobra.Command, paths []string) {
		inv.status = statusOfTask(func(ctx context.Context, out *console) error {
			findings := diagnose(ctx, inv.flags, slices.Concat(inv.loads, paths)...)
			if ctx.Err() != nil {
				return ctx.Err() // the faults are then those of being interrupted
			}
			return showFindings(findings, out)
		})
	}
	inv.addSettings(cmd)
	cmd.Flags().StringArrayVar(&inv.loads, "load", nil, "also check the skills at `PATH`, a file or a folder; may be repeated")
	return cmd
}

// showFindings prints a line for each, and fails if any is a fault.
func showFindings(findings []errand.Finding, out io.Writer) error {
	faults := 0
	for _, f := range findings {
		fmt.Fprintf(out, "%-5s  %s: %s\n", f.Verdict, f.Subject, f.Detail)
		if f.Verdict == errand.Fault {
			faults++
		}
	}
	if faults > 0 {
		return fmt.Errorf("%d of the checks failed", faults)
	}
	return nil
}
