package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/cli/internal/editor"
	"github.com/errand/errand/internal/cli/internal/screen"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/tool"
)

type agentFlags struct {
	persona, task string
	oneTask       bool
	fresh, yes    bool
}

func (inv *invocation) agentCommand() *cobra.Command {
	var f agentFlags
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Chat with a parent model that hands work to subagents, or give it one task",
		Example: `  errand agent                       go on with this workspace's last chat
  errand agent --new --persona opus  start another, with that parent
  errand agent -p "Which tests fail?" --yes`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		Run: func(cmd *cobra.Command, _ []string) {
			f.oneTask = cmd.Flags().Changed("prompt")
			inv.status = statusOf(func(console *console) error { return inv.runAgent(console, f) })
		},
	}
	inv.addSettings(cmd)
	inv.addSession(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.persona, "persona", "", "the parent's persona `KEY` (default: agent.persona in the config file, or parent)")
	flags.StringVarP(&f.task, "prompt", "p", "", "do one `TASK`, print the answer and leave")
	flags.BoolVar(&f.fresh, "new", false, "start a new chat instead of resuming the last")
	flags.BoolVarP(&f.yes, "yes", "y", false, "let the parent write and run commands without asking")
	cmd.MarkFlagsMutuallyExclusive("new", "thread")
	return cmd
}

// A chat is a session with the parent.
type chat struct {
	session
	*watcher
	settings errand.AgentOptions
	agent    *errand.Agent
	editor   editor.Editor // nil without a terminal
	asking   sync.Mutex
	stop     context.CancelFunc // ends the work on the message
}

func (inv *invocation) runAgent(console *console, f agentFlags) error {
	watcher, present := newWatcher(console), isTerminal(os.Stdin) && isTerminal(os.Stderr)
	return inv.withHost(console, func(o *errand.Options) {
		// A skill may print what the model gave it.
		o.Stdout, o.Stderr, o.OnEvent = visible{o.Stdout}, visible{o.Stderr}, watcher.listener(present)
		o.Agent.AutoApprove = o.Agent.AutoApprove || f.yes
	}, func(s session) (err error) {
		c := &chat{session: s, watcher: watcher}
		c.settings = errand.AgentOptions{Persona: f.persona, Thread: inv.thread, Chat: !f.oneTask, Resume: !f.oneTask && !f.fresh, Send: c.tell}
		if present {
			if c.editor, err = editor.New(); err != nil {
				return err
			}
			defer c.editor.Close()
			c.settings.Approve = c.approve
		} else if !s.options.Agent.AutoApprove {
			c.settings.Approve = c.decline
		}
		switch err := c.open(); {
		case err != nil:
			return err
		case f.oneTask:
			return c.finish(c.say(f.task))
		case present:
			err := c.interact()
			return cmp.Or(err, c.dismiss(c.agent.Family(), false))
		}
		return c.finish(c.piped(os.Stdin))
	})
}

func (c *chat) open() error {
	return c.interruptible(func(ctx context.Context) error {
		agent, err := c.host.Agent(ctx, c.settings)
		if err == nil {
			c.agent = agent
		}
		return err
	})
}

func (c *chat) tell(text string) { c.console.printLine(screen.Visible(text)) }

// finish has the parent hear of each subagent that is still at work, since no message will follow.
func (c *chat) finish(err error) error {
	for news := true; err == nil && news; {
		err = c.await(func(ctx context.Context) errand.Result {
			if news = c.agent.Family().AwaitNews(ctx); !news {
				return errand.Result{Err: ctx.Err()}
			}
			return c.agent.Wake(ctx)
		})
	}
	if errors.Is(err, context.Canceled) {
		return err
	}
	return cmp.Or(err, c.dismiss(c.agent.Family(), false))
}

func (c *chat) say(message string) error {
	return c.await(func(ctx context.Context) errand.Result { return c.agent.Say(ctx, message) })
}

// await shows the parent's answer.
func (c *chat) await(work func(context.Context) errand.Result) error {
	defer c.status.settle()
	return c.interruptible(func(ctx context.Context) error {
		ctx, c.stop = context.WithCancel(ctx)
		defer c.stop()
		result := work(ctx)
		if answer, _ := result.Value.(string); answer != "" {
			c.tell(answer)
		}
		switch {
		case errors.Is(result.Err, loop.ErrStuck):
			return errors.New("the parent gave no answer, and kept repeating itself; reword the message, or give it a stronger model with --persona")
		case errors.Is(result.Err, errand.ErrTurns):
			return fmt.Errorf("the parent gave no answer: %w; agent.max_turns in the config file sets its turns", result.Err)
		case result.Err != nil && !errors.Is(result.Err, context.Canceled):
			return errors.New(screen.Visible(c.host.Redact(result.Err.Error())))
		}
		return result.Err
	})
}

// piped takes each line as a message, up to the first that fails.
func (c *chat) piped(input io.Reader) error {
	for lines := bufio.NewReader(config.Decoded(input)); ; {
		line, readErr := lines.ReadString('\n')
		if strings.TrimSpace(line) != "" {
			if err := c.say(line); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return fmt.Errorf("reading standard input: %w", readErr)
		}
	}
}

func (c *chat) approve(ctx context.Context, a tool.Approval) error {
	c.asking.Lock()
	defer c.asking.Unlock()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.console.say(c.palette.Paint(screen.Bold, "The agent wants to: ") + screen.Visible(a.Text))
	defer c.console.yield(c.editor)()
	line, pasted, err := c.editor.Line("Allow? [y/N] ", editor.Assistant{})
	switch answer := strings.TrimSpace(line); {
	case err != nil:
		c.stop()
		return context.Canceled
	case !pasted && (strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")):
		return nil
	case len(answer) > len("no"):
		return errors.New("the user said no: " + answer)
	}
	return errors.New("the user said no. Do not try another way; ask what they want")
}

// decline tells the user too, since the model may not.
func (c *chat) decline(_ context.Context, a tool.Approval) error {
	c.console.say(screen.Visible("errand: refused the agent " + strings.Join(a.Tools, ", ") + ", as there is no terminal to ask on; --yes allows it"))
	return errand.ErrNobodyToAsk
}

// A visible writer shows what a terminal would obey.
type visible struct{ to io.Writer }

func (v visible) Write(data []byte) (int, error) {
	_, err := io.WriteString(v.to, screen.Visible(string(data)))
	return len(data), err
}
