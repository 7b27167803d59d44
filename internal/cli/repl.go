package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/cli/internal/complete"
	"github.com/errand/errand/internal/cli/internal/editor"
	"github.com/errand/errand/internal/cli/internal/screen"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/interp"
)

const (
	prompt             = "errand> "
	continuationPrompt = "   ...> "
)

// A repl is a session with someone at the terminal.
type repl struct {
	session
	*watcher
	editor    editor.Editor
	history   editor.History // empty if none is kept
	completer complete.Completer
	lastTab   string // the text before the cursor when Tab last showed something
	results   int    // how many have been named
}

// interact reads, evaluates and prints until Ctrl-D or (exit).
func (s session) interact(stdin *input, watcher *watcher) (err error) {
	r := &repl{session: s, watcher: watcher}
	r.completer = complete.Completer{Host: s.host, Workspace: s.options.Workspace}
	for _, c := range commands() {
		r.completer.Commands = append(r.completer.Commands, c.name)
		s.host.Document(errand.Doc{Name: c.name, Kind: "command", Usage: c.usage(), Text: c.text})
	}
	if r.editor, err = editor.New(); err != nil {
		return err
	}
	defer r.editor.Close()
	stdin.editor = r.editor
	r.note(`Try (delegate "your goal"), or /help. Tab completes, Ctrl-C cancels, Ctrl-D leaves.`)
	r.loadHistory(s.options.StateDir)
	if err := r.restore(); err != nil {
		r.complain(err)
	}
	for {
		entry, err := r.read()
		switch {
		case errors.Is(err, context.Canceled):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		r.remember(strings.TrimSpace(entry))
		err = r.obey(entry)
		r.status.settle()
		if _, exit := errors.AsType[*interp.ExitError](err); exit {
			return err
		}
		if err != nil {
			r.complain(err)
		}
	}
}

// restore takes over the announcements that an earlier sitting did not make.
func (r *repl) restore() error {
	if _, err := os.Stat(filepath.Join(r.options.StateDir, store.File)); err != nil {
		return nil // so that starting makes no store
	}
	return r.host.Family(r.ctx).Restore(r.ctx, r.options.Workspace)
}

// read gathers lines until a paste has ended and every form is complete.
func (r *repl) read() (string, error) {
	defer r.console.yield(r.editor)()
	defer meanwhile(func(ctx context.Context) { r.announceUntil(ctx, r.host.Family(r.ctx)) })()
	r.lastTab = ""
	var entry strings.Builder
	for shown := r.palette.Paint(screen.Green, prompt); ; shown = r.palette.Paint(screen.Dim, continuationPrompt) {
		earlier := entry.String()
		line, more, err := r.editor.Line(shown, editor.Assistant{
			Complete: func(before string) string { return r.complete(earlier, before) },
			Opener:   func(before string) int { return complete.Opener(earlier+before) - len(earlier) },
		})
		if err != nil {
			if earlier != "" {
				r.editor.Remember(strings.TrimSpace(earlier + line)) // the way back to a line that needs mending
			}
			return "", err
		}
		if entry.WriteString(line + "\n"); more {
			continue
		}
		if _, err := interp.Read("repl", entry.String()); isCommand(entry.String()) || !errors.Is(err, interp.ErrIncomplete) {
			return entry.String(), nil
		}
	}
}

func (r *repl) obey(entry string) error {
	if isCommand(entry) {
		return obeyCommand(r, commands(), entry)
	}
	forms, err := interp.Read("repl", entry)
	if err != nil {
		return err
	}
	return r.evaluate(forms, r.show)
}

// show names a result, and prints what fits on the screen.
func (r *repl) show(value interp.Value) {
	if value == interp.Unspecified {
		return
	}
	if value.Kind() == interp.KindValues { // a variable holds one value
		for _, part := range value.Parts() {
			r.show(part)
		}
		return
	}
	r.results++
	name := fmt.Sprintf("$%d", r.results)
	r.host.Define(name, value)
	if !isTerminal(os.Stdout) {
		r.print(value)
		return
	}
	columns, rows := screen.Size(os.Stdout)
	rows = max(rows-4, 1) // the form, the name, the note and the next prompt stay in view
	text, whole := value.Pretty(columns, rows)
	text, fits := screen.Clip(screen.Visible(text), columns, rows)
	label, gap := name+" =", " "
	if strings.Contains(text, "\n") || screen.Width(label+gap+text) > columns {
		gap = "\n"
	}
	r.console.printLine(screen.PaletteOf(os.Stdout).Paint(screen.Cyan, label) + gap + text)
	if !whole || !fits {
		r.note(fmt.Sprintf("; clipped: (write %s) prints it all", name))
	}
}

// complete returns what Tab inserts. If that is nothing, it shows the choices or the call's usage, once.
func (r *repl) complete(earlier, before string) string {
	if strings.TrimSpace(before) == "" {
		return "  "
	}
	c := r.completer.Complete(earlier + before)
	if c.Insert != "" || before == r.lastTab {
		return c.Insert
	}
	if r.lastTab = before; len(c.Choices) > 1 {
		columns, rows := screen.Size(os.Stderr)
		r.console.say(screen.Table(c.Choices, columns, max(rows/2, 1)))
	} else if c.Usage != "" {
		r.note(screen.Visible(c.Usage))
	}
	return ""
}

func (r *repl) loadHistory(stateDir string) {
	if stateDir == "" {
		return
	}
	r.history = editor.History(filepath.Join(stateDir, "history"))
	entries, err := r.history.Entries()
	r.checkHistory(err)
	for _, entry := range entries {
		r.editor.Remember(entry)
	}
}

func (r *repl) remember(entry string) {
	r.editor.Remember(entry)
	if entry != "" && r.history != "" {
		r.checkHistory(r.history.Add(entry))
	}
}

// checkHistory goes on without a file that has failed.
func (r *repl) checkHistory(err error) {
	if err != nil {
		r.history = ""
		r.note("; history will not be saved: " + err.Error())
	}
}

// An input is standard input as a script reads it. In the REPL it comes through
// the editor, or a read that Ctrl-C abandoned would take the next form.
type input struct {
	console *console
	editor  editor.Editor // nil outside the REPL
	line    strings.Reader
}

func (in *input) Read(data []byte) (int, error) {
	if in.editor == nil {
		return os.Stdin.Read(data)
	}
	if in.line.Len() == 0 {
		defer in.console.yield(in.editor)()
		line, _, err := in.editor.Line("", editor.Assistant{})
		if err != nil {
			return 0, err
		}
		in.line.Reset(line + "\n")
	}
	return in.line.Read(data)
}
