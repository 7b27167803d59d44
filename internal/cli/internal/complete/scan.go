package complete

import "strings"

const delimiters = " \t\r\n()[]\";'`,"

// A call is a list that is still open.
type call struct {
	start   int    // the offset of its bracket
	head    string // empty unless the first item is a name
	items   int    // that are finished, the head included and keyword arguments not
	keyword string // whose value comes next, without #:
}

// add notes a finished item: its text if it is an atom, or else "".
func (c *call) add(atom string) {
	if keyword, ok := strings.CutPrefix(atom, "#:"); ok {
		c.keyword = keyword
		return
	}
	if c.keyword != "" {
		c.keyword = ""
		return
	}
	if c.items++; c.items == 1 {
		c.head = atom
	}
}

// A place is where unfinished source ends.
type place struct {
	calls     []call // innermost last; the first stands for the top level
	word      string // the atom, or the content of the string, that is being typed
	inString  bool
	inComment bool
}

// Opener returns the offset of the bracket that the last character of source closes, or -1.
func Opener(source string) int {
	if !strings.HasSuffix(source, ")") && !strings.HasSuffix(source, "]") {
		return -1
	}
	open := scan(source[:len(source)-1]).calls
	if len(scan(source).calls) == len(open) {
		return -1
	}
	return open[len(open)-1].start
}

func scan(source string) place {
	p := place{calls: []call{{start: -1}}}
	for length := len(source); source != ""; {
		inner := &p.calls[len(p.calls)-1]
		size := 1
		switch c := source[0]; {
		case c == '(' || c == '[':
			p.calls = append(p.calls, call{start: length - len(source)})
		case (c == ')' || c == ']') && len(p.calls) > 1:
			p.calls = p.calls[:len(p.calls)-1]
			p.calls[len(p.calls)-1].add("")
		case c == ';':
			size = strings.IndexByte(source, '\n')
			p.inComment = size < 0
		case strings.HasPrefix(source, "#|"):
			size = strings.Index(source, "|#") + 2
			p.inComment = size < 2
		case c == '"':
			if size = stringSize(source); size < 0 {
				p.word, p.inString = source[1:], true
				return p
			}
			inner.add("")
		case strings.HasPrefix(source, `#\`) && len(source) > 2 && strings.IndexByte(delimiters, source[2]) >= 0:
			size = 3
			inner.add("")
		case strings.IndexByte(delimiters, c) < 0:
			if size = strings.IndexAny(source, delimiters); size < 0 {
				p.word = source
				return p
			}
			inner.add(source[:size])
		}
		if p.inComment {
			break
		}
		source = source[size:]
	}
	return p
}

// stringSize returns the length of the string that source starts with, or -1 if it does not end.
func stringSize(source string) int {
	for i := 1; i < len(source); i++ {
		switch source[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return -1
}
