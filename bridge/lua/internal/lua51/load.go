package lua51

import (
	"os"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// The builtins that load chunks and set their environments.

func baseLoadstring(l *lua.LState) int {
	source := stringArg(l, 1)
	proto, err := compile(chunkName(optionalString(l, 2, source)), source)
	return loaded(l, proto, err)
}

func baseLoad(l *lua.LState) int {
	reader, name := functionArg(l, 1), optionalString(l, 2, "=(load)")
	var source strings.Builder
	for source.Len() <= maxSource {
		l.Push(reader)
		if err := Call(l, 0, 1); err != nil {
			return results(l, lua.LNil, caught(l, err))
		}
		value := pop(l)
		piece, ok := toString(value)
		if !ok && value != lua.LNil {
			return results(l, lua.LNil, lua.LString("reader function must return a string"))
		}
		if piece == "" {
			break
		}
		source.WriteString(piece)
	}
	proto, err := compile(chunkName(name), source.String())
	return loaded(l, proto, err)
}

func baseLoadfile(l *lua.LState) int {
	path := stringArg(l, 1)
	source, err := os.ReadFile(path)
	if err != nil {
		return results(l, lua.LNil, lua.LString("cannot "+err.Error()))
	}
	proto, err := Compile(path, string(source))
	return loaded(l, proto, err)
}

func loaded(l *lua.LState, proto *lua.FunctionProto, err error) int {
	if err != nil {
		return results(l, lua.LNil, lua.LString(err.Error()))
	}
	return results(l, l.NewFunctionFromProto(proto))
}

// chunkName gives the name that messages show for a chunk.
func chunkName(name string) string {
	if strings.HasPrefix(name, "=") || strings.HasPrefix(name, "@") {
		return name[1:]
	}
	const longest = 43
	shown, _, _ := strings.Cut(name[:min(len(name), longest)], "\n")
	if shown != name {
		shown += "..."
	}
	return `[string "` + shown + `"]`
}

// environmentOwner reads a function or a level of the stack. It gives nil for level 0, the thread.
func environmentOwner(l *lua.LState) *lua.LFunction {
	if fn, ok := l.Get(1).(*lua.LFunction); ok {
		return fn
	}
	level := optionalInt(l, 1, 1)
	if level == 0 {
		return nil
	}
	_, fn := frameAt(l, level)
	if level < 0 || fn == nil {
		badArg(l, 1, "invalid level")
	}
	return fn
}

func baseGetfenv(l *lua.LState) int {
	if fn := environmentOwner(l); fn != nil && !fn.IsG {
		return results(l, fn.Env)
	}
	return results(l, l.Env)
}

func baseSetfenv(l *lua.LState) int {
	environment, fn := tableArg(l, 2), environmentOwner(l)
	if fn == nil {
		l.Env = environment
		return 0
	}
	if fn.IsG {
		fail(l, "'setfenv' cannot change environment of given object")
	}
	fn.Env = environment
	return results(l, fn)
}
