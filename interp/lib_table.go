package interp

// addTables adds the part of SRFI 69 that calls no procedure; the prelude has the rest.
func addTables(r *registry) {
	r.kindTest("hash-table?", KindTable)
	r.add("make-hash-table make-equal-hash-table", 0, variadic, makeTable)
	r.add("hash-table-ref/default", 3, 3, func(t *thread, a args) Value {
		if value, found := a.table(0).get(t, a[1]); found {
			return value
		}
		return a[2]
	})
	r.add("hash-table-set!", 3, 3, func(t *thread, a args) Value {
		a.table(0).set(t, a[1], a[2])
		return Unspecified
	})
	r.add("hash-table-delete!", 2, 2, func(t *thread, a args) Value {
		a.table(0).delete(t, a[1])
		return Unspecified
	})
	r.add("hash-table-clear!", 1, 1, func(_ *thread, a args) Value {
		h := a.table(0)
		h.entries, h.index, h.count = nil, nil, 0
		return Unspecified
	})
	r.add("hash-table-exists? hash-table-contains?", 2, 2, func(t *thread, a args) Value {
		_, found := a.table(0).get(t, a[1])
		return Bool(found)
	})
	r.add("hash-table-size hash-table-count", 1, 1, func(_ *thread, a args) Value { return fixnum(a.table(0).count) })
	r.add("hash-table-copy", 1, 2, func(t *thread, a args) Value { return a.table(0).clone(t).value() })
	listing := func(name string, item func(t *thread, key, value Value) Value) {
		r.add(name, 1, 1, func(t *thread, a args) Value {
			var list listBuilder
			for key, value := range a.table(0).all {
				list.add(t, item(t, key, value))
			}
			return list.end(Nil)
		})
	}
	listing("hash-table-keys", func(_ *thread, key, _ Value) Value { return key })
	listing("hash-table-values", func(_ *thread, _, value Value) Value { return value })
	listing("hash-table->alist", (*thread).cons)
	r.add("hash-table-equivalence-function", 1, 1, func(_ *thread, a args) Value { return orBuiltin(a.table(0).sameProc, "equal?") })
	r.add("hash-table-hash-function", 1, 1, func(_ *thread, a args) Value { return orBuiltin(a.table(0).hashProc, "hash") })
	r.define("%absent", singleton(KindOther))

	hasher := func(name string, hash func(*thread, args) uint64) {
		r.add(name, 1, 2, func(t *thread, a args) Value {
			if len(a) == 2 {
				return Int(int64(hash(t, a) % uint64(a.between(1, 1, 1<<62))))
			}
			return Int(int64(hash(t, a) >> 33))
		})
	}
	hasher("hash", func(t *thread, a args) uint64 { return t.hash(a[0], false) })
	hasher("hash-by-identity", func(t *thread, a args) uint64 { return t.hashAtom(a[0], false) })
	hasher("string-hash", func(t *thread, a args) uint64 { return t.hashText(a.text(0)) })
	hasher("string-ci-hash", func(t *thread, a args) uint64 { return t.hashText(foldCase(t, a.text(0))) })
}

func orBuiltin(procedure Value, name string) Value {
	if procedure.isFalse() {
		return builtin(name)
	}
	return procedure
}

func makeTable(t *thread, a args) Value {
	h := t.newTable()
	if len(a) == 0 || a[0].isInt() { // a size, as other Schemes take
		return h.value()
	}
	if h.sameProc = a.procedure(0); a.or(1, Nil).isProcedure() {
		h.hashProc = a[1]
	}
	switch h.sameProc {
	case builtin("equal?"), builtin("string=?"):
	case builtin("eq?"), builtin("eqv?"), builtin("char=?"), builtin("symbol=?"):
		h.keys = keysEqv
	case builtin("string-ci=?"):
		h.keys = keysFolded
	case builtin("="):
		h.keys = keysNumeric
	default:
		h.keys = keysCustom
	}
	return h.value()
}
