package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/errand/errand/tool/files/internal/linematch"
	"github.com/errand/errand/tool/internal/trust"
)

const (
	chunkBytes = 128 << 10
	// A line is searched whole, so this is what bounds the buffer.
	maxLineBytes = 64 << 20
	// A file is binary if it has a zero byte this near its start, as for git.
	headBytes = 8000
	// keyOverlap bytes are kept from one chunk for the next, so that a key is seen across them.
	keyOverlap = 4 << 10
)

// A source is a file to search.
type source struct {
	io.Reader
	size int64  // if known, it saves the read that would find the end
	path string // as the result names it
	name string // its own path, which differs for a link
}

// A scanner searches one file after another, a chunk at a time, so a file may be of any size.
type scanner struct {
	ctx              context.Context
	options          Options
	matcher, garbled *linematch.Matcher
	buffer           []byte

	// For the current file:
	matches  []match
	tally    tally
	line     int64 // the number of the next line
	doubtful bool  // a line might match if its encoding were known
}

func newScanner(ctx context.Context, s *search) *scanner {
	sc := &scanner{ctx: ctx, options: s.Options, matcher: s.pattern.Matcher(ctx), buffer: make([]byte, 0, chunkBytes)}
	if s.garbled != nil {
		sc.garbled = s.garbled.Matcher(ctx)
	}
	return sc
}

// scan leaves the file's matches in sc.matches. What it says of a file with a private key does not
// depend on the pattern, so that a key cannot be guessed from errors.
func (sc *scanner) scan(src source) error {
	sc.matches, sc.tally, sc.line, sc.doubtful = nil, tally{}, 1, false
	next, more, err := sc.begin(&src)
	var refusal error
	for err == nil {
		end := len(sc.buffer)
		if more {
			end = next + bytes.LastIndexByte(sc.buffer[next:], '\n') + 1
		}
		if refusal == nil {
			refusal = sc.search(src.path, sc.buffer[next:end], more)
		}
		if (more || refusal != nil || len(sc.matches) > 0 || sc.doubtful) &&
			trust.HoldsPrivateKey(sc.buffer) && !trust.Allowed(sc.options.AllowSecrets, src.name) {
			return errSecret
		}
		switch {
		case len(sc.buffer)-end > maxLineBytes:
			return fmt.Errorf("has a line longer than %d bytes; give a path without it, or add it to .gitignore", maxLineBytes)
		case !more:
			return refusal
		case sc.ctx.Err() != nil:
			return sc.ctx.Err()
		}
		next = min(end, keyOverlap)
		sc.buffer = sc.buffer[:copy(sc.buffer, sc.buffer[end-next:])]
		if len(sc.buffer) > cap(sc.buffer)/2 {
			sc.buffer = append(make([]byte, 0, min(2*cap(sc.buffer), keyOverlap+maxLineBytes+1)), sc.buffer...)
		}
		more, err = sc.fill(src.Reader, 0)
	}
	return err
}

// begin reads the first chunk, and returns where its text starts.
func (sc *scanner) begin(src *source) (start int, more bool, err error) {
	sc.buffer = sc.buffer[:0]
	more, err = sc.fill(src.Reader, src.size)
	if err == nil && isUTF16(sc.buffer) {
		whole := io.MultiReader(bytes.NewReader(slices.Clone(sc.buffer)), src.Reader)
		src.Reader = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(whole)
		sc.buffer = sc.buffer[:0]
		more, err = sc.fill(src.Reader, 0)
	}
	switch {
	case bytes.IndexByte(sc.buffer[:min(len(sc.buffer), headBytes)], 0) >= 0:
		err = errBinary
	case bytes.HasPrefix(sc.buffer, []byte(byteOrderMark)):
		start = len(byteOrderMark)
	}
	return start, more, err
}

// fill reads until the buffer is full or the file ends, which it is taken to do at size, unless 0.
func (sc *scanner) fill(r io.Reader, size int64) (more bool, err error) {
	for len(sc.buffer) < cap(sc.buffer) {
		n, err := r.Read(sc.buffer[len(sc.buffer):cap(sc.buffer)])
		sc.buffer = sc.buffer[:len(sc.buffer)+n]
		if err == nil && size > 0 && int64(len(sc.buffer)) == size || errors.Is(err, io.EOF) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

// search adds the matches in some whole lines.
func (sc *scanner) search(path string, text []byte, more bool) error {
	if sc.garbled != nil && !utf8.Valid(text) {
		for _, line := range sc.garbled.Lines(text) {
			sc.doubtful = sc.doubtful || !utf8.Valid(line)
		}
	}
	counted := 0
	for offset, line := range sc.matcher.Lines(text) {
		sc.tally = tally{sc.tally.lines + 1, sc.tally.bytes + int64(len(line))}
		if sc.options.exceededBy(sc.tally) {
			return errTooMany
		}
		sc.line += int64(bytes.Count(text[counted:offset], []byte("\n")))
		counted = offset
		sc.matches = append(sc.matches, match{Path: path, Line: sc.line, Text: strings.ToValidUTF8(string(line), "\ufffd")})
	}
	if more {
		sc.line += int64(bytes.Count(text[counted:], []byte("\n")))
	}
	return nil
}
