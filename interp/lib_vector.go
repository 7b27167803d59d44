package interp

import (
	"slices"
	"unicode/utf8"
)

// vector returns a new vector with the items.
func (t *thread) vector(items []Value) Value {
	v := t.newVector(len(items))
	move(t, v.items(), items)
	return v
}

func (t *thread) newVector(n int) Value {
	t.charge(vectorSize)
	t.chargeEach(n, slotSize)
	header, items := withSlots[[]Value](n)
	*header = items
	return wrap(KindVector, header)
}

func (t *thread) newBytes(n int) []byte {
	t.charge(vectorSize)
	t.chargeEach(n, 1)
	return make([]byte, n)
}

func (t *thread) bytevectorOf(a args) Value {
	bytes := t.newBytes(len(a))
	for i := range a {
		bytes[i] = a.byte(i)
	}
	return bytevector(bytes)
}

// stretch is how many items are moved between looks at the limits.
const stretch = 1 << 14

func fill[T any](t *thread, items []T, item T) {
	for part := range slices.Chunk(items, stretch) {
		t.work(len(part) / 4)
		for i := range part {
			part[i] = item
		}
	}
}

// move copies between slices that do not overlap.
func move[T any](t *thread, to, from []T) {
	for part := range slices.Chunk(from, stretch) {
		t.work(len(part) / 4)
		to = to[copy(to, part):]
	}
}

// copyInto does (copy! to at from start end), given the items of to and from.
func copyInto[T any](t *thread, a args, to, from []T) Value {
	from = part(a, 3, from)
	if len(from) > len(to) {
		panic(complainf("%d items do not fit in %d", len(from), len(to)))
	}
	t.work(len(from) / 4)
	copy(to[a.between(1, 0, len(to)-len(from)):], from)
	return Unspecified
}

// concatenate fills what allocate returns with the items of every argument.
func concatenate[T any](t *thread, a args, items func(args, int) []T, allocate func(n int) []T) {
	n := 0
	for i := range a {
		n += len(items(a, i))
	}
	rest := allocate(n)
	for i := range a {
		move(t, rest, items(a, i))
		rest = rest[len(items(a, i)):]
	}
}

func addVectors(r *registry) {
	r.kindTest("vector?", KindVector)
	r.add("vector", 0, variadic, func(t *thread, a args) Value { return t.vector(a) })
	r.add("make-vector", 1, 2, func(t *thread, a args) Value {
		v := t.newVector(a.count(0))
		if item := a.or(1, Int(0)); item != Int(0) {
			fill(t, v.items(), item)
		}
		return v
	})
	r.inline("vector-length", 1, 1, inlining{op: opVectorLength, operands: 1},
		func(_ *thread, a args) Value { return fixnum(len(a.vector(0))) })
	r.inline("vector-ref", 2, 2, binary(opVectorRef, false),
		func(_ *thread, a args) Value { return a.vector(0)[a.index(1, len(a.vector(0)))] })
	r.inline("vector-set!", 3, 3, inlining{op: opVectorSet, operands: 3, effect: true}, func(_ *thread, a args) Value {
		a.vector(0)[a.index(1, len(a.vector(0)))] = a[2]
		return Unspecified
	})
	r.add("vector->list", 1, 3, func(t *thread, a args) Value { return t.list(part(a, 1, a.vector(0)), Nil) })
	r.add("list->vector", 1, 1, func(t *thread, a args) Value {
		v, list := t.newVector(t.length(a, 0)), a[0]
		for i := range v.items() {
			t.work(1)
			v.items()[i], list = list.pair().car, list.pair().cdr
		}
		return v
	})
	r.add("vector-copy", 1, 3, func(t *thread, a args) Value { return t.vector(part(a, 1, a.vector(0))) })
	r.add("vector-copy!", 3, 5, func(t *thread, a args) Value { return copyInto(t, a, a.vector(0), a.vector(2)) })
	r.add("vector-fill!", 2, 4, func(t *thread, a args) Value {
		fill(t, part(a, 2, a.vector(0)), a[1])
		return Unspecified
	})
	r.add("vector-append", 0, variadic, func(t *thread, a args) (v Value) {
		concatenate(t, a, args.vector, func(n int) []Value { v = t.newVector(n); return v.items() })
		return v
	})
}

func addBytevectors(r *registry) {
	r.kindTest("bytevector?", KindBytevector)
	r.add("bytevector", 0, variadic, (*thread).bytevectorOf)
	r.add("make-bytevector", 1, 2, func(t *thread, a args) Value {
		bytes := t.newBytes(a.count(0))
		if len(a) > 1 {
			fill(t, bytes, a.byte(1))
		}
		return bytevector(bytes)
	})
	r.add("bytevector-length", 1, 1, func(_ *thread, a args) Value { return fixnum(len(a.bytes(0))) })
	r.inline("bytevector-u8-ref", 2, 2, inlining{op: opByteRef, operands: 2},
		func(_ *thread, a args) Value { return Int(int64(a.bytes(0)[a.index(1, len(a.bytes(0)))])) })
	r.add("bytevector-u8-set!", 3, 3, func(_ *thread, a args) Value {
		a.bytes(0)[a.index(1, len(a.bytes(0)))] = a.byte(2)
		return Unspecified
	})
	r.add("bytevector-copy", 1, 3, func(t *thread, a args) Value {
		from := part(a, 1, a.bytes(0))
		bytes := t.newBytes(len(from))
		move(t, bytes, from)
		return bytevector(bytes)
	})
	r.add("bytevector-copy!", 3, 5, func(t *thread, a args) Value { return copyInto(t, a, a.bytes(0), a.bytes(2)) })
	r.add("bytevector-append", 0, variadic, func(t *thread, a args) Value {
		var bytes []byte
		concatenate(t, a, args.bytes, func(n int) []byte { bytes = t.newBytes(n); return bytes })
		return bytevector(bytes)
	})
	r.add("utf8->string", 1, 3, func(t *thread, a args) Value {
		bytes := part(a, 1, a.bytes(0))
		if !utf8.Valid(bytes) {
			panic(a.wrong(0, "valid UTF-8"))
		}
		return t.string(string(bytes))
	})
	r.add("string->utf8", 1, 3, func(t *thread, a args) Value { return t.bytesOf(t.textPart(a, 0, 1)) })
}

func (t *thread) bytesOf(text string) Value {
	bytes := t.newBytes(len(text))
	copy(bytes, text)
	return bytevector(bytes)
}
