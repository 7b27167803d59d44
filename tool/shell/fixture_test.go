//go:build linux

package shell

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/tool"
)

// canary is in every file and variable that a command must not see.
const canary = "canary-7f3a9c2e51d8"

const privateKey = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7\n" + canary + "\n-----END PRIVATE KEY-----\n"

// A fixture is a user's machine in a temporary folder: a home folder, a workspace and a folder beside them.
type fixture struct {
	t                  testing.TB
	home, dir, outside string
	env                map[string]string
	options            Options // may be changed until the first command
	shell              *Shell
	funnel             *tool.Funnel
}

func newFixture(t testing.TB) *fixture {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, home: base + "/home", dir: base + "/work", outside: base + "/outside"}
	f.env = map[string]string{"HOME": f.home, "PATH": "/usr/bin:/bin", "API_KEY": canary}
	f.options.Getenv = func(name string) string { return f.env[name] }
	f.options.Config.TimeoutSeconds = 300 // the machine may be busy
	f.write(f.home+"/.gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n[github]\ntoken = "+canary+"\n")
	f.write(f.outside+"/private.txt", canary)
	f.write("notes.txt", "one\ntwo\n")
	return f
}

func (f *fixture) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return f.dir + "/" + name
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) write(name, text string) {
	f.t.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.must(os.WriteFile(f.path(name), []byte(text), 0o644))
}

func (f *fixture) read(name string) string {
	data, _ := os.ReadFile(f.path(name))
	return string(data)
}

func (f *fixture) exists(name string) bool {
	_, err := os.Lstat(f.path(name))
	return err == nil
}

// host runs a command as the user would, outside the sandbox.
func (f *fixture) host(command string) string {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), "/bin/sh", "-ec", command)
	cmd.Dir, cmd.Env = f.dir, []string{"HOME=" + f.home, "PATH=/usr/bin:/bin"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

func (f *fixture) repository() { f.host("git init -q -b main && git add -A && git commit -qm first") }

func (f *fixture) start() {
	f.t.Helper()
	if f.shell != nil {
		return
	}
	shell := New(f.options)
	f.t.Cleanup(func() { f.must(shell.Close()) })
	funnel, err := tool.NewFunnel(nil, shell.Tool())
	f.must(err)
	f.shell, f.funnel = shell, funnel
}

func (f *fixture) call(ctx context.Context, args ...any) (any, error) {
	f.start()
	scope := tool.Scope{Run: tool.ScopeOf(ctx).Run, Workspace: f.dir, Grant: tool.GrantAll()}
	return f.funnel.Call(tool.WithScope(ctx, scope), "shell", args, nil)
}

// run returns the output of a command that must succeed.
func (f *fixture) run(command string) string {
	f.t.Helper()
	value, err := f.call(f.t.Context(), command)
	if err != nil {
		f.t.Fatalf("%s: %v", command, err)
	}
	text, _ := value.(string)
	return text
}

func (f *fixture) expect(command, want string) {
	f.t.Helper()
	f.equal(f.run(command), want)
}

func (f *fixture) equal(got, want string) {
	f.t.Helper()
	if got != want {
		f.t.Errorf("got %q, want %q", got, want)
	}
}

// fails checks that a command raises an error that says want.
func (f *fixture) fails(command, want string) {
	f.t.Helper()
	if value, err := f.call(f.t.Context(), command); err == nil || !strings.Contains(err.Error(), want) {
		f.t.Errorf("%s: got %q and error %v, want an error with %q", command, value, err, want)
	}
}

// try returns all that a command printed, however it ended. It must have started.
func (f *fixture) try(command string) string {
	f.t.Helper()
	value, err := f.call(f.t.Context(), "echo started\n"+command, false)
	result, _ := value.(Result)
	if failure, ok := errors.AsType[*tool.OutputError](err); ok {
		result = Result{Output: failure.Output, Errors: failure.Summary}
	}
	text, ok := strings.CutPrefix(result.both(), "started\n")
	if !ok {
		f.t.Fatalf("%s did not start: %v, %v", command, value, err)
	}
	return text
}

// listing names everything below dir.
func (f *fixture) listing(dir string) string {
	var names strings.Builder
	f.must(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		names.WriteString(strings.TrimPrefix(path, dir) + "\n")
		return nil
	}))
	return names.String()
}

// await waits for what another process does. The limit only keeps a failure from hanging.
func (f *fixture) await(what string, done func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatal("still waiting for " + what)
		}
	}
}

// sleeper is a command that runs until it is ended, and that running can find.
func (f *fixture) sleeper() string { return "(exec -a '" + f.dir + "/sleeper' sleep 600)" }

func (f *fixture) running() bool {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if strings.HasPrefix(f.read(file), f.dir+"/sleeper") {
			return true
		}
	}
	return false
}
