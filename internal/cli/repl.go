package cli

import (
	"errors"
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
func (s session) repl() error {
	editor, err := readline.NewEx(&readline.Config{Stdout: os.Stderr, EOFPrompt: "\n"})
	if err != nil {
		return err
	}
	defer editor.Close()
	s.console.say(`Try (delegate "your goal"). Ctrl-C cancels, Ctrl-D leaves.`)
	for {
		s.console.freshLine() // the editor wipes the line that it starts on
		forms, err := readForms(editor)
		if err == nil {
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

// readForms gathers lines until every form in them is complete. Ctrl-C abandons them.
func readForms(editor *readline.Instance) ([]interp.Value, error) {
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
