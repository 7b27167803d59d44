package interp

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An Error is whatever ended an evaluation, but for a call of exit: an error
// that nothing caught, a limit, or a cancellation.
type Error struct {
	Message string
	Position
	// Backtrace holds the calls that were waiting, innermost first. Tail calls
	// leave no trace.
	Backtrace []Frame
	// Unbound is the name, if the error is about an unbound variable.
	Unbound string
	// Raised is what the program raised, if it did.
	Raised Value

	cause error
	from  *Interp
	fatal bool // no program can catch it
}

// A Position is a place in source text. Line is 0 if the place is unknown.
type Position struct {
	File         string
	Line, Column int    // from 1; Column counts characters
	Source       string // the line
}

// A Frame is one line of a backtrace.
type Frame struct {
	Procedure string
	Position
	Repeats int // further frames just like it
}

// An ExitError reports that the program called exit.
type ExitError struct {
	Code int
	from *Interp
}

func (e *ExitError) Error() string { return fmt.Sprintf("exit status %d", e.Code) }

// ErrIncomplete matches the error for source text that ends inside a form.
var ErrIncomplete = errors.New("the text ends inside a form")

// Abort wraps an error so that, returned from a native procedure, it ends the
// evaluation as a limit does: uncaught, and with no dynamic-wind thunk run.
func Abort(err error) error { return aborted{err} }

type aborted struct{ error }

func (a aborted) Unwrap() error { return a.error }

func (p Position) String() string {
	if p.File == "" {
		return fmt.Sprintf("%d:%d", p.Line, p.Column)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return e.String() + ": " + e.Message
}

// Unwrap returns the Go error behind e, if any.
func (e *Error) Unwrap() error { return e.cause }

// Report returns the message, the source line with a caret, and the backtrace.
func (e *Error) Report() string {
	var b strings.Builder
	b.WriteString(e.Error())
	if e.Line > 0 {
		line, indent := excerpt(e.Source, e.Column-1)
		fmt.Fprintf(&b, "\n    %s\n    %s^", line, indent)
	}
	if len(e.Backtrace) < 2 {
		return b.String()
	}
	for _, frame := range e.Backtrace {
		b.WriteString("\n  in " + frame.Procedure)
		if frame.Line > 0 {
			b.WriteString(" at " + frame.String())
		}
		if frame.Repeats > 0 {
			fmt.Fprintf(&b, " (%d times)", frame.Repeats+1)
		}
	}
	return b.String()
}

// excerpt returns the part of a line around a column, and the blanks that lead to it.
func excerpt(line string, column int) (part, indent string) {
	chars := []rune(line)
	start := max(0, column-80)
	chars, column = chars[start:min(len(chars), column+80)], column-start
	var blanks []rune
	for i, c := range chars {
		if c != '\t' {
			if unicode.IsControl(c) {
				chars[i] = utf8.RuneError
			}
			c = ' '
		}
		if i < column {
			blanks = append(blanks, c)
		}
	}
	return string(chars), string(blanks)
}

type source struct{ name, text string }

// A position is a byte in a source. The zero position is unknown.
type position struct {
	source *source
	offset int
}

func (p position) resolve() Position {
	if p.source == nil {
		return Position{}
	}
	before := p.source.text[:p.offset]
	start := strings.LastIndexByte(before, '\n') + 1
	line, _, _ := strings.Cut(p.source.text[start:], "\n")
	return Position{
		File: p.source.name, Line: strings.Count(before, "\n") + 1,
		Column: utf8.RuneCountInString(before[start:]) + 1, Source: strings.TrimSuffix(line, "\r"),
	}
}

// report describes a value that was raised and that nothing handles.
func (t *thread) report(object Value) *Error {
	e := &Error{Raised: object, from: t.in}
	if !object.is(KindError) {
		e.Message = "uncaught raise of " + brief(object)
		return t.locate(e, nil)
	}
	c := as[condition](object)
	e.Message, e.Unbound, e.cause, e.Position = c.text(), c.unbound, c.cause, c.at.resolve()
	return t.locate(e, c.from)
}

// failure describes the panic that ended a thread.
func (t *thread) failure(cause any) error {
	switch cause := cause.(type) {
	case *Error, *ExitError, *escape:
		return cause.(error) //nolint:errcheck // each of them is one
	case raised:
		return t.report(cause.value)
	case halt:
		switch cause.err.(type) { //nolint:errorlint // these pass through only as they are
		case *Error, *ExitError, *escape:
			return cause.err
		}
		return t.locate(&Error{Message: cause.err.Error(), Raised: Unspecified, cause: cause.err, from: t.in, fatal: true}, t.pc)
	}
	return t.report(wrap(KindError, t.conditionFor(cause)))
}

const (
	maxBacktrace    = 20
	maxFramesWalked = 200_000
)

// locate fills in the backtrace, and the position if e has none.
func (t *thread) locate(e *Error, from *instr) *Error {
	if t.in == nil {
		return e
	}
	var last *origin
	walked := 0
	for call := range t.activations(from) {
		o := call.origin
		if walked++; walked > maxFramesWalked || len(e.Backtrace) == maxBacktrace {
			break
		}
		if o == last && !o.fn.builtin {
			e.Backtrace[len(e.Backtrace)-1].Repeats++
			continue
		}
		if o.fn.builtin && last != nil && o.fn.name == last.fn.name {
			continue
		}
		last = o
		frame := Frame{Procedure: o.fn.name, Position: o.at.resolve()}
		e.Backtrace = append(e.Backtrace, frame)
		if e.Line == 0 {
			e.Position = frame.Position
		}
	}
	return e
}
