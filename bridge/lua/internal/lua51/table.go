package lua51

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func openTable(l *lua.LState) {
	newLibrary(l, "table", []builtin{
		{"concat", tableConcat},
		{"foreach", tableForeach},
		{"foreachi", tableForeachi},
		{"getn", tableGetn},
		{"insert", tableInsert},
		{"maxn", tableMaxn},
		{"remove", tableRemove},
		{"sort", tableSort},
	})
}

func tableConcat(l *lua.LState) int {
	separator, t := optionalString(l, 2, ""), tableArg(l, 1)
	first, last := optionalInt(l, 3, 1), optionalInt(l, 4, length(t))
	var out strings.Builder
	for i := first; i <= last; i++ {
		part, ok := toString(itemAt(t, i))
		if !ok {
			fail(l, "invalid value (%s) at index %d in table for 'concat'", itemAt(t, i).Type(), i)
		}
		if i > first {
			out.WriteString(separator)
		}
		checkSize(l, out.Len()+len(part))
		out.WriteString(part)
	}
	return returnString(l, out.String())
}

func tableForeach(l *lua.LState) int {
	t, visit := tableArg(l, 1), functionArg(l, 2)
	for key, value := next(t, lua.LNil); key != lua.LNil; key, value = next(t, key) {
		if result := apply(l, visit, key, value); result != lua.LNil {
			return results(l, result)
		}
	}
	return 0
}

func tableForeachi(l *lua.LState) int {
	t, visit := tableArg(l, 1), functionArg(l, 2)
	for i := range length(t) {
		if result := apply(l, visit, lua.LNumber(i+1), itemAt(t, i+1)); result != lua.LNil {
			return results(l, result)
		}
	}
	return 0
}

func tableGetn(l *lua.LState) int { return results(l, lua.LNumber(length(tableArg(l, 1)))) }

func tableInsert(l *lua.LState) int {
	t := tableArg(l, 1)
	end := length(t) + 1
	switch l.GetTop() {
	case 2:
		t.RawSetInt(end, l.Get(2))
	case 3:
		at := intArg(l, 2)
		for i := end; i > at; i-- {
			checkProgress(l, end-i)
			t.RawSetInt(i, itemAt(t, i-1))
		}
		t.RawSetInt(at, l.Get(3))
	default:
		fail(l, "wrong number of arguments to 'insert'")
	}
	return 0
}

func tableMaxn(l *lua.LState) int {
	var largest lua.LNumber
	tableArg(l, 1).ForEach(func(key, _ lua.LValue) {
		if n, ok := key.(lua.LNumber); ok {
			largest = max(largest, n)
		}
	})
	return results(l, largest)
}

func tableRemove(l *lua.LState) int {
	t := tableArg(l, 1)
	last := length(t)
	at := optionalInt(l, 2, last)
	if at < 1 || at > last {
		return 0
	}
	if last < lua.MaxArrayIndex {
		return results(l, t.Remove(at))
	}
	removed := itemAt(t, at)
	for i := at; i <= last; i++ {
		checkProgress(l, i-at)
		t.RawSetInt(i, itemAt(t, i+1))
	}
	return results(l, removed)
}

// tableSort sorts a copy, so a comparison that fails or changes the table cannot lose items.
func tableSort(l *lua.LState) int {
	defer enter(l).leave()
	t := tableArg(l, 1)
	less := func(a, b lua.LValue) bool { return lessThan(l, a, b) }
	if l.Get(2) != lua.LNil {
		order := functionArg(l, 2)
		less = func(a, b lua.LValue) bool { return lua.LVAsBool(apply(l, order, a, b)) }
	}
	var items []lua.LValue
	for i := range length(t) {
		checkProgress(l, i)
		items = append(items, itemAt(t, i+1))
	}
	comparisons := 0
	slices.SortStableFunc(items, func(a, b lua.LValue) int {
		comparisons++
		checkProgress(l, comparisons)
		if less(a, b) {
			return -1
		}
		return 0
	})
	for i, item := range items {
		t.RawSetInt(i+1, item)
	}
	return 0
}

func lessThan(l *lua.LState, a, b lua.LValue) bool {
	if a.Type() == b.Type() && !lua.LVCanConvToString(a) && l.GetMetaField(a, "__lt") == lua.LNil {
		fail(l, "attempt to compare two %s values", a.Type())
	}
	return l.LessThan(a, b)
}
