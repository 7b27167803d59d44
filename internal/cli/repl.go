package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/chzyer/readline"

	"github.com/errand/errand/interp"
)

const (
	prompt             = "errand> "
	continuationPrompt = "   ...> "
)

// repl reads, evaluates and prints until Ctrl-D or (exit).
func (s session) repl(in *input) error {
	editor, err := readline.NewEx(&readline.Config{Stdout: os.Stderr, EOFPrompt: "\n", FuncGetWidth: screenWidth})
	if err != nil {
		return err
	}
	defer editor.Close()
	in.editor = editor
	s.console.say(`Try (delegate "your goal"). Ctrl-C cancels, Ctrl-D leaves.`)
	for {
		s.console.freshLine() // the editor wipes the line that it starts on
		forms, err := readForms(editor)
		if len(forms) == 1 && forms[0].Datum == interp.Symbol("/reload") {
			err = s.reload()
		} else if err == nil {
			err = s.evaluate(forms)
		} else if _, syntax := errors.AsType[*interp.Error](err); !syntax {
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		if _, exit := errors.AsType[*interp.ExitError](err); exit {
			return err
		}
		if err != nil {
			s.console.say(describe(err))
		}
	}
}

func (s session) reload() error {
	return interruptible(func(ctx context.Context) error {
		if err := s.host.Reload(ctx); err != nil {
			return fmt.Errorf("%w\nThe plugins stay as they were", err)
		}
		s.console.say("; plugins reloaded")
		return nil
	})
}

// screenWidth stands in a width for a terminal that states none, as a container's may.
func screenWidth() int {
	if width := readline.GetScreenWidth(); width > 0 {
		return width
	}
	return 80
}

// An input is standard input as a script reads it. In the REPL it comes through
// the editor, or a read that Ctrl-C abandoned would take the next form.
type input struct {
	console *console
	editor  *readline.Instance // nil outside the REPL
	line    strings.Reader
}

func (in *input) Read(data []byte) (int, error) {
	if in.editor == nil {
		return os.Stdin.Read(data)
	}
	if in.line.Len() == 0 {
		in.console.freshLine()
		in.editor.SetPrompt("")
		line, err := in.editor.Readline()
		if errors.Is(err, readline.ErrInterrupt) {
			err = context.Canceled
		}
		if err != nil {
			return 0, err
		}
		in.line.Reset(line + "\n")
	}
	return in.line.Read(data)
}

// readForms gathers lines until every form in them is complete. Ctrl-C abandons them.
func readForms(editor *readline.Instance) ([]interp.Form, error) {
	var source strings.Builder
	for editor.SetPrompt(prompt); ; editor.SetPrompt(continuationPrompt) {
		line, err := editor.Readline()
		if errors.Is(err, readline.ErrInterrupt) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		source.WriteString(line + "\n")
		if forms, err := interp.Read("repl", source.String()); !errors.Is(err, interp.ErrIncomplete) {
			return forms, err
		}
	}
}
