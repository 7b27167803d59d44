package interp

import (
	"unique"
	"unsafe"
)

// A Value is any Scheme value. The zero Value is the integer 0, and == is
// identity.
//
// A value that an interpreter can reach must not be read while that
// interpreter runs on another goroutine; hand it over as data, with
// [Value.Export] and [ValueOf].
type Value struct {
	// An integer has a nil p, and a float or a character points at a mark;
	// their payload is n. Anything else has minus its Kind in n. As a float
	// that is a NaN which arithmetic never makes, so it cannot be mistaken.
	p unsafe.Pointer
	n int64
}

var marks struct{ float, char, no, other byte }

func flonumBits(bits int64) Value { return Value{unsafe.Pointer(&marks.float), bits} }
func singleton(k Kind) Value      { return Value{unsafe.Pointer(&marks.other), -int64(k)} }
func falseValue() Value           { return Value{unsafe.Pointer(&marks.no), -int64(KindBool)} }

func char(c rune) Value { return Value{unsafe.Pointer(&marks.char), int64(c)} }

func (v Value) isInt() bool   { return v.p == nil }
func (v Value) isFloat() bool { return v.p == unsafe.Pointer(&marks.float) }
func (v Value) isChar() bool  { return v.p == unsafe.Pointer(&marks.char) }
func (v Value) isFalse() bool { return v.p == unsafe.Pointer(&marks.no) }

// is must not be asked about integers, floats or characters.
func (v Value) is(k Kind) bool { return v.n == -int64(k) && v.p != nil }

func floatAt(v *Value) float64   { return *(*float64)(unsafe.Pointer(&v.n)) }
func (v Value) flonum() float64  { return floatAt(&v) }
func (v Value) address() uintptr { return uintptr(v.p) }

func wrap[T any](k Kind, object *T) Value { return Value{unsafe.Pointer(object), -int64(k)} }

// as and its shorthands trust the caller to have checked the kind.
func as[T any](v Value) *T         { return (*T)(v.p) }
func (v Value) pair() *pair        { return (*pair)(v.p) }
func (v Value) closure() *closure  { return (*closure)(v.p) }
func (v Value) record() *record    { return (*record)(v.p) }
func (v Value) cell() *cell        { return (*cell)(v.p) }
func (v Value) boxed() *Value      { return (*Value)(v.p) }
func (v Value) items() []Value     { return *(*[]Value)(v.p) }
func (v Value) bytes() []byte      { return *(*[]byte)(v.p) }
func (v Value) str() *str          { return (*str)(v.p) }
func (v Value) symbolName() string { return *(*string)(v.p) }

// textOf views bytes that will never change as a string.
func textOf(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }

// intern returns the one pointer for a name. Names that nothing uses any more
// are collected, so symbols made at run time do not leak.
func intern(name string) *string {
	handle := unique.Make(name)
	return *(**string)(unsafe.Pointer(&handle))
}

// A frame points into a thread's stack. The machine checks that a procedure's
// whole frame fits before entering it, so register access needs no check.
type frame struct{ p unsafe.Pointer }

// A register is a byte offset within a frame.
type register = int32

const slotSize = 16

func frameAt(slot *Value) frame         { return frame{unsafe.Pointer(slot)} }
func (f frame) at(r register) *Value    { return (*Value)(unsafe.Add(f.p, r)) }
func (f frame) shift(bytes int64) frame { return frame{unsafe.Add(f.p, bytes)} }
func (f frame) address() uintptr        { return uintptr(f.p) }
func (f frame) arguments(n int) args    { return unsafe.Slice(f.at(firstArgument), n) }

// next is safe because code ends with an instruction that is never passed.
func (i *instr) next() *instr { return (*instr)(unsafe.Add(unsafe.Pointer(i), unsafe.Sizeof(*i))) }

// A return slot holds the calling instruction and the distance in bytes to its
// frame. To code that walks a stack it looks like a character.
func returnSlot(call *instr, distance int64) Value { return Value{unsafe.Pointer(call), distance} }
func (v Value) caller() *instr                     { return (*instr)(v.p) }
