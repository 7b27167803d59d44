package interp

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Write returns v as write prints it, cut to at most limit bytes if limit is
// positive, and whether that is the whole of it.
func (v Value) Write(limit int) (text string, whole bool) { return v.clipped(styleWrite, limit) }

// Display is like [Value.Write], but prints strings and characters as they are.
func (v Value) Display(limit int) (text string, whole bool) { return v.clipped(styleDisplay, limit) }

// String returns what write prints, with ... for anything past a megabyte.
func (v Value) String() string { return v.elided(1 << 20) }

// brief shows a value in a message.
func brief(v Value) string { return v.elided(60) }

func (v Value) elided(limit int) string {
	text, whole := v.Write(limit)
	if !whole {
		text += "..."
	}
	return text
}

func (v Value) clipped(style style, limit int) (string, bool) {
	var b strings.Builder
	whole := true
	p := printer{t: unmetered(), style: style, limit: limit, out: func(text string) bool {
		if room := limit - b.Len(); limit > 0 && len(text) > room {
			text, whole = text[:charBoundary(text, room)], false
		}
		b.WriteString(text)
		return whole
	}}
	p.print(v)
	return b.String(), whole
}

type style uint8

const (
	styleDisplay style = iota
	styleWrite
	styleShared // label all sharing, not only cycles
	styleSimple // label nothing
)

// A printer writes data. It keeps its own stack, so depth costs no Go stack.
type printer struct {
	t       *thread
	style   style
	limit   int               // more bytes than this will not be wanted; 0 if all are
	out     func(string) bool // false stops it
	stopped bool
	labels  map[Value]int // 1 + the label, once it has been printed
	count   int
}

func (p *printer) put(text string) {
	p.t.work(1)
	p.stopped = p.stopped || !p.out(text)
}

func (p *printer) print(v Value) {
	// A message shows too little of a value to be worth searching it all for cycles.
	if p.style != styleSimple && (p.limit == 0 || p.limit > 100) {
		p.labels = p.t.repeated(v, p.style == styleShared)
	}
	var path []cursor
	for more := true; more && !p.stopped; {
		if p.open(v) {
			p.t.charge(slotSize)
			path = append(path, cursor{v: v})
		}
		for more = false; !more && len(path) > 0; {
			if v, more = p.advance(&path[len(path)-1]); !more {
				path = path[:len(path)-1]
				p.t.mark += slotSize // no longer held
			}
		}
	}
}

// open prints an atom, or the start of a compound datum, and reports the latter.
func (p *printer) open(v Value) bool {
	if label, ok := p.labels[v]; ok {
		if label > 0 {
			p.put("#" + strconv.Itoa(label-1) + "#")
			return false
		}
		p.put("#" + strconv.Itoa(p.count) + "=")
		p.count++
		p.labels[v] = p.count
	}
	switch v.kind() {
	case KindPair:
		p.put("(")
	case KindVector:
		p.put("#(")
	case KindTable:
		p.put("#hash(")
	case KindValues:
	case KindRecord:
		p.put("#<" + v.record().of.name)
	case KindError:
		p.put("#<error ")
		p.quoted(as[condition](v).message, '"')
	default:
		p.atom(v)
		return false
	}
	return true
}

// advance prints what comes before the next part and returns that, or else ends the datum.
func (p *printer) advance(c *cursor) (part Value, more bool) {
	i := c.i
	c.i++
	switch c.v.kind() {
	case KindPair:
		rest := c.v.pair().cdr
		switch _, labelled := p.labels[rest]; {
		case i == 0:
			return c.v.pair().car, true
		case i == 1 && rest.is(KindPair) && !labelled:
			p.put(" ")
			c.v, c.i = rest, 1
			return rest.pair().car, true
		case i == 1 && rest != Nil:
			p.put(" . ")
			return rest, true
		}
		p.put(")")
	case KindTable:
		return p.advanceTable(c, i)
	case KindRecord:
		if r := c.v.record(); i < len(r.fields) {
			p.put(" " + r.of.fields[i].symbolName() + ": ")
			return r.fields[i], true
		}
		p.put(">")
	case KindError:
		if irritants := as[condition](c.v).irritants; i == 0 && irritants != Nil {
			p.put(" ")
			return irritants, true
		}
		p.put(">")
	default:
		if items := c.v.items(); i < len(items) {
			if i > 0 {
				p.put(" ")
			}
			return items[i], true
		}
		if c.v.is(KindVector) {
			p.put(")")
		}
	}
	return Value{}, false
}

func (p *printer) advanceTable(c *cursor, i int) (Value, bool) {
	if i%2 == 1 {
		p.put(" . ")
		return *child(c.v, i), true
	}
	opener, closer := ") (", "))"
	if i == 0 {
		opener, closer = "(", ")"
	}
	for ; child(c.v, i) != nil; i += 2 {
		if key := *child(c.v, i); key != undefined {
			p.put(opener)
			c.i = i + 1
			return key, true
		}
	}
	p.put(closer)
	return Value{}, false
}

func (p *printer) atom(v Value) {
	switch kind := v.kind(); {
	case p.style == styleDisplay && (kind == KindString || kind == KindChar || kind == KindSymbol):
		text, _ := asText(v)
		p.put(text)
	case kind == KindString:
		p.quoted(v.str().text(), '"')
	case kind == KindChar:
		p.put(charLiteral(rune(v.n)))
	case kind == KindSymbol || kind == kindAlias:
		p.name(bareName(v).symbolName())
	case kind == KindKeyword:
		p.put("#:")
		p.name(v.symbolName())
	case v.isNumber() && p.limit > 0 && numberBits(v) > 1<<18:
		p.put("#<number of " + strconv.Itoa(numberBits(v)) + " bits>")
	case v.isNumber():
		p.put(p.t.formatNumber(v, 10))
	case kind == KindBytevector:
		p.put("#u8(")
		for i := 0; i < len(v.bytes()) && !p.stopped; i++ {
			if i > 0 {
				p.put(" ")
			}
			p.put(strconv.Itoa(int(v.bytes()[i])))
		}
		p.put(")")
	default:
		p.put(opaqueText(v))
	}
}

func opaqueText(v Value) string {
	switch v.kind() {
	case KindBool:
		if v.Truthy() {
			return "#t"
		}
		return "#f"
	case KindNil:
		return "()"
	case KindUnspecified:
		return "#<unspecified>"
	case KindEOF:
		return "#<eof>"
	case KindPort:
		return "#<port>"
	case kindClosure:
		return "#<procedure " + v.closure().fn.name + ">"
	case kindPrimitive, kindControl:
		return "#<procedure " + as[primitive](v).name + ">"
	case kindCaseLambda, kindContinuation, kindParameter:
		return "#<procedure>"
	case kindPromise:
		return "#<promise>"
	case kindRecordType:
		return "#<record-type " + as[recordType](v).name + ">"
	case kindObject:
		return "#<" + (*as[Object](v)).Describe() + ">"
	case kindEnvironment:
		return "#<environment>"
	}
	return "#<undefined>"
}

func charLiteral(c rune) string {
	for _, known := range charNames {
		if known.char == c {
			return `#\` + known.name
		}
	}
	if !unicode.IsPrint(c) {
		return `#\x` + strconv.FormatInt(int64(c), 16)
	}
	return `#\` + string(c)
}

// name prints a symbol's name, between bars if it would not read back without.
func (p *printer) name(name string) {
	p.t.work(len(name))
	odd := name == "" || name == "." || name[0] == '#' || looksNumeric(name) || strings.ContainsFunc(name, func(c rune) bool {
		return isDelimiter(c) || !unicode.IsPrint(c) || strings.ContainsRune("'`,\\", c)
	})
	if odd {
		p.quoted(name, '|')
	} else {
		p.put(name)
	}
}

// looksNumeric also covers the complex numbers of other Schemes.
func looksNumeric(name string) bool {
	unsigned := strings.ToLower(name[:min(len(name), 6)])
	if name[0] == '+' || name[0] == '-' {
		if unsigned = unsigned[1:]; unsigned == "i" || unsigned == "inf.0" || unsigned == "nan.0" {
			return true
		}
	}
	unsigned = strings.TrimPrefix(unsigned, ".")
	return unsigned != "" && isDigit(unsigned[0])
}

func (p *printer) quoted(text string, quote rune) {
	p.put(string(quote))
	start := 0
	for i, c := range text {
		var escape string
		switch {
		case p.stopped:
			return
		case c == quote || c == '\\':
			escape = `\` + string(c)
		case c == '\n':
			escape = `\n`
		case c == '\t':
			escape = `\t`
		case c == '\r':
			escape = `\r`
		case unicode.IsControl(c):
			escape = `\x` + strconv.FormatInt(int64(c), 16) + ";"
		case i-start >= 1024:
			p.t.work(256)
			p.put(text[start:i])
			start = i
		}
		if escape != "" {
			p.put(text[start:i])
			p.put(escape)
			start = i + utf8.RuneLen(c)
		}
	}
	p.put(text[start:])
	p.put(string(quote))
}

// show adds a value to a text.
func (b *textBuilder) show(v Value, style style) {
	if style == styleDisplay && v.is(KindString) {
		b.add(v.str().text())
		return
	}
	p := printer{t: b.t, style: style, out: func(text string) bool { b.add(text); return true }}
	p.print(v)
}
