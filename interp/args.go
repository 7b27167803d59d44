package interp

import "fmt"

// args are a primitive's arguments. Each accessor checks one, so that every
// builtin reports a wrong argument in the same words.
type args []Value

func (a args) wrong(i int, want string) wrongArgument { return wrongArgument{i, a[i], want} }

func (a args) of(i int, kind Kind) Value {
	if !a[i].is(kind) {
		panic(wrongKind{i, a[i], kind})
	}
	return a[i]
}

func (a args) satisfying(i int, holds func(Value) bool, want string) Value {
	if !holds(a[i]) {
		panic(a.wrong(i, want))
	}
	return a[i]
}

func (a args) pair(i int) *pair      { return a.of(i, KindPair).pair() }
func (a args) str(i int) *str        { return a.of(i, KindString).str() }
func (a args) text(i int) string     { return a.str(i).text() }
func (a args) vector(i int) []Value  { return a.of(i, KindVector).items() }
func (a args) bytes(i int) []byte    { return a.of(i, KindBytevector).bytes() }
func (a args) table(i int) *table    { return as[table](a.of(i, KindTable)) } //nolint:unparam // like its siblings
func (a args) number(i int) Value    { return a.satisfying(i, Value.isNumber, "a number") }
func (a args) integer(i int) Value   { return a.satisfying(i, Value.isInteger, "an integer") }
func (a args) float(i int) float64   { return toFloat(a.number(i)) }
func (a args) procedure(i int) Value { return a.satisfying(i, Value.isProcedure, "a procedure") }
func (a args) char(i int) rune       { return rune(a.satisfying(i, Value.isChar, "a character").n) }
func (a args) byte(i int) byte       { return byte(a.between(i, 0, 255)) }

// or returns an optional argument.
func (a args) or(i int, fallback Value) Value {
	if i < len(a) {
		return a[i]
	}
	return fallback
}

func (a args) count(i int) int {
	if !a[i].isInt() || a[i].n < 0 {
		panic(a.wrong(i, "an exact integer that is not negative"))
	}
	return int(a[i].n)
}

func (a args) between(i, least, most int) int {
	if v := a[i]; !v.isInt() || v.n < int64(least) || v.n > int64(most) {
		panic(a.wrong(i, fmt.Sprintf("an exact integer from %d to %d", least, most)))
	}
	return int(a[i].n)
}

func (a args) index(i, length int) int { //nolint:unparam // like its siblings
	if !a[i].isBelow(length) {
		panic(a.wrong(i, fmt.Sprintf("an index below %d", length)))
	}
	return int(a[i].n)
}

// span returns the optional start and end at i and after it.
func (a args) span(i, length int) (start, end int) {
	end = length
	if i < len(a) {
		start = a.between(i, 0, length)
	}
	if i+1 < len(a) {
		end = a.between(i+1, start, length)
	}
	return start, end
}

// part returns what the optional start and end at i select.
func part[T any](a args, i int, items []T) []T {
	start, end := a.span(i, len(items))
	return items[start:end]
}

// length checks that argument i is a proper list.
func (t *thread) length(a args, i int) int {
	n, end := t.spine(a[i])
	if end != Nil {
		panic(a.wrong(i, "a list"))
	}
	return n
}

func (t *thread) elements(a args, i int) []Value { return firstItems(a[i], t.length(a, i)) }

// textPart returns what the optional start and end at from select of string i.
func (t *thread) textPart(a args, i, from int) string {
	s := a.str(i)
	if from >= len(a) {
		t.scan(len(s.utf8))
		return s.text()
	}
	start, end := a.span(from, s.length())
	return t.slice(s, start, end)
}

// options returns the keyword arguments from i on, in the order of names. One
// that was not given is undefined.
func (t *thread) options(name string, a args, i int, names ...string) []Value {
	keys := make([]Value, len(names))
	for j, key := range names {
		keys[j] = Keyword(key)
	}
	return sortOptions(t, args{Symbol(name), Vector(keys...), List(a[i:]...)}).items()
}
