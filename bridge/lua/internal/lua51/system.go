package lua51

import (
	_ "embed" // for system.lua
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/ncruces/go-strftime"
	lua "github.com/yuin/gopher-lua"
)

//go:embed system.lua
var systemSource string

var systemChunk = sync.OnceValue(func() *lua.FunctionProto { return mustCompile(systemSource) })

// openSystem opens gopher-lua's io and os, and mends them.
func openSystem(l *lua.LState) {
	lua.OpenIo(l)
	lua.OpenOs(l)
	library := l.CheckTable(-1)
	l.SetTop(0)
	install(library, []builtin{{"date", osDate}, {"execute", osExecute}, {"exit", osExit}, {"getenv", osGetenv}})
	library.RawSetString("setenv", lua.LNil) // not Lua's, and it would change the host's environment
	install(l.G.Global, []builtin{{"loadfile", baseLoadfile}})

	l.Push(l.NewFunctionFromProto(systemChunk()))
	l.Call(results(l, lua.LNumber(maxString)), 0)
}

func osDate(l *lua.LState) int {
	format, t := optionalString(l, 1, "%c"), time.Now()
	if l.Get(2) != lua.LNil {
		t = time.Unix(int64(intArg(l, 2)), 0)
	}
	if format != "" && format[0] == '!' {
		format, t = format[1:], t.In(time.FixedZone("GMT", 0))
	}
	if format != "*t" {
		return returnString(l, strftime.Format(format, t))
	}
	fields := l.CreateTable(0, 9)
	for name, n := range map[string]int{
		"year": t.Year(), "month": int(t.Month()), "day": t.Day(),
		"hour": t.Hour(), "min": t.Minute(), "sec": t.Second(),
		"wday": int(t.Weekday()) + 1, "yday": t.YearDay(),
	} {
		fields.RawSetString(name, lua.LNumber(n))
	}
	fields.RawSetString("isdst", lua.LBool(t.IsDST()))
	return results(l, fields)
}

// osExecute returns a wait status, as C's system does. The deadline kills the shell.
func osExecute(l *lua.LState) int {
	if l.Get(1) == lua.LNil {
		return results(l, lua.LNumber(1)) // there is a shell
	}
	command := exec.CommandContext(contextOf(l), "/bin/sh", "-c", stringArg(l, 1))
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	err := command.Run()
	checkDeadline(l)
	if command.ProcessState == nil {
		fail(l, "%v", err)
	}
	status, _ := command.ProcessState.Sys().(syscall.WaitStatus)
	return results(l, lua.LNumber(status))
}

func osExit(l *lua.LState) int {
	fail(l, "os.exit cannot end the host")
	return 0
}

func osGetenv(l *lua.LState) int {
	if value, ok := os.LookupEnv(stringArg(l, 1)); ok {
		return results(l, lua.LString(value))
	}
	return results(l, lua.LNil)
}
