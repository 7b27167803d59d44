package interp

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

// An input is text or bytes to read, with more to come if it has a stream.
type input struct {
	text     string
	pos      int
	foldCase bool // after #!fold-case

	stream  io.Reader
	buffer  strings.Builder // behind text
	pending chan chunk      // a read that a cancellation left under way
}

type chunk struct {
	data []byte
	err  error
}

const chunkSize = 64 << 10

// more adds to the text, and reports whether there was anything to add.
func (t *thread) more(in *input) bool {
	for in.stream != nil {
		if in.pending == nil {
			in.pending = make(chan chunk, 1)
			go func(stream io.Reader, done chan<- chunk) {
				data := make([]byte, chunkSize)
				n, err := stream.Read(data)
				done <- chunk{data[:n], err}
			}(in.stream, in.pending)
		}
		var c chunk
		select {
		case c = <-in.pending:
		case <-t.ctx.Done():
			panic(halt{t.ctx.Err()})
		}
		in.buffer.Write(c.data)
		in.text, in.pending = in.buffer.String(), nil
		if errors.Is(c.err, io.EOF) {
			in.stream = nil
		} else if c.err != nil {
			panic(failWith(c.err))
		}
		if t.charge(len(c.data)); len(c.data) > 0 {
			return true
		}
	}
	return false
}

// forget drops what has been read of a stream. It moves pos.
func (in *input) forget() {
	if in.pos > chunkSize && in.pos > len(in.text)/2 && in.stream != nil {
		in.buffer.Reset()
		in.buffer.WriteString(in.text[in.pos:])
		in.text, in.pos = in.buffer.String(), 0
	}
}

// has reports whether n more bytes can be read.
func (t *thread) has(in *input, n int) bool {
	for len(in.text)-in.pos < n {
		if !t.more(in) {
			return false
		}
	}
	return true
}

// peekChar returns the next character and its size, which is 0 at the end.
func (t *thread) peekChar(in *input) (rune, int) {
	if in.pos < len(in.text) && in.text[in.pos] < utf8.RuneSelf {
		return rune(in.text[in.pos]), 1
	}
	for !utf8.FullRuneInString(in.text[in.pos:]) && t.more(in) { //nolint:revive // more does the work
	}
	return utf8.DecodeRuneInString(in.text[in.pos:])
}
