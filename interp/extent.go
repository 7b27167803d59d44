package interp

// An extent is a dynamic environment. Nothing changes one; a thread enters
// another. prelude/control.scm builds dynamic-wind and exceptions on them.
type extent struct {
	wind       Value
	parameters Value // a list of (parameter . value)
	handlers
}

// handlers are the exception handlers in force.
type handlers struct {
	handler Value   // the innermost, or #f
	outside *extent // where that was installed
	depth   int     // of the frame of its guard; -1 if it is not a guard's
}

func (e *extent) value() Value { return wrap(kindExtent, e) }

func (a args) extent() *extent { return as[extent](a.of(0, kindExtent)) }

// enterCopy moves to a copy of the current extent, for the caller to adjust, and
// returns the one that it left.
func (t *thread) enterCopy() (outside *extent) {
	t.charge(extentSize)
	outside, t.extent = t.extent, new(*t.extent)
	return outside
}

func addExtents(r *registry) {
	r.add("%extent", 0, 0, func(t *thread, _ args) Value { return t.extent.value() })
	r.add("%root-extent", 0, 0, func(t *thread, _ args) Value { return t.rootExtent.value() })
	r.add("%wind", 1, 1, func(_ *thread, a args) Value { return a.extent().wind })
	r.add("%handler", 1, 1, func(_ *thread, a args) Value { return a.extent().handler })
	r.add("%outside-handler", 1, 1, func(_ *thread, a args) Value { return a.extent().outside.value() })
	r.add("%guard-depth", 1, 1, func(_ *thread, a args) Value {
		if depth := a.extent().depth; depth >= 0 {
			return fixnum(depth)
		}
		return Bool(false)
	})
	r.add("%enter!", 1, 1, func(t *thread, a args) Value {
		t.extent = a.extent()
		return Unspecified
	})

	// Each of these returns the extent that it left.
	r.add("%enter-wind!", 1, 1, func(t *thread, a args) Value {
		outside := t.enterCopy()
		t.extent.wind = a[0]
		return outside.value()
	})
	r.add("%enter-parameters!", 1, 1, func(t *thread, a args) Value {
		parameters, outside := t.list(t.elements(a, 0), t.extent.parameters), t.enterCopy()
		t.extent.parameters = parameters
		return outside.value()
	})
	r.add("%enter-handler!", 1, 1, func(t *thread, a args) Value {
		outside := t.enterCopy()
		t.extent.handlers = handlers{a[0], outside, -1}
		return outside.value()
	})
	r.add("%enter-guard!", 1, 1, func(t *thread, a args) Value {
		outside, caller := t.enterCopy(), t.depth()-int(t.fp.at(returnRegister).n/slotSize)
		t.extent.handlers = handlers{a[0], outside, caller}
		return outside.value()
	})
	r.add("%leave-handler!", 0, 0, func(t *thread, _ args) Value {
		inside := t.enterCopy()
		t.extent.handlers = inside.outside.handlers
		return inside.value()
	})

	// %unwind calls a thunk in place of the frame at a depth.
	r.control("%unwind", 2, 2, func(t *thread, a args) int {
		depth, thunk := a.count(0), a[1]
		t.unwind(depth)
		return t.prepare(thunk)
	})
	r.add("%parameter", 2, 2, func(t *thread, a args) Value {
		t.charge(objectSize)
		return wrap(kindParameter, &parameter{value: a[0], convert: a[1]})
	})
	r.add("%converter", 1, 1, func(_ *thread, a args) Value {
		if !a[0].is(kindParameter) {
			panic(wrongArgument{-1, a[0], "a parameter"}.condition("parameterize"))
		}
		return as[parameter](a[0]).convert
	})
}

// A parameter's value is the innermost that parameterize gave it, else its own.
type parameter struct {
	value, convert Value
	// The standard ports are shared parameters whose own value lies with the
	// interpreter: stream is 1 + the port's index there.
	stream int
}

func (t *thread) parameterValue(p *parameter) Value {
	for list := t.extent.parameters; list.is(KindPair); list = list.pair().cdr {
		t.work(1)
		if binding := list.pair().car.pair(); as[parameter](binding.car) == p {
			return binding.cdr
		}
	}
	if p.stream > 0 {
		return t.in.standardPort(p.stream - 1)
	}
	return p.value
}
