// Package lua51 makes gopher-lua compute what Lua 5.1 computes.
//
// It keeps gopher-lua's parser, values and virtual machine, and supplies the code generator and the
// standard library. Load code with [Compile] and run it with [Call]. docs/lua.md lists what still differs.
//
// A Go function that Lua calls may be given a thread of the state instead of the state itself.
// The thread has the caller's context and globals.
package lua51

import (
	"context"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"

	"github.com/errand/errand/bridge/lua/internal/lua51/pattern"
)

// Options says what a state may reach.
type Options struct {
	// System grants io, os, dofile, loadfile, require and package.
	System bool
	// Print receives each line that print writes, without its line end. Nil discards them.
	Print func(l *lua.LState, line string)
}

// NewState returns a state with the standard libraries.
func NewState(options Options) *lua.LState {
	l := lua.NewState(threadOptions(mainRegisters))
	s := &shared{print: options.Print, guards: map[int]*lua.LState{}}
	l.G.Registry.RawSetInt(sharedKey, &lua.LUserData{Value: s, Metatable: lua.LNil})
	openBase(l)
	openString(l)
	openTable(l)
	openMath(l)
	openCoroutine(l)
	if options.System {
		openSystem(l)
	}
	return l
}

// shared is what the threads of a state have in common, besides globals.
type shared struct {
	print      func(l *lua.LState, line string)
	nesting    int                 // builtins that are calling Lua
	guards     map[int]*lua.LState // the thread for a protected call, by nesting
	coroutine  *lua.LState         // the one running, if any
	start      *lua.LFunction      // what a coroutine begins with
	loopChecks int
	patterns   map[string]*pattern.Pattern
	random     *rand.Rand
}

// sharedKey is the index of the shared record in the registry.
const sharedKey = 1

func sharedBy(l *lua.LState) *shared {
	holder, _ := l.G.Registry.RawGetInt(sharedKey).(*lua.LUserData)
	s, _ := holder.Value.(*shared)
	return s
}

// threadOptions allows more frames than registers, so that the registers run out first:
// gopher-lua reports that with a position, and a full call stack with a bare panic.
func threadOptions(registers int) lua.Options {
	return lua.Options{
		SkipOpenLibs:        true,
		MinimizeStackMemory: true,
		CallStackSize:       registers + 64,
		RegistrySize:        128,
		RegistryGrowStep:    512,
		RegistryMaxSize:     registers,
	}
}

// newThread returns a thread without a context, since it may outlive the present one.
func newThread(l *lua.LState, registers int) *lua.LState {
	options, ctx := l.Options, l.RemoveContext()
	l.Options = threadOptions(registers)
	thread, _ := l.NewThread()
	l.Options = options
	if ctx != nil {
		l.SetContext(ctx)
	}
	return thread
}

func contextOf(l *lua.LState) context.Context {
	if ctx := l.Context(); ctx != nil {
		return ctx
	}
	return context.Background()
}

// A builtin is a library function and its name.
type builtin struct {
	name string
	run  lua.LGFunction
}

// function wraps a Go function. The result has no environment, so states can share it.
func function(run lua.LGFunction) *lua.LFunction { return &lua.LFunction{IsG: true, GFunction: run} }

func install(into *lua.LTable, builtins []builtin) {
	for _, b := range builtins {
		into.RawSetString(b.name, function(b.run))
	}
}

func newLibrary(l *lua.LState, name string, builtins []builtin) *lua.LTable {
	library := l.CreateTable(0, len(builtins))
	install(library, builtins)
	l.G.Global.RawSetString(name, library)
	return library
}
