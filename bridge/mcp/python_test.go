package mcp_test

import (
	"bufio"
	"context"
	"errors"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/errand/errand/bridge/mcp"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/tool"
)

// python returns the settings of testdata/server.py over stdio.
func python(t *testing.T) config.MCPServer {
	t.Helper()
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	command := filepath.Join(here, "../../bin/mcp-python/bin/python")
	if _, err := os.Stat(command); err != nil {
		t.Fatal("the Python MCP SDK is missing; run bridge/mcp/testdata/install.sh, as make test does")
	}
	return config.MCPServer{Command: command, Args: []string{filepath.Join(here, "testdata/server.py")}}
}

// pythonOverHTTP starts the same server on loopback.
func pythonOverHTTP(t *testing.T) config.MCPServer {
	t.Helper()
	stdio := python(t)
	cmd := exec.CommandContext(t.Context(), stdio.Command, stdio.Args[0], "http")
	cmd.Stderr = t.Output()
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // killed as the test's context ends
	url, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return config.MCPServer{URL: strings.TrimSpace(url)}
}

// A client calls a server's tools through a funnel.
type client struct {
	*mcp.Server
	t      *testing.T
	funnel *tool.Funnel
}

func connect(t *testing.T, settings config.MCPServer, o mcp.Options) client {
	t.Helper()
	server := mcp.New("s", settings, o)
	t.Cleanup(func() { server.Close() })
	tools, err := server.Tools(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	funnel, err := tool.NewFunnel(nil, tools...)
	if err != nil {
		t.Fatal(err)
	}
	return client{server, t, funnel}
}

func (c client) try(ctx context.Context, name string, args ...any) (any, error) {
	return c.funnel.Call(tool.WithScope(ctx, tool.Scope{Grant: tool.GrantAll()}), name, args, nil)
}

func (c client) call(name string, args ...any) any {
	c.t.Helper()
	value, err := c.try(c.t.Context(), name, args...)
	if err != nil {
		c.t.Fatal(err)
	}
	return value
}

func (c client) environment() map[string]any {
	c.t.Helper()
	record, ok := c.call("s.environment").(map[string]any)
	if !ok {
		c.t.Fatal("the environment is not a record")
	}
	return record
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func variables(pairs map[string]string) func(string) string {
	return func(name string) string { return pairs[name] }
}

func TestPythonServer(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]func(*testing.T) config.MCPServer{"stdio": python, "http": pythonOverHTTP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := connect(t, settings(t), mcp.Options{})
			checkDescriptions(t, c)
			checkValues(t, c)
			checkConcurrentCalls(t, c)
			checkCancellation(t, c)
		})
	}
}

func checkDescriptions(t *testing.T, c client) {
	subtract, _ := c.funnel.Lookup("s.subtract")
	if subtract.Signature() != "(s.subtract minuend amount)" || subtract.Effect != tool.Read ||
		subtract.Description != "Subtract one number from another." {
		t.Errorf("wrong description: %+v", subtract)
	}
	order, _ := c.funnel.Lookup("s.order")
	want := []tool.Param{
		{Name: "id", Type: tool.Integer}, {Name: "tags", Type: tool.List},
		{Name: "note", Type: tool.String, Optional: true}, {Name: "price", Type: tool.Number, Optional: true},
	}
	if !cmp.Equal(want, order.Params) || order.Effect != tool.Write {
		t.Errorf("wrong description: %+v", order)
	}
}

func checkValues(t *testing.T, c client) {
	const odd = int64(1<<53 + 1)
	for _, test := range []struct{ got, want any }{
		{c.call("s.subtract", odd+2, int64(2)), odd},
		{c.call("s.power", int64(2), int64(70)), new(big.Int).Lsh(big.NewInt(1), 70)},
		{c.call("s.order", odd, []any{}), map[string]any{"id": odd, "price": 1.5, "tags": []any{}, "note": nil}},
		{c.call("s.echo", "żółć 🐢\r\n<&>"), "żółć 🐢\r\n<&>"},
		{c.call("s.echo", strings.Repeat("long ", 100_000)) == strings.Repeat("long ", 100_000), true},
		{c.call("s.picture"), "A dot.\n[image/png, 4 bytes, not shown]"},
	} {
		if diff := cmp.Diff(test.want, test.got, cmp.Comparer(func(a, b *big.Int) bool { return a.Cmp(b) == 0 })); diff != "" {
			t.Error(diff)
		}
	}
	_, err := c.try(t.Context(), "s.fail", "no such order")
	wantError(t, err, "s.fail: ", "no such order")
}

func checkConcurrentCalls(t *testing.T, c client) {
	var calls sync.WaitGroup
	for i := range 20 {
		calls.Go(func() {
			if got, err := c.try(t.Context(), "s.echo", "call "+strconv.Itoa(i)); got != "call "+strconv.Itoa(i) {
				t.Errorf("call %d gave %v, %v", i, got, err)
			}
		})
	}
	calls.Wait()
}

func checkCancellation(t *testing.T, c client) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failed := make(chan error, 1)
	go func() {
		_, err := c.try(ctx, "s.hang")
		failed <- err
	}()
	c.call("s.until", "waiting")
	cancel()
	if err := <-failed; !errors.Is(err, context.Canceled) {
		t.Errorf("the cancelled call gave %v", err)
	}
	c.call("s.until", "cancelled")
}

func TestRestartAfterCrash(t *testing.T) {
	t.Parallel()
	c, tally := connect(t, python(t), mcp.Options{}), filepath.Join(t.TempDir(), "tally")
	before := c.environment()["pid"]
	_, err := c.try(t.Context(), "s.crash", tally)
	wantError(t, err, "MCP server s: it stopped (exit status 3)", "out of cheese")
	if c.environment()["pid"] == before {
		t.Error("the server was not started afresh")
	}
	if marks, _ := os.ReadFile(tally); string(marks) != "x" {
		t.Errorf("the failed call left %q, want it run once", marks)
	}
}

func TestCloseEndsCalls(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]func(*testing.T) config.MCPServer{"stdio": python, "http": pythonOverHTTP} {
		t.Run(name, func(t *testing.T) {
			c, failed := connect(t, settings(t), mcp.Options{}), make(chan error, 1)
			go func() {
				_, err := c.try(t.Context(), "s.hang")
				failed <- err
			}()
			c.call("s.until", "waiting")
			c.Close()
			wantError(t, <-failed, "closed")
			_, err := c.try(t.Context(), "s.echo", "again")
			wantError(t, err, "closed")
		})
	}
}
