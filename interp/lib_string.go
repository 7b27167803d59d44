package interp

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

func addStrings(r *registry) {
	r.kindTest("string?", KindString)
	r.add("string", 0, variadic, func(t *thread, a args) Value {
		return t.stringOf(a, func(i int) wrongArgument { return a.wrong(i, "a character") })
	})
	r.add("make-string", 1, 2, func(t *thread, a args) Value {
		text := textBuilder{t: t}
		text.repeat(string(args{a[0], a.or(1, Char(' '))}.char(1)), a.count(0))
		return text.value()
	})
	r.add("string-length", 1, 1, func(t *thread, a args) Value {
		if a.str(0).count < 0 {
			t.scan(len(a.text(0)))
		}
		return fixnum(a.str(0).length())
	})
	r.inline("string-ref", 2, 2, inlining{op: opStringRef, operands: 2},
		func(t *thread, a args) Value { return Char(t.charAt(a.str(0), a.index(1, a.str(0).length()))) })
	r.add("substring string-copy", 1, 3, func(t *thread, a args) Value { return t.piece(t.textPart(a, 0, 1)) })
	r.add("string-append", 0, variadic, func(t *thread, a args) Value {
		size := 0
		for i := range a {
			size += len(a.text(i))
		}
		t.chargeText(size)
		var text strings.Builder
		text.Grow(size)
		for _, part := range a {
			text.WriteString(part.str().utf8)
		}
		return String(text.String())
	})
	r.add("string->list", 1, 3, func(t *thread, a args) Value {
		var list listBuilder
		for _, c := range t.textPart(a, 0, 1) {
			list.add(t, Char(c))
		}
		return list.end(Nil)
	})
	r.add("list->string", 1, 1, func(t *thread, a args) Value {
		text := textBuilder{t: t}
		for n, list := t.length(a, 0), a[0]; n > 0; n, list = n-1, list.pair().cdr {
			if !list.pair().car.isChar() {
				panic(a.wrong(0, "a list of characters"))
			}
			text.addChar(rune(list.pair().car.n))
		}
		return text.value()
	})
	r.add("string->vector", 1, 3, func(t *thread, a args) Value {
		text := t.textPart(a, 0, 1)
		v, i := t.newVector(utf8.RuneCountInString(text)), 0
		for _, c := range text {
			t.work(1)
			v.items()[i], i = Char(c), i+1
		}
		return v
	})
	r.add("vector->string", 1, 3, func(t *thread, a args) Value {
		return t.stringOf(part(a, 1, a.vector(0)), func(int) wrongArgument { return a.wrong(0, "a vector of characters") })
	})
	addStringChanges(r)
	addStringCase(r)
}

func (t *thread) stringOf(chars []Value, wrong func(i int) wrongArgument) Value {
	text := textBuilder{t: t}
	for i, c := range chars {
		if !c.isChar() {
			panic(wrong(i))
		}
		text.addChar(rune(c.n))
	}
	return text.value()
}

func addStringChanges(r *registry) {
	changing := func(t *thread, a args) []rune {
		s := a.str(0)
		if s.literal {
			panic(a.wrong(0, "a string that is not a constant; string-copy makes one"))
		}
		chars := t.chars(s)
		s.stale = true
		return chars
	}
	r.add("string-set!", 3, 3, func(t *thread, a args) Value {
		chars := changing(t, a)
		chars[a.index(1, len(chars))] = a.char(2)
		return Unspecified
	})
	r.add("string-fill!", 2, 4, func(t *thread, a args) Value {
		fill(t, part(a, 2, changing(t, a)), a.char(1))
		return Unspecified
	})
	r.add("string-copy!", 3, 5, func(t *thread, a args) Value {
		from := t.textPart(a, 2, 3)
		t.chargeEach(len(from), 4)
		return copyInto(t, a[:3], changing(t, a), []rune(from))
	})
}

func addStringCase(r *registry) {
	r.orderings("string", "?", [5]inlining{}, func(t *thread, a args, i, j int) int {
		t.scan(min(len(a.text(i)), len(a.text(j))))
		return strings.Compare(a.text(i), a.text(j))
	})
	r.orderings("string-ci", "?", [5]inlining{}, func(t *thread, a args, i, j int) int {
		return strings.Compare(foldCase(t, a.text(i)), foldCase(t, a.text(j)))
	})
	r.add("string-foldcase", 1, 1, func(t *thread, a args) Value { return t.string(foldCase(t, a.text(0))) })
	r.add("string-upcase", 1, 1, func(t *thread, a args) Value {
		return t.string(t.recase(a.text(0), strings.ToUpper, func() cases.Caser { return cases.Upper(language.Und) }))
	})
	r.add("string-downcase", 1, 1, func(t *thread, a args) Value {
		return t.string(t.recase(a.text(0), strings.ToLower, func() cases.Caser { return cases.Lower(language.Und) }))
	})
}

func foldCase(t *thread, text string) string {
	return t.recase(text, strings.ToLower, func() cases.Caser { return cases.Fold() })
}

// recase uses Unicode's full rules, by which ß becomes SS, only where they can matter.
func (t *thread) recase(text string, ascii func(string) string, full func() cases.Caser) string {
	return detach(t, len(text), func() string {
		if utf8.RuneCountInString(text) == len(text) && utf8.ValidString(text) {
			return ascii(text)
		}
		return full().String(text)
	})
}
