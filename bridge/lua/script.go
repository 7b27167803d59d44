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
	defer s.l.Close()
	for _, name := range []string{"tool", "on", "call", "env", "config", "http", "store"} {
		s.l.SetField(s.l.GetGlobal("errand"), name, lua.LNil)
	}
	table := s.l.NewTable()
	for name, function := range functions {
		table.RawSetString(name, s.l.NewFunction(s.adapt(function)))
	}
	if _, _, err = s.call(ctx, s.l.NewFunctionFromProto(setup), table); err == nil {
		_, _, err = s.call(ctx, s.l.NewFunctionFromProto(p.code))
	}
	return err
}

func (s *state) adapt(function Function) lua.LGFunction {
	return func(l *lua.LState) int {
		args := make([]any, l.GetTop())
		for i := range args {
			var err error
			if args[i], err = s.export(l.Get(i + 1)); err != nil {
				l.ArgError(i+1, err.Error())
			}
		}
		result, err := function(l.Context(), args)
		if err != nil {
			l.RaiseError("%v", err)
		}
		if result == any(tool.None) {
			return push(l, lua.LNil)
		}
		return push(l, s.value(result))
	}
}
