package interp

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

// A port reads from in or writes to out.
type port struct {
	in        *input
	out       io.Writer
	collected *strings.Builder // is out, for a string or bytevector port
	file      io.Closer
	binary    bool
	closed    bool
}

func (p *port) size() int {
	switch {
	case p.in != nil:
		return len(p.in.text)
	case p.collected != nil:
		return p.collected.Len()
	}
	return 0
}

// quickChar returns the next character and passes so many, if that takes no work.
func (p *port) quickChar(advance int) (rune, bool) {
	in := p.in
	if in == nil || p.binary || p.closed || in.pos >= len(in.text) || in.text[in.pos] >= utf8.RuneSelf {
		return 0, false
	}
	in.pos += advance
	return rune(in.text[in.pos-advance]), true
}

func (t *thread) port(p *port) Value {
	t.charge(2 * objectSize)
	return wrap(KindPort, p)
}

// The standard ports, as indexes of Interp.ports.
const (
	standardInput = iota
	standardOutput
	standardError
)

var standardParameters = [...]*parameter{
	{convert: Bool(false), stream: 1 + standardInput},
	{convert: Bool(false), stream: 1 + standardOutput},
	{convert: Bool(false), stream: 1 + standardError},
}

func (in *Interp) standardPort(i int) Value {
	if !in.ports[i].is(KindPort) {
		p := &port{out: [...]io.Writer{standardOutput: in.options.Stdout, standardError: in.options.Stderr}[i]}
		if i == standardInput {
			p.in = &input{stream: in.options.Stdin}
		} else if p.out == nil {
			p.out = io.Discard
		}
		in.ports[i] = wrap(KindPort, p)
	}
	return in.ports[i]
}

// openPort returns argument i, or else a standard port, having checked its direction and kind.
func (t *thread) openPort(a args, i, standard int, binary bool) *port {
	var v Value
	if i < len(a) {
		v = a[i]
	} else {
		v, i = t.parameterValue(standardParameters[standard]), -1
	}
	reads := standard == standardInput
	if v.is(KindPort) {
		// The process's own streams carry bytes as well as text.
		if p := as[port](v); !p.closed && (p.in != nil) == reads && (p.binary == binary || v == t.in.ports[standard]) {
			return p
		}
	}
	want := "an open textual "
	if binary {
		want = "an open binary "
	}
	if reads {
		panic(wrongArgument{i, v, want + "input port"})
	}
	panic(wrongArgument{i, v, want + "output port"})
}

func (t *thread) input(a args, i int, binary bool) *input {
	in := t.openPort(a, i, standardInput, binary).in
	in.forget()
	return in
}

func (t *thread) output(a args, i int) *port { return t.openPort(a, i, standardOutput, false) }

func (t *thread) put(p *port, text string) Value {
	if p.collected != nil {
		t.charge(len(text))
		p.collected.WriteString(text)
		return Unspecified
	}
	t.work(4 + len(text)/4)
	if _, err := io.WriteString(p.out, text); err != nil {
		panic(failWith(err))
	}
	return Unspecified
}

func (p *port) flush() error {
	if buffered, ok := p.out.(interface{ Flush() error }); ok {
		return buffered.Flush()
	}
	return nil
}

func (in *Interp) closePort(p *port) error {
	wasClosed := p.closed
	if p.closed = true; wasClosed || p.file == nil {
		return nil
	}
	delete(in.files, p)
	return errors.Join(p.flush(), p.file.Close())
}

func (t *thread) outputFile(file io.WriteCloser, binary bool) Value {
	p := &port{out: bufio.NewWriter(file), file: file, binary: binary}
	if t.in.files == nil {
		t.in.files = map[*port]struct{}{}
	}
	t.in.files[p] = struct{}{}
	return t.port(p)
}

// flushFiles ends every evaluation, so that a file left open loses nothing.
func (in *Interp) flushFiles() error {
	for p := range in.files {
		if err := p.flush(); err != nil {
			return &Error{Message: err.Error(), Raised: Unspecified, cause: err}
		}
	}
	return nil
}
