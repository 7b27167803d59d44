package cli

import (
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
	return []slashCommand[*chat]{
		{"/help", "", "Show the commands and keys.", (*chat).help},
		{"/new", "", "Start a new chat. Memories stay.", (*chat).restart},
		{"/pins", "", "Show the notes that the agent keeps in every prompt.", (*chat).showPins},
		{"/trace", "", "Show the exact prompts and replies of the last message.", (*chat).showTrace},
		{"/usage", "", "Show this chat's tokens and cost.", (*chat).showUsage},
	}
}

// interact reads messages until Ctrl-D.
func (c *chat) interact() error {
	if err := c.greet(); err != nil {
		return err
	}
	for {
		message, err := c.read()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, context.Canceled), err == nil && message == "":
			continue
		case err != nil:
			return err
		}
		c.editor.Remember(message)
		if word, _, _ := strings.Cut(message[1:], " "); isCommand(message) && !strings.ContainsAny(word, "/.") { // else it is a path
			err = obeyCommand(c, chatCommands(), message)
		} else {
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

func (c *chat) read() (string, error) {
	defer c.console.yield(c.editor)()
	var message strings.Builder
	for shown := c.palette.Paint(screen.Green, "you> "); ; shown = c.palette.Paint(screen.Dim, "...> ") {
		line, pasted, err := c.editor.Line(shown, editor.Assistant{})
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
	if err := c.open(); err != nil {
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
