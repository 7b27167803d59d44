package interp

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Pretty returns v as write prints it, but broken into lines of about width characters, and whether
// that is the whole of it. It looks at no more of v than would fill so many lines, however large v
// is. Strings wrap between words. One by itself shows its newlines and tabs as they are, and a long
// one inside other data is cut.
func (v Value) Pretty(width, lines int) (text string, whole bool) {
	room := max(1, width*lines)
	l := layout{width: width}
	if v.is(KindString) {
		text, whole = v.clipped(styleSimple, room*utf8.UTFMax)
		// A final newline stays an escape, or the closing quote would have a line to itself.
		l.wrap(strings.NewReplacer(`\\`, `\\`, `\n"`, `\n"`, `\n`, "\n", `\t`, "\t").Replace(text), 1)
		return l.String(), whole
	}
	s := sketcher{room: room, stringRoom: max(1, 4*width), whole: true}
	s.printer = printer{t: unmetered(), style: styleWrite, limit: room, out: s.collect}
	if hasAtMost(v, room) {
		s.labels = s.t.repeated(v, false)
	}
	l.place(s.sketch(v), 0)
	return l.String(), s.whole
}

// Parts returns the results that a value of [KindValues] stands for. Any other value stands for itself.
func (v Value) Parts() []Value {
	if v.is(KindValues) {
		return slices.Clone(v.items())
	}
	return []Value{v}
}

// hasAtMost reports whether v holds no more than n values, counting what is shared once.
func hasAtMost(v Value, n int) bool {
	seen := map[Value]bool{v: true}
	for queue := []Value{v}; len(queue) > 0; queue = queue[1:] {
		for i := 0; child(queue[0], i) != nil; i++ {
			if n--; n < 0 {
				return false
			}
			if part := *child(queue[0], i); !seen[part] {
				seen[part] = true
				queue = append(queue, part)
			}
		}
	}
	return true
}

// A figure is the text of a datum, in the pieces between which a line may break.
type figure struct {
	kind       Kind
	before     string // what separates it from the part before
	head, tail string
	parts      []figure
	width      int // on one line, without before
}

// A sketcher gathers what a printer writes into figures, until it has no more room.
type sketcher struct {
	printer
	piece            strings.Builder
	room, stringRoom int
	whole            bool
}

func (s *sketcher) collect(text string) bool {
	s.piece.WriteString(text)
	s.room -= utf8.RuneCountInString(text)
	s.whole = s.whole && s.room >= 0
	return s.room >= 0
}

func (s *sketcher) take() string {
	defer s.piece.Reset()
	return s.piece.String()
}

func (s *sketcher) sketch(v Value) figure {
	compound := false
	if !v.is(KindString) {
		compound = s.open(v)
	} else if text, whole := v.clipped(styleSimple, s.stringRoom); whole {
		s.put(text)
	} else {
		s.put(text + `..."`)
		s.whole = false
	}
	f := figure{kind: v.kind(), head: s.take()}
	for at := (cursor{v: v}); compound && !s.stopped; {
		next, more := s.advance(&at)
		if !more {
			f.tail = s.take()
			break
		}
		before := s.take()
		part := s.sketch(next)
		part.before = before
		f.parts = append(f.parts, part)
		f.width += len(before) + part.width
	}
	f.width += utf8.RuneCountInString(f.head) + len(f.tail)
	return f
}

type layout struct {
	strings.Builder
	width, column int
}

func (l *layout) put(text string) {
	l.WriteString(text)
	if i := strings.LastIndexByte(text, '\n'); i >= 0 {
		l.column, text = 0, text[i+1:]
	}
	l.column += utf8.RuneCountInString(text)
}

func (l *layout) newline(indent int) { l.put("\n" + strings.Repeat(" ", min(indent, l.width/2))) }

// wrap writes a string. It ends lines with a backslash, so that the text reads back the same.
func (l *layout) wrap(quoted string, indent int) {
	for line := range strings.Lines(quoted) {
		first := true
		for word := range strings.SplitAfterSeq(line, " ") {
			blank := strings.TrimLeft(word, " \t\n") != word // the reader would skip its start
			if !first && !blank && word != "" && l.column+utf8.RuneCountInString(word) >= l.width {
				l.put(`\`)
				l.newline(indent)
			}
			l.put(word)
			first = false
		}
	}
}

// place writes a figure that so many closing characters will follow. If it is too wide, small atoms
// fill lines, and each other part, entry or field has a line of its own.
func (l *layout) place(f figure, closers int) {
	fits := l.column+f.width+closers <= l.width
	if f.kind == KindString && !fits {
		l.wrap(f.head, l.column+1)
		return
	}
	indent := l.column + len(f.head)
	if f.kind == KindRecord || f.kind == KindError {
		indent = l.column + 2
	}
	l.put(f.head)
	for i, part := range f.parts {
		after := 0
		if i == len(f.parts)-1 {
			after = closers + len(f.tail)
		}
		end, start, breakable := strings.Cut(part.before, " ")
		fills := part.before == " " && l.isSmall(part) && (i == 0 || l.isSmall(f.parts[i-1])) &&
			l.column+1+part.width+after <= l.width
		if fits || fills || !breakable || part.before == " . " {
			l.put(part.before)
		} else {
			l.put(end)
			l.newline(indent)
			l.put(start)
		}
		l.place(part, after)
	}
	l.put(f.tail)
}

func (l *layout) isSmall(f figure) bool { return f.parts == nil && f.width <= l.width/2 }
