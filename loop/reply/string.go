package reply

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The escapes that are decoded, and what they stand for. Any other keeps its
// backslash, because models write regular expressions and paths unescaped.
const (
	escapeLetters = `ntr"\`
	escaped       = "\n\t\r\"\\"
)

// A quoting is a way to delimit a string.
type quoting struct {
	open, close string
	end         int // where the closer stands, if that is already known
}

var (
	// quotedSymbol is an apostrophe that can only be Scheme's quote.
	quotedSymbol = lazy("^['`](?:#?\\(|[^\\s'`\"()]+\\))")
	// plainQuoted is a single-quoted string that holds nothing of Scheme's syntax.
	plainQuoted = lazy(`^'(?:[^'"();#\n]*[^'"();#\s])?'[\s),\]]`)
)

// openQuote reports whether a string starts at r.pos, and how it is delimited.
func (r *reader) openQuote(argument bool) (quoting, bool) {
	rest := r.rest()
	switch c, _ := utf8.DecodeRuneInString(rest); c {
	case '"':
		return quoting{open: `"`, close: `"`}, true
	case '“', '”':
		return quoting{open: string(c), close: "”"}, true
	case '‘':
		return r.inferEnd("‘", "’")
	case '\\':
		if argument && strings.HasPrefix(rest, `\"`) {
			r.looseQuotes = true
			return quoting{open: `\"`, close: `\"`}, true
		}
	case '\'', '`':
		if argument && !quotedSymbol.matches(rest) || plainQuoted.matches(rest) {
			return r.inferEnd(string(c), string(c))
		}
	}
	return quoting{}, false
}

// inferEnd finds the end of a string whose closer may also be an apostrophe:
// it is the first one that ends a token.
func (r *reader) inferEnd(open, closer string) (quoting, bool) {
	inner := false
	for i := r.pos + len(open); i < len(r.src); i++ {
		if r.src[i] == '\\' {
			i++
			continue
		}
		after, ok := strings.CutPrefix(r.src[i:], closer)
		if !ok && strings.HasPrefix(r.src[i:], open) {
			break
		}
		if !ok {
			continue
		}
		if after == "" || strings.IndexByte(" \t\r\n),]", after[0]) >= 0 {
			r.looseQuotes = r.looseQuotes || inner
			return quoting{open, closer, i}, true
		}
		if r.src[i-1] == ' ' {
			break // it opens something else: 'a 'b
		}
		inner = true
	}
	return quoting{}, false
}

func (r *reader) string(q quoting) (Form, error) {
	r.pos += len(q.open)
	var b strings.Builder
	nested := 0
	for r.pos < len(r.src) {
		rest := r.rest()
		closes := strings.HasPrefix(rest, q.close)
		if closes && nested == 0 && r.pos >= q.end {
			r.pos += len(q.close)
			return text(b.String()), nil
		}
		if closes && nested > 0 {
			nested--
		} else if q.open == "“" && strings.HasPrefix(rest, "“") {
			nested++
		}
		r.pos += decodeNext(&b, rest, q.close)
	}
	return text(b.String()), errOpenString
}

// decodeNext copies the byte or escape that opens s to b, and returns its length.
func decodeNext(b *strings.Builder, s, closer string) int {
	if s[0] == '\\' && len(s) > 1 {
		if i := strings.IndexByte(escapeLetters, s[1]); i >= 0 {
			b.WriteByte(escaped[i])
			return 2
		}
		if strings.HasPrefix(s[1:], closer) {
			b.WriteString(closer)
			return 1 + len(closer)
		}
		if c, ok := codeUnit(s); ok {
			if !utf16.IsSurrogate(c) {
				b.WriteRune(c)
				return unitLength
			}
			low, _ := codeUnit(s[unitLength:])
			if c = utf16.DecodeRune(c, low); c != utf8.RuneError {
				b.WriteRune(c)
				return 2 * unitLength
			}
		}
	}
	b.WriteByte(s[0])
	return 1
}

const unitLength = len(`\uXXXX`)

func codeUnit(s string) (rune, bool) {
	if len(s) < unitLength || !strings.HasPrefix(s, `\u`) {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:unitLength], 16, 16)
	return rune(n), err == nil
}

// unescape decodes the inside of a string in which quotes stand bare.
func unescape(s string) string {
	var b strings.Builder
	for s != "" {
		s = s[decodeNext(&b, s, `"`):]
	}
	return b.String()
}
