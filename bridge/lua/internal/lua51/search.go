package lua51

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/errand/errand/bridge/lua/internal/lua51/pattern"
)

// A state keeps this many compiled patterns, of at most this length.
const (
	keptPatterns      = 128
	keptPatternLength = 256
)

func compilePattern(l *lua.LState, source string) *pattern.Pattern {
	s := sharedBy(l)
	if p, ok := s.patterns[source]; ok {
		return p
	}
	p := pattern.Compile(source)
	if len(source) <= keptPatternLength {
		if s.patterns == nil || len(s.patterns) == keptPatterns {
			s.patterns = map[string]*pattern.Pattern{}
		}
		s.patterns[strings.Clone(source)] = p
	}
	return p
}

// search is a pattern at work on a subject.
type search struct {
	pattern.Matcher
	subject string
}

func newSearch(subject string, p *pattern.Pattern) search { return search{p.Matcher(subject), subject} }

func (s *search) find(l *lua.LState, from int) bool {
	found, err := s.Find(contextOf(l), from)
	if err != nil {
		fail(l, "%v", err)
	}
	return found
}

// onward is where to look for the next match: an empty one must not be found again.
func (s *search) onward() int { return max(s.End, s.Start+1) }

func (s *search) capture(l *lua.LState, i int) lua.LValue {
	span, isPosition, err := s.Capture(i)
	if err != nil {
		fail(l, "%v", err)
	}
	if isPosition {
		return lua.LNumber(span.Start + 1)
	}
	return lua.LString(s.subject[span.Start:span.End])
}

// pushCaptures pushes the captures, or the whole match if there are none.
func (s *search) pushCaptures(l *lua.LState) int {
	count := max(s.Captures(), 1)
	for i := range count {
		l.Push(s.capture(l, i))
	}
	return count
}

// startArg is the offset at which find and match begin.
func startArg(l *lua.LState, subject string) int {
	return min(max(fromStart(subject, optionalInt(l, 3, 1))-1, 0), len(subject))
}

func stringFind(l *lua.LState) int {
	subject, source := stringArg(l, 1), stringArg(l, 2)
	from := startArg(l, subject)
	if l.ToBool(4) || !strings.ContainsAny(source, "^$*+?.([%-") {
		at := strings.Index(subject[from:], source)
		if at < 0 {
			return results(l, lua.LNil)
		}
		return results(l, lua.LNumber(from+at+1), lua.LNumber(from+at+len(source)))
	}
	s := newSearch(subject, compilePattern(l, source))
	if !s.find(l, from) {
		return results(l, lua.LNil)
	}
	count := results(l, lua.LNumber(s.Start+1), lua.LNumber(s.End))
	if s.Captures() > 0 {
		count += s.pushCaptures(l)
	}
	return count
}

func stringMatch(l *lua.LState) int {
	s := newSearch(stringArg(l, 1), compilePattern(l, stringArg(l, 2)))
	if !s.find(l, startArg(l, s.subject)) {
		return results(l, lua.LNil)
	}
	return s.pushCaptures(l)
}

func stringGmatch(l *lua.LState) int {
	subject, source := stringArg(l, 1), stringArg(l, 2)
	if strings.HasPrefix(source, "^") { // not an anchor here
		source = "%" + source
	}
	s, from := newSearch(subject, compilePattern(l, source)), 0
	return results(l, function(func(l *lua.LState) int {
		if !s.find(l, from) {
			return 0
		}
		from = s.onward()
		return s.pushCaptures(l)
	}))
}

func stringGsub(l *lua.LState) int {
	subject, p := stringArg(l, 1), compilePattern(l, stringArg(l, 2))
	limit := optionalInt(l, 4, len(subject)+1)
	if p.Anchored() {
		limit = min(limit, 1)
	}
	replacement := l.Get(3)
	template, isTemplate := toString(replacement)
	if !isTemplate && replacement.Type() != lua.LTFunction && replacement.Type() != lua.LTTable {
		badArg(l, 3, "string/function/table expected")
	}

	var out strings.Builder
	s, count, copied := newSearch(subject, p), 0, 0
	for from := 0; count < limit && s.find(l, from); from = s.onward() {
		checkProgress(l, count)
		out.WriteString(subject[copied:s.Start])
		if isTemplate {
			s.expand(l, &out, template)
		} else {
			out.WriteString(s.lookUp(l, replacement))
		}
		checkSize(l, out.Len())
		count, copied = count+1, s.End
	}
	if count == 0 {
		return results(l, lua.LString(subject), lua.LNumber(0))
	}
	out.WriteString(subject[copied:])
	return returnString(l, out.String()) + results(l, lua.LNumber(count))
}

// expand writes a template with the captures in place of %0 to %9.
func (s *search) expand(l *lua.LState, out *strings.Builder, template string) {
	for {
		text, rest, escaped := strings.Cut(template, "%")
		out.WriteString(text)
		switch {
		case !escaped:
			return
		case rest == "": // C reads the zero that ends its string
			out.WriteByte(0)
			return
		case rest[0] == '0':
			out.WriteString(s.subject[s.Start:s.End])
		case '1' <= rest[0] && rest[0] <= '9':
			capture, _ := toString(s.capture(l, int(rest[0]-'1')))
			out.WriteString(capture)
		default:
			out.WriteByte(rest[0])
		}
		checkSize(l, out.Len())
		template = rest[1:]
	}
}

// lookUp asks a function or a table what replaces the match.
func (s *search) lookUp(l *lua.LState, replacement lua.LValue) string {
	defer enter(l).leave()
	var value lua.LValue
	if replacement.Type() == lua.LTTable {
		value = l.GetTable(replacement, s.capture(l, 0))
	} else {
		l.Push(replacement)
		l.Call(s.pushCaptures(l), 1)
		value = pop(l)
	}
	if lua.LVIsFalse(value) {
		return s.subject[s.Start:s.End]
	}
	text, ok := toString(value)
	if !ok {
		fail(l, "invalid replacement value (a %s)", value.Type())
	}
	return text
}
