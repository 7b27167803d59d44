package interp

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

// needle returns a string or a character as text.
func (a args) needle(i int) string {
	if a[i].isChar() {
		return string(a.char(i))
	}
	if !a[i].is(KindString) {
		panic(a.wrong(i, "a string or a character"))
	}
	return a.text(i)
}

func (a args) nonEmptyNeedle(i int) string {
	if a.needle(i) == "" {
		panic(a.wrong(i, "a string that is not empty"))
	}
	return a.needle(i)
}

// index is strings.Index, in stretches.
func (t *thread) index(text, needle string) int {
	for start, width := 0, max(chunkSize, len(needle)); ; start += width {
		end := min(len(text), start+width+len(needle))
		if i := strings.Index(text[start:end], needle); i >= 0 {
			t.scan(i + len(needle))
			return start + i
		}
		if t.scan(end - start); end == len(text) {
			return -1
		}
	}
}

// split yields what lies between the occurrences of a separator that is not empty.
func (t *thread) split(text, separator string) func(func(string) bool) {
	return func(yield func(string) bool) {
		for i := t.index(text, separator); i >= 0; i = t.index(text, separator) {
			if t.work(1); !yield(text[:i]) {
				return
			}
			text = text[i+len(separator):]
		}
		yield(text)
	}
}

// lines yields a text's lines without their ends, however it was saved.
func (t *thread) lines(text string) func(func(string) bool) {
	text = strings.TrimPrefix(text, byteOrderMark)
	end := "\n"
	if t.index(text, end) < 0 {
		end = "\r"
	}
	return func(yield func(string) bool) {
		if text == "" {
			return
		}
		for line := range t.split(strings.TrimSuffix(text, end), end) {
			if !yield(strings.TrimSuffix(line, "\r")) {
				return
			}
		}
	}
}

// metered makes a test spend a step each time.
func (t *thread) metered(test func(rune) bool) func(rune) bool {
	return func(c rune) bool {
		t.work(1)
		return test(c)
	}
}

func addStringHelpers(r *registry) {
	r.add("lines string-lines", 1, 1, func(t *thread, a args) Value { return t.pieces(t.lines(a.text(0))) })
	r.add("string-split", 1, 2, func(t *thread, a args) Value {
		switch {
		case len(a) == 1:
			return t.pieces(strings.FieldsFuncSeq(a.text(0), t.metered(isBlank)))
		case a.needle(1) == "":
			return t.pieces(strings.SplitSeq(a.text(0), ""))
		}
		return t.pieces(t.split(a.text(0), a.needle(1)))
	})
	r.add("string-join", 1, 2, func(t *thread, a args) Value {
		text, separator := textBuilder{t: t}, " "
		if len(a) > 1 {
			separator = a.needle(1)
		}
		for i, item := range t.elements(a, 0) {
			if !item.is(KindString) {
				panic(a.wrong(0, "a list of strings"))
			} else if i > 0 {
				text.add(separator)
			}
			text.add(item.str().text())
		}
		return text.value()
	})
	r.add("string-replace", 3, 3, func(t *thread, a args) Value {
		text, between := textBuilder{t: t}, ""
		for part := range t.split(a.text(0), a.nonEmptyNeedle(1)) {
			text.add(between)
			text.add(part)
			between = a.needle(2)
		}
		return text.value()
	})
	r.add("string-reverse", 1, 1, func(t *thread, a args) Value {
		text := textBuilder{t: t}
		for _, c := range slices.Backward(t.chars(&str{utf8: a.text(0), count: -1})) {
			text.addChar(c)
		}
		return text.value()
	})
	r.add("string-null? string-empty?", 1, 1, func(_ *thread, a args) Value { return Bool(a.text(0) == "") })
	addStringSearches(r)
	addStringEnds(r)
}

func addStringSearches(r *registry) {
	r.add("string-contains", 2, 3, func(t *thread, a args) Value {
		s, start := a.str(0), 0
		if len(a) > 2 {
			start = a.between(2, 0, s.length())
		}
		text := s.text()[t.offset(s, start):]
		if i := t.index(text, a.needle(1)); i >= 0 {
			return fixnum(start + utf8.RuneCountInString(text[:i]))
		}
		return Bool(false)
	})
	r.add("string-contains?", 2, 2, func(t *thread, a args) Value { return Bool(t.index(a.text(0), a.needle(1)) >= 0) })
	r.add("%string-count", 2, 2, func(t *thread, a args) Value {
		n := -1
		for range t.split(a.text(0), a.nonEmptyNeedle(1)) {
			n++
		}
		return fixnum(n)
	})
	affix := func(name string, text, affix int, has func(text, affix string) bool) {
		r.add(name, 2, 2, func(t *thread, a args) Value {
			t.scan(len(a.needle(affix)))
			return Bool(has(a.text(text), a.needle(affix)))
		})
	}
	affix("string-prefix?", 1, 0, strings.HasPrefix)
	affix("string-suffix?", 1, 0, strings.HasSuffix)
	affix("string-starts-with?", 0, 1, strings.HasPrefix)
	affix("string-ends-with?", 0, 1, strings.HasSuffix)
}

func addStringEnds(r *registry) {
	trim := func(names string, trim func(string, func(rune) bool) string) {
		r.add(names, 1, 2, func(t *thread, a args) Value {
			unwanted := isBlank
			if len(a) > 1 {
				set := a.needle(1)
				unwanted = func(c rune) bool { t.scan(len(set)); return strings.ContainsRune(set, c) }
			}
			return t.piece(trim(a.text(0), t.metered(unwanted)))
		})
	}
	trim("string-trim string-trim-both", strings.TrimFunc)
	trim("string-trim-left", strings.TrimLeftFunc)
	trim("string-trim-right", strings.TrimRightFunc)
	pad := func(names string, left bool) {
		r.add(names, 2, 3, func(t *thread, a args) Value {
			text := textBuilder{t: t}
			text.pad(a.text(0), a.count(1), args{a[0], a[1], a.or(2, char(' '))}.char(2), left)
			return text.value()
		})
	}
	pad("string-pad string-pad-left", true)
	pad("string-pad-right", false)
	r.add("string-take", 2, 2, func(t *thread, a args) Value {
		return t.piece(t.slice(a.str(0), 0, a.between(1, 0, a.str(0).length())))
	})
	r.add("string-drop", 2, 2, func(t *thread, a args) Value { return t.piece(t.textPart(a, 0, 1)) })
}

// pad adds text, filled out to a width. It never cuts.
func (b *textBuilder) pad(text string, width int, filler rune, left bool) {
	missing := width - utf8.RuneCountInString(text)
	if left {
		b.repeat(string(filler), missing)
	}
	if b.add(text); !left {
		b.repeat(string(filler), missing)
	}
}
