package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/errand/errand"
	"github.com/errand/errand/bridge/mcpserver"
	"github.com/errand/errand/interp"
)

// lastWords is how long the server goes on writing to a client that has closed its input.
const lastWords = 200 * time.Millisecond

func (inv *invocation) mcpCommand() *cobra.Command {
	var allow []string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer delegate and the loaded skills to an MCP client, on standard input and output",
		Example: `  claude mcp add errand -- errand mcp
  errand mcp --load skills.scm --allow write-file,edit-file`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		Run: func(*cobra.Command, []string) {
			inv.status = statusOf(func(console *console) error { return inv.serveMCP(console, allow) })
		},
	}
	inv.addSettings(cmd)
	inv.addSession(cmd)
	cmd.Flags().StringSliceVar(&allow, "allow", nil, "let clients use the tools `NAME[,NAME]`, which write; may be repeated")
	return cmd
}

func (inv *invocation) serveMCP(console *console, allow []string) error {
	for i, name := range allow {
		allow[i] = strings.TrimSpace(name)
	}
	in, out, err := takeStdio()
	if err != nil {
		return fmt.Errorf("taking standard input and output for the protocol: %w", err)
	}
	// A client that closes standard error must not kill the process before it has ended its children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	loads := inv.loads
	inv.loads = nil // they are loaded below, where SIGTERM too ends what they started
	err = inv.withHost(console, func(o *errand.Options) {
		// A skill may print what a model gave it.
		o.Stdout, o.Stderr, o.OnEvent = visible{o.Stderr}, visible{o.Stderr}, unmappedNotice(console)
	}, func(s session) error {
		ctx, stop := signal.NotifyContext(s.ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop() // so a second signal ends a process that is slow to close
		for _, path := range loads {
			if err := s.host.Load(ctx, path); ctx.Err() != nil {
				return nil
			} else if err != nil {
				return err
			}
		}
		transport := &mcp.IOTransport{Reader: watchedInput{in, stop}, Writer: out}
		return mcpserver.Serve(ctx, s.host, transport, mcpserver.Options{Allow: allow, Thread: inv.thread, Version: strings.TrimPrefix(version(), "errand ")})
	})
	if _, exited := errors.AsType[*interp.ExitError](err); exited {
		return errors.New("a skill file called exit while it loaded, so the server did not start; take that call out")
	}
	return err
}

// A watchedInput stops the server soon after it ends. The SDK alone would wait for ever to write to a full pipe.
type watchedInput struct {
	*os.File
	stop context.CancelFunc
}

func (w watchedInput) Read(data []byte) (int, error) {
	n, err := w.File.Read(data)
	if err != nil {
		time.AfterFunc(lastWords, w.stop)
	}
	return n, err
}

// takeStdio moves standard input and output to descriptors that no child inherits. From then on
// the former is empty and the latter is standard error, even for a script that opens /dev/stdout.
func takeStdio() (in, out *os.File, _ error) {
	empty, err := os.Open(os.DevNull)
	if err != nil {
		return nil, nil, err
	}
	defer empty.Close()
	if in, err = replace(os.Stdin, empty); err == nil {
		out, err = replace(os.Stdout, os.Stderr)
	}
	return in, out, err
}

// replace makes stream's descriptor a copy of with's, and returns what it was.
func replace(stream, with *os.File) (*os.File, error) {
	moved, err := unix.FcntlInt(stream.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(moved), stream.Name()), unix.Dup2(int(with.Fd()), int(stream.Fd()))
}
