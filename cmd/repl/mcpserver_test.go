package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/scripted"
)

// atHome returns a command that runs in an empty folder, with the model at url.
func atHome(t testing.TB, url, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"HOME=" + t.TempDir(), "ERRAND_MODEL=scripted", "ERRAND_BASE_URL=" + url}
	return cmd
}

// serveGoals is the model of client.py. Unlike a scripted one, it sees a request being dropped.
func serveGoals(t *testing.T) (url string) {
	arrived, dropped := make(chan struct{}), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		has := func(text string) bool { return strings.Contains(string(body), text) }
		await := func(c chan struct{}) {
			select {
			case <-c:
			case <-r.Context().Done():
			}
		}
		reply := `(emit (read-file "notes.md"))`
		switch {
		case has("Count."):
			reply = "(emit (list 1 2))"
		case has("Hang."):
			close(arrived)
			await(nil)
			close(dropped)
		case has("Wait for the request."):
			await(arrived)
		case has("Wait for its end."):
			await(dropped)
			reply = `(emit "dropped")`
		}
		fmt.Fprintf(w, `{"choices": [{"message": {"role": "assistant", "content": %q}, "finish_reason": "stop"}]}`, reply)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestMCPServerWithThePythonClient(t *testing.T) {
	t.Parallel()
	python, _, _ := pythonServer(t)
	files, err := filepath.Abs("testdata/mcpclient")
	if err != nil {
		t.Fatal(err)
	}
	for _, mode := range []string{"auto", "legacy"} { // the newest protocol, and the one with a handshake
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			cmd := atHome(t, serveGoals(t), python, filepath.Join(files, "client.py"), mode,
				binary, "mcp", "--load", files, "--plugins", files, "--allow", "write-file, edit-file", "--allow", "append-file")
			writeFiles(t, cmd.Dir, map[string]string{"notes.md": "Due on Friday."})
			var stderr strings.Builder
			if cmd.Stderr = &stderr; cmd.Run() != nil {
				t.Fatal(stderr.String())
			}
			checkText(t, "standard error", stderr.String(),
				[]string{"printed while loading", "printed by a skill", "written to /dev/stdout", "logged by a plugin"}, []string{"errand: the"})
		})
	}
}

func TestMCPServerRefusesToStart(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"--allow shell,shel": `--allow: there is no tool "shel"`,
		"--load exits.scm":   "called exit while it loaded",
		"--load fails.scm":   "fails.scm:1",
	} {
		cmd := atHome(t, scripted.Serve(t).URL, binary, strings.Fields("mcp "+args)...)
		writeFiles(t, cmd.Dir, map[string]string{"exits.scm": `(display "bye") (exit 0)`, "fails.scm": "(car 1)"})
		var stderr strings.Builder
		cmd.Stderr = &stderr
		if stdout, _ := cmd.Output(); len(stdout) > 0 || cmd.ProcessState.ExitCode() != 1 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: %v, printed %q and %q", args, cmd.ProcessState, stdout, stderr.String())
		}
	}
}

func TestMCPServerEndsWithItsChildren(t *testing.T) {
	t.Parallel()
	const requests = `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}}
{"jsonrpc": "2.0", "method": "notifications/initialized"}
{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "large"}}
{"jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": {"name": "stall", "_meta": {"progressToken": 1}}}
`
	const skills = `(define-skill (large) "Fills the pipe, which nobody reads." (make-string 1000000 #\x))
		(define-skill (stall) "Starts a child, and waits for a model that never answers."
		  (let ((pid (get (py.environment) "pid"))) (display pid) (newline) (delegate "Hang.")))`
	_, _, settings := pythonServer(t)
	for name, test := range map[string]struct {
		signal os.Signal // nil closes standard input
		atLoad string
	}{"end of input": {}, "SIGINT": {signal: os.Interrupt}, "SIGTERM": {signal: syscall.SIGTERM}, "SIGTERM while loading": {syscall.SIGTERM, "(stall)"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			asked := make(chan struct{})
			endpoint := scripted.ServeFunc(t, func(int, scripted.Request) scripted.Reply { close(asked); return scripted.Hang() })
			cmd := atHome(t, endpoint.URL, binary, "mcp", "--config", "config.toml", "--load", "skills.scm", "--allow", "py.*")
			writeFiles(t, cmd.Dir, map[string]string{"config.toml": settings, "skills.scm": skills + test.atLoad})
			stdin, err1 := cmd.StdinPipe()
			_, err2 := cmd.StdoutPipe()
			stderr, err3 := cmd.StderrPipe()
			if err := errors.Join(err1, err2, err3, cmd.Start()); err != nil {
				t.Fatal(err)
			}
			fmt.Fprint(stdin, requests)
			line, _ := bufio.NewReader(stderr).ReadString('\n')
			child, err := strconv.Atoi(strings.TrimSpace(line))
			if err != nil {
				t.Fatalf("the server said %q", line)
			}
			if <-asked; test.signal == nil {
				err = stdin.Close()
			} else {
				err = cmd.Process.Signal(test.signal)
			}
			if err := errors.Join(err, cmd.Wait()); err != nil {
				t.Error(err)
			}
			if err := syscall.Kill(child, 0); !errors.Is(err, syscall.ESRCH) {
				t.Errorf("the child outlived the server: %v", err)
			}
		})
	}
}

// BenchmarkMCPServer times whole calls through the built command, on a model that answers at once.
func BenchmarkMCPServer(b *testing.B) {
	for _, call := range []*mcp.CallToolParams{
		{Name: "delegate", Arguments: map[string]any{"goal": "Answer."}},
		{Name: "delegate-each", Arguments: map[string]any{"goal": "Call no model.", "items": []any{}}},
	} {
		b.Run(call.Name, func(b *testing.B) {
			transport := &mcp.CommandTransport{Command: atHome(b, scripted.Serve(b).URL, binary, "mcp")}
			session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.Context(), transport, nil)
			if err != nil {
				b.Fatal(err)
			}
			defer session.Close()
			for b.Loop() {
				if result, err := session.CallTool(b.Context(), call); err != nil || result.IsError {
					b.Fatal(err, result)
				}
			}
		})
	}
}
