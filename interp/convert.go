package interp

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strings"
)

// Data that crosses to or from Go is a tree. These stop circular data, and data
// whose sharing would make the copy huge.
const (
	maxDataDepth = 10_000
	maxDataItems = 1 << 22
	maxDataBytes = 1 << 28
)

var errDataDepth = fmt.Errorf("the data is circular, or nested more than %d deep", maxDataDepth)

var null = Symbol("null")

// ValueOf copies Go data. Slices become lists, []byte a bytevector, nil the
// symbol null, and maps with string keys hash tables in key order. A Value stays
// as it is. Anything else, such as a struct, converts as its JSON does.
func ValueOf(data any) (v Value, err error) {
	im := importer{t: unmetered()}
	defer im.t.recoverInto(&err)
	return im.value(data, 0), nil
}

type importer struct {
	t *thread
	// keys holds those of each struct type met, or nil if only encoding/json knows them.
	keys map[reflect.Type][]Value
}

func (t *thread) recoverInto(err *error) {
	switch cause := recover().(type) {
	case nil:
	case error:
		*err = cause
	default:
		*err = t.failure(cause)
	}
}

func (im *importer) value(data any, depth int) Value {
	t := im.t
	if depth > maxDataDepth {
		panic(errDataDepth)
	}
	switch data := data.(type) {
	case nil:
		return null
	case Value:
		return data
	case []byte:
		return bytevector(slices.Clone(data))
	case *big.Int:
		return t.integer(new(big.Int).Set(data))
	case json.Number, json.Marshaler, encoding.TextMarshaler:
		return t.importJSON(data)
	}
	switch r := reflect.ValueOf(data); {
	case r.Kind() == reflect.Bool:
		return Bool(r.Bool())
	case r.Kind() == reflect.String:
		return String(r.String())
	case r.CanInt():
		return Int(r.Int())
	case r.Kind() == reflect.Float64:
		return Float(r.Float())
	case r.Kind() == reflect.Slice:
		var list listBuilder
		for _, item := range r.Seq2() {
			list.add(t, im.value(item.Interface(), depth+1))
		}
		return list.end(Nil)
	case r.Kind() == reflect.Map && r.Type().Key().Kind() == reflect.String:
		entries, h := map[string]reflect.Value{}, t.newTable()
		for key, value := range r.Seq2() {
			entries[key.String()] = value
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			h.set(t, String(key), im.value(entries[key].Interface(), depth+1))
		}
		return h.value()
	case r.Kind() == reflect.Struct && im.keysOf(r.Type()) != nil:
		h := t.newTable()
		h.resize(t, r.NumField())
		for i, key := range im.keys[r.Type()] {
			h.set(t, key, im.value(r.Field(i).Interface(), depth+1))
		}
		return h.value()
	}
	return t.importJSON(data)
}

// keysOf knows the commonest kind of struct, whose every field is tagged with only a name.
func (im *importer) keysOf(of reflect.Type) []Value {
	keys, known := im.keys[of]
	if known {
		return keys
	}
	for field := range of.Fields() {
		name := field.Tag.Get("json")
		if !field.IsExported() || name == "" || name == "-" || strings.Contains(name, ",") {
			keys = nil
			break
		}
		keys = append(keys, String(name))
		keys[len(keys)-1].str().freeze()
	}
	if im.keys == nil {
		im.keys = map[reflect.Type][]Value{}
	}
	im.keys[of] = keys
	return keys
}

func (t *thread) importJSON(data any) Value {
	text, err := json.Marshal(data)
	if err != nil {
		panic(err)
	}
	return t.parseJSON(string(text), 1)
}

// ParseJSON returns what parse-json would.
func ParseJSON(text string) (v Value, err error) {
	t := unmetered()
	defer t.recoverInto(&err)
	return t.parseJSON(text, 1), nil
}

// Export copies v as plain Go data: nil, bool, int64, *big.Int, float64, string,
// []byte, []any or map[string]any. Symbols and characters become strings, but
// null becomes nil. Hash tables, records and association lists become maps.
func (v Value) Export() (data any, err error) {
	e := exporter{t: unmetered()}
	defer e.t.recoverInto(&err)
	return e.export(v, 0), nil
}

type exporter struct {
	t            *thread
	items, bytes int
	tagging      bool // a copy is for Serialize
}

func (e *exporter) count(depth int) {
	if e.items++; depth > maxDataDepth {
		panic(errDataDepth)
	} else if e.items > maxDataItems || e.bytes > maxDataBytes {
		panic(fmt.Errorf("the data has more than %d items or %d MB", maxDataItems, maxDataBytes>>20))
	}
}

func (e *exporter) export(v Value, depth int) any {
	e.count(depth)
	switch v.kind() {
	case KindInt:
		return v.n
	case KindBig:
		e.bytes += numberBits(v) / 8
		return new(big.Int).Set(toBig(v))
	case KindFloat, KindRatio:
		return toFloat(v)
	case KindBool:
		return v.Truthy()
	case KindBytevector:
		e.bytes += len(v.bytes())
		return slices.Clone(v.bytes())
	}
	if v == null || v == Unspecified {
		return nil
	}
	if text, ok := asText(v); ok {
		e.bytes += len(text)
		return text
	}
	if fields := e.t.asObject(v); fields != nil {
		object := map[string]any{}
		for key, value := range fields {
			name, ok := keyText(key)
			if e.bytes += len(name); !ok {
				panic(fmt.Errorf("the key %s is not a string, a symbol or a number", brief(key)))
			}
			object[name] = e.export(value, depth+1)
		}
		return object
	}
	items, ok := e.t.asArray(v)
	if !ok {
		panic(fmt.Errorf("%s is not plain data", brief(v)))
	}
	array := make([]any, len(items))
	for i, item := range items {
		array[i] = e.export(item, depth+1)
	}
	return array
}

// MarshalJSON returns what json->string would, which keeps the order of keys.
func (v Value) MarshalJSON() (text []byte, err error) {
	if _, err := v.Export(); err != nil { // which bounds its size
		return nil, err
	}
	w := jsonWriter{textBuilder: textBuilder{t: unmetered()}}
	defer w.t.recoverInto(&err)
	w.write(v, 0)
	return []byte(w.text.String()), nil
}

// Decode stores v in what target points to, as [json.Unmarshal] would store its
// JSON. A *Value gets v itself, and an *any what [Value.Export] returns.
func (v Value) Decode(target any) error {
	if same, ok := target.(*Value); ok {
		*same = v
		return nil
	}
	data, err := v.Export()
	if err != nil {
		return err
	}
	if place := reflect.ValueOf(target); data != nil && place.Kind() == reflect.Pointer && !place.IsNil() &&
		reflect.TypeOf(data).AssignableTo(place.Type().Elem()) {
		place.Elem().Set(reflect.ValueOf(data))
		return nil
	}
	text, err := json.Marshal(data)
	if err == nil {
		err = json.Unmarshal(text, target)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("got %s, want %s", brief(v), strings.TrimPrefix(mismatch.Field+" as ", " as ")+mismatch.Type.String())
	}
	return err
}

func asText(v Value) (string, bool) {
	if v.isChar() {
		return string(rune(v.n)), true
	}
	if name, ok := v.Name(); ok {
		return name, true
	}
	if o, ok := v.Object(); ok {
		return o.Handle(), true
	}
	return v.Text()
}

func keyText(key Value) (string, bool) {
	if key.isInt() || key.isFloat() {
		return key.String(), true
	}
	return asText(key)
}

func (t *thread) asArray(v Value) ([]Value, bool) {
	if v.is(KindVector) || v.is(KindValues) {
		return v.items(), true
	}
	if n, end := t.spine(v); end == Nil {
		return firstItems(v, n), true
	}
	return nil, false
}

// asObject returns the fields of a hash table, a record or an association list,
// and nil for anything else.
func (t *thread) asObject(v Value) func(yield func(key, value Value) bool) {
	switch {
	case v.is(KindTable):
		return as[table](v).all
	case v.is(KindRecord):
		return v.record().all
	case !t.isAssociationList(v):
		return nil
	}
	return func(yield func(key, value Value) bool) {
		for list := v; list != Nil && yield(list.pair().car.pair().car, list.pair().car.pair().cdr); {
			list = list.pair().cdr
		}
	}
}

// isAssociationList tells one from a list of lists: its keys are symbols, or
// they are strings and some entry is a dotted pair.
func (t *thread) isAssociationList(v Value) bool {
	if !v.is(KindPair) || !v.pair().car.is(KindPair) {
		return false
	}
	entries, ok := t.asArray(v)
	symbols, dotted := true, false
	for _, entry := range entries {
		if !entry.is(KindPair) {
			return false
		}
		key, value := entry.pair().car, entry.pair().cdr
		if _, isKey := keyText(key); !isKey {
			return false
		}
		symbols = symbols && key != null && (key.is(KindSymbol) || key.is(KindKeyword))
		dotted = dotted || !value.is(KindPair) && value != Nil
	}
	return ok && (symbols || dotted)
}
