package interp

import (
	"math/bits"
	"slices"
)

// A table is a hash table that iterates in insertion order.
type table struct {
	entries []entry // a deleted one has the key undefined
	index   []int32 // open addressing; 1 + a position in entries
	count   int
	keys    keyKind
	// The procedures that the table was made with, or #f.
	sameProc, hashProc Value
}

type entry struct {
	key, value Value
	hash       uint64
}

const entrySize = 48 // with its share of the index

// A keyKind says when two keys are the same.
type keyKind uint8

const (
	keysEqual keyKind = iota
	keysEqv
	keysFolded // string-ci=?
	keysNumeric
	keysCustom
)

func (t *thread) newTable() *table {
	t.charge(tableSize)
	return &table{sameProc: Bool(false), hashProc: Bool(false)}
}

func (h *table) value() Value { return wrap(KindTable, h) }

func (h *table) hash(t *thread, key Value) uint64 {
	switch {
	case h.keys == keysEqual:
		return t.hash(key, true)
	case h.keys == keysEqv:
		return t.hashAtom(key, true)
	case h.keys == keysFolded && key.is(KindString):
		return t.hashText(foldCase(t, key.str().text()))
	case h.keys == keysNumeric && key.isNumber():
		return mix(uint64(flonum(toFloat(key) + 0).n))
	case h.hashProc.Truthy():
		return t.hash(t.callBack(h.hashProc, key), true)
	}
	return 0 // the only hash that agrees with every equivalence
}

func (h *table) same(t *thread, x, y Value) bool {
	switch {
	case h.keys > keysEqv:
		return t.callBack(h.sameProc, x, y).Truthy()
	case x == y:
		return true
	case h.keys == keysEqv:
		return t.eqv(x, y)
	case x.is(KindString) && y.is(KindString):
		return x.str().text() == y.str().text()
	}
	return t.equal(x, y)
}

func (h *table) find(t *thread, key Value, hash uint64) *entry {
	if h.count == 0 {
		return nil
	}
	for i := hash; ; i++ {
		at := h.index[i&uint64(len(h.index)-1)]
		if at == 0 {
			return nil
		}
		if e := &h.entries[at-1]; e.hash == hash && e.key != undefined && h.same(t, e.key, key) {
			return e
		}
		t.work(1)
	}
}

func (h *table) get(t *thread, key Value) (Value, bool) {
	if e := h.find(t, key, h.hash(t, key)); e != nil {
		return e.value, true
	}
	return Value{}, false
}

func (h *table) set(t *thread, key, value Value) {
	hash := h.hash(t, key)
	if e := h.find(t, key, hash); e != nil {
		e.value = value
		return
	}
	if len(h.entries) == cap(h.entries) {
		h.resize(t, max(4, 2*h.count))
	}
	h.entries = append(h.entries, entry{key, value, hash})
	h.count++
	link(h.index, hash, len(h.entries))
}

func link(index []int32, hash uint64, position int) {
	mask := uint64(len(index) - 1)
	for index[hash&mask] != 0 {
		hash++
	}
	index[hash&mask] = int32(position)
}

// resize drops deleted entries. A limit may stop it, so h changes only at the end.
func (h *table) resize(t *thread, capacity int) {
	t.chargeEach(capacity, entrySize)
	entries := make([]entry, 0, capacity)
	index := make([]int32, 1<<bits.Len(uint(2*capacity-1)))
	for _, e := range h.entries {
		if t.work(2); e.key != undefined {
			entries = append(entries, e)
			link(index, e.hash, len(entries))
		}
	}
	h.entries, h.index = entries, index
}

func (h *table) delete(t *thread, key Value) {
	if e := h.find(t, key, h.hash(t, key)); e != nil {
		*e = entry{key: undefined}
		if h.count--; h.count < len(h.entries)/4 {
			h.resize(t, max(4, 2*h.count))
		}
	}
}

func (h *table) clone(t *thread) *table {
	t.charge(tableSize + cap(h.entries)*entrySize)
	clone := *h
	clone.entries = append(make([]entry, 0, cap(h.entries)), h.entries...)
	clone.index = slices.Clone(h.index)
	return &clone
}

func (h *table) all(yield func(key, value Value) bool) {
	for _, e := range h.entries {
		if e.key != undefined && !yield(e.key, e.value) {
			return
		}
	}
}

func mix(n uint64) uint64 {
	high, low := bits.Mul64(n^0x2545f4914f6cdd1d, 0x9e3779b97f4a7c15)
	return high ^ low
}

// hashText has no random seed, since a sandbox must run the same every time.
func (t *thread) hashText(text string) uint64 {
	t.scan(len(text))
	hash := uint64(len(text))
	for ; len(text) >= 8; text = text[8:] {
		hash = mix(hash ^ (uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 |
			uint64(text[4])<<32 | uint64(text[5])<<40 | uint64(text[6])<<48 | uint64(text[7])<<56))
	}
	for i := range len(text) {
		hash = bits.RotateLeft64(hash, 8) ^ uint64(text[i])
	}
	return mix(hash)
}

// hashAtom agrees with eqv?. Addresses differ from run to run, so a hash that a
// program will see is made without them.
func (t *thread) hashAtom(v Value, byAddress bool) uint64 {
	switch kind := v.kind(); {
	case kind == KindInt || kind == KindChar:
		return mix(uint64(v.n))
	case kind == KindFloat:
		return mix(uint64(Float(v.flonum()).n))
	case kind == KindBig:
		return t.hashText(string(toBig(v).Bytes()))
	case kind == KindRatio:
		return t.hashText(string(toRat(v).Num().Bytes())) ^ uint64(toRat(v).Denom().Bits()[0])
	case byAddress:
		return mix(uint64(v.address()) + uint64(kind))
	case kind == KindSymbol || kind == KindKeyword:
		return t.hashText(v.symbolName())
	}
	return uint64(v.kind())
}

// hash agrees with equal?, looking at a bounded part of compound data.
func (t *thread) hash(v Value, byAddress bool) uint64 {
	budget := 64
	return t.hashPart(v, byAddress, &budget)
}

func (t *thread) hashPart(v Value, byAddress bool, budget *int) uint64 {
	switch v.kind() {
	case KindString:
		return t.hashText(v.str().text())
	case KindBytevector:
		return t.hashText(string(v.bytes()))
	case KindTable:
		return mix(uint64(as[table](v).count))
	case KindPair, KindVector:
		var hash uint64
		for i := 0; *budget > 0 && child(v, i) != nil; i++ {
			*budget--
			t.work(1)
			hash = mix(hash + t.hashPart(*child(v, i), byAddress, budget))
		}
		return hash
	}
	return t.hashAtom(v, byAddress)
}
