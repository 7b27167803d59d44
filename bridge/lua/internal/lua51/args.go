package lua51

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// These read a builtin's arguments. Unlike gopher-lua's, they all convert between strings and numbers.

func badArg(l *lua.LState, n int, problem string) {
	kind, name, ok := strings.Cut(siteAt(l, 1).operand(0), " ")
	if !ok {
		name = "'?'"
	}
	if kind == "method" {
		if n--; n == 0 {
			fail(l, "calling %s on bad self (%s)", name, problem)
		}
	}
	fail(l, "bad argument #%d to %s (%s)", n, name, problem)
}

func badType(l *lua.LState, n int, want lua.LValueType) {
	got := "no value"
	if n <= l.GetTop() {
		got = l.Get(n).Type().String()
	}
	badArg(l, n, want.String()+" expected, got "+got)
}

func anyArg(l *lua.LState, n int) lua.LValue {
	if n > l.GetTop() {
		badArg(l, n, "value expected")
	}
	return l.Get(n)
}

func tableArg(l *lua.LState, n int) *lua.LTable {
	t, ok := l.Get(n).(*lua.LTable)
	if !ok {
		badType(l, n, lua.LTTable)
	}
	return t
}

func functionArg(l *lua.LState, n int) *lua.LFunction {
	fn, ok := l.Get(n).(*lua.LFunction)
	if !ok {
		badType(l, n, lua.LTFunction)
	}
	return fn
}

func stringArg(l *lua.LState, n int) string {
	s, ok := toString(l.Get(n))
	if !ok {
		badType(l, n, lua.LTString)
	}
	return s
}

func numberArg(l *lua.LState, n int) float64 {
	x, ok := toNumber(l.Get(n))
	if !ok {
		badType(l, n, lua.LTNumber)
	}
	return x
}

// intArg drops the fraction, and clamps the rest so that sums of arguments cannot overflow.
func intArg(l *lua.LState, n int) int {
	const limit = 1 << 53
	x := numberArg(l, n)
	if x > -limit {
		return int(min(x, limit))
	}
	return -limit
}

func optionalInt(l *lua.LState, n, otherwise int) int {
	if l.Get(n) == lua.LNil {
		return otherwise
	}
	return intArg(l, n)
}

func optionalString(l *lua.LState, n int, otherwise string) string {
	if l.Get(n) == lua.LNil {
		return otherwise
	}
	return stringArg(l, n)
}

// results pushes values and counts them.
func results(l *lua.LState, values ...lua.LValue) int {
	for _, value := range values {
		l.Push(value)
	}
	return len(values)
}
