package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/cli/internal/screen"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/interp"
)

// maxPrinted bounds the text of a list or the like, which sharing can make endless.
const maxPrinted = 256 << 20

// A session evaluates what the user gives on one host.
type session struct {
	host    *errand.Host
	options errand.Options
	console *console
	ctx     context.Context // makes the session one thread
}

func (s session) interruptible(work func(ctx context.Context) error) error {
	return interruptible(s.ctx, work)
}

func (s session) note(text string) {
	s.console.say(screen.PaletteOf(os.Stderr).Paint(screen.Dim, text))
}

// complain shows an error, which may quote a file or a model.
func (s session) complain(err error) {
	message, details, _ := strings.Cut(screen.Visible(describe(err)), "\n")
	s.console.say(screen.PaletteOf(os.Stderr).Paint(screen.Red, message) + "\n" + details)
}

// interruptible runs work under a context that Ctrl-C cancels. A second Ctrl-C ends the process.
func interruptible(ctx context.Context, work func(ctx context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	interrupt, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	context.AfterFunc(interrupt, func() {
		stop()
		cancel()
	})
	return work(ctx)
}

func (s session) load(path string) error {
	return s.interruptible(func(ctx context.Context) error { return s.host.Load(ctx, path) })
}

func (s session) script(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a directory, not a script", path)
	}
	return s.load(path)
}

// expressions prints the value of each, a string without its quotes.
func (s session) expressions(sources []string) error {
	return s.interruptible(func(ctx context.Context) error {
		for _, source := range sources {
			value, err := s.host.Eval(ctx, "-e", source)
			if err != nil {
				return err
			}
			if text, ok := value.Text(); ok {
				s.console.printLine(text)
			} else {
				s.print(value)
			}
		}
		return nil
	})
}

func (s session) piped(input io.Reader) error {
	data, err := io.ReadAll(input)
	if err != nil {
		return fmt.Errorf("reading standard input: %w", err)
	}
	forms, err := interp.Read("stdin", config.Text(data))
	if err != nil {
		return err
	}
	return s.evaluate(forms, s.print)
}

// evaluate shows the value of each form, up to the first that fails.
func (s session) evaluate(forms []interp.Form, show func(interp.Value)) error {
	return s.interruptible(func(ctx context.Context) error {
		for _, form := range forms {
			value, err := s.host.EvalForm(ctx, form)
			if err != nil {
				return err
			}
			show(value)
		}
		return nil
	})
}

func (s session) print(value interp.Value) {
	if value == interp.Unspecified {
		return
	}
	text, whole := value.Write(maxPrinted)
	if !whole {
		text += "..."
	}
	s.console.printLine(text)
}
