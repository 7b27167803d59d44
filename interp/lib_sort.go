package interp

// addSort adds the merge sort for an order that is a primitive, which can be
// called straight from Go. The prelude has the one for any other procedure.
func addSort(r *registry) {
	r.kindTest("%primitive?", kindPrimitive)
	r.add("%sort-vector!", 2, 2, func(t *thread, a args) Value {
		items, order := a.vector(0), as[primitive](a.of(1, kindPrimitive))
		if !order.takes(2) {
			panic(arityError(order.name, 2, order.min, order.max))
		}
		defer t.nest()()
		s := sorter{t: t, order: order, operands: make(args, 2), spare: t.slots(len(items) / 2)}
		s.sort(items)
		return a[0]
	})
}

type sorter struct {
	t        *thread
	order    *primitive
	operands args
	spare    []Value
}

func (s *sorter) before(x, y Value) bool {
	if s.order.inline.op == opCompare && bothInts(&x, &y) {
		return s.order.inline.accepts.holds(x.n >= y.n, x.n > y.n)
	}
	s.operands[0], s.operands[1] = x, y
	return s.order.run(s.t, s.operands).Truthy()
}

func (s *sorter) sort(items []Value) {
	if len(items) < 2 {
		return
	}
	middle := len(items) / 2
	s.sort(items[:middle])
	s.sort(items[middle:])
	left, right := s.spare[:copy(s.spare, items[:middle])], items[middle:]
	for len(left) > 0 && len(right) > 0 {
		if s.t.work(1); s.before(right[0], left[0]) {
			items[0], right = right[0], right[1:]
		} else {
			items[0], left = left[0], left[1:]
		}
		items = items[1:]
	}
	copy(items, left)
}
