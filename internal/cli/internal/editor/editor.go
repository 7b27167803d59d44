// Package editor reads what a user types. It adds to readline what a REPL for
// Scheme needs: entries of several lines, pasting, and a private history.
package editor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/chzyer/readline"

	"github.com/errand/errand/internal/cli/internal/screen"
)

// An Editor reads lines from the terminal.
type Editor interface {
	// Line returns what the user enters, and whether it is a pasted line that more will follow.
	// The error is context.Canceled for Ctrl-C and io.EOF for Ctrl-D.
	Line(prompt string, assistant Assistant) (text string, more bool, err error)
	// Remember offers an entry, which may span lines, to Up and Ctrl-R.
	Remember(entry string)
	// Write shows whole lines above the one being typed.
	io.WriteCloser
}

// An Assistant knows what is being typed. Its functions get the text before the cursor, and may be nil.
type Assistant struct {
	Complete func(before string) string // returns what Tab inserts
	Opener   func(before string) int    // returns the offset of a bracket to light up, or a negative number
}

// New returns the best editor that the terminal allows.
func New() (Editor, error) {
	if !screen.Capable(os.Stderr) {
		return newPlain(), nil
	}
	e := &full{palette: screen.PaletteOf(os.Stderr)}
	e.assistant.Store(&Assistant{})
	pastes := &pasteFilter{from: os.Stdin}
	instance, err := readline.NewEx(&readline.Config{
		Stdin:                  readline.NewCancelableStdin(pastes),
		Listener:               pastes,
		Stdout:                 os.Stderr,
		EOFPrompt:              "\n",
		HistoryLimit:           maxEntries,
		HistorySearchFold:      true,
		DisableAutoSaveHistory: true,
		AutoComplete:           e,
		Painter:                e,
		FuncGetWidth: func() int {
			columns, _ := screen.Size(os.Stderr)
			return columns
		},
	})
	if err != nil {
		return nil, err
	}
	e.Instance = instance
	return e, nil
}

// Readline holds one line and takes a tab for a key, so characters for private use stand in.
const (
	newlineMark = '\U0010FF00'
	tabMark     = '\U0010FF01'
	moreMark    = '\U0010FF02' // ends a pasted line
	longMark    = '\U0010FF03' // stands for a long pasted line
)

func encode(text string) string {
	return strings.NewReplacer("\n", string(newlineMark), "\t", string(tabMark)).Replace(text)
}

func decode(line string) string {
	return strings.NewReplacer(string(newlineMark), "\n", string(tabMark), "\t", string(moreMark), "").Replace(line)
}

// full is the editor of a capable terminal.
type full struct {
	*readline.Instance
	palette   screen.Palette
	assistant atomic.Pointer[Assistant] // readline calls it from a goroutine of its own
}

func (e *full) Line(prompt string, assistant Assistant) (string, bool, error) {
	e.assistant.Store(&assistant)
	fmt.Fprint(os.Stderr, bracketPastes)
	defer fmt.Fprint(os.Stderr, plainPastes)
	e.SetPrompt(prompt)
	line, err := e.Readline()
	e.Remember("") // moves back to the newest entry, or readline would next save the recalled one
	if errors.Is(err, readline.ErrInterrupt) {
		err = context.Canceled
	}
	return decode(line), strings.ContainsRune(line, moreMark), err
}

func (e *full) Remember(entry string) {
	_ = e.SaveHistory(encode(entry)) // only a history file can fail, and readline has none
}

// Do is how readline asks for completions.
func (e *full) Do(line []rune, cursor int) ([][]rune, int) {
	text := "\t"
	if complete := e.assistant.Load().Complete; complete != nil {
		text = complete(decode(string(line[:cursor])))
	}
	return [][]rune{[]rune(encode(text))}, 0
}

// Paint shows each mark as one cell, as readline counts it.
func (e *full) Paint(line []rune, cursor int) []rune {
	lit := -1
	if opener := e.assistant.Load().Opener; opener != nil {
		before := decode(string(line[:cursor]))
		if offset := opener(before); offset >= 0 {
			lit = utf8.RuneCountInString(before[:offset])
		}
	}
	var b strings.Builder
	for i, c := range line {
		switch {
		case i == lit:
			b.WriteString(e.palette.Paint(screen.Inverse, string(c)))
		case c == newlineMark:
			b.WriteString(e.palette.Paint(screen.Dim, "↵"))
		case c == tabMark || c == moreMark || c == longMark:
			b.WriteByte(' ')
		default:
			b.WriteRune(c)
		}
	}
	return []rune(b.String())
}
