package interp

import (
	"math"
	"slices"
	"unicode/utf8"
)

// A Kind is the type of a [Value].
type Kind uint8

// The kinds of value.
const (
	KindInt Kind = iota // an integer that fits in 64 bits
	KindFloat
	KindChar
	KindBig // any other integer
	KindRatio
	KindBool
	KindNil // the empty list
	KindUnspecified
	KindEOF
	KindString
	KindSymbol
	KindKeyword
	KindPair
	KindVector
	KindBytevector
	KindTable
	KindRecord
	KindPort
	KindError
	KindValues // the result of (values …) with other than one value
	KindOther  // a promise, a record type, an environment or an [Object]
	KindProcedure

	kindClosure
	kindPrimitive
	kindControl
	kindCaseLambda
	kindContinuation
	kindParameter

	kindPromise
	kindRecordType
	kindEnvironment
	kindObject
	kindAlias
	kindBox
	kindCell
	kindCode
	kindSegment
	kindExtent
	kindUndefined
)

var kindNames = [...]string{
	KindInt: "an integer", KindFloat: "a decimal number", KindChar: "a character", KindBig: "a large integer",
	KindRatio: "a fraction", KindBool: "a boolean", KindNil: "the empty list", KindUnspecified: "no value",
	KindEOF: "the end of a file", KindString: "a string", KindSymbol: "a symbol", KindKeyword: "a keyword",
	KindPair: "a pair", KindVector: "a vector", KindBytevector: "a bytevector", KindTable: "a hash table",
	KindRecord: "a record", KindPort: "a port", KindError: "an error object", KindValues: "several values",
	KindOther: "an opaque object", KindProcedure: "a procedure",
}

// String names the kind as a message would: "a string".
func (k Kind) String() string { return kindNames[k.public()] }

func (k Kind) wanted() string {
	switch k {
	case kindPromise:
		return "a promise"
	case kindEnvironment:
		return "an environment"
	}
	return k.String()
}

func (k Kind) public() Kind {
	switch {
	case k > kindParameter:
		return KindOther
	case k > KindProcedure:
		return KindProcedure
	}
	return k
}

// Kind returns the type of v.
func (v Value) Kind() Kind { return v.kind().public() }

func (v Value) kind() Kind {
	switch {
	case v.isInt():
		return KindInt
	case v.isFloat():
		return KindFloat
	case v.n >= 0:
		return KindChar
	}
	return Kind(-v.n)
}

var (
	// Nil is the empty list.
	Nil = singleton(KindNil)
	// Unspecified is the result of define, display and the like.
	Unspecified = singleton(KindUnspecified)

	eof       = singleton(KindEOF)
	undefined = singleton(kindUndefined)
)

type pair struct{ car, cdr Value }

// Int returns an exact integer.
func Int(n int64) Value { return Value{n: n} }

func fixnum(n int) Value     { return Value{n: int64(n)} }
func flonum(f float64) Value { return flonumBits(int64(math.Float64bits(f))) }

// Float returns an inexact number.
func Float(f float64) Value {
	if math.IsNaN(f) {
		f = math.NaN() // other payloads could read as a kind
	}
	return flonum(f)
}

// Bool returns #t or #f.
func Bool(b bool) Value {
	if b {
		return singleton(KindBool)
	}
	return falseValue()
}

// Char returns a character, which is U+FFFD if c is not one.
func Char(c rune) Value {
	if !utf8.ValidRune(c) {
		c = utf8.RuneError
	}
	return char(c)
}

// Symbol returns the symbol with this name.
func Symbol(name string) Value { return wrap(KindSymbol, intern(name)) }

// Keyword returns #:name.
func Keyword(name string) Value { return wrap(KindKeyword, intern(name)) }

// Cons returns a new pair.
func Cons(car, cdr Value) Value { return wrap(KindPair, &pair{car, cdr}) }

// List returns a new list.
func List(items ...Value) Value { return unmetered().list(items, Nil) }

// Vector returns a vector that owns items.
func Vector(items ...Value) Value { return wrap(KindVector, &items) }

func bytevector(bytes []byte) Value { return wrap(KindBytevector, &bytes) }

// Truthy reports whether v is anything but #f.
func (v Value) Truthy() bool { return !v.isFalse() }

// Int returns v if it is an exact integer that fits.
func (v Value) Int() (int64, bool) {
	if !v.isInt() {
		return 0, false
	}
	return v.n, true
}

// Float returns the nearest float if v is a number of any kind.
func (v Value) Float() (float64, bool) {
	if !v.isNumber() {
		return 0, false
	}
	return toFloat(v), true
}

// Text returns the contents of a string.
func (v Value) Text() (string, bool) {
	if !v.is(KindString) {
		return "", false
	}
	return v.str().text(), true
}

// Name returns the name of a symbol or a keyword.
func (v Value) Name() (string, bool) {
	if !v.is(KindSymbol) && !v.is(KindKeyword) {
		return "", false
	}
	return v.symbolName(), true
}

// List returns the elements of a proper list.
func (v Value) List() ([]Value, bool) {
	n, end := unmetered().spine(v)
	if end != Nil {
		return nil, false
	}
	return firstItems(v, n), true
}

func (v Value) isProcedure() bool { return v.Kind() == KindProcedure }

// spine counts the pairs in a chain of cdrs and returns what ends it, which is
// a pair if the chain is circular.
func (t *thread) spine(list Value) (n int, end Value) {
	for landmark := list; list.is(KindPair); {
		list = list.pair().cdr
		n++
		t.work(1)
		if list == landmark {
			break
		}
		if n&(n-1) == 0 {
			landmark = list
		}
	}
	return n, list
}

func firstItems(list Value, n int) []Value {
	items := make([]Value, n)
	for i := range items {
		items[i], list = list.pair().car, list.pair().cdr
	}
	return items
}

// A listBuilder makes a list from its front.
type listBuilder struct {
	head Value
	last *pair
}

func (b *listBuilder) add(t *thread, item Value) {
	link := t.cons(item, Nil)
	if b.last == nil {
		b.head = link
	} else {
		b.last.cdr = link
	}
	b.last = link.pair()
}

func (b *listBuilder) end(tail Value) Value {
	if b.last == nil {
		return tail
	}
	b.last.cdr = tail
	return b.head
}

func (t *thread) cons(car, cdr Value) Value {
	t.charge(pairSize)
	return Cons(car, cdr)
}

func (t *thread) list(items []Value, tail Value) Value {
	for _, item := range slices.Backward(items) {
		tail = t.cons(item, tail)
	}
	return tail
}

func (t *thread) slots(n int) []Value {
	t.chargeEach(n, slotSize)
	return make([]Value, n)
}

// withSlots allocates a header and n slots, together when they are few.
func withSlots[H any](n int) (*H, []Value) {
	switch n {
	case 0:
		return new(H), nil
	case 1:
		o := new(inline[H, [1]Value])
		return &o.header, o.slots[:]
	case 2:
		o := new(inline[H, [2]Value])
		return &o.header, o.slots[:]
	case 3:
		o := new(inline[H, [3]Value])
		return &o.header, o.slots[:]
	case 4:
		o := new(inline[H, [4]Value])
		return &o.header, o.slots[:]
	case 5, 6:
		o := new(inline[H, [6]Value])
		return &o.header, o.slots[:n]
	}
	return new(H), make([]Value, n)
}

type inline[H, S any] struct {
	header H
	slots  S
}
