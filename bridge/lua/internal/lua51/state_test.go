package lua51

import (
	"strings"
	"sync"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

func TestSyntaxErrorsNameTheLine(t *testing.T) {
	for source, want := range map[string]string{
		"x = 1\nx = = 2":             "p.lua:2: syntax error near '='",
		"#!/usr/bin/lua\nbreak":      "p.lua:2: no loop to break",
		"\uFEFFif x then\r\n\r\n":    "p.lua:3: syntax error near '<eof>'",
		"\nx = 'open\ny = 1":         "p.lua:2: unterminated string near 'open'",
		"\n\nx = 1e+":                "p.lua:3: malformed number near '1e+",
		"for i = 1, 2 do goto a end": "p.lua:1: Lua 5.1 has no goto or labels",
	} {
		if _, err := Compile("p.lua", source); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", source, err, want)
		}
	}
}

func TestTheSystemMustBeGranted(t *testing.T) {
	const source = `print(type(io), type(os), type(dofile), type(loadfile), type(package), type(require), module, debug)`
	for system, want := range map[bool]string{
		false: "nil nil nil nil nil nil nil nil",
		true:  "table table function function table function nil nil",
	} {
		out, err := run(t.Context(), t, source, system)
		if got := strings.Join(strings.Fields(out), " "); err != nil || got != want {
			t.Errorf("System %v: got %q, %v", system, got, err)
		}
	}
}

func TestTheSystemCannotEndTheHost(t *testing.T) {
	for source, want := range map[string]string{
		`os.exit(3)`:                "test.lua:1: os.exit cannot end the host",
		`assert(io.stdout:close())`: "cannot close standard file",
		`assert(io.close())`:        "cannot close standard file",
	} {
		_, err := run(t.Context(), t, source, true)
		wantError(t, err, want)
	}
}

func TestAnyErrorHasAPosition(t *testing.T) {
	l := NewState(Options{})
	defer l.Close()
	l.Register("broken", func(*lua.LState) int { panic("a bug") })
	load(t, l, "\nbroken()")
	wantError(t, Call(l, 0, 0), "test.lua:2: a bug")
	load(t, l, "\n\nerror({})")
	wantError(t, Call(l, 0, 0), "test.lua:3")
}

func TestStatesShareAPrototype(t *testing.T) {
	proto, err := Compile(testChunk, `
		local s = ""
		for word in coroutine.wrap(function() for w in ("a b"):gmatch("%a") do coroutine.yield(w) end end) do
			s = s .. word .. #s % 3 .. tostring(pcall(error))
		end
		return s`)
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			l := NewState(Options{System: true})
			defer l.Close()
			for range 50 {
				l.Push(l.NewFunctionFromProto(proto))
				if err := Call(l, 0, 1); err != nil || pop(l) != lua.LString("a0falseb1false") {
					t.Errorf("wrong result: %v", err)
					return
				}
			}
		})
	}
	group.Wait()
}
