package lua

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/errand/errand/tool"
)

const (
	maxExact = 1 << 53 // the integers up to here are all floats
	maxDepth = 1000
	maxItems = 1 << 22
)

// marks let a state hold what Lua has no value for.
type marks struct {
	null *lua.LUserData
	// Metatables: of tables that stay lists or records when empty, and of large integers.
	list, record, large *lua.LTable
}

func newMarks(l *lua.LState) marks {
	m := marks{null: l.NewUserData(), list: l.CreateTable(0, 0), record: l.CreateTable(0, 0)}
	m.null.Metatable = l.SetFuncs(l.CreateTable(0, 1), map[string]lua.LGFunction{
		"__tostring": func(l *lua.LState) int { return push(l, lua.LString("null")) },
	})
	digits := func(l *lua.LState, n int) string {
		if u, ok := l.Get(n).(*lua.LUserData); ok {
			return fmt.Sprint(u.Value)
		}
		return l.CheckString(n)
	}
	m.large = l.SetFuncs(l.CreateTable(0, 3), map[string]lua.LGFunction{
		"__tostring": func(l *lua.LState) int { return push(l, lua.LString(digits(l, 1))) },
		"__concat":   func(l *lua.LState) int { return push(l, lua.LString(digits(l, 1)+digits(l, 2))) },
		"__eq":       func(l *lua.LState) int { return push(l, lua.LBool(digits(l, 1) == digits(l, 2))) },
	})
	return m
}

func push(l *lua.LState, values ...lua.LValue) int {
	for _, v := range values {
		l.Push(v)
	}
	return len(values)
}

// value makes a Lua value of plain data. It is never nil, or lists would get holes.
func (s *state) value(data any) lua.LValue {
	switch data := data.(type) {
	case nil:
		return s.null
	case bool:
		return lua.LBool(data)
	case string:
		return lua.LString(data)
	case []byte:
		return lua.LString(data)
	case float64:
		return lua.LNumber(data)
	case int64:
		if -maxExact <= data && data <= maxExact {
			return lua.LNumber(data)
		}
		return &lua.LUserData{Value: data, Metatable: s.large}
	case *big.Int:
		return &lua.LUserData{Value: data, Metatable: s.large}
	case []any:
		t := s.l.CreateTable(len(data), 0)
		for i, item := range data {
			t.RawSetInt(i+1, s.value(item))
		}
		t.Metatable = s.list
		return t
	case map[string]any:
		t := s.l.CreateTable(0, len(data))
		for _, key := range slices.Sorted(maps.Keys(data)) { // pairs follows this order
			t.RawSetString(key, s.value(data[key]))
		}
		t.Metatable = s.record
		return t
	}
	text, err := tool.EncodeJSON(data, false)
	if err == nil {
		data, err = tool.DecodeJSON(text)
	}
	if err != nil {
		return lua.LString(fmt.Sprint(data)) // a tool broke its contract; show what it gave
	}
	return s.value(data)
}

// result is value for what a tool returned.
func (s *state) result(t *tool.Tool, data any) lua.LValue {
	if data == any(tool.None) || t.NoValue {
		return lua.LNil
	}
	return s.value(data)
}

// export copies a Lua value as plain data.
func (s *state) export(v lua.LValue) (any, error) {
	return (&exporter{marks: s.marks}).export(v, 0)
}

type exporter struct {
	marks
	items int
}

func (e *exporter) export(v lua.LValue, depth int) (any, error) {
	if e.items++; depth > maxDepth || e.items > maxItems {
		return nil, fmt.Errorf("a table contains itself, or has more than %d levels or %d items", maxDepth, maxItems)
	}
	switch v := v.(type) {
	case *lua.LNilType:
		return nil, nil
	case lua.LBool:
		return bool(v), nil
	case lua.LString:
		return string(v), nil
	case lua.LNumber:
		if f := float64(v); f != math.Trunc(f) || math.Abs(f) > maxExact {
			return f, nil
		}
		return int64(v), nil
	case *lua.LUserData:
		if v == e.null || v.Metatable == e.large {
			return v.Value, nil
		}
	case *lua.LTable:
		return e.table(v, depth+1)
	}
	return nil, fmt.Errorf("a %s is not data", v.Type())
}

// table makes a list of a table whose keys are 1 to n, and a record of any other.
func (e *exporter) table(t *lua.LTable, depth int) (_ any, err error) {
	count, last, indexes := 0, 0.0, t.Metatable != e.record
	t.ForEach(func(key, _ lua.LValue) {
		n, isNumber := key.(lua.LNumber)
		count, last = count+1, max(last, float64(n))
		indexes = indexes && isNumber && n >= 1 && float64(n) == math.Trunc(float64(n))
	})
	switch {
	case indexes && int(last) == count:
		list := make([]any, count)
		for i := 0; i < count && err == nil; i++ {
			list[i], err = e.export(t.RawGet(lua.LNumber(i+1)), depth)
		}
		return list, err
	case indexes:
		return nil, errors.New("a list has a gap; put errand.null in it, or use errand.record for a table with numbers as keys")
	}
	record := make(map[string]any, count)
	t.ForEach(func(key, v lua.LValue) {
		name := key.String()
		if _, twice := record[name]; twice || key.Type() != lua.LTString && key.Type() != lua.LTNumber {
			err = fmt.Errorf("the key %s is a %s that cannot be the name of a field", name, key.Type())
		} else if err == nil {
			record[name], err = e.export(v, depth)
		}
	})
	return record, err
}
