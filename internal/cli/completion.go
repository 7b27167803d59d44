package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print the script that makes Tab complete errand's arguments",
		Example: `  source <(errand completion bash)    in ~/.bashrc
  source <(errand completion zsh)     in ~/.zshrc, after compinit
  errand completion fish | source     in ~/.config/fish/config.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch strings.Join(args, " ") {
			case "bash":
				return cmd.Root().GenBashCompletionV2(os.Stdout, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(os.Stdout)
			case "fish":
				return cmd.Root().GenFishCompletion(os.Stdout, true)
			}
			return errors.New("completion takes the name of a shell: bash, zsh or fish")
		},
	}
}

// completeScript lists files itself where a subcommand matches too, since a shell offers files
// only when it is given nothing else.
func completeScript(root *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	matches := func(name string) bool { return strings.HasPrefix(name, prefix) }
	if len(args) > 0 || !slices.ContainsFunc(subcommands(root), matches) {
		return nil, cobra.ShellCompDirectiveDefault
	}
	entries, _ := os.ReadDir(".") // the subcommands remain
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); matches(name) && name[0] != '.' {
			if entry.IsDir() {
				name += "/"
			}
			names = append(names, name)
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}

func subcommands(root *cobra.Command) []string {
	var names []string
	for _, cmd := range root.Commands() {
		if !cmd.Hidden {
			names = append(names, cmd.Name())
		}
	}
	return names
}
