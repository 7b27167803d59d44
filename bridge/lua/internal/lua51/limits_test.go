package lua51

import (
	"context"
	"runtime"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %.200v, want %q", err, text)
	}
}

func TestRunawayScriptsFailAndLeaveTheStateUsable(t *testing.T) {
	const overflow, memory = "stack overflow", "test.lua:1: not enough memory"
	l := NewState(Options{})
	defer l.Close()
	for source, want := range map[string]string{
		`local function f() f() end f()`:                                           "test.lua:1: " + overflow,
		`local function f(...) return f(1, ...) end f(unpack({}, 1, 30000))`:       overflow,
		`return setmetatable({}, {__index = function(t, k) return t[k] end}).x`:    overflow,
		`local function f() ("a"):gsub(".", f) end f()`:                            overflow,
		`local function f() error(select(2, pcall(f)), 0) end f()`:                 overflow,
		`local function f() coroutine.wrap(f)() end f()`:                           overflow,
		`print(setmetatable({}, {__tostring = tostring}))`:                         overflow,
		`local function f() table.sort({1, 2}, f) end f()`:                         overflow,
		`local t = {} t.__call = t setmetatable(t, t)()`:                           "attempt to call",
		`("x"):rep(1e6):byte(1, -1)`:                                               overflow,
		`local s = "x" while true do s = s .. s end`:                               memory,
		`local s = ("x"):rep(1e18)`:                                                memory,
		`local s = ("x"):rep(1e5) s:gsub(".", s)`:                                  memory,
		`local s = ("x"):rep(4e7) table.concat({s, s})`:                            memory,
		`local s = ("x"):rep(4e7) string.format("%s%s", s, s)`:                     memory,
		`("a"):rep(1e4):match(("a?"):rep(1e4))`:                                    "pattern too complex",
		`assert(loadstring("return " .. ("{"):rep(1e5) .. ("}"):rep(1e5)))`:        "too complex",
		`assert(loadstring("return " .. ("not "):rep(1e5) .. "x"))`:                "too many syntax levels",
		`assert(loadstring(("do "):rep(1e5) .. ("end "):rep(1e5)))`:                "too many syntax levels",
		`assert(load(function() return ("-- more\n"):rep(1e5) end))`:               "chunk is larger",
		`assert(loadstring("return " .. ("x .. "):rep(1e3) .. "x"))`:               "too complex",
		`assert(loadstring(("return function() "):rep(1e4) .. ("end "):rep(1e4)))`: "too many syntax levels",
	} {
		t.Run(source, func(t *testing.T) {
			load(t, l, source)
			wantError(t, Call(l, 0, 0), want)
			load(t, l, `local n = 1; local function f() n = n + 1 end; pcall(f); return n`)
			if err := Call(l, 0, 1); err != nil || pop(l) != lua.LNumber(2) || l.GetTop() != 0 {
				t.Errorf("the state is broken: %v", err)
			}
		})
	}
}

func TestLoopsCannotFillTheHeap(t *testing.T) {
	defer func(limit uint64) { maxHeap = limit }(maxHeap)
	for _, source := range []string{
		`local t = {} for i = 1, math.huge do t[i] = {} end`,
		`local t while true do t = {t} end`,
		`local t = {} repeat table.insert(t, ("x"):rep(1e7)) until false`,
	} {
		runtime.GC()
		maxHeap = liveHeap() + 16<<20
		_, err := run(t.Context(), t, source, false)
		wantError(t, err, "test.lua:1: not enough memory")
	}
}

// expiring is a context that ends once a builtin has looked at it a few times.
type expiring struct {
	context.Context
	cancel context.CancelFunc
	looks  int
}

func (c *expiring) Err() error {
	if c.looks++; c.looks == 3 {
		c.cancel()
	}
	return c.Context.Err()
}

func TestBuiltinsLookAtTheDeadline(t *testing.T) {
	for _, source := range []string{
		`("a"):rep(100):find(("a*"):rep(50) .. "b")`,
		`("a"):rep(100):match(("a-"):rep(50) .. "b")`,
		`("("):rep(1e7):gsub("%b()", "")`,
		`table.insert({}, -1e15, 1)`,
		`local t = {} for i = 1, 1e4 do t[i] = -i end table.sort(t)`,
	} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := run(&expiring{Context: ctx, cancel: cancel}, t, source, false)
		wantError(t, err, context.Canceled.Error())
	}
}

func TestTheDeadlineCannotBeCaught(t *testing.T) {
	for _, source := range []string{
		`while true do pcall(spin) end`,
		`return pcall(spin)`,
		`return xpcall(spin, type)`,
		`return coroutine.resume(coroutine.create(spin))`,
		`return load(spin)`,
	} {
		ctx, cancel := context.WithCancel(t.Context())
		l := NewState(Options{Print: func(*lua.LState, string) { cancel() }})
		l.SetContext(ctx)
		load(t, l, `local function spin() print() while true do end end `+source)
		wantError(t, Call(l, 0, 0), context.Canceled.Error())
		l.Close()
	}
}

func TestCoroutinesOutliveACallAndHoldNoGoroutine(t *testing.T) {
	l := NewState(Options{})
	defer l.Close()
	before := runtime.NumGoroutine()
	for _, source := range []string{
		`all = {} for i = 1, 100 do all[i] = coroutine.wrap(function() while true do coroutine.yield(i) end end) all[i]() end`,
		`assert(all[7]() == 7)`,
	} {
		ctx, cancel := context.WithCancel(t.Context())
		l.SetContext(ctx)
		load(t, l, source)
		if err := Call(l, 0, 0); err != nil {
			t.Error(err)
		}
		cancel()
	}
	if after := runtime.NumGoroutine(); after > before {
		t.Errorf("%d goroutines became %d", before, after)
	}
}

func TestALargeKeyTakesNoLargeArray(t *testing.T) {
	l := NewState(Options{})
	defer l.Close()
	load(t, l, `return {[20240101] = true}`)
	if err := Call(l, 0, 1); err != nil {
		t.Fatal(err)
	}
	if table := l.CheckTable(1); arraySize(table) != 0 || itemAt(table, 20240101) != lua.LTrue {
		t.Errorf("the array has %d slots, and the item is %v", arraySize(table), itemAt(table, 20240101))
	}
}

func TestListsGrowPastTheArrayPart(t *testing.T) {
	compare(t, `
		local t, n = {}, 2^20 - 3
		for i = 1, n do t[i] = i end
		for i = 1, 10 do table.insert(t, -i); print(#t) end
		table.insert(t, n, "in")
		print(table.remove(t, n + 2), table.concat(t, " ", n - 1))
		for _ = 1, 12 do print(table.remove(t), #t) end`)
}
