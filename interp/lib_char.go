package interp

import (
	"cmp"
	"unicode"
	"unicode/utf8"
)

func addChars(r *registry) {
	r.predicate("char?", Value.isChar)
	r.inline("char->integer", 1, 1, inlining{op: opCharCode, operands: 1}, func(_ *thread, a args) Value { return Int(int64(a.char(0))) })
	r.add("integer->char", 1, 1, func(_ *thread, a args) Value {
		c := rune(a.between(0, 0, unicode.MaxRune))
		if !utf8.ValidRune(c) {
			panic(a.wrong(0, "a code that is not a surrogate"))
		}
		return char(c)
	})
	r.orderings("char", "?", opCompareChars,
		func(_ *thread, a args, i, j int) int { return cmp.Compare(a.char(i), a.char(j)) })
	r.orderings("char-ci", "?", opMove,
		func(_ *thread, a args, i, j int) int { return cmp.Compare(foldChar(a.char(i)), foldChar(a.char(j))) })
	test := func(name string, holds func(rune) bool, others ...*unicode.RangeTable) {
		r.add(name, 1, 1, func(_ *thread, a args) Value {
			c := a.char(0)
			return Bool(holds(c) || c >= utf8.RuneSelf && unicode.In(c, others...))
		})
	}
	test("char-alphabetic?", unicode.IsLetter, unicode.Nl, unicode.Other_Alphabetic)
	test("char-numeric?", unicode.IsDigit)
	test("char-whitespace?", unicode.IsSpace)
	test("char-upper-case?", unicode.IsUpper, unicode.Other_Uppercase)
	test("char-lower-case?", unicode.IsLower, unicode.Other_Lowercase)
	r.add("char-upcase", 1, 1, func(_ *thread, a args) Value { return char(unicode.ToUpper(a.char(0))) })
	r.add("char-downcase", 1, 1, func(_ *thread, a args) Value { return char(unicode.ToLower(a.char(0))) })
	r.add("char-foldcase", 1, 1, func(_ *thread, a args) Value { return char(foldChar(a.char(0))) })
	r.add("digit-value", 1, 1, func(_ *thread, a args) Value {
		// Unicode's digits come in whole runs from zero to nine.
		n := 0
		for c := a.char(0); unicode.IsDigit(c); c-- {
			n++
		}
		if n == 0 {
			return Bool(false)
		}
		return fixnum((n - 1) % 10)
	})
}

func foldChar(c rune) rune { return unicode.ToLower(unicode.ToUpper(c)) }
