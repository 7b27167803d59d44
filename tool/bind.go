package tool

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// bind matches arguments to the tool's parameters and checks their types.
func (t *Tool) bind(positional []any, named map[string]any) (Args, error) {
	args, err := Place(t, positional, named)
	if err != nil {
		return nil, err
	}
	for _, p := range t.Params {
		if args[p.Name] == nil && p.Optional {
			delete(args, p.Name)
		} else if args[p.Name], err = t.Convert(p, args[p.Name]); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// Place matches arguments to t's parameters by position and by name, and checks that none is missing.
func Place[T any](t *Tool, positional []T, named map[string]T) (map[string]T, error) {
	if len(positional) > len(t.Params) {
		return nil, t.misuse("got %d arguments but takes %d%s", len(positional), len(t.Params), t.quoteHint())
	}
	args := make(map[string]T, len(t.Params))
	for i, value := range positional {
		args[t.Params[i].Name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		i := slices.IndexFunc(t.Params, func(p Param) bool { return sameName(p.Name, name) })
		if i < 0 {
			return nil, t.misuse("has no parameter %q", name)
		}
		if _, given := args[t.Params[i].Name]; given {
			return nil, t.misuse("got %s twice", t.Params[i].Name)
		}
		args[t.Params[i].Name] = named[name]
	}
	for _, p := range t.Params {
		if _, given := args[p.Name]; !given && !p.Optional {
			return nil, t.misuse("%s is missing", p.Name)
		}
	}
	return args, nil
}

// Convert returns value as the tool receives it for p.
func (t *Tool) Convert(p Param, value any) (any, error) {
	converted, ok := p.Type.convert(value)
	if !ok {
		return nil, t.misuse("%s must be %s, not %s", p.Name, p.Type.noun(), describe(value))
	}
	return converted, nil
}

func (t *Tool) misuse(format string, args ...any) error {
	return fmt.Errorf("%s; call it as %s", fmt.Sprintf(format, args...), t.Signature())
}

// quoteHint names the usual cause of surplus arguments: a text that its own quotes cut in pieces.
func (t *Tool) quoteHint() string {
	if n := len(t.Params); n > 0 && t.Params[n-1].Type == String {
		return ` (inside a string, write a quote as \")`
	}
	return ""
}

// sameName forgives the letter case and the underscores that models bring from other languages.
func sameName(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "_", "-"), strings.ReplaceAll(b, "_", "-"))
}

// convert returns value as a tool of this type receives it. It converts only what has one reading,
// such as "3" or 3.0 for an integer. Nothing becomes a string, whose spelling would be a guess.
func (t Type) convert(value any) (converted any, ok bool) {
	if text, isText := value.(string); isText && (t == List || t == Record) { // as a call written in JSON or tags has it
		if data, err := DecodeJSON(text); err == nil {
			value = data
		}
	}
	switch t {
	case Any:
		ok = true
	case String:
		_, ok = value.(string)
	case Integer:
		return toInteger(value)
	case Number:
		return toNumber(value)
	case Boolean:
		if value == "true" || value == "false" {
			return value == "true", true
		}
		_, ok = value.(bool)
	case List:
		_, ok = value.([]any)
	case Record:
		if list, isList := value.([]any); isList && len(list) == 0 { // Scheme and Lua have one empty literal for both
			return map[string]any{}, true
		}
		_, ok = value.(map[string]any)
	}
	return value, ok
}

func toInteger(value any) (int64, bool) {
	switch v := value.(type) {
	case int64:
		return v, true
	case float64:
		return int64(v), v == math.Trunc(v) && math.Abs(v) <= 1<<53
	case string:
		n, err := strconv.ParseInt(v, 10, 64)
		return n, err == nil
	}
	return 0, false
}

func toNumber(value any) (float64, bool) {
	switch v := value.(type) {
	case int64:
		return float64(v), true
	case *big.Int:
		x, _ := v.Float64()
		return x, !math.IsInf(x, 0)
	case float64:
		return v, true
	case string:
		x, err := strconv.ParseFloat(v, 64)
		return x, err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
	}
	return 0, false
}

// noun names the type in a sentence. It is empty for a type that does not exist.
func (t Type) noun() string {
	switch t {
	case Any:
		return "a value"
	case String:
		return "a string in double quotes"
	case Integer:
		return "a whole number"
	case Number:
		return "a number"
	case Boolean:
		return "true or false"
	case List:
		return "a list"
	case Record:
		return "a record"
	}
	return ""
}

// describe names a wrong argument. Strings are not quoted: a clipped one could show half a secret.
func describe(value any) string {
	switch v := value.(type) {
	case nil:
		return "an empty value"
	case bool:
		return strconv.FormatBool(v)
	case int64, float64:
		return fmt.Sprint("the number ", v)
	case *big.Int:
		return "a number too large for 64 bits"
	case string:
		return "a string"
	case []any:
		return "a list"
	case map[string]any:
		return "a record"
	}
	return fmt.Sprintf("a %T", value)
}
