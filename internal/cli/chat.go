package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/errand/errand/internal/cli/internal/editor"
	"github.com/errand/errand/internal/cli/internal/screen"
	"github.com/errand/errand/loop"
)

const chatKeysHelp = `
\ at the end  Go on with the message on the next line.
Ctrl-C        Stop the agent, or abandon the message.
Ctrl-D        Leave. errand agent resumes the chat.`

func chatCommands() []slashCommand[*chat] {
	return append([]slashCommand[*chat]{
		{"/help", "", "Show the commands and keys.", (*chat).help},
		{"/new", "", "Start a new chat. Memories stay.", (*chat).restart},
		{"/pins", "", "Show the notes that the agent keeps in every prompt.", (*chat).showPins},
		{"/trace", "", "Show the exact prompts and replies of the last message.", (*chat).showTrace},
		{"/usage", "", "Show this chat's tokens and cost.", (*chat).showUsage},
	}, subagentCommands[*chat]()...)
}

func (c *chat) requester() requester {
	return requester{c.session, c.agent.Family(), c.editor, c.agent.Tools()}
}

// isSlashCommand tells a command from a message that starts with a path.
func isSlashCommand(message string) bool {
	word, _, _ := strings.Cut(strings.TrimPrefix(message, "/"), " ")
	return isCommand(message) && !strings.ContainsAny(word, "/.")
}

// interact reads messages until Ctrl-D.
func (c *chat) interact() error {
	if err := c.greet(); err != nil {
		return err
	}
	for {
		var news bool
		stop := meanwhile(func(ctx context.Context) {
			if news = c.agent.Family().AwaitNews(ctx); news {
				c.note("; a subagent has ended. The agent hears of it with your next message, or now with Enter")
			}
		})
		message, err := readMessage(c.console, c.editor, "you> ")
		stop()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, context.Canceled), err == nil && message == "" && !news:
			continue
		case err != nil:
			return err
		}
		c.editor.Remember(message)
		switch {
		case isSlashCommand(message):
			err = obeyCommand(c, chatCommands(), message)
		case message == "":
			err = c.await(c.agent.Wake)
		default:
			err = c.say(message)
		}
		if err != nil {
			c.complain(err)
		}
	}
}

// greet says which chat this is, and where it had got to.
func (c *chat) greet() error {
	const looked = 200
	earlier, err := c.agent.Last(c.ctx, looked)
	c.note(screen.Visible(fmt.Sprintf("; chat %s with %s. /help lists the commands.", c.agent.Thread(), c.agent.Model())))
	last := map[loop.Role]string{}
	for _, m := range earlier {
		if role := loop.Role(m.Role); role == loop.Asked {
			c.editor.Remember(m.Text)
			last = map[loop.Role]string{role: m.Text}
		} else if m.Text != "" {
			last[role] = m.Text
		}
	}
	if last[loop.Asked] != "" {
		c.note("; resumed after: " + loop.Line(last[loop.Asked], lineLength, nil))
	}
	if last[loop.Told] != "" {
		c.note("; the answer was: " + loop.Line(last[loop.Told], lineLength, nil))
	}
	return err
}

func readMessage(console *console, from editor.Editor, prompt string) (string, error) {
	defer console.yield(from)()
	palette := screen.PaletteOf(os.Stderr)
	var message strings.Builder
	for shown := palette.Paint(screen.Green, prompt); ; shown = palette.Paint(screen.Dim, "...> ") {
		line, pasted, err := from.Line(shown, editor.Assistant{})
		if err != nil {
			return "", err
		}
		if start, goesOn := strings.CutSuffix(line, `\`); goesOn && !pasted {
			line = start
		} else if !pasted {
			return strings.TrimSpace(message.String() + line), nil
		}
		message.WriteString(line + "\n")
	}
}

func (c *chat) help(string) error {
	c.console.printLine(commandsHelp(chatCommands()) + chatKeysHelp)
	return nil
}

func (c *chat) restart(string) error {
	c.settings.Thread, c.settings.Resume = "", false
	if err := cmp.Or(c.dismiss(c.agent.Family(), false), c.open()); err != nil {
		return err
	}
	return c.greet()
}

func (c *chat) showPins(string) error {
	pins := c.agent.Pins()
	if len(pins) == 0 {
		c.note("; nothing is pinned")
	}
	for _, pin := range pins {
		c.tell("- " + pin)
	}
	return nil
}

func (c *chat) showTrace(string) error {
	c.console.printLine(c.trace.report(screen.PaletteOf(os.Stdout)))
	return nil
}

func (c *chat) showUsage(string) error {
	usage, err := c.agent.Usage(c.ctx)
	if err == nil {
		c.tell(usageTable(usage))
	}
	return err
}
