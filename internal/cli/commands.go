package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/errand/errand/internal/cli/internal/screen"
)

// A slashCommand is an order to the REPL or the chat itself.
type slashCommand[T any] struct {
	name     string
	argument string // as help shows it; empty if it takes none
	text     string
	run      func(to T, argument string) error
}

// commands is the table that dispatch, completion and help all come from.
func commands() []slashCommand[*repl] {
	return append([]slashCommand[*repl]{
		{"/help", "[NAME]", "Show the commands and keys, or how NAME is used.", (*repl).help},
		{"/reload", "", "Read the plugins again.", (*repl).reload},
		{"/trace", "", "Show the exact prompts and replies of the last run.", (*repl).showTrace},
	}, subagentCommands[*repl]()...)
}

const keysHelp = `
Tab           Complete a name, keyword, persona, tool or path.
              After a space, show how the call is used.
Up, Ctrl-R    Recall or search earlier forms.
Ctrl-C        Cancel the evaluation, or abandon the form.
Ctrl-D        Leave.

$1, $2 ... hold the results.
(help), (doc 'name) and (apropos "text") cover Scheme, skills and tools.`

func (c slashCommand[T]) usage() string { return strings.TrimSpace(c.name + " " + c.argument) }

// isCommand tells /help from Scheme, where / divides.
func isCommand(entry string) bool {
	rest, slash := strings.CutPrefix(strings.TrimSpace(entry), "/")
	first, _ := utf8.DecodeRuneInString(rest)
	return slash && unicode.IsLetter(first)
}

func obeyCommand[T any](to T, commands []slashCommand[T], entry string) error {
	words := strings.Fields(entry)
	var names []string
	for _, c := range commands {
		if names = append(names, c.name); c.name != words[0] {
			continue
		}
		if len(words) > len(strings.Fields(c.usage())) {
			return fmt.Errorf("usage: %s", c.usage())
		}
		return c.run(to, strings.Join(words[1:], " "))
	}
	return fmt.Errorf("%s is not a command; there are %s", words[0], strings.Join(names, ", "))
}

func commandsHelp[T any](commands []slashCommand[T]) string {
	var b strings.Builder
	for _, c := range commands {
		usage := c.usage()
		if len(usage) > 13 {
			usage += "\n" + strings.Repeat(" ", 13)
		}
		fmt.Fprintf(&b, "%-13s %s\n", usage, c.text)
	}
	return b.String()
}

func (r *repl) help(name string) error {
	if name != "" {
		doc, ok := r.host.Doc(name)
		if !ok {
			return fmt.Errorf("nothing is called %s; try (apropos %q)", name, name)
		}
		r.console.printLine(screen.Visible(doc.Usage + "\n  " + doc.Text))
		return nil
	}
	r.console.printLine(commandsHelp(commands()) + keysHelp)
	return nil
}

func (r *repl) reload(string) error {
	return r.interruptible(func(ctx context.Context) error {
		if err := r.host.Reload(ctx); err != nil {
			return fmt.Errorf("%w\nThe plugins stay as they were", err)
		}
		r.note("; plugins reloaded")
		return nil
	})
}

func (r *repl) showTrace(string) error {
	r.console.printLine(r.trace.report(screen.PaletteOf(os.Stdout)))
	return nil
}

func (r *repl) requester() requester {
	return requester{r.session, r.host.Family(r.ctx), r.editor, r.host.Tools()}
}
