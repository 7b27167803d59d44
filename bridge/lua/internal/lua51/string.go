package lua51

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func openString(l *lua.LState) {
	library := newLibrary(l, "string", []builtin{
		{"byte", stringByte},
		{"char", stringChar},
		{"find", stringFind},
		{"format", stringFormat},
		{"gmatch", stringGmatch},
		{"gsub", stringGsub},
		{"len", stringLen},
		{"lower", stringLower},
		{"match", stringMatch},
		{"rep", stringRep},
		{"reverse", stringReverse},
		{"sub", stringSub},
		{"upper", stringUpper},
	})
	library.RawSetString("gfind", library.RawGetString("gmatch"))
	metatable := l.CreateTable(0, 8)
	metatable.RawSetString("__index", library)
	install(metatable, stringArithmetic())
	l.SetMetatable(lua.LString(""), metatable)
}

// fromStart turns a position that may count from the end of s into one that counts from 1.
func fromStart(s string, position int) int {
	if position < 0 {
		return max(len(s)+position+1, 0)
	}
	return position
}

// between returns the bytes from position first to position last.
func between(s string, first, last int) string {
	first, last = max(fromStart(s, first), 1), min(fromStart(s, last), len(s))
	if first > last {
		return ""
	}
	return s[first-1 : last]
}

func stringByte(l *lua.LState) int {
	s, first := stringArg(l, 1), optionalInt(l, 2, 1)
	s = between(s, first, optionalInt(l, 3, first))
	for i := range len(s) {
		l.Push(lua.LNumber(s[i]))
	}
	return len(s)
}

func stringChar(l *lua.LState) int {
	out := make([]byte, l.GetTop())
	for i := range out {
		code := intArg(l, i+1)
		if code < 0 || code > 255 {
			badArg(l, i+1, "invalid value")
		}
		out[i] = byte(code)
	}
	return returnString(l, string(out))
}

func stringLen(l *lua.LState) int { return results(l, lua.LNumber(len(stringArg(l, 1)))) }

func stringLower(l *lua.LState) int { return switchCase(l, 'A', 'Z') }

func stringUpper(l *lua.LState) int { return switchCase(l, 'a', 'z') }

// switchCase changes ASCII letters alone, so other bytes pass through whatever their encoding.
func switchCase(l *lua.LState, first, last byte) int {
	out := []byte(stringArg(l, 1))
	for i, c := range out {
		if first <= c && c <= last {
			out[i] ^= 'a' - 'A'
		}
	}
	return returnString(l, string(out))
}

func stringRep(l *lua.LState) int {
	s, count := stringArg(l, 1), min(max(intArg(l, 2), 0), maxString+1)
	checkSize(l, len(s)*count)
	return returnString(l, strings.Repeat(s, count))
}

func stringReverse(l *lua.LState) int {
	out := []byte(stringArg(l, 1))
	slices.Reverse(out)
	return returnString(l, string(out))
}

func stringSub(l *lua.LState) int {
	return results(l, lua.LString(between(stringArg(l, 1), intArg(l, 2), optionalInt(l, 3, -1))))
}
