package interp

func addControl(r *registry) {
	r.predicate("procedure?", Value.isProcedure)
	r.add("values", 0, variadic, func(t *thread, a args) Value { return t.values(a) })
	r.add("void", 0, variadic, func(*thread, args) Value { return Unspecified })
	r.control("apply", 2, variadic, apply)
	r.control("%apply-values", 2, 2, func(t *thread, a args) int {
		if a[1].is(KindValues) {
			return t.prepare(a[0], a[1].items()...)
		}
		return t.prepare(a[0], a[1])
	})
	r.control("call-with-current-continuation call/cc", 1, 1, func(t *thread, a args) int {
		receiver := a.procedure(0)
		t.charge(objectSize)
		return t.prepare(receiver, wrap(kindContinuation, &continuation{t.capture(), t.extent, t.asOwner()}))
	})
	r.add("%case-lambda", 0, variadic, func(t *thread, a args) Value {
		clauses := t.slots(len(a))
		for i := range a {
			clauses[i] = a.of(i, kindClosure)
		}
		return wrap(kindCaseLambda, &clauses)
	})
	addExtents(r)
	addErrors(r)

	// A promise holds a state, (done . value or thunk), which several may share.
	r.kindTest("promise?", kindPromise)
	r.add("%promise", 1, 1, func(t *thread, a args) Value { return wrap(kindPromise, t.cons(a[0], Nil).pair()) })
	r.add("%promise-state", 1, 1, func(_ *thread, a args) Value { return a.of(0, kindPromise).pair().car })
	r.add("%set-promise-state!", 2, 2, func(_ *thread, a args) Value {
		a.of(0, kindPromise).pair().car = a[1]
		return Unspecified
	})
}

func apply(t *thread, a args) int {
	f, last := a.procedure(0), len(a)-1
	list, n := a[last], last-1+t.length(a, last)
	t.reserve(2 + n)
	spread := t.fp.arguments(max(n, last))
	copy(spread, spread[1:last])
	for i := last - 1; i < n; i++ {
		spread[i], list = list.pair().car, list.pair().cdr
	}
	*t.fp.at(selfRegister) = f
	return n
}

func addErrors(r *registry) {
	r.control("error", 1, variadic, func(t *thread, a args) int {
		message, irritants := textBuilder{t: t}, a[1:]
		message.show(a[0], styleDisplay)
		if a[0].is(KindSymbol) && len(a) > 1 && a[1].is(KindString) { // (error 'who "message" …)
			message.add(": ")
			message.add(a.text(1))
			irritants = a[2:]
		}
		t.charge(conditionSize)
		c := &condition{message: message.text.String(), irritants: t.list(irritants, Nil), from: t.pc}
		return t.prepare(builtin("raise"), wrap(KindError, c))
	})
	// %wrong reports argument n of a procedure of the prelude, and what it should be.
	r.add("%wrong", 3, 3, func(t *thread, a args) Value {
		name, _ := t.primitiveName()
		panic(wrongArgument{a.count(0) - 1, a[1], a.text(2)}.condition(name))
	})
	r.kindTest("error-object? error?", KindError)
	r.add("error-object-message condition-message", 1, 1, func(t *thread, a args) Value {
		return t.string(as[condition](a.of(0, KindError)).message)
	})
	r.add("error-object-irritants", 1, 1, func(_ *thread, a args) Value { return as[condition](a.of(0, KindError)).irritants })
	r.predicate("read-error?", func(v Value) bool { return v.is(KindError) && as[condition](v).class == readError })
	r.predicate("file-error?", func(v Value) bool { return v.is(KindError) && as[condition](v).class == fileError })

	// %report notes the backtrace of an uncaught raise, and returns a thunk that
	// ends the thread with it.
	r.add("%report", 1, 1, func(t *thread, a args) Value {
		report := t.report(a[0])
		return wrap(kindPrimitive, &primitive{name: "raise", holds: a[0], run: func(*thread, args) Value { panic(halt{report}) }})
	})
}

func addEquivalence(r *registry) {
	r.inline("eq? eqv?", 2, 2, binary(opEqv, true), func(t *thread, a args) Value { return Bool(t.eqv(a[0], a[1])) })
	r.add("equal?", 2, 2, func(t *thread, a args) Value { return Bool(t.equal(a[0], a[1])) })
	r.inline("not", 1, 1, inlining{op: opNot, operands: 1}, func(_ *thread, a args) Value { return Bool(a[0].isFalse()) })
	r.kindTest("boolean?", KindBool)
	r.kindTest("symbol?", KindSymbol)
	r.kindTest("keyword?", KindKeyword)
	allSame := func(name string, kind Kind) {
		r.add(name, 2, variadic, func(_ *thread, a args) Value {
			same := true
			for i := range a {
				same = a.of(i, kind) == a[0] && same
			}
			return Bool(same)
		})
	}
	allSame("boolean=?", KindBool)
	allSame("symbol=?", KindSymbol)
	r.add("symbol->string", 1, 1, func(t *thread, a args) Value { return t.string(a.of(0, KindSymbol).symbolName()) })
	r.add("string->symbol", 1, 1, func(t *thread, a args) Value { return t.symbol(a.text(0)) })
	r.add("keyword->string", 1, 1, func(t *thread, a args) Value { return t.string(a.of(0, KindKeyword).symbolName()) })
	r.add("string->keyword", 1, 1, func(t *thread, a args) Value { return Keyword(t.symbol(a.text(0)).symbolName()) })
}
