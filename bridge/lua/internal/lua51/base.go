package lua51

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func openBase(l *lua.LState) {
	globals := l.G.Global
	globals.RawSetString("_G", globals)
	globals.RawSetString("_VERSION", lua.LString(lua.LuaVersion))
	globals.RawSetString("next", nextFunction)
	install(globals, []builtin{
		{"assert", baseAssert},
		{"collectgarbage", baseCollectgarbage},
		{"error", baseError},
		{"getfenv", baseGetfenv},
		{"getmetatable", baseGetmetatable},
		{"ipairs", baseIpairs},
		{"load", baseLoad},
		{"loadstring", baseLoadstring},
		{"pairs", basePairs},
		{"pcall", basePcall},
		{"print", basePrint},
		{"rawequal", baseRawequal},
		{"rawget", baseRawget},
		{"rawset", baseRawset},
		{"select", baseSelect},
		{"setfenv", baseSetfenv},
		{"setmetatable", baseSetmetatable},
		{"tonumber", baseTonumber},
		{"tostring", baseTostring},
		{"type", baseType},
		{"unpack", baseUnpack},
		{"xpcall", baseXpcall},
	})
}

func baseAssert(l *lua.LState) int {
	if lua.LVIsFalse(anyArg(l, 1)) {
		fail(l, "%s", optionalString(l, 2, "assertion failed!"))
	}
	return l.GetTop()
}

// baseCollectgarbage starts no collection, which would be of the whole host's heap.
func baseCollectgarbage(l *lua.LState) int {
	switch optionalString(l, 1, "collect") {
	case "count":
		return results(l, lua.LNumber(liveHeap())/1024)
	case "step":
		return results(l, lua.LTrue)
	}
	return results(l, lua.LNumber(0))
}

func baseError(l *lua.LState) int {
	value, level := l.Get(1), optionalInt(l, 2, 1)
	if message, ok := toString(value); ok && level > 0 {
		value = lua.LString(siteAt(l, level).prefix() + message)
	}
	l.Error(value, 0)
	return 0
}

func baseGetmetatable(l *lua.LState) int { return results(l, l.GetMetatable(anyArg(l, 1))) }

func baseSetmetatable(l *lua.LState) int {
	t, metatable := tableArg(l, 1), l.Get(2)
	if l.GetTop() < 2 || metatable != lua.LNil && metatable.Type() != lua.LTTable {
		badArg(l, 2, "nil or table expected")
	}
	if l.GetMetaField(t, "__metatable") != lua.LNil {
		fail(l, "cannot change a protected metatable")
	}
	t.Metatable = metatable
	return results(l, t)
}

var nextFunction = function(func(l *lua.LState) int {
	key, value := next(tableArg(l, 1), l.Get(2))
	if key == lua.LNil {
		return results(l, key)
	}
	return results(l, key, value)
})

var nextItemFunction = function(func(l *lua.LState) int {
	i := intArg(l, 2) + 1
	if value := itemAt(tableArg(l, 1), i); value != lua.LNil {
		return results(l, lua.LNumber(i), value)
	}
	return 0
})

func basePairs(l *lua.LState) int { return results(l, nextFunction, tableArg(l, 1), lua.LNil) }

func baseIpairs(l *lua.LState) int {
	return results(l, nextItemFunction, tableArg(l, 1), lua.LNumber(0))
}

func basePrint(l *lua.LState) int {
	parts, size := make([]string, l.GetTop()), 0
	for i := range parts {
		part, ok := toString(display(l, l.Get(i+1)))
		if !ok {
			fail(l, "'tostring' must return a string to 'print'")
		}
		parts[i], size = part, size+len(part)
	}
	checkSize(l, size)
	if write := sharedBy(l).print; write != nil {
		write(l, strings.Join(parts, "\t"))
	}
	return 0
}

func baseRawequal(l *lua.LState) int { return results(l, lua.LBool(anyArg(l, 1) == anyArg(l, 2))) }

func baseRawget(l *lua.LState) int { return results(l, tableArg(l, 1).RawGet(anyArg(l, 2))) }

func baseRawset(l *lua.LState) int {
	l.RawSet(tableArg(l, 1), anyArg(l, 2), anyArg(l, 3))
	return results(l, l.Get(1))
}

func baseSelect(l *lua.LState) int {
	count := l.GetTop() - 1
	if l.Get(1) == lua.LString("#") {
		return results(l, lua.LNumber(count))
	}
	first := intArg(l, 1)
	if first < 0 {
		first += count + 1
	}
	if first < 1 {
		badArg(l, 1, "index out of range")
	}
	return max(count-first+1, 0)
}

func baseTonumber(l *lua.LState) int {
	x, ok := toNumber(anyArg(l, 1))
	if base := optionalInt(l, 2, 10); base != 10 {
		if base < 2 || base > 36 {
			badArg(l, 2, "base out of range")
		}
		x, ok = parseInteger(stringArg(l, 1), base)
	}
	if !ok {
		return results(l, lua.LNil)
	}
	return results(l, lua.LNumber(x))
}

func baseTostring(l *lua.LState) int { return results(l, display(l, anyArg(l, 1))) }

func display(l *lua.LState, value lua.LValue) lua.LValue {
	if n, ok := value.(lua.LNumber); ok {
		return lua.LString(formatNumber(float64(n)))
	}
	if handler := l.GetMetaField(value, "__tostring"); handler != lua.LNil {
		return apply(l, handler, value)
	}
	return lua.LString(value.String())
}

func baseType(l *lua.LState) int { return results(l, lua.LString(anyArg(l, 1).Type().String())) }

func baseUnpack(l *lua.LState) int {
	t := tableArg(l, 1)
	first, last := optionalInt(l, 2, 1), optionalInt(l, 3, length(t))
	if last-first >= l.Options.RegistryMaxSize {
		fail(l, "too many results to unpack")
	}
	for i := first; i <= last; i++ {
		l.Push(itemAt(t, i))
	}
	return max(last-first+1, 0)
}
