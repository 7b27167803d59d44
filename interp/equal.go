package interp

import (
	"bytes"
	"math"
	"math/big"
)

func eqv(x, y Value) bool {
	switch {
	case x == y:
		return true
	case x.is(KindBig) && y.is(KindBig):
		return as[big.Int](x).Cmp(as[big.Int](y)) == 0
	case x.is(KindRatio) && y.is(KindRatio):
		a, b := as[big.Rat](x), as[big.Rat](y)
		return a.Num().Cmp(b.Num()) == 0 && a.Denom().Cmp(b.Denom()) == 0
	}
	return x.isFloat() && y.isFloat() && math.IsNaN(x.flonum()) && math.IsNaN(y.flonum())
}

func (t *thread) eqv(x, y Value) bool {
	if x.is(KindBig) || x.is(KindRatio) {
		t.scan(numberBits(x) / 8)
	}
	return eqv(x, y)
}

// equal compares by structure, and ends on circular and shared data too.
func (t *thread) equal(x, y Value) bool {
	var space [8][2]Value
	todo := space[:0]
	memo := equalMemo{unchecked: 2000}
	for {
		t.work(1)
		switch kind := x.kind(); {
		case x == y:
		case kind != y.kind():
			return false
		case kind == KindPair:
			if memo.assumed(t, x, y, 1) {
				break
			}
			a, b := x.pair(), y.pair()
			if x, y = a.cdr, b.cdr; a.car != b.car {
				if x != y {
					todo = append(todo, [2]Value{x, y})
				}
				x, y = a.car, b.car
			}
			continue
		case kind == KindVector:
			a, b := x.items(), y.items()
			if len(a) != len(b) {
				return false
			}
			if memo.assumed(t, x, y, len(a)) {
				break
			}
			for i := range a {
				if t.work(1); a[i] != b[i] {
					todo = append(todo, [2]Value{a[i], b[i]})
				}
			}
		case kind == KindTable:
			if memo.assumed(t, x, y, as[table](x).count) {
				break
			}
			values, sameKeys := t.matchEntries(as[table](x), as[table](y))
			if !sameKeys {
				return false
			}
			todo = append(todo, values...)
		case !t.equalAtoms(x, y):
			return false
		}
		if len(todo) == 0 {
			return true
		}
		x, y, todo = todo[len(todo)-1][0], todo[len(todo)-1][1], todo[:len(todo)-1]
	}
}

func (t *thread) equalAtoms(x, y Value) bool {
	switch x.kind() {
	case KindString:
		t.scan(len(x.str().text()))
		return x.str().text() == y.str().text()
	case KindBytevector:
		t.scan(len(x.bytes()))
		return bytes.Equal(x.bytes(), y.bytes())
	}
	return t.eqv(x, y)
}

// matchEntries pairs the values of two tables by key.
func (t *thread) matchEntries(a, b *table) (values [][2]Value, sameKeys bool) {
	if a.count != b.count {
		return nil, false
	}
	defer t.nest()() // keys may be tables in their turn
	for key, value := range a.all {
		other, found := b.get(t, key)
		if !found {
			return nil, false
		}
		values = append(values, [2]Value{value, other})
	}
	return values, true
}

// An equalMemo is a union-find of objects taken to be equal. Consulting it is
// slow, so it is skipped for a stretch after each run of new unions; there can
// only be so many of those, which keeps a comparison linear.
type equalMemo struct {
	parent    map[Value]Value
	unchecked int
	unions    int
}

func (m *equalMemo) assumed(t *thread, x, y Value, parts int) bool {
	if m.unchecked -= parts; m.unchecked > 0 {
		return false
	}
	t.work(16)
	if m.parent == nil {
		m.parent = map[Value]Value{}
	}
	if x, y = m.root(x), m.root(y); x == y {
		m.unions = 0
		return true
	}
	m.parent[x] = y
	if m.unions++; m.unions == 20 {
		m.unchecked, m.unions = 500, 0
	}
	return false
}

func (m *equalMemo) root(v Value) Value {
	for {
		parent, ok := m.parent[v]
		if !ok {
			return v
		}
		if grandparent, ok := m.parent[parent]; ok {
			m.parent[v] = grandparent
		}
		v = parent
	}
}
