package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/errand/errand/internal/scripted"
)

// pythonServer returns the command of a server on the official Python SDK, and the settings that name it "py".
func pythonServer(t *testing.T) (python, script, settings string) {
	t.Helper()
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	python, script = filepath.Join(root, "bin/mcp-python/bin/python"), filepath.Join(root, "bridge/mcp/testdata/server.py")
	if _, err := os.Stat(python); err != nil {
		t.Fatal("the Python MCP SDK is missing; run bridge/mcp/testdata/install.sh, as make test does")
	}
	return python, script, fmt.Sprintf("[mcp.py]\ncommand = %q\nargs = [%q]\n", python, script)
}

func TestMCPOverStdio(t *testing.T) {
	t.Parallel()
	_, _, settings := pythonServer(t)
	got, err := evalWithSettings(t, settings, `
		(write (list (py.subtract 5 #:amount 2) (py.power 2 70) (get (py.order 1 '("a")) "tags")
		             (guard (e (#t 'raised)) (py.fail "no"))))
		(newline)
		(get (py.environment) "pid")`)
	values, last, _ := strings.Cut(got, "\n")
	pid, notNumber := strconv.Atoi(last)
	if err != nil || notNumber != nil || values != `(3 1180591620717411303424 ("a") raised)` {
		t.Fatalf("%v: %s", err, got)
	}
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the server outlived the command: %v", err)
	}
}

func TestMCPOverHTTP(t *testing.T) {
	t.Parallel()
	python, script, _ := pythonServer(t)
	server := exec.CommandContext(t.Context(), python, script, "http")
	stdout, err := server.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // killed as the test's context ends
	url, _ := bufio.NewReader(stdout).ReadString('\n')
	if got, err := evalWithSettings(t, fmt.Sprintf("[mcp.py]\nurl = %q", strings.TrimSpace(url)), `(py.subtract 5 2)`); got != "3" {
		t.Errorf("%v: %s", err, got)
	}
}

func TestSubagentUsesMCP(t *testing.T) {
	t.Parallel()
	_, _, settings := pythonServer(t)
	endpoint := scripted.Serve(t, scripted.Say(`(py.environment)`), scripted.Say(`(py.echo "ungranted")`), scripted.Say(`(emit (py.subtract 50 8))`))
	got, err := evalWithSettings(t, settings+`pass_env = ["NAMED"]`, `(delegate "Work it out." "py.subtract,py.environment")`,
		"ERRAND_BASE_URL="+endpoint.URL, "NAMED="+serviceKey, "UNNAMED=not-for-servers")
	requests := endpoint.Requests()
	if err != nil || len(requests) != 3 || !strings.HasSuffix(got, "42") {
		t.Fatalf("%d requests, %v: %s", len(requests), err, got)
	}
	checkText(t, "the second prompt", requests[1].Prompt(),
		[]string{"(py.subtract minuend amount)", "Subtract one number from another.", "NAMED", "[redacted]"},
		[]string{serviceKey, "UNNAMED", "py.echo", "This sentence is not shown"})
	checkText(t, "the last prompt", requests[2].Prompt(), []string{"not granted"}, nil)
}

func TestMCPSettings(t *testing.T) {
	t.Parallel()
	const broken = "[mcp.x]\ncommand = '/bin/sh'\nargs = ['-c', 'echo \"no $0 in $PWD\" >&2; exit 2', './data']"
	for _, test := range []struct{ settings, source, want string }{
		{broken, `(display "not started")`, "not started"},
		{broken, `(x.tool)`, "it did not start (exit status 2)"},
		{broken, `(x.tool)`, "/data in /\n"},
		{"[mcp.x]", "1", "mcp.x: set either command"},
		{"[mcp.x]\ncommand = 'a'\nurl = 'http://a.invalid'", "1", "set either command"},
		{"[mcp.x]\nurl = 'a.invalid'", "1", "url must be a whole address"},
		{"[mcp.x]\nurl = 'http://a.invalid'\nargs = ['a']", "1", "go with command"},
		{"[mcp.x]\ncommand = 'a'\ntoken_env = 'A'", "1", "go with url"},
		{"[mcp.x]\nurl = 'http://a.invalid'\ntoken_env = '" + serviceKey + "'", "1", "never the token itself"},
		{"[mcp.x]\ncommand = 'a'\npass_env = ['A=" + serviceKey + "']", "1", "never their values"},
	} {
		got, _ := evalWithSettings(t, test.settings, test.source)
		checkText(t, "the output under "+test.settings, got+"\n", []string{test.want}, []string{serviceKey})
	}
}
