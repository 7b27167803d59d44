package interp

import (
	"fmt"
	"strings"
)

// A jsonParser reads JSON straight into values, which keeps the order of keys
// and the digits of large integers.
type jsonParser struct {
	t      *thread
	text   string
	pos    int
	line   int // of the text's start
	depth  int
	keys   map[string]Value // objects of one document mostly repeat theirs
	fields []Value          // keys and values of the objects that are open
}

func (t *thread) parseJSON(text string, line int) Value {
	return (&jsonParser{t: t}).document(text, line)
}

func (p *jsonParser) document(text string, line int) Value {
	p.text, p.pos, p.line = strings.TrimPrefix(text, byteOrderMark), 0, line
	v := p.value()
	if p.next(); p.pos < len(p.text) {
		panic(p.fail("the end of the text; for one value a line, use parse-json-lines"))
	}
	return v
}

func (p *jsonParser) fail(want string) *condition {
	at, got := position{&source{text: p.text}, p.pos}.resolve(), "the end of the text"
	if p.pos < len(p.text) {
		got = fmt.Sprintf("%.12q", p.text[p.pos:])
	}
	c := failf("malformed JSON at line %d, column %d: got %s, want %s", p.line+at.Line-1, at.Column, got, want)
	c.class = readError
	return c
}

// next skips blanks and returns the byte after them, or 0.
func (p *jsonParser) next() byte {
	for ; p.pos < len(p.text); p.pos++ {
		if c := p.text[p.pos]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
		p.t.work(p.pos & 1)
	}
	return 0
}

func (p *jsonParser) take(word string) bool {
	found := strings.HasPrefix(p.text[p.pos:], word)
	if found {
		p.pos += len(word)
	}
	return found
}

func (p *jsonParser) value() Value {
	p.t.work(2)
	switch c := p.next(); {
	case c == '"':
		return p.t.piece(p.string())
	case c == '-' || isDigit(c):
		return p.number()
	case c == '[':
		var list listBuilder
		for more := p.begin(']'); more; more = p.proceed(']') {
			list.add(p.t, p.value())
		}
		return list.end(Nil)
	case c == '{':
		return p.object()
	case p.take("true"):
		return Bool(true)
	case p.take("false"):
		return Bool(false)
	case p.take("null"):
		return null
	}
	panic(p.fail("a value"))
}

// begin enters an array or an object, and reports whether it has an item.
func (p *jsonParser) begin(closer byte) bool {
	if p.depth++; p.depth > maxDataDepth {
		panic(p.fail(fmt.Sprintf("at most %d levels of nesting", maxDataDepth)))
	}
	p.pos++
	return p.next() != closer || p.proceed(closer)
}

// proceed passes a comma or the closer, and reports whether it was the comma.
func (p *jsonParser) proceed(closer byte) bool {
	c := p.next()
	if c == closer {
		p.depth--
	} else if c != ',' {
		panic(p.fail("a comma or " + string(closer)))
	}
	p.pos++
	return c == ','
}

func (p *jsonParser) object() Value {
	start := len(p.fields)
	for more := p.begin('}'); more; more = p.proceed('}') {
		if p.next() != '"' {
			panic(p.fail("a key in double quotes"))
		}
		key := p.key(p.string())
		if p.next() != ':' {
			panic(p.fail("a colon"))
		}
		p.pos++
		value := p.value()
		p.t.charge(2 * slotSize)
		p.fields = append(p.fields, key, value)
	}
	h, fields := p.t.newTable(), p.fields[start:]
	if len(fields) > 0 {
		h.resize(p.t, len(fields)/2)
	}
	for i := 0; i < len(fields); i += 2 {
		h.set(p.t, fields[i], fields[i+1])
	}
	p.t.mark += int64(len(fields) * slotSize) // no longer held
	p.fields = p.fields[:start]
	return h.value()
}

func (p *jsonParser) key(text string) Value {
	key, ok := p.keys[text]
	if ok {
		return key
	}
	key = p.t.piece(text)
	key.str().freeze()
	if p.keys == nil {
		p.keys = map[string]Value{}
	}
	if len(p.keys) < 1000 {
		p.keys[text] = key
	}
	return key
}

func (p *jsonParser) string() string {
	var unescaped []byte
	p.pos++
	for start := p.pos; ; {
		end, stop := p.pos, min(len(p.text), p.pos+chunkSize)
		for end < stop && p.text[end] != '"' && p.text[end] != '\\' && p.text[end] >= ' ' {
			end++
		}
		p.t.work(1 + (end-p.pos)/8)
		switch p.pos = end; {
		case end == len(p.text) || p.text[end] < ' ':
			panic(p.fail(`a closing quote; write \n for a line break and \t for a tab`))
		case p.text[end] == '\\':
			unescaped = p.escape(append(unescaped, p.text[start:end]...))
			start = p.pos
		case p.text[end] != '"':
		case unescaped == nil:
			p.pos++
			return p.text[start:end]
		default:
			p.pos++
			return string(append(unescaped, p.text[start:end]...))
		}
	}
}

func (p *jsonParser) escape(text []byte) []byte {
	rest := p.text[p.pos:]
	if c, size := unicodeEscape(rest); size > 0 {
		p.pos += size
		return append(text, string(c)...)
	}
	if len(rest) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, rest[1]); i >= 0 {
			p.pos += 2
			return append(text, "\"\\/\b\f\n\r\t"[i])
		}
	}
	panic(p.fail("an escape that JSON has"))
}

func (p *jsonParser) number() Value {
	start := p.pos
	digits := func() {
		first := p.pos
		for p.pos < len(p.text) && isDigit(p.text[p.pos]) {
			p.pos++
		}
		if p.pos == first {
			panic(p.fail("a digit"))
		}
	}
	if p.take("-"); !p.take("0") {
		digits()
	}
	if p.take(".") {
		digits()
	}
	if p.take("e") || p.take("E") {
		_ = p.take("+") || p.take("-")
		digits()
	}
	v, _ := p.t.parseNumber(p.text[start:p.pos], 10)
	if !v.isRational() {
		p.pos = start
		panic(p.fail("a number that a float can hold"))
	}
	return v
}
