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
		text.repeat(string(args{a[0], a.or(1, char(' '))}.char(1)), a.count(0))
		return text.value()
	})
	r.inline("string-length", 1, 1, inlining{op: opStringLength, operands: 1}, func(t *thread, a args) Value {
		if a.str(0).count < 0 {
			t.scan(len(a.text(0)))
		}
		return fixnum(a.str(0).length())
	})
	r.inline("string-ref", 2, 2, inlining{op: opStringRef, operands: 2},
		func(t *thread, a args) Value { return char(t.charAt(a.str(0), a.index(1, a.str(0).length()))) })
	r.add("substring string-copy", 1, 3, func(t *thread, a args) Value { return t.piece(t.textPart(a, 0, 1)) })
	r.add("string-append", 0, variadic, func(t *thread, a args) Value {
		size := 0
		for i := range a {
			size += len(a.text(i))
		}
		v, rest := t.newString(size)
		for _, part := range a {
			rest = rest[copy(rest, part.str().utf8):]
		}
		return v
	})
	r.add("string->list", 1, 3, func(t *thread, a args) Value {
		var list listBuilder
		for _, c := range t.textPart(a, 0, 1) {
			list.add(t, char(c))
		}
		return list.end(Nil)
	})
	r.add("list->string", 1, 1, func(t *thread, a args) Value {
		n, size := t.length(a, 0), 0
		for i, list := 0, a[0]; i < n; i, list = i+1, list.pair().cdr {
			if !list.pair().car.isChar() {
				panic(a.wrong(0, "a list of characters"))
			}
			size += utf8.RuneLen(rune(list.pair().car.n))
		}
		v, bytes := t.newString(size)
		for list := a[0]; len(bytes) > 0; list = list.pair().cdr {
			bytes = bytes[utf8.EncodeRune(bytes, rune(list.pair().car.n)):]
		}
		v.str().count = int32(n)
		return v
	})
	r.add("string->vector", 1, 3, func(t *thread, a args) Value {
		text := t.textPart(a, 0, 1)
		v, i := t.newVector(utf8.RuneCountInString(text)), 0
		for _, c := range text {
			t.work(1)
			v.items()[i], i = char(c), i+1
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
	r.orderings("string", "?", opMove, func(t *thread, a args, i, j int) int {
		t.scan(min(len(a.text(i)), len(a.text(j))))
		return strings.Compare(a.text(i), a.text(j))
	})
	r.orderings("string-ci", "?", opMove, func(t *thread, a args, i, j int) int {
		return strings.Compare(foldCase(t, a.text(i)), foldCase(t, a.text(j)))
	})
	r.add("string-foldcase", 1, 1, func(t *thread, a args) Value { return t.string(foldCase(t, a.text(0))) })
	r.add("string-upcase", 1, 1, func(t *thread, a args) Value {
		return t.recase(a.text(0), 'a', func() cases.Caser { return cases.Upper(language.Und) })
	})
	r.add("string-downcase", 1, 1, func(t *thread, a args) Value {
		return t.recase(a.text(0), 'A', func() cases.Caser { return cases.Lower(language.Und) })
	})
}

func foldCase(t *thread, text string) string {
	held := t.allocated - t.mark
	folded := t.recase(text, 'A', func() cases.Caser { return cases.Fold() })
	t.mark = t.allocated - held // callers only compare it
	return folded.str().utf8
}

// recase changes the case of the letters from first on. It uses Unicode's full
// rules, by which ß becomes SS, only for text that is not ASCII.
func (t *thread) recase(text string, first byte, full func() cases.Caser) Value {
	v, bytes := t.newString(len(text))
	for i := range bytes {
		c := text[i]
		if t.work(i & 1); c >= utf8.RuneSelf {
			t.mark += int64(len(text)) // v is dropped
			return t.recaseFully(text, full())
		}
		bytes[i] = c ^ bit(c-first < 26)<<5
	}
	return v
}

// recaseFully works in stretches that end between words, since a letter's case
// can depend on its place in the word.
func (t *thread) recaseFully(text string, caser cases.Caser) Value {
	changed := textBuilder{t: t}
	for text != "" {
		end := len(text)
		if end > stretch {
			if end = strings.LastIndexAny(text[:stretch], " \n") + 1; end == 0 {
				end = max(charBoundary(text, stretch), 1)
			}
		}
		t.work(end)
		changed.add(caser.String(text[:end]))
		text = text[end:]
	}
	return changed.value()
}
