package cli

import (
	"github.com/spf13/cobra"

	"github.com/errand/errand"
)

func (inv *invocation) doctorCommand() *cobra.Command {
	return inv.diagnosing(errand.Doctor, &cobra.Command{
		Use:               "doctor",
		Short:             "Do all that check does, and try the models, sandbox, MCP servers and store",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	})
}
