package tool

import (
	"cmp"
	"context"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Typed makes a tool of a function whose arguments are the fields of the struct In.
//
// A field is named as encoding/json names it, is described by its doc tag, and is optional if it
// is a pointer or is tagged omitempty or omitzero. The result reaches the caller as its JSON.
func Typed[In, Out any](name, description string, effect Effect, run func(context.Context, In) (Out, error)) (*Tool, error) {
	in := reflect.TypeFor[In]()
	if in.Kind() != reflect.Struct {
		return nil, fmt.Errorf("tool %q: its arguments must be a struct, not %s", name, in)
	}
	t := &Tool{Name: name, Description: description, Effect: effect, Params: paramsOf(in)}
	t.Run = func(ctx context.Context, args Args) (any, error) {
		var in In
		text, err := json.Marshal(args)
		if err == nil {
			err = json.Unmarshal(text, &in)
		}
		if err != nil {
			return nil, t.misuse("%v", err)
		}
		out, err := run(ctx, in)
		if err != nil {
			return nil, err
		}
		if text, isText := any(out).(string); isText {
			return text, nil
		}
		if text, err = json.Marshal(out); err != nil {
			return nil, err
		}
		return DecodeJSON(string(text))
	}
	return t, cmp.Or(CheckName(name), t.Validate())
}

// paramsOf lists the required fields first.
func paramsOf(in reflect.Type) []Param {
	var required, optional []Param
	for _, field := range reflect.VisibleFields(in) {
		tag := strings.Split(field.Tag.Get("json"), ",")
		if !field.IsExported() || field.Anonymous || tag[0] == "-" {
			continue
		}
		p := Param{Name: cmp.Or(tag[0], field.Name), Type: typeOf(field.Type), Description: field.Tag.Get("doc")}
		p.Optional = field.Type.Kind() == reflect.Pointer || slices.Contains(tag[1:], "omitempty") || slices.Contains(tag[1:], "omitzero")
		if p.Optional {
			optional = append(optional, p)
		} else {
			required = append(required, p)
		}
	}
	return append(required, optional...)
}

func typeOf(t reflect.Type) Type {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return typeOf(t.Elem())
	case t.Kind() == reflect.String, reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return String
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()), t == reflect.TypeFor[[]byte]():
		return Any
	case t.Kind() == reflect.Bool:
		return Boolean
	case zero.CanInt(), zero.CanUint():
		return Integer
	case zero.CanFloat():
		return Number
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return List
	case t.Kind() == reflect.Map, t.Kind() == reflect.Struct:
		return Record
	}
	return Any
}
