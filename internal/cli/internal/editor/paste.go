package editor

import (
	"bytes"
	"io"
	"slices"
	"sync"
)

// A terminal that has been sent bracketPastes puts pasted text between pasteStart and pasteEnd.
const (
	bracketPastes = "\x1b[?2004h"
	plainPastes   = "\x1b[?2004l"
	pasteStart    = "\x1b[200~"
	pasteEnd      = "\x1b[201~"
)

// maxTyped is the longest pasted line that goes to readline key by key. It redraws the line for each.
const maxTyped = 40

// A pasteFilter rewrites pasted text so that readline takes none of it for a key.
type pasteFilter struct {
	from    io.Reader
	held    []byte // may be the start of a bracket
	ready   bytes.Buffer
	pasting bool
	last    byte
	line    []byte // pasted, and not yet ended

	mu   sync.Mutex
	long []string // one for each longMark that readline has yet to see
}

func (f *pasteFilter) Read(data []byte) (int, error) {
	for f.ready.Len() == 0 {
		n, err := f.from.Read(data)
		if n == 0 {
			return 0, err
		}
		f.held = f.filter(append(f.held, data[:n]...))
	}
	return f.ready.Read(data)
}

// filter returns the end of the input that it cannot yet judge.
func (f *pasteFilter) filter(input []byte) []byte {
	for len(input) > 0 {
		bracket := []byte(pasteStart)
		if f.pasting {
			bracket = []byte(pasteEnd)
		}
		if rest, found := bytes.CutPrefix(input, bracket); found {
			f.endLine()
			input, f.pasting, f.last = rest, !f.pasting, 0
			continue
		}
		if bytes.HasPrefix(bracket, input) {
			break
		}
		switch c := input[0]; {
		case c == '\n' && f.last == '\r':
		// Without brackets, a tab was pasted if the end of its line came with it.
		case !f.pasting && c == '\t' && bytes.ContainsAny(input, "\r\n"):
			f.ready.WriteRune(tabMark)
		case !f.pasting:
			f.ready.WriteByte(c)
		case c == '\r' || c == '\n':
			f.endLine()
			f.ready.WriteString(string(moreMark) + "\r")
		case c == '\t' || c >= ' ' && c != 0x7f:
			f.line = append(f.line, c)
		}
		f.last, input = input[0], input[1:]
	}
	return input
}

func (f *pasteFilter) endLine() {
	text := encode(string(f.line))
	if f.line = nil; len(text) <= maxTyped {
		f.ready.WriteString(text)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.long = append(f.long, text)
	f.ready.WriteRune(longMark)
}

// OnChange, which readline calls after each key, puts a long line in the place of its mark.
func (f *pasteFilter) OnChange(line []rune, cursor int, key rune) ([]rune, int, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if key != longMark || len(f.long) == 0 {
		return nil, 0, false
	}
	text := []rune(f.long[0])
	f.long = f.long[1:]
	if cursor == 0 || line[cursor-1] != longMark { // Ctrl-R took it
		return nil, 0, false
	}
	return slices.Replace(line, cursor-1, cursor, text...), cursor - 1 + len(text), true
}
