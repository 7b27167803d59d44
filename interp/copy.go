package interp

import (
	"fmt"
	"slices"
)

// Copy returns data that shares nothing mutable with v, so that another interpreter can have it.
// Unlike [Value.Export] it keeps symbols, exact ratios and the order of keys. Records become hash
// tables, and every table compares its keys with equal?.
func (v Value) Copy() (Value, error) { return (&exporter{t: unmetered()}).copied(v) }

func (e *exporter) copied(v Value) (_ Value, err error) {
	defer e.t.recoverInto(&err)
	return e.copy(v, 0), nil
}

func (e *exporter) copy(v Value, depth int) Value {
	e.count(depth)
	switch t := e.t; v.kind() {
	case KindInt, KindFloat, KindChar, KindBig, KindRatio, KindBool, KindNil, KindSymbol, KindKeyword:
		return v
	case KindUnspecified:
		if e.tagging {
			return tag("none")
		}
		return v
	case kindObject:
		return String((*as[Object](v)).Handle())
	case KindString:
		e.bytes += len(v.str().text())
		return String(v.str().text())
	case KindBytevector:
		e.bytes += len(v.bytes())
		return bytevector(slices.Clone(v.bytes()))
	case KindVector, KindValues:
		items := slices.Clone(v.items())
		for i, item := range items {
			items[i] = e.copy(item, depth+1)
		}
		if e.tagging {
			return tag("vector", items...)
		}
		return Vector(items...)
	case KindPair:
		if _, end := t.spine(v); end.is(KindPair) {
			panic(errDataDepth)
		}
		var list listBuilder
		for ; v.is(KindPair); v = v.pair().cdr {
			list.add(t, e.copy(v.pair().car, depth+1))
		}
		return list.end(e.copy(v, depth+1))
	case KindTable, KindRecord:
		var items []Value
		for key, value := range t.asObject(v) {
			items = append(items, e.copy(key, depth+1), e.copy(value, depth+1))
		}
		if e.tagging {
			return tag("table", items...)
		}
		return t.tableOf(items)
	}
	panic(fmt.Errorf("%s is not plain data", brief(v)))
}

// tableOf takes keys and values in turn.
func (t *thread) tableOf(items []Value) Value {
	h := t.newTable()
	for i := 0; i < len(items); i += 2 {
		h.set(t, items[i], items[i+1])
	}
	return h.value()
}

// Entries returns the keys and values of a hash table or an association list, in order.
func (v Value) Entries() (entries [][2]Value, ok bool) {
	all := unmetered().asObject(v)
	if all == nil {
		return nil, v == Nil
	}
	for key, value := range all {
		entries = append(entries, [2]Value{key, value})
	}
	return entries, true
}
