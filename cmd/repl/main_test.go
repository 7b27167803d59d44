package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/errand/errand/internal/scripted"
)

// binary is the built command.
var binary string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "errand")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "errand")
	build := exec.Command("go", "build", "-o", binary, ".") //nolint:noctx // TestMain has no context
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "building the command:", err)
		return 1
	}
	return m.Run()
}

// TestScripts runs testdata/scripts. A script's replies.json, if it has one, is served at $ERRAND_BASE_URL.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "scripts"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			data, err := os.ReadFile(filepath.Join(env.WorkDir, "replies.json"))
			if os.IsNotExist(err) {
				return nil
			}
			var replies []scripted.Reply
			if err := json.Unmarshal(data, &replies); err != nil {
				return err
			}
			env.Setenv("ERRAND_BASE_URL", scripted.Serve(t, replies...).URL)
			env.Setenv("ERRAND_MODEL", "scripted")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits STATUS ARG... runs the command and checks its exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if exit, ok := ts.Exec("errand", args[1:]...).(*exec.ExitError); ok { //nolint:errorlint // Exec does not wrap it
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}
