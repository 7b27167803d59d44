package interp

// child returns the place of the i-th part of a compound datum, or nil when it
// has no more. Everything that walks data uses it with a stack of its own, so
// that depth costs heap and not Go's stack.
func child(v Value, i int) *Value {
	var parts []Value
	switch v.kind() {
	case KindPair:
		switch i {
		case 0:
			return &v.pair().car
		case 1:
			return &v.pair().cdr
		}
	case KindVector, KindValues:
		parts = v.items()
	case KindRecord:
		parts = v.record().fields
	case KindError:
		if i == 0 {
			return &as[condition](v).irritants
		}
	case KindTable:
		if entries := as[table](v).entries; i/2 < len(entries) {
			if i%2 == 0 {
				return &entries[i/2].key
			}
			return &entries[i/2].value
		}
	}
	if i < len(parts) {
		return &parts[i]
	}
	return nil
}

func isCompound(v Value) bool { return child(v, 0) != nil }

// A cursor is a datum and how many of its parts have been visited.
type cursor struct {
	v Value
	i int
}

// eachPlace visits every place that can be reached from v, once.
func (t *thread) eachPlace(v Value, visit func(*Value)) {
	var seen objectSet
	for todo := []Value{v}; len(todo) > 0; {
		v, todo = todo[len(todo)-1], todo[:len(todo)-1]
		if !isCompound(v) || !seen.add(v) {
			continue
		}
		for i := 0; child(v, i) != nil; i++ {
			t.work(4)
			place := child(v, i)
			visit(place)
			if isCompound(*place) {
				todo = append(todo, *place)
			}
		}
	}
}

// repeated returns the parts of v that contain themselves or, if shared is
// set, that occur twice in any way. Each maps to zero.
func (t *thread) repeated(v Value, shared bool) map[Value]int {
	if budget := 256; !isCompound(v) || !shared && isSmallTree(v, &budget) {
		return nil
	}
	var entered, left objectSet
	found := map[Value]int{}
	entered.add(v)
	for path := []cursor{{v: v}}; len(path) > 0; {
		t.work(4)
		top := &path[len(path)-1]
		part := child(top.v, top.i)
		top.i++
		switch {
		case part == nil:
			left.add(top.v)
			path = path[:len(path)-1]
		case !isCompound(*part):
		case entered.add(*part):
			path = append(path, cursor{v: *part})
		case shared || !left.has(*part):
			found[*part] = 0
		}
	}
	return found
}

func isSmallTree(v Value, budget *int) bool {
	for i := 0; child(v, i) != nil; i++ {
		if *budget--; *budget < 0 || !isSmallTree(*child(v, i), budget) {
			return false
		}
	}
	return true
}

// An objectSet is a bitmap over addresses, many times faster and smaller than a
// map of values. It relies on the heap not moving and on objects being at least
// 16 bytes, and its user must keep the members alive.
type objectSet struct {
	pages  map[uintptr]*objectPage
	last   *objectPage
	lastAt uintptr
}

type objectPage [16]uint64

func (s *objectSet) bit(v Value) (word *uint64, mask uint64) {
	i := v.address() / 16
	if at := i / 1024; s.last == nil || at != s.lastAt {
		if s.last, s.lastAt = s.pages[at], at; s.last == nil {
			if s.pages == nil {
				s.pages = map[uintptr]*objectPage{}
			}
			s.last = new(objectPage)
			s.pages[at] = s.last
		}
	}
	return &s.last[i/64%16], 1 << (i % 64)
}

// add reports whether v is new to the set.
func (s *objectSet) add(v Value) bool {
	word, mask := s.bit(v)
	isNew := *word&mask == 0
	*word |= mask
	return isNew
}

func (s *objectSet) has(v Value) bool {
	word, mask := s.bit(v)
	return *word&mask != 0
}
