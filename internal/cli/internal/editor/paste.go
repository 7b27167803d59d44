package editor

import (
	"bytes"
	"io"
)

// A terminal that has been sent bracketPastes puts pasted text between pasteStart and pasteEnd.
const (
	bracketPastes = "\x1b[?2004h"
	plainPastes   = "\x1b[?2004l"
	pasteStart    = "\x1b[200~"
	pasteEnd      = "\x1b[201~"
)

// A pasteFilter rewrites pasted text so that readline takes none of it for a key.
type pasteFilter struct {
	from    io.Reader
	held    []byte // may be the start of a bracket
	ready   bytes.Buffer
	pasting bool
	last    byte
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
			input, f.pasting, f.last = rest, !f.pasting, 0
			continue
		}
		if bytes.HasPrefix(bracket, input) {
			break
		}
		switch c := input[0]; {
		// Without brackets, a tab was pasted if the end of its line came with it.
		case c == '\t' && (f.pasting || bytes.ContainsAny(input, "\r\n")):
			f.ready.WriteRune(tabMark)
		case c == '\n' && f.last == '\r':
		case f.pasting && (c == '\r' || c == '\n'):
			f.ready.WriteString(string(moreMark) + "\r")
		case !f.pasting || c >= ' ' && c != 0x7f:
			f.ready.WriteByte(c)
		}
		f.last, input = input[0], input[1:]
	}
	return input
}
