package interp

// addSort adds the merge sort for an order that is a primitive, which can be
// called straight from Go. The prelude has the one for any other procedure.
func addSort(r *registry) {
	r.kindTest("%primitive?", kindPrimitive)
	r.add("%sort-vector!", 2, 2, func(t *thread, a args) Value {
		items, less := a.vector(0), as[primitive](a.of(1, kindPrimitive))
		if less.min > 2 || less.max < 2 {
			panic(arityError(less.name, 2, less.min, less.max))
		}
		defer t.nest()()
		s := sorter{t: t, less: less, operands: make(args, 2), spare: t.slots(len(items) / 2)}
		switch less.inline.op {
		case opLess:
			s.direction = 1
		case opGreater:
			s.direction = -1
		}
		s.sort(items)
		return a[0]
	})
}

type sorter struct {
	t         *thread
	less      *primitive
	direction int // 1 if less is <, and -1 if it is >
	operands  args
	spare     []Value
}

func (s *sorter) before(x, y Value) bool {
	if s.direction != 0 && x.isInt() && y.isInt() {
		return s.direction > 0 && x.n < y.n || s.direction < 0 && x.n > y.n
	}
	s.operands[0], s.operands[1] = x, y
	return s.less.run(s.t, s.operands).Truthy()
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
