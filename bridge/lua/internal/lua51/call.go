package lua51

import (
	"errors"

	lua "github.com/yuin/gopher-lua"
)

// Call is PCall without a handler, and should be used in its place. PCall detaches every
// running function's locals from their closures, and builds a traceback whose cost has no bound.
//
// An error is a *lua.ApiError. Its StackTrace has a line "\tfile:line:" for each of the innermost calls.
func Call(l *lua.LState, nargs, nresults int) error {
	if _, running := l.GetStack(0); !running {
		return protect(l, nargs, nresults)
	}
	// An error closes all the upvalues of its thread, so a nested call gets a thread of its own.
	s := enter(l)
	defer s.leave()
	thread := s.guardThread(l)
	thread.SetTop(0)
	thread.Env = l.Env
	thread.SetContext(contextOf(l))
	defer thread.RemoveContext()

	l.XMoveTo(thread, nargs+1)
	err := protect(thread, nargs, nresults)
	thread.XMoveTo(l, thread.GetTop())
	return err
}

// enter counts a builtin that is about to call Lua, and so deepen the Go stack.
func enter(l *lua.LState) *shared {
	s := sharedBy(l)
	if s.nesting == maxNesting {
		fail(l, "stack overflow")
	}
	s.nesting++
	return s
}

func (s *shared) leave() { s.nesting-- }

// guardThread returns the thread for a protected call at the present nesting. Deeper ones are smaller.
func (s *shared) guardThread(l *lua.LState) *lua.LState {
	if s.guards[s.nesting] == nil {
		s.guards[s.nesting] = newThread(l, max(mainRegisters/(s.nesting+1), minRegisters))
	}
	return s.guards[s.nesting]
}

func protect(l *lua.LState, nargs, nresults int) error {
	l.Insert(guard, l.GetTop()-nargs)
	return l.PCall(nargs+1, nresults, nil)
}

// guard calls its first argument with the others, and sends every failure through raise.
var guard = function(func(l *lua.LState) int {
	l.Panic = raise
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *lua.ApiError:
			panic(fault)
		default:
			l.Error(lua.LString(explainPanic(l, fault)), 0)
		}
	}()
	if callee := l.Get(1); callee.Type() != lua.LTFunction && l.GetMetaField(callee, "__call") == lua.LNil {
		fail(l, "attempt to call a %s value", callee.Type())
	}
	l.Call(l.GetTop()-1, lua.MultRet)
	return l.GetTop()
})

// caught returns the value that was raised. The end of the call's time cannot be caught.
func caught(l *lua.LState, err error) lua.LValue {
	fault, _ := errors.AsType[*lua.ApiError](err)
	if contextOf(l).Err() != nil {
		l.Error(fault.Object, 0)
	}
	return fault.Object
}

func basePcall(l *lua.LState) int {
	anyArg(l, 1)
	if err := Call(l, l.GetTop()-1, lua.MultRet); err != nil {
		return results(l, lua.LFalse, caught(l, err))
	}
	l.Insert(lua.LTrue, 1)
	return l.GetTop()
}

func baseXpcall(l *lua.LState) int {
	handler := anyArg(l, 2)
	l.SetTop(1)
	err := Call(l, 0, lua.MultRet)
	if err == nil {
		l.Insert(lua.LTrue, 1)
		return l.GetTop()
	}
	results(l, lua.LFalse, handler, caught(l, err))
	if err := Call(l, 1, 1); err != nil {
		l.Push(caught(l, err))
	}
	return 2
}

// apply calls fn, unprotected, for one result.
func apply(l *lua.LState, fn lua.LValue, args ...lua.LValue) lua.LValue {
	defer enter(l).leave()
	l.Push(fn)
	l.Call(results(l, args...), 1)
	return pop(l)
}

func pop(l *lua.LState) lua.LValue {
	value := l.Get(-1)
	l.Pop(1)
	return value
}
