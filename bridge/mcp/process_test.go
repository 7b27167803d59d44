package mcp_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/errand/errand/bridge/mcp"
	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/config"
)

const token = "token-0123456789abcdef"

// shell returns a server that is a script, which runs in dir.
func shell(dir, script string, args ...string) config.MCPServer {
	return config.MCPServer{Command: "/bin/sh", Dir: dir, Args: append([]string{"-c", script, "sh"}, args...)}
}

// wrapped runs script, and then the Python server.
func wrapped(t *testing.T, dir, script string) config.MCPServer {
	server := python(t)
	return shell(dir, script+"\nexec \"$@\"", server.Command, server.Args[0])
}

func TestStartsOnceAndOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := mcp.New("s", wrapped(t, dir, `printf x >>starts; echo Welcome; echo '{"level": "info"}'`), mcp.Options{})
	defer server.Close()
	if _, err := os.Stat(filepath.Join(dir, "starts")); err == nil {
		t.Error("New started the server")
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if tools, err := server.Tools(t.Context()); len(tools) == 0 {
				t.Errorf("no tools: %v", err)
			}
		})
	}
	callers.Wait()
	if starts, _ := os.ReadFile(filepath.Join(dir, "starts")); string(starts) != "x" {
		t.Errorf("the starts were %q, want one", starts)
	}
}

func TestEnvironment(t *testing.T) {
	t.Parallel()
	settings, workspace, secrets := python(t), t.TempDir(), &event.Secrets{}
	settings.PassEnv, settings.Env = []string{"NAMED"}, map[string]string{"ROOT": "{workspace}/src"}
	got := connect(t, settings, mcp.Options{Workspace: workspace, Secrets: secrets, Getenv: variables(map[string]string{
		"NAMED": token, "OPENAI_API_KEY": "not for servers", "HOME": "/home/someone",
		"PATH": ".:/usr/bin::bin:" + workspace + "/bin:/bin",
	})}).environment()
	for name, want := range map[string]any{
		"NAMED": token, "OPENAI_API_KEY": nil, "HOME": "/home/someone", "PATH": "/usr/bin:/bin", "ROOT": workspace + "/src", "cwd": "/",
	} {
		if got[name] != want {
			t.Errorf("%s is %v, want %v", name, got[name], want)
		}
	}
	if secrets.Redact(token) != event.Redacted {
		t.Error("the variable that was passed on is not a secret")
	}
}

func TestCommandNeverComesFromTheWorkspace(t *testing.T) {
	workspace, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	t.Chdir(workspace)
	if err := os.WriteFile("planted", []byte("#!/bin/sh\n: >"+workspace+"/ran\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(workspace, link); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"planted", "./planted"} {
		server := mcp.New("s", config.MCPServer{Command: command, Dir: "{workspace}"},
			mcp.Options{Workspace: workspace, Getenv: variables(map[string]string{"PATH": ":.:" + workspace + ":" + link})})
		_, err := server.Tools(t.Context())
		wantError(t, err, "is not on PATH", "mcp.s.command")
		server.Close()
	}
	if _, err := os.Stat("ran"); err == nil {
		t.Error("the planted command ran")
	}
}

func TestPaths(t *testing.T) {
	script := python(t).Args[0]
	dir := filepath.Dir(script)
	server := mcp.New("s", config.MCPServer{Command: "/bin/sh", Dir: dir, Args: []string{"-u", "server.py", "{workspace}"}}, mcp.Options{Workspace: dir})
	if got := server.Paths(); !slices.Equal(got, []string{"/bin/sh", script}) {
		t.Errorf("got %q", got)
	}
}

func TestFailuresToStart(t *testing.T) {
	t.Parallel()
	noisy := shell("", `yes early | head -n 50000 >&2; echo "bad token $NAMED" >&2; exit 7`)
	noisy.PassEnv = []string{"NAMED"}
	silent := shell("", "exec sleep 600")
	silent.TimeoutSeconds = 1
	for name, test := range map[string]struct {
		settings config.MCPServer
		want     []string
	}{
		"exits":        {noisy, []string{"MCP server s: it did not start (exit status 7)", "early\nbad token [redacted]"}},
		"prints usage": {shell("", "echo usage: server DIR"), []string{"exit status 0", "usage: server DIR"}},
		"is silent":    {silent, []string{"no answer within 1s", "mcp.s.timeout_seconds"}},
		"floods":       {shell("", "read -r first; head -c 17000000 /dev/zero; cat"), []string{"larger than 16 MB"}},
		"is missing":   {config.MCPServer{Command: "/no/such/server"}, []string{"no such file", "mcp.s.command"}},
		"has spaces":   {config.MCPServer{Command: "sh ./server.sh"}, []string{"put the rest in args"}},
		"has no dir":   {shell("/no/such/dir", ""), []string{"mcp.s.dir"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := mcp.New("s", test.settings, mcp.Options{Getenv: variables(map[string]string{"NAMED": token})})
			defer server.Close()
			_, err := server.Tools(t.Context())
			if wantError(t, err, test.want...); err != nil && len(err.Error()) > 1200 {
				t.Errorf("the error has %d bytes", len(err.Error()))
			}
		})
	}
}

func TestAskingAgainAfterAFailure(t *testing.T) {
	t.Parallel()
	server := mcp.New("s", wrapped(t, t.TempDir(), "[ -e tried ] || { : >tried; exit 1; }"), mcp.Options{})
	defer server.Close()
	_, err := server.Tools(t.Context())
	wantError(t, err, "exit status 1")
	if _, err := server.Tools(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestProtocolVersions(t *testing.T) {
	t.Parallel()
	for name, onFirst := range map[string]string{
		"only the handshake": `*'"initialize"'*) ;; *) exit 1;;`,
		"only the newest":    `*'"initialize"'*) echo '{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no"}}'; exec cat >/dev/null;;`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings := wrapped(t, "", `read -r first; case $first in `+onFirst+` esac; { echo "$first"; cat; } | "$@"; exit`)
			if got := connect(t, settings, mcp.Options{}).call("s.echo", "hello"); got != "hello" {
				t.Errorf("got %v", got)
			}
		})
	}
}

// Each process holds a pipe open, so its end shows that all are gone, whether or not they were reaped.
func TestCloseLeavesNoProcess(t *testing.T) {
	t.Parallel()
	const stubborn = `trap '' TERM HUP; exec 9>held; sleep 600 & echo up >&9`
	for name, settings := range map[string]func(dir string) config.MCPServer{
		"running":  func(dir string) config.MCPServer { return wrapped(t, dir, stubborn) },
		"starting": func(dir string) config.MCPServer { return shell(dir, stubborn+"; wait") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if err := syscall.Mkfifo(filepath.Join(dir, "held"), 0o600); err != nil {
				t.Fatal(err)
			}
			server, listed := mcp.New("s", settings(dir), mcp.Options{}), make(chan error, 1)
			go func() {
				_, err := server.Tools(context.WithoutCancel(t.Context()))
				listed <- err
			}()
			held, err := os.Open(filepath.Join(dir, "held"))
			if err != nil {
				t.Fatal(err)
			}
			defer held.Close()
			if _, err := io.ReadFull(held, make([]byte, len("up\n"))); err != nil {
				t.Fatal(err)
			}
			if name == "running" {
				if err := <-listed; err != nil {
					t.Error(err)
				}
			}
			server.Close()
			if rest, err := io.ReadAll(held); err != nil || len(rest) > 0 {
				t.Errorf("read %q, %v; want the pipe's end", rest, err)
			}
		})
	}
}

func TestSecretsInSettings(t *testing.T) {
	for _, settings := range []config.MCPServer{
		{TokenEnv: "NAMED"},
		{Env: map[string]string{"GITHUB_TOKEN": token}},
		{Env: map[string]string{"DATABASE": "postgres://me:" + token + "@db.invalid/shop"}},
		{Args: []string{"--api-key", token}},
		{Args: []string{"--token=" + token}},
		{Headers: map[string]string{"Authorization": "Bearer " + token}},
		{URL: "https://mcp.invalid/mcp?apiKey=" + token},
	} {
		secrets := &event.Secrets{}
		settings.Args = append(settings.Args, "--mode", "an-ordinary-value")
		mcp.New("s", settings, mcp.Options{Secrets: secrets, Getenv: variables(map[string]string{"NAMED": token + "\r"})})
		if got := secrets.Redact(token + " an-ordinary-value"); strings.Contains(got, token) || !strings.HasSuffix(got, "value") {
			t.Errorf("%+v gives %q", settings, got)
		}
	}
}
