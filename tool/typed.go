package tool

import (
	"bytes"
	"cmp"
	"context"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Typed makes a tool of a function whose arguments are the fields of the struct In.
//
// A field is named as encoding/json names it, is described by its jsonschema tag, and is optional
// if it is a pointer or is tagged omitempty or omitzero. The result reaches the caller as its JSON,
// but a nil slice or map as an empty one, and a struct{} as no value. run must return when its context ends.
func Typed[In, Out any](name, description string, effect Effect, run func(context.Context, In) (Out, error)) (*Tool, error) {
	in := reflect.TypeFor[In]()
	if in.Kind() != reflect.Struct {
		return nil, fmt.Errorf("tool %q: its arguments must be a struct, not %s", name, in)
	}
	var required, optional []Param
	for _, p := range paramsOf(in) {
		if p.Optional {
			optional = append(optional, p)
		} else {
			required = append(required, p)
		}
	}
	t := &Tool{
		Name: name, Description: description, Effect: effect, Cooperative: true, Params: append(required, optional...),
		NoValue: reflect.TypeFor[Out]() == reflect.TypeFor[struct{}](),
	}
	t.Run = func(ctx context.Context, args Args) (any, error) {
		var in In
		if err := decodeArgs(args, &in); err != nil {
			return nil, t.misuse("%v", err)
		}
		out, err := run(ctx, in)
		if err != nil || t.NoValue {
			return nil, err
		}
		return plainOf(out)
	}
	if err := cmp.Or(CheckName(name), t.Validate()); err != nil {
		return nil, fmt.Errorf("tool %q: %w", name, err)
	}
	return t, nil
}

// decodeArgs refuses an unknown field of a record, since a misspelt one would pass for a zero.
func decodeArgs(args Args, target any) error {
	text, err := json.Marshal(args)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(target)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok { // its text speaks of Go's structs
		return fmt.Errorf("%s takes %s, not this %s", wrong.Field, wrong.Type.Kind(), wrong.Value)
	}
	return err
}

func plainOf(result any) (any, error) {
	switch result.(type) {
	case string, none:
		return result, nil
	}
	text, err := json.Marshal(result)
	switch kind := reflect.ValueOf(result).Kind(); {
	case err != nil:
		return nil, err
	case string(text) == "null" && kind == reflect.Slice:
		return []any{}, nil
	case string(text) == "null" && kind == reflect.Map:
		return map[string]any{}, nil
	}
	return DecodeJSON(string(text))
}

func paramsOf(in reflect.Type) (params []Param) {
	for field := range in.Fields() {
		tag, inner := strings.Split(field.Tag.Get("json"), ","), field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if field.Anonymous && tag[0] == "" && inner.Kind() == reflect.Struct && inner != in {
			params = append(params, paramsOf(inner)...)
			continue
		} else if !field.IsExported() || tag[0] == "-" {
			continue
		}
		p := Param{Name: cmp.Or(tag[0], field.Name), Type: typeOf(inner), Description: field.Tag.Get("jsonschema")}
		p.Optional = inner != field.Type || slices.Contains(tag[1:], "omitempty") || slices.Contains(tag[1:], "omitzero")
		if slices.Contains(tag[1:], "string") {
			p.Type = String
		}
		params = append(params, p)
	}
	return params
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
