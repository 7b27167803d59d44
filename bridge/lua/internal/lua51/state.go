// Package lua51 makes gopher-lua compute what Lua 5.1 computes.
package lua51

import lua "github.com/yuin/gopher-lua"

// Options says what a state may reach.
type Options struct {
	// System grants io and os.
	System bool
	// Print receives each line that print writes, without its line end. Nil discards them.
	Print func(L *lua.LState, line string)
}

// NewState returns a state with the standard libraries.
func NewState(options Options) *lua.LState {
	L := lua.NewState(lua.Options{SkipOpenLibs: true})
	open := []lua.LGFunction{lua.OpenBase, lua.OpenString, lua.OpenTable, lua.OpenMath, lua.OpenCoroutine}
	if options.System {
		open = append(open, lua.OpenIo, lua.OpenOs)
	}
	for _, library := range open {
		library(L)
	}
	L.SetTop(0)
	return L
}
