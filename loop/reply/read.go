package reply

import (
	"encoding/json"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxDepth = 200

var (
	errOpenString = errors.New(`a string is never closed, so this did not run. Write it again in full, with \" for a quote inside a string`)
	errOpenList   = errors.New("a closing parenthesis is missing, so this did not run. Write it again in full")
	errTooDeep    = errors.New("this is nested too deeply to run. Split it with define")
)

var (
	prefix   = lazy("^(?:,@|[,'`]|#[0-9]+=)")
	opener   = lazy(`^(?:[(\[]|#\(|#u8\()`)
	numberRE = lazy(`^[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|[0-9]+/[0-9]+|inf\.0|nan\.0)$`)
)

// A reader reads one form from the text of a reply.
type reader struct {
	src   string
	pos   int
	scope Scope

	stopAtMargin bool // a line that is not indented ends the form
	sawMargin    bool // such a line began inside the form
	unclosed     bool // closing parentheses were supplied
	endsWhole    bool // the last token was a string or a closer, so it cannot have been cut short
	looseQuotes  bool // where a string ends was inferred
}

func (r *reader) rest() string { return r.src[r.pos:] }

// form reads the form at r.pos. An argument of a tool or of emit is likely to
// be text, which widens what counts as a string.
func (r *reader) form(depth int, argument bool) (Form, error) {
	if depth > maxDepth {
		r.pos = len(r.src)
		return Form{}, errTooDeep
	}
	if quote, ok := r.openQuote(argument); ok {
		r.endsWhole = true
		return r.string(quote)
	}
	if argument && strings.IndexByte("{[", r.src[r.pos]) >= 0 { // JSON, which is no call, stands for its text
		var value json.RawMessage
		if json.NewDecoder(strings.NewReader(r.rest())).Decode(&value) == nil {
			r.pos, r.endsWhole = r.pos+len(value), true
			return text(string(value)), nil
		}
	}
	r.endsWhole = false
	if open := opener.find(r.rest()); open != "" {
		r.pos += len(open)
		return r.items(Form{Kind: List, Text: strings.Replace(open, "[", "(", 1)}, depth)
	}
	if mark := prefix.find(r.rest()); mark != "" {
		r.pos += len(mark)
		if !r.skipBlank() || r.atCloser() {
			return word(mark), nil
		}
		item, err := r.form(depth+1, false)
		return Form{Kind: Quoted, Text: mark, Items: []Form{item}}, err
	}
	return r.atom(), nil
}

// items reads the rest of the list f.
func (r *reader) items(f Form, depth int) (Form, error) {
	arguments := r.scope.callable(f.Head())
	for {
		before := r.pos
		if r.unclosed || !r.skipBlank() {
			r.pos, r.unclosed = before, true
			return f, nil
		}
		if r.atCloser() {
			r.pos++
			r.endsWhole = true
			return f, nil
		}
		glued := r.pos == before
		commented := strings.HasPrefix(r.rest(), "#;")
		if commented {
			r.pos += 2
			if !r.skipBlank() || r.atCloser() {
				continue
			}
		}
		item, err := r.form(depth+1, arguments)
		item.glued = glued
		if !commented {
			f.Items = append(f.Items, item)
		}
		if err != nil {
			return f, err
		}
		if len(f.Items) == 1 {
			arguments = r.scope.callable(f.Head())
		}
	}
}

func (r *reader) atCloser() bool { return r.src[r.pos] == ')' || r.src[r.pos] == ']' }

// skipBlank passes space, comments and commas between arguments. It reports
// whether the form can go on.
func (r *reader) skipBlank() bool {
	for r.pos < len(r.src) {
		rest := r.rest()
		c, size := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(c), c == ',' && separates(rest[1:]):
			r.pos += size
		case c == ';':
			r.pos += len(firstLine(rest))
		case strings.HasPrefix(rest, "#|"):
			r.pos += blockComment(rest)
		case strings.HasPrefix(rest, "```"), c == '<' && (endToken.matches(rest) || wrapper.matches(rest)):
			return false
		case r.src[r.pos-1] == '\n' && !r.atCloser():
			r.sawMargin = true
			return !r.stopAtMargin
		default:
			return true
		}
	}
	return false
}

// separates reports whether a comma before rest parts arguments rather than unquotes.
func separates(rest string) bool {
	return rest == "" || strings.IndexByte(" \t\r\n\")]0123456789", rest[0]) >= 0
}

// blockComment returns the length of the nesting comment that opens s.
func blockComment(s string) int {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "#|":
			depth++
			i++
		case "|#":
			i++
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

func (r *reader) atom() Form {
	rest := r.rest()
	_, end := utf8.DecodeRuneInString(rest)
	if strings.HasPrefix(rest, `#\`) {
		_, size := utf8.DecodeRuneInString(rest[2:])
		end = 2 + size
	} else if rest[0] == '|' {
		end += strings.IndexByte(firstLine(rest[1:]), '|') + 1
	}
	for end < len(rest) {
		c, size := utf8.DecodeRuneInString(rest[end:])
		if unicode.IsSpace(c) || strings.ContainsRune(`()[]";“”`, c) ||
			c == ',' && !numberAfter(rest[end+1:]) || c == '\'' && rest[end-1] == '=' ||
			c == '<' && endToken.matches(rest[end:]) {
			break
		}
		end += size
	}
	r.pos += end
	if token := rest[:end]; token[0] == '#' || token == "." || numberRE.matches(token) {
		return Form{Kind: Literal, Text: token}
	}
	return word(rest[:end])
}

// numberAfter keeps 1,234 in one piece, so that it fails instead of becoming two numbers.
func numberAfter(rest string) bool { return rest != "" && '0' <= rest[0] && rest[0] <= '9' }

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}
