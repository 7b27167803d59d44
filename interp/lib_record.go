package interp

import (
	"slices"
	"strings"
)

type recordType struct {
	name   string
	fields []Value // symbols
}

type record struct {
	of     *recordType
	fields []Value
}

func (v Value) isRecordOf(of Value) bool {
	return v.is(KindRecord) && v.record().of == as[recordType](of)
}

func (r *record) all(yield func(name, value Value) bool) {
	for i, value := range r.fields {
		if !yield(r.of.fields[i], value) {
			return
		}
	}
}

// addRecords adds what define-record-type expands to. All but the first take the
// type and the name of the procedure to make.
func addRecords(r *registry) {
	r.add("%record-type", 2, 2, func(t *thread, a args) Value {
		fields := t.elements(a, 1)
		for i, field := range fields {
			if t.work(i); !field.is(KindSymbol) || slices.Contains(fields[:i], field) {
				panic(failf("define-record-type: %s is not a new field's name", brief(field)))
			}
		}
		t.charge(objectSize + slotSize*len(fields))
		name, _ := a[0].Display(100)
		return wrap(kindRecordType, &recordType{strings.Trim(name, "<>"), fields})
	})
	maker := func(name string, arguments int, build func(t *thread, a args, of *recordType) primitive) {
		r.add(name, arguments, arguments, func(t *thread, a args) Value {
			t.charge(2 * objectSize)
			p := build(t, a, as[recordType](a.of(0, kindRecordType)))
			p.name, p.holds, p.max, p.inline.k = brief(a[1]), a[0], p.min, a[0]
			return wrap(kindPrimitive, &p)
		})
	}
	maker("%record-constructor", 3, recordConstructor)
	maker("%record-predicate", 2, func(_ *thread, a args, _ *recordType) primitive {
		of := a[0]
		return primitive{min: 1, inline: inlining{op: opIsRecord, operands: 1}, run: func(_ *thread, a args) Value {
			return Bool(a[0].isRecordOf(of))
		}}
	})
	maker("%record-accessor", 3, func(_ *thread, a args, of *recordType) primitive {
		i := of.field(a[2])
		return primitive{min: 1, inline: inlining{op: opField, operands: 1, c: register(i)}, run: func(_ *thread, a args) Value {
			return of.instance(a).fields[i]
		}}
	})
	maker("%record-modifier", 3, func(_ *thread, a args, of *recordType) primitive {
		i := of.field(a[2])
		inline := inlining{op: opSetField, operands: 2, c: register(i), effect: true}
		return primitive{min: 2, inline: inline, run: func(_ *thread, a args) Value {
			of.instance(a).fields[i] = a[1]
			return Unspecified
		}}
	})
}

func recordConstructor(t *thread, a args, of *recordType) primitive {
	var places []int
	for _, name := range t.elements(a, 2) {
		t.work(len(of.fields))
		places = append(places, of.field(name))
	}
	return primitive{min: len(places), run: func(t *thread, a args) Value {
		t.charge(recordSize + slotSize*len(of.fields))
		r, fields := withSlots[record](len(of.fields))
		r.of, r.fields = of, fields
		if len(places) < len(fields) {
			fill(t, fields, Bool(false))
		}
		for i, place := range places {
			fields[place] = a[i]
		}
		return wrap(KindRecord, r)
	}}
}

func (of *recordType) field(name Value) int {
	i := slices.Index(of.fields, name)
	if i < 0 {
		panic(failf("define-record-type: %s has no field %s", of.name, brief(name)))
	}
	return i
}

func (of *recordType) instance(a args) *record {
	if !a[0].is(KindRecord) || a[0].record().of != of {
		panic(a.wrong(0, "a record of type "+of.name))
	}
	return a[0].record()
}
