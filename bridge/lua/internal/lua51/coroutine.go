package lua51

import (
	"runtime"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"
)

// A coroutine is one of gopher-lua's threads, and needs no goroutine. The machine leaves registers
// unset when a resumption passes fewer values than the yield expects, and reports no values as one
// nil. So a coroutine starts and yields in these functions, which take any number of values and
// send one more in front.
var coroutineChunk = sync.OnceValue(func() *lua.FunctionProto {
	return mustCompile(`
		local begin, suspend, select = ...
		return function(body, ...) return begin(), body(...) end,
			function(...) return select(1, suspend(true, ...)) end`)
})

func openCoroutine(l *lua.LState) {
	library := newLibrary(l, "coroutine", []builtin{
		{"create", coroutineCreate},
		{"resume", coroutineResume},
		{"running", coroutineRunning},
		{"status", coroutineStatus},
		{"wrap", coroutineWrap},
	})
	l.Push(l.NewFunctionFromProto(coroutineChunk()))
	l.Call(results(l, function(begin), function(suspend), function(baseSelect)), 2)
	library.RawSetString("yield", pop(l))
	sharedBy(l).start, _ = pop(l).(*lua.LFunction)
}

func begin(l *lua.LState) int {
	l.Panic = raise
	return results(l, lua.LTrue)
}

func suspend(l *lua.LState) int {
	if !canYield() {
		fail(l, "attempt to yield across metamethod/C-call boundary")
	}
	return -1
}

// canYield reports whether the machine that called suspend was started by a resumption. One that
// was started for a metamethod, an iterator or a callback would carry on with a broken stack, and
// only the Go stack tells them apart.
func canYield() bool {
	var callers [4]uintptr
	for _, pc := range callers[:runtime.Callers(3, callers[:])] {
		switch name := runtime.FuncForPC(pc - 1).Name(); {
		case strings.HasSuffix(name, ".threadRun"):
			return true
		case strings.HasSuffix(name, ".callR"):
			return false
		}
	}
	return false
}

// newCoroutine leaves the body on the thread's stack until the first resumption.
func newCoroutine(l *lua.LState) *lua.LState {
	if l.Get(1).Type() != lua.LTFunction {
		badArg(l, 1, "Lua function expected")
	}
	thread := newThread(l, coroutineRegisters)
	thread.Push(l.Get(1))
	return thread
}

func coroutineArg(l *lua.LState) *lua.LState {
	thread, ok := l.Get(1).(*lua.LState)
	if !ok {
		badArg(l, 1, "coroutine expected")
	}
	return thread
}

func status(l, thread *lua.LState) string {
	switch {
	case thread.Dead:
		return "dead"
	case thread == sharedBy(l).coroutine:
		return "running"
	case thread.Parent != nil:
		return "normal"
	}
	return "suspended"
}

// resume passes a coroutine the arguments from first on. It returns its values, or else an error.
func resume(l, thread *lua.LState, first int) (values []lua.LValue, failure lua.LValue) {
	if status := status(l, thread); status != "suspended" {
		return nil, lua.LString("cannot resume " + status + " coroutine")
	}
	if l.GetTop() > coroutineRegisters/4 {
		fail(l, "too many arguments to resume")
	}
	s := enter(l)
	outer := s.coroutine
	s.coroutine = thread
	thread.SetContext(contextOf(l))
	defer func() {
		thread.RemoveContext()
		s.coroutine = outer
		s.leave()
	}()

	var args []lua.LValue
	if _, started := thread.GetStack(0); !started {
		args = append(args, pop(thread))
	}
	for i := first; i <= l.GetTop(); i++ {
		args = append(args, l.Get(i))
	}
	_, err, values := l.Resume(thread, s.start, args...)
	if err != nil {
		return nil, caught(l, err)
	}
	return values[1:], nil
}

func coroutineCreate(l *lua.LState) int { return results(l, newCoroutine(l)) }

func coroutineResume(l *lua.LState) int {
	values, failure := resume(l, coroutineArg(l), 2)
	if failure != nil {
		return results(l, lua.LFalse, failure)
	}
	return results(l, lua.LTrue) + results(l, values...)
}

func coroutineRunning(l *lua.LState) int {
	if thread := sharedBy(l).coroutine; thread != nil {
		return results(l, thread)
	}
	return results(l, lua.LNil)
}

func coroutineStatus(l *lua.LState) int {
	return results(l, lua.LString(status(l, coroutineArg(l))))
}

func coroutineWrap(l *lua.LState) int {
	thread := newCoroutine(l)
	return results(l, function(func(l *lua.LState) int {
		values, failure := resume(l, thread, 1)
		if message, ok := toString(failure); ok {
			fail(l, "%s", message)
		}
		if failure != nil {
			l.Error(failure, 0)
		}
		return results(l, values...)
	}))
}
