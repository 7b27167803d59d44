package interp

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// peek returns the byte so far ahead, or 0 past the end.
func (r *reader) peek(ahead int) byte {
	if !r.t.has(r.in, ahead+1) {
		return 0
	}
	return r.in.text[r.in.pos+ahead]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isBlank(c rune) bool { return unicode.IsSpace(c) || c == '\ufeff' }

func isDelimiter(c rune) bool {
	switch c {
	case '(', ')', '[', ']', '"', ';', '|':
		return true
	}
	return (c <= ' ' || c >= utf8.RuneSelf) && isBlank(c)
}

// skipWhile passes the characters that hold.
func (r *reader) skipWhile(holds func(rune) bool) {
	for {
		c, size := r.t.peekChar(r.in)
		if size == 0 || !holds(c) {
			return
		}
		r.in.pos += size
		r.t.work(1)
	}
}

func (r *reader) skipBlanks() {
	for {
		r.skipWhile(isBlank)
		switch c := r.peek(0); {
		case c == ';', c == '#' && r.peek(1) == '!' && (r.peek(2) == '/' || r.peek(2) == ' '):
			r.skipWhile(func(c rune) bool { return c != '\n' && c != '\r' })
		case c == '#' && r.peek(1) == '|':
			r.skipBlockComment()
		default:
			return
		}
	}
}

func (r *reader) skipBlockComment() {
	start := r.in.pos
	r.in.pos += 2
	for depth := 1; depth > 0; r.in.pos++ {
		if r.t.work(1); !r.t.has(r.in, 2) {
			panic(r.unfinished(start, "comment"))
		}
		switch r.in.text[r.in.pos:][:2] {
		case "#|":
			depth, r.in.pos = depth+1, r.in.pos+1
		case "|#":
			depth, r.in.pos = depth-1, r.in.pos+1
		}
	}
}

func (r *reader) token() string {
	r.skipWhile(func(c rune) bool { return !isDelimiter(c) })
	return r.in.text[r.start:r.in.pos]
}

func (r *reader) atom(token string) Value {
	if v, ok := r.t.parseNumber(token, 10); ok {
		return v
	}
	if r.in.foldCase {
		token = foldCase(r.t, token)
	}
	r.t.work(4)
	return r.t.symbol(token)
}

var charNames = [...]struct {
	name string
	char rune
}{
	{"alarm", 7}, {"backspace", 8}, {"delete", 127}, {"escape", 27}, {"newline", '\n'},
	{"null", 0}, {"return", '\r'}, {"space", ' '}, {"tab", '\t'}, {"nul", 0}, {"linefeed", '\n'},
}

func (r *reader) char() Value {
	r.in.pos += 2
	first, size := r.t.peekChar(r.in)
	if r.in.pos += size; size == 0 {
		panic(r.unfinished(r.start, "character"))
	}
	if isDelimiter(first) {
		return char(first)
	}
	name := r.token()[2:]
	if len(name) == size {
		return char(first)
	}
	for _, known := range charNames {
		if strings.EqualFold(name, known.name) {
			return char(known.char)
		}
	}
	if c, ok := hexChar(name[size:]); ok && first|0x20 == 'x' {
		return char(c)
	}
	panic(r.fail(r.start, "%.40q is not the name of a character", name))
}

func hexChar(digits string) (rune, bool) {
	n, err := strconv.ParseUint(digits, 16, 31)
	return rune(n), err == nil && utf8.ValidRune(rune(n))
}

// quoted reads a string or a symbol between bars.
func (r *reader) quoted(quote byte, what string) string {
	start, text := r.in.pos, textBuilder{t: r.t}
	r.t.charge(stringSize)
	for r.in.pos++; ; {
		if !r.t.has(r.in, 1) {
			panic(r.unfinished(start, what))
		}
		rest, n := r.in.text[r.in.pos:], 0
		for n < len(rest) && n < chunkSize && rest[n] != quote && rest[n] != '\\' && rest[n] != '\r' {
			n++
		}
		text.add(rest[:n])
		switch r.in.pos += n; r.peek(0) {
		case quote:
			r.in.pos++
			return text.text.String()
		case '\r': // a line end means the same however the file was saved
			if r.in.pos++; r.peek(0) != '\n' {
				text.add("\n")
			}
		case '\\':
			r.escape(&text, start, what)
		}
	}
}

func (r *reader) escape(text *textBuilder, start int, what string) {
	at, c := r.in.pos, r.peek(1)
	if !r.t.has(r.in, 2) {
		panic(r.unfinished(start, what))
	}
	r.in.pos += 2
	if i := strings.IndexByte(`abtnr"\|'`, c); i >= 0 {
		text.add("\a\b\t\n\r\"\\|'"[i : i+1])
		return
	}
	switch c {
	case 'x', 'X':
		r.skipWhile(func(c rune) bool { return unicode.Is(unicode.ASCII_Hex_Digit, c) })
		if char, ok := hexChar(r.in.text[at+2 : r.in.pos]); ok && r.peek(0) == ';' {
			r.in.pos++
			text.addChar(char)
			return
		}
	case 'u':
		r.t.has(r.in, 10)
		if char, size := unicodeEscape(r.in.text[at:]); size > 0 {
			r.in.pos = at + size
			text.addChar(char)
			return
		}
	case ' ', '\t', '\r', '\n':
		r.in.pos--
		isIndent := func(c rune) bool { return c == ' ' || c == '\t' }
		r.skipWhile(isIndent)
		lineEnd := r.in.pos
		for _, c := range []byte("\r\n") {
			if r.peek(0) == c {
				r.in.pos++
			}
		}
		if r.in.pos > lineEnd {
			r.skipWhile(isIndent)
			return
		}
	}
	panic(r.fail(at, `this is not an escape; write \\ for a backslash, or \x41; for a character by its code`))
}

// unicodeEscape decodes the \uXXXX, or the surrogate pair, that text starts with.
// The size is 0 if there is none.
func unicodeEscape(text string) (c rune, size int) {
	unit := func(text string) rune {
		if len(text) >= 6 && text[:2] == `\u` {
			if n, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
				return rune(n)
			}
		}
		return -1
	}
	if c = unit(text); c < 0 {
		return 0, 0
	}
	if joined := utf16.DecodeRune(c, unit(text[6:])); joined != utf8.RuneError {
		return joined, 12
	}
	if utf16.IsSurrogate(c) {
		c = utf8.RuneError
	}
	return c, 6
}
