package lua51

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Compiled code calls these in place of the machine's instructions.

const onNumbers = "perform arithmetic on"

// concat joins its arguments from the right.
func concat(l *lua.LState) int {
	for top := l.GetTop(); top > 1; top = l.GetTop() {
		var buffer [8]string
		parts, size := buffer[:0], 0
		for i := top; i > 0; i-- {
			part, ok := toString(l.Get(i))
			if !ok {
				break
			}
			parts, size = append(parts, part), size+len(part)
		}
		if len(parts) < 2 {
			culprit := top - 1
			if lua.LVCanConvToString(l.Get(culprit)) {
				culprit = top
			}
			joined := byMetamethod(l, "__concat", "concatenate", top-1, culprit)
			l.Pop(2)
			l.Push(joined)
			continue
		}
		checkSize(l, size)
		slices.Reverse(parts)
		l.Pop(len(parts))
		returnString(l, strings.Join(parts, ""))
	}
	return 1
}

// byMetamethod applies an event to the argument at left and the next. Without a handler it blames culprit.
func byMetamethod(l *lua.LState, event, action string, left, culprit int) lua.LValue {
	a, b := l.Get(left), l.Get(left+1)
	for _, operand := range []lua.LValue{a, b} {
		handler := l.GetMetaField(operand, event)
		// A string's handler may be the function that is running.
		if _, running := frameAt(l, 0); handler != lua.LNil && handler != running {
			return apply(l, handler, a, b)
		}
	}
	failOperand(l, action, culprit-1, l.Get(culprit))
	return nil
}

func arithmetic(event string, operate func(a, b float64) float64) lua.LGFunction {
	return func(l *lua.LState) int {
		a, leftOK := toNumber(l.Get(1))
		b, rightOK := toNumber(l.Get(2))
		switch {
		case !leftOK:
			return results(l, byMetamethod(l, event, onNumbers, 1, 1))
		case !rightOK:
			return results(l, byMetamethod(l, event, onNumbers, 1, 2))
		}
		return results(l, lua.LNumber(operate(a, b)))
	}
}

// stringArithmetic goes in the metatable of strings, where it comes before the machine's own
// conversion, which reads "010" as 8.
func stringArithmetic() []builtin {
	return []builtin{
		{"__add", arithmetic("__add", func(a, b float64) float64 { return a + b })},
		{"__sub", arithmetic("__sub", func(a, b float64) float64 { return a - b })},
		{"__mul", arithmetic("__mul", func(a, b float64) float64 { return a * b })},
		{"__div", arithmetic("__div", func(a, b float64) float64 { return a / b })},
		{"__unm", negate},
	}
}

func negate(l *lua.LState) int {
	x, ok := toNumber(l.Get(1))
	if !ok {
		failOperand(l, onNumbers, 0, l.Get(1))
	}
	return results(l, lua.LNumber(-x))
}

func lengthOperator(l *lua.LState) int {
	value := l.Get(1)
	switch value := value.(type) {
	case lua.LString:
		return results(l, lua.LNumber(len(value)))
	case *lua.LTable:
		return results(l, lua.LNumber(length(value)))
	}
	handler := l.GetMetaField(value, "__len")
	if handler == lua.LNil {
		failOperand(l, "get length of", 0, value)
	}
	return results(l, apply(l, handler, value))
}

func forRange(l *lua.LState) int {
	for i, role := range [...]string{"initial value", "limit", "step"} {
		if value := l.Get(i + 1); value.Type() != lua.LTNumber {
			x, ok := toNumber(value)
			if !ok {
				fail(l, "'for' %s must be a number", role)
			}
			l.Replace(i+1, lua.LNumber(x))
		}
	}
	return 3
}
