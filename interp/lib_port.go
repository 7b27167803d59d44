package interp

import (
	"strings"
	"unicode/utf8"
)

func addPorts(r *registry) {
	for i, name := range []string{"current-input-port", "current-output-port", "current-error-port"} {
		r.define(name, wrap(kindParameter, standardParameters[i]))
	}
	test := func(name string, holds func(*port) bool) {
		r.predicate(name, func(v Value) bool { return v.is(KindPort) && holds(as[port](v)) })
	}
	r.kindTest("port?", KindPort)
	test("textual-port?", func(p *port) bool { return !p.binary })
	test("binary-port?", func(p *port) bool { return p.binary })
	closing := func(name, want string, fits func(*port) bool) {
		r.add(name, 1, 1, func(t *thread, a args) Value {
			if !a[0].is(KindPort) || !fits(as[port](a[0])) {
				panic(a.wrong(0, want))
			}
			t.check(t.in.closePort(as[port](a[0])))
			return Unspecified
		})
	}
	closing("close-port", "a port", func(*port) bool { return true })
	for direction, fits := range map[string]func(*port) bool{
		"input": func(p *port) bool { return p.in != nil }, "output": func(p *port) bool { return p.out != nil },
	} {
		test(direction+"-port?", fits)
		closing("close-"+direction+"-port", "an "+direction+" port", fits)
		r.add(direction+"-port-open?", 1, 1, func(_ *thread, a args) Value {
			p := as[port](a.of(0, KindPort))
			return Bool(fits(p) && !p.closed)
		})
	}

	r.add("open-input-string", 1, 1, func(t *thread, a args) Value { return t.port(&port{in: &input{text: a.text(0)}}) })
	r.add("open-input-bytevector", 1, 1, func(t *thread, a args) Value {
		t.charge(len(a.bytes(0)))
		return t.port(&port{in: &input{text: string(a.bytes(0))}, binary: true})
	})
	collector := func(kind string, binary bool, result func(*thread, string) Value) {
		r.add("open-output-"+kind, 0, 0, func(t *thread, _ args) Value {
			collected := new(strings.Builder)
			return t.port(&port{out: collected, collected: collected, binary: binary})
		})
		r.add("get-output-"+kind, 1, 1, func(t *thread, a args) Value {
			p := as[port](a.of(0, KindPort))
			if p.collected == nil || p.binary != binary {
				panic(a.wrong(0, "a port made by open-output-"+kind))
			}
			return result(t, p.collected.String())
		})
	}
	collector("string", false, func(t *thread, text string) Value {
		t.mark += int64(len(text)) // the port holds the same bytes
		return t.string(text)
	})
	collector("bytevector", true, (*thread).bytesOf)
}

func addInput(r *registry) {
	r.add("eof-object", 0, 0, func(*thread, args) Value { return eof })
	r.kindTest("eof-object?", KindEOF)
	r.add("read", 0, 1, func(t *thread, a args) Value {
		v, _ := newReader(t, t.input(a, 0, false)).read()
		return v
	})
	for verb, advance := range map[string]int{"read": 1, "peek": 0} {
		r.add(verb+"-char", 0, 1, func(t *thread, a args) Value {
			if len(a) == 1 && a[0].is(KindPort) {
				if c, ok := as[port](a[0]).quickChar(advance); ok {
					return char(c)
				}
			}
			in := t.input(a, 0, false)
			c, size := t.peekChar(in)
			if in.pos += advance * size; size == 0 {
				return eof
			}
			return char(c)
		})
		r.add(verb+"-u8", 0, 1, func(t *thread, a args) Value {
			in := t.input(a, 0, true)
			if !t.has(in, 1) {
				return eof
			}
			in.pos += advance
			return Int(int64(in.text[in.pos-advance]))
		})
	}
	for name, binary := range map[string]bool{"char-ready?": false, "u8-ready?": true} {
		r.add(name, 0, 1, func(t *thread, a args) Value {
			p := t.openPort(a, 0, standardInput, binary)
			return Bool(p.in.pos < len(p.in.text) || p.in.stream == nil || p.file != nil)
		})
	}
	r.add("read-line", 0, 1, readLine)
	r.add("read-string", 1, 2, func(t *thread, a args) Value {
		n, in := a.count(0), t.input(a, 1, false)
		if n > 0 && !t.has(in, 1) {
			return eof
		}
		start := in.pos
		for size := 1; n > 0 && size > 0; n-- {
			t.work(1)
			_, size = t.peekChar(in)
			in.pos += size
		}
		return t.piece(in.text[start:in.pos])
	})
	r.add("port->string", 0, 1, func(t *thread, a args) Value { return t.piece(t.readAll(t.input(a, 0, false))) })
	r.add("read-bytevector", 1, 2, func(t *thread, a args) Value {
		if bytes, ok := t.readBytes(t.input(a, 1, true), a.count(0)); ok {
			return t.bytesOf(bytes)
		}
		return eof
	})
	r.add("read-bytevector!", 1, 4, func(t *thread, a args) Value {
		into := part(a, 2, a.bytes(0))
		if bytes, ok := t.readBytes(t.input(a, 1, true), len(into)); ok {
			return fixnum(copy(into, bytes))
		}
		return eof
	})
}

func readLine(t *thread, a args) Value {
	in := t.input(a, 0, false)
	if !t.has(in, 1) {
		return eof
	}
	start := in.pos
	for t.has(in, 1) {
		rest := in.text[in.pos:]
		rest = rest[:min(len(rest), 1024)]
		if i := strings.IndexAny(rest, "\r\n"); i >= 0 {
			line := in.text[start : in.pos+i]
			if in.pos += i + 1; rest[i] == '\r' && t.has(in, 1) && in.text[in.pos] == '\n' {
				in.pos++
			}
			return t.piece(line)
		}
		in.pos += len(rest)
		t.work(len(rest) / 4)
	}
	return t.piece(in.text[start:])
}

func (t *thread) readAll(in *input) string {
	for in.stream != nil {
		t.more(in)
	}
	text := in.text[in.pos:]
	in.pos = len(in.text)
	return text
}

// readBytes takes up to n bytes, and reports false at the end of the input.
func (t *thread) readBytes(in *input, n int) (string, bool) {
	t.has(in, n)
	bytes := in.text[in.pos:][:min(n, len(in.text)-in.pos)]
	in.pos += len(bytes)
	t.scan(len(bytes))
	return bytes, bytes != "" || n == 0
}

func addOutput(r *registry) {
	printer := func(name string, style style, after string) {
		r.add(name, 1, 2, func(t *thread, a args) Value {
			t.print(t.output(a, 1), a[0], style, after)
			return Unspecified
		})
	}
	printer("display", styleDisplay, "")
	printer("displayln", styleDisplay, "\n")
	printer("write", styleWrite, "")
	printer("write-shared", styleShared, "")
	printer("write-simple", styleSimple, "")
	r.add("newline", 0, 1, func(t *thread, a args) Value { return t.put(t.output(a, 0), "\n") })
	r.add("write-string", 1, 4, func(t *thread, a args) Value { return t.put(t.output(a, 1), t.textPart(a, 0, 2)) })
	r.add("write-char", 1, 2, func(t *thread, a args) Value {
		c, p := a.char(0), t.output(a, 1)
		if p.collected == nil {
			return t.put(p, string(c))
		}
		t.charge(utf8.RuneLen(c))
		p.collected.WriteRune(c)
		return Unspecified
	})
	r.add("write-u8", 1, 2, func(t *thread, a args) Value {
		return t.put(t.openPort(a, 1, standardOutput, true), string([]byte{a.byte(0)}))
	})
	r.add("write-bytevector", 1, 4, func(t *thread, a args) Value {
		return t.put(t.openPort(a, 1, standardOutput, true), string(part(a, 2, a.bytes(0))))
	})
	r.add("flush-output-port flush-output", 0, 1, func(t *thread, a args) Value {
		binary := len(a) > 0 && as[port](a.of(0, KindPort)).binary
		t.check(t.openPort(a, 0, standardOutput, binary).flush())
		return Unspecified
	})
}

// print writes a value to a port, in few writes.
func (t *thread) print(to *port, v Value, style style, after string) {
	var pending []byte
	p := printer{t: t, style: style, out: func(text string) bool {
		if to.collected == nil && len(pending)+len(text) < 4096 {
			pending = append(pending, text...)
			return true
		}
		if len(pending) > 0 {
			t.put(to, string(pending))
			pending = pending[:0]
		}
		t.put(to, text)
		return true
	}}
	p.print(v)
	t.put(to, string(pending)+after)
}
