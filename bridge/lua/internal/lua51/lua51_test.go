package lua51

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

const testChunk = "test.lua"

// load compiles source and leaves it on the stack.
func load(tb testing.TB, l *lua.LState, source string) {
	tb.Helper()
	proto, err := Compile(testChunk, source)
	if err != nil {
		tb.Fatal(err)
	}
	l.Push(l.NewFunctionFromProto(proto))
}

// run runs source in a new state, and returns what it prints.
func run(ctx context.Context, tb testing.TB, source string, system bool) (string, error) {
	tb.Helper()
	var out strings.Builder
	l := NewState(Options{System: system, Print: func(_ *lua.LState, line string) { out.WriteString(line + "\n") }})
	defer l.Close()
	l.SetContext(ctx)
	load(tb, l, source)
	err := Call(l, 0, 0)
	return out.String(), err
}

// reference runs source in the real Lua 5.1, and returns what it prints.
func reference(t *testing.T, source string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "lua5.1", testChunk)
	command.Dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(command.Dir, testChunk), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("lua5.1, which these tests need: %v\n%s", err, out[max(len(out)-500, 0):])
	}
	return string(out)
}

// compare fails for each line that source prints differently here and in Lua 5.1.
func compare(t *testing.T, source string) {
	t.Helper()
	out, err := run(t.Context(), t, source, true)
	if err != nil {
		t.Error(err)
	}
	got, want := strings.Split(out, "\n"), strings.Split(reference(t, source), "\n")
	if len(got) != len(want) || len(want) < 2 {
		t.Errorf("printed %d lines, and lua5.1 printed %d", len(got)-1, len(want)-1)
	}
	for i, wrong := 0, 0; i < min(len(got), len(want)) && wrong < 20; i++ {
		if got[i] != want[i] {
			wrong++
			t.Errorf("line %d of the output:\n got %q\nwant %q", i+1, got[i], want[i])
		}
	}
}

func TestScriptsPrintWhatLua51Prints(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.lua")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			compare(t, string(source))
		})
	}
}
