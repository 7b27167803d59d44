package lua

import (
	"context"

	lua "github.com/yuin/gopher-lua"

	"github.com/errand/errand/bridge/lua/internal/lua51"
	"github.com/errand/errand/tool"
)

// A Function is Go code that a script can call, with plain data.
type Function func(ctx context.Context, args []any) (any, error)

// RunScript runs a file that is not a plugin, such as a test. The prelude runs
// first, and gets a table of the functions as its argument. Of errand, the file
// sees what works on data.
func RunScript(ctx context.Context, file File, prelude string, functions map[string]Function, log func(line string)) error {
	host := &Host{Log: func(_, line string) { log(line) }}
	p, err := host.newPlugin(file)
	if err != nil {
		return err
	}
	setup, err := lua51.Compile("prelude", prelude)
	if err != nil {
		return err
	}
	s := p.blankState()
	defer s.L.Close()
	for _, name := range []string{"tool", "on", "call", "env", "config", "http", "store"} {
		s.L.SetField(s.L.GetGlobal("errand"), name, lua.LNil)
	}
	table := s.L.NewTable()
	for name, function := range functions {
		table.RawSetString(name, s.L.NewFunction(s.adapt(function)))
	}
	if _, _, err = s.call(ctx, s.L.NewFunctionFromProto(setup), table); err == nil {
		_, _, err = s.call(ctx, s.L.NewFunctionFromProto(p.code))
	}
	return err
}

func (s *state) adapt(function Function) lua.LGFunction {
	return func(L *lua.LState) int {
		args := make([]any, L.GetTop())
		for i := range args {
			var err error
			if args[i], err = s.export(L.Get(i + 1)); err != nil {
				L.ArgError(i+1, err.Error())
			}
		}
		result, err := function(L.Context(), args)
		if err != nil {
			L.RaiseError("%v", err)
		}
		if result == any(tool.None) {
			return push(L, lua.LNil)
		}
		return push(L, s.value(result))
	}
}
