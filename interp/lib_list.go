package interp

import "fmt"

func addLists(r *registry) {
	r.kindTest("pair?", KindPair)
	r.kindTest("null?", KindNil)
	r.inline("cons", 2, 2, inlining{op: opCons, operands: 2}, func(t *thread, a args) Value { return t.cons(a[0], a[1]) })
	r.inline("set-car!", 2, 2, inlining{op: opSetCar, operands: 2, effect: true}, func(_ *thread, a args) Value {
		a.pair(0).car = a[1]
		return Unspecified
	})
	r.inline("set-cdr!", 2, 2, inlining{op: opSetCdr, operands: 2, effect: true}, func(_ *thread, a args) Value {
		a.pair(0).cdr = a[1]
		return Unspecified
	})
	addAccessors(r, "")
	for i, name := range []string{"first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"} {
		r.add(name, 1, 1, func(t *thread, a args) Value { return t.pairAt(a, i).car })
	}
	r.add("list? proper-list?", 1, 1, func(t *thread, a args) Value { _, end := t.spine(a[0]); return Bool(end == Nil) })
	r.add("circular-list?", 1, 1, func(t *thread, a args) Value { _, end := t.spine(a[0]); return Bool(end.is(KindPair)) })
	r.add("list", 0, variadic, func(t *thread, a args) Value { return t.list(a, Nil) })
	r.add("cons* list*", 1, variadic, func(t *thread, a args) Value { return t.list(a[:len(a)-1], a[len(a)-1]) })
	r.add("length", 1, 1, func(t *thread, a args) Value { return fixnum(t.length(a, 0)) })
	r.add("append append!", 0, variadic, appendLists)
	r.add("reverse reverse!", 1, 1, func(t *thread, a args) Value { return t.reverseOnto(a, Nil) })
	r.add("append-reverse append-reverse!", 2, 2, func(t *thread, a args) Value { return t.reverseOnto(a, a[1]) })
	r.add("list-tail drop", 2, 2, func(t *thread, a args) Value { return t.drop(a, a.count(1), nil) })
	r.add("take take! list-head", 2, 2, func(t *thread, a args) Value {
		var taken listBuilder
		t.drop(a, a.count(1), &taken)
		return taken.end(Nil)
	})
	r.add("list-ref", 2, 2, func(t *thread, a args) Value { return t.pairAt(a, a.count(1)).car })
	r.add("list-set!", 3, 3, func(t *thread, a args) Value {
		t.pairAt(a, a.count(1)).car = a[2]
		return Unspecified
	})
	r.add("last-pair", 1, 1, func(t *thread, a args) Value { return t.drop(a, max(t.finiteSpine(a), 1)-1, nil) })
	r.add("last", 1, 1, func(t *thread, a args) Value { return t.pairAt(a, max(t.finiteSpine(a), 1)-1).car })
	r.add("list-copy", 1, 1, func(t *thread, a args) Value {
		var copied listBuilder
		tail := t.drop(a, t.finiteSpine(a), &copied)
		return copied.end(tail)
	})
	r.add("make-list", 1, 2, func(t *thread, a args) Value {
		list := Nil
		for range a.count(0) {
			list = t.cons(a.or(1, Unspecified), list)
		}
		return list
	})
	r.add("iota", 1, 3, func(t *thread, a args) Value {
		full := args{a[0], a.or(1, Int(0)), a.or(2, Int(1))}
		list, start, step := Nil, full.number(1), full.number(2)
		for i := a.count(0) - 1; i >= 0; i-- {
			list = t.cons(t.add(start, t.multiply(fixnum(i), step)), list)
		}
		return list
	})
	r.add("memq memv", 2, 2, func(t *thread, a args) Value { return t.search(a, false, false) })
	r.add("assq assv", 2, 2, func(t *thread, a args) Value { return t.search(a, false, true) })
	r.add("%member", 2, 2, func(t *thread, a args) Value { return t.search(a, true, false) })
	r.add("%assoc", 2, 2, func(t *thread, a args) Value { return t.search(a, true, true) })
	r.add("get", 1, variadic, get)
}

// addAccessors adds car, cdr and their compositions up to four deep.
func addAccessors(r *registry, path string) {
	if len(path) < 4 {
		addAccessors(r, path+"a")
		addAccessors(r, path+"d")
	}
	inline := inlining{operands: 1}
	switch path {
	case "":
		return
	case "a":
		inline.op = opCar
	case "d":
		inline.op = opCdr
	case "ad":
		inline.op = opCadr
	case "dd":
		inline.op = opCddr
	}
	r.inline("c"+path+"r", 1, 1, inline, func(_ *thread, a args) Value {
		v := a.of(0, KindPair)
		for i := len(path) - 1; i >= 0; i-- {
			switch {
			case !v.is(KindPair):
				panic(a.wrong(0, "a pair whose c"+path[i+1:]+"r is a pair"))
			case path[i] == 'a':
				v = v.pair().car
			default:
				v = v.pair().cdr
			}
		}
		return v
	})
}

func (t *thread) finiteSpine(a args) int {
	n, end := t.spine(a[0])
	if end.is(KindPair) {
		panic(a.wrong(0, "a list that is not circular"))
	}
	return n
}

// drop returns the first argument without n items, which it adds to taken if that is set.
func (t *thread) drop(a args, n int, taken *listBuilder) Value {
	list := a[0]
	for range n {
		if t.work(1); !list.is(KindPair) {
			panic(tooShort(a, n))
		}
		if taken != nil {
			taken.add(t, list.pair().car)
		}
		list = list.pair().cdr
	}
	return list
}

func tooShort(a args, n int) wrongArgument {
	return a.wrong(0, fmt.Sprintf("a list of at least %s", plural(n, "item")))
}

func (t *thread) pairAt(a args, i int) *pair {
	list := a[0]
	for n := 0; n < i && list.is(KindPair); n++ {
		t.work(1)
		list = list.pair().cdr
	}
	if !list.is(KindPair) {
		panic(tooShort(a, i+1))
	}
	return list.pair()
}

func appendLists(t *thread, a args) Value {
	if len(a) == 0 {
		return Nil
	}
	var joined listBuilder
	for i, list := range a[:len(a)-1] {
		for range t.length(a, i) {
			joined.add(t, list.pair().car)
			list = list.pair().cdr
		}
	}
	return joined.end(a[len(a)-1])
}

func (t *thread) reverseOnto(a args, tail Value) Value {
	list := a[0]
	for range t.length(a, 0) {
		tail, list = t.cons(list.pair().car, tail), list.pair().cdr
	}
	return tail
}

// search looks for the first argument in the second, as member does or, if the
// list holds entries, as assoc does.
func (t *thread) search(a args, structural, entries bool) Value {
	key := a[0]
	kind := key.kind()
	byIdentity := kind == KindSymbol || kind == KindInt || kind == KindChar
	list, landmark := a[1], Nil
	for n := 1; list.is(KindPair) && list != landmark; n++ {
		t.work(1)
		item, found := list.pair().car, list
		if entries {
			if !item.is(KindPair) {
				panic(a.wrong(1, "a list of pairs"))
			}
			item, found = item.pair().car, item
		}
		if item == key || !byIdentity && (structural && t.equal(key, item) || !structural && t.eqv(key, item)) {
			return found
		}
		if n&(n-1) == 0 {
			landmark = list
		}
		list = list.pair().cdr
	}
	if list != Nil {
		panic(a.wrong(1, "a list"))
	}
	return Bool(false)
}

// get follows keys and indexes into nested data. What is absent gives #f, or
// the value after #:default.
func get(t *thread, a args) Value {
	fallback := Bool(false)
	if n := len(a); n > 2 && a[n-2] == Keyword("default") {
		fallback, a = a[n-1], a[:n-2]
	}
	data := a[0]
	for i, key := range a[1:] {
		found := false
		switch {
		case data.is(KindTable):
			data, found = as[table](data).getByName(t, key)
		case key.isInt() && (data.is(KindVector) || data.is(KindPair)):
			data, found = t.itemAt(data, key.n)
		case data.is(KindRecord):
			data, found = t.fieldByName(data.record().all, key)
		case data.is(KindPair):
			data, found = t.fieldByName(t.entries(data), key)
		case i == 0 && data != Nil && data != null && data.Truthy():
			panic(a.wrong(0, "a hash table, a list, a vector or a record"))
		}
		if !found {
			return fallback
		}
	}
	return data
}

// itemAt counts a negative index from the end.
func (t *thread) itemAt(data Value, i int64) (Value, bool) {
	if data.is(KindPair) && i >= 0 {
		for ; i > 0 && data.is(KindPair); i-- {
			t.work(1)
			data = data.pair().cdr
		}
		if !data.is(KindPair) {
			return data, false
		}
		return data.pair().car, true
	}
	items, _ := t.asArray(data)
	if i < 0 {
		i += int64(len(items))
	}
	if uint64(i) >= uint64(len(items)) {
		return data, false
	}
	return items[i], true
}

// entries yields the pairs in a list.
func (t *thread) entries(list Value) func(yield func(key, value Value) bool) {
	return func(yield func(key, value Value) bool) {
		for n, _ := t.spine(list); n > 0; n, list = n-1, list.pair().cdr {
			if entry := list.pair().car; entry.is(KindPair) && !yield(entry.pair().car, entry.pair().cdr) {
				return
			}
		}
	}
}

// fieldByName takes a string, a symbol and a keyword that read alike to be the same key.
func (t *thread) fieldByName(fields func(yield func(key, value Value) bool), key Value) (Value, bool) {
	name, isName := asText(key)
	for other, value := range fields {
		if text, ok := asText(other); ok && isName && text == name || t.equal(key, other) {
			return value, true
		}
	}
	return key, false
}

func (h *table) getByName(t *thread, key Value) (Value, bool) {
	value, found := h.get(t, key)
	name, isName := asText(key)
	switch {
	case found || !isName:
		return value, found
	case key.is(KindString):
		return h.get(t, Symbol(name))
	}
	return h.get(t, String(name))
}
