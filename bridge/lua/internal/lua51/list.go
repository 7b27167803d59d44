package lua51

import (
	"reflect"
	"sort"

	lua "github.com/yuin/gopher-lua"
)

// length is Lua's #t. Unlike t.Len, it sees past the array part, which ends near a million items.
func length(t *lua.LTable) int {
	n := t.Len()
	// Len steps over the nils at the end each time, which would make emptying a stack quadratic.
	for range arraySize(t) - n {
		t.Remove(-1)
	}
	if n < lua.MaxArrayIndex-1 {
		return n
	}
	step := 1
	for step < 1<<40 && itemAt(t, n+step) != lua.LNil {
		n, step = n+step, step*2
	}
	return n + sort.Search(step, func(i int) bool { return itemAt(t, n+i+1) == lua.LNil })
}

// itemAt is rawget(t, i). Unlike t.RawGetInt, it sees past the array part.
func itemAt(t *lua.LTable, i int) lua.LValue {
	if i < 1 || i >= lua.MaxArrayIndex {
		return t.RawGetH(lua.LNumber(i))
	}
	return t.RawGetInt(i)
}

var arrayField, _ = reflect.TypeFor[lua.LTable]().FieldByName("array")

// arraySize is the number of slots in the array part, nils included.
func arraySize(t *lua.LTable) int { return reflect.ValueOf(t).Elem().Field(arrayField.Index[0]).Len() }

// next is t.Next, which skips a key of the hash part if the array part has shrunk during the traversal.
func next(t *lua.LTable, key lua.LValue) (lua.LValue, lua.LValue) {
	if n, ok := key.(lua.LNumber); ok && n < lua.LNumber(lua.MaxArrayIndex) && n == lua.LNumber(int(n)) {
		switch size := arraySize(t); {
		case int(n) <= size:
		case size == 0:
			key = lua.LNil
		default:
			key = lua.LNumber(size)
		}
	}
	return t.Next(key)
}
