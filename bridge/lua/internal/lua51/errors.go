package lua51

import (
	"fmt"
	"reflect"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/errand/errand/bridge/lua/internal/lua51/codegen"
)

// builtinChunk names the Lua that is part of this package. Errors do not point into it.
const builtinChunk = "[builtin]"

// site is the instruction that a Lua function is running. The zero site stands for any other function.
type site struct {
	proto *lua.FunctionProto
	pc    int
}

// siteAt looks up the stack: level 0 is the running function.
func siteAt(l *lua.LState, level int) site {
	frame, fn := frameAt(l, level)
	if fn == nil || fn.IsG || fn.Proto.SourceName == builtinChunk {
		return site{}
	}
	// gopher-lua gives out a frame's line, but not its instruction.
	next := reflect.ValueOf(frame).Elem().FieldByName("frame").Elem().FieldByName("Pc").Int()
	return site{fn.Proto, max(int(next)-1, 0)}
}

func frameAt(l *lua.LState, level int) (*lua.Debug, *lua.LFunction) {
	frame, ok := l.GetStack(level)
	if !ok {
		return nil, nil
	}
	value, _ := l.GetInfo("f", frame, nil)
	fn, _ := value.(*lua.LFunction)
	return frame, fn
}

// prefix is what a message about this site begins with.
func (s site) prefix() string {
	if s.proto == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", s.proto.SourceName, s.proto.DbgSourcePositions[s.pc])
}

// operand describes the instruction's operand, counting from 0.
func (s site) operand(i int) string {
	if s.proto == nil {
		return codegen.Unnamed
	}
	for _, entry := range s.proto.DbgCalls {
		if entry.Pc == s.pc {
			if i == 0 {
				return entry.Name
			}
			i--
		}
	}
	return codegen.Unnamed
}

// misuse says that an operand cannot take part in an action.
func (s site) misuse(action string, operand int, value lua.LValue) string {
	if name := s.operand(operand); name != codegen.Unnamed {
		return fmt.Sprintf("%sattempt to %s %s (a %s value)", s.prefix(), action, name, value.Type())
	}
	return fmt.Sprintf("%sattempt to %s a %s value", s.prefix(), action, value.Type())
}

// fail raises an error at the caller of the running Go function.
func fail(l *lua.LState, format string, args ...any) {
	l.Error(lua.LString(siteAt(l, 1).prefix()+fmt.Sprintf(format, args...)), 0)
}

// failOperand is fail for a function that stands in for an operator.
func failOperand(l *lua.LState, action string, operand int, value lua.LValue) {
	l.Error(lua.LString(siteAt(l, 1).misuse(action, operand, value)), 0)
}

// raise is a thread's Panic. It throws the value on top of the stack.
func raise(l *lua.LState) {
	value := l.Get(-1)
	if message, ok := value.(lua.LString); ok {
		value = lua.LString(reword(l, string(message)))
	}
	panic(&lua.ApiError{Type: lua.ApiErrorRun, Object: value, StackTrace: traceback(l)})
}

// traceback lists the innermost positions. It is never empty, or PCall would build its own.
func traceback(l *lua.LState) string {
	var out strings.Builder
	out.WriteString("stack traceback:")
	for level := range 8 {
		if s := siteAt(l, level); s.proto != nil {
			out.WriteString("\n\t" + strings.TrimSpace(s.prefix()))
		}
	}
	return out.String()
}

// explainPanic makes a message of a Go panic.
func explainPanic(l *lua.LState, fault any) string {
	if s := siteAt(l, 0); s.proto != nil && s.pc == 0 {
		// A tail call ran out of registers, and gopher-lua looked for the line of a function yet to start.
		return s.prefix() + "stack overflow"
	}
	return siteAt(l, 1).prefix() + fmt.Sprint(fault)
}

// reword gives the machine's own errors the words that Lua 5.1 has for them.
func reword(l *lua.LState, message string) string {
	if before, ok := strings.CutSuffix(message, "registry overflow"); ok {
		return before + "stack overflow"
	}
	s := siteAt(l, 0)
	if s.proto == nil {
		return message
	}
	word := s.proto.Code[s.pc]
	op, a, b := int(word>>26), l.Get(int(word>>18&0xff)+1), s.value(l, word)
	switch text := strings.TrimPrefix(message, s.prefix()); {
	case strings.HasPrefix(text, "attempt to call") && (op == lua.OP_CALL || op == lua.OP_TAILCALL || op == lua.OP_TFORLOOP):
		return s.misuse("call", 0, a)
	case strings.HasPrefix(text, "attempt to index"):
		if op == lua.OP_SETTABLE || op == lua.OP_SETTABLEKS {
			b = a
		}
		if b.Type() != lua.LTTable { // or else the fault is further along a chain of metatables
			return s.misuse("index", 0, b)
		}
	case strings.HasPrefix(text, "cannot perform"), text == "__unm undefined":
		if b.Type() == lua.LTNumber {
			return s.misuse(onNumbers, 1, s.value(l, word>>9))
		}
		return s.misuse(onNumbers, 0, b)
	case strings.HasPrefix(text, "attempt to compare"):
		if b.Type() == s.value(l, word>>9).Type() {
			return fmt.Sprintf("%sattempt to compare two %s values", s.prefix(), b.Type())
		}
	}
	return message
}

// value reads the register or constant that the low nine bits of an instruction name.
// It gives nil where they name something else.
func (s site) value(l *lua.LState, bits uint32) lua.LValue {
	index := int(bits & 0xff)
	switch {
	case bits&0x100 == 0:
		return l.Get(index + 1)
	case index < len(s.proto.Constants):
		return s.proto.Constants[index]
	}
	return lua.LNil
}
