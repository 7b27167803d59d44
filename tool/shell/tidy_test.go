//go:build linux

package shell

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"
)

// hostVariable makes the test binary a host that runs one command, in order to be killed.
const hostVariable = "ERRAND_TEST_HOST"

func TestMain(m *testing.M) {
	if mode := os.Getenv(hostVariable); mode != "" {
		f := &fixture{t: &testing.T{}, dir: os.Args[1]}
		f.needPlaceholders()
		f.options.Config.Unsandboxed = mode == "unsandboxed"
		_, _ = f.call(context.Background(), os.Args[2])
		return
	}
	m.Run()
}

func (f *fixture) needPlaceholders() {
	f.options.Protected = func() []string {
		return []string{f.path("config.toml"), f.path("it's\nstate/db"), f.path("personas-subagent")}
	}
}

// background starts a command that must succeed, and returns a function that waits for it.
func (f *fixture) background(command string) (wait func()) {
	f.start()
	done := make(chan error, 1)
	go func() {
		_, err := f.call(f.t.Context(), command)
		done <- err
	}()
	return func() { f.must(<-done) }
}

func TestNothingIsLeft(t *testing.T) {
	for name, end := range map[string]func(f *fixture){
		"background child": func(f *fixture) {
			wait := f.background(f.sleeper() + " & until test -e stop; do sleep 0.01; done; rm stop")
			f.await("the child", f.running)
			f.write("stop", "")
			wait()
		},
		"timeout": func(f *fixture) {
			f.options.Config.TimeoutSeconds = 3
			f.fails("echo partial; trap '' TERM; "+f.sleeper(), "timed out after 3s; do less in one command (shell.timeout_seconds in config lifts this)\npartial")
		},
		"cancellation": func(f *fixture) {
			ctx, cancel := context.WithCancel(f.t.Context())
			var waiting sync.WaitGroup
			waiting.Go(func() {
				defer cancel()
				f.await("the command", f.running)
			})
			// Git holds its lock on the index while the editor runs.
			if _, err := f.call(ctx, `echo x >> notes.txt; GIT_EDITOR="bash -c \"`+f.sleeper()+`\"" git commit -a`); !errors.Is(err, context.Canceled) {
				f.t.Errorf("got %v", err)
			}
			waiting.Wait()
			f.must(f.shell.Close())
			if f.exists(".git/index.lock") {
				f.t.Error("git's lock is left")
			}
			f.host("git prune") // what git had stored for the commit
		},
		"killed host": func(f *fixture) {
			before := f.listing(f.dir)
			f.killHost(f.sleeper())
			f.await("the tidying", func() bool { return f.listing(f.dir) == before })
		},
	} {
		for _, mode := range []string{"sandboxed", "unsandboxed"} {
			t.Run(name+" "+mode, func(t *testing.T) {
				f := newFixture(t)
				f.repository()
				f.needPlaceholders()
				f.options.Config.Unsandboxed = mode == "unsandboxed"
				before := f.listing(f.dir)
				end(f)
				if f.options.Config.Unsandboxed { // a process group cannot be waited for
					f.await("the end of the command", func() bool { return !f.running() })
				} else if f.running() {
					t.Error("a process is left")
				}
				f.equal(f.listing(f.dir), before)
			})
		}
	}
}

// killHost runs a command in another process, and kills that once the sleeper runs.
func (f *fixture) killHost(command string) {
	self, err := os.Executable()
	f.must(err)
	mode := map[bool]string{false: "sandboxed", true: "unsandboxed"}[f.options.Config.Unsandboxed]
	cmd := exec.CommandContext(f.t.Context(), self, f.dir, command)
	cmd.Env = []string{hostVariable + "=" + mode}
	f.must(cmd.Start())
	f.await("the command", f.running)
	f.must(cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	f.await("the end of the command", func() bool { return !f.running() })
}

func TestKilledHostLeavesNoPersonas(t *testing.T) {
	f := newFixture(t)
	f.killHost("mkdir personas-subagent; " + f.sleeper())
	f.await("the tidying", func() bool { return f.exists("personas-subagent.refused") })
}

func TestDetachedProcessIsEnded(t *testing.T) {
	f := newFixture(t)
	f.run(`setsid -f bash -c "touch started; ` + f.sleeper() + `"; until test -e started; do sleep 0.01; done`)
	if f.running() {
		t.Error("a process is left")
	}
}

func TestCancellationAtAnyMoment(t *testing.T) {
	f := newFixture(t)
	f.repository()
	before := f.listing(f.dir)
	for delay := range 20 {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(delay)*time.Millisecond)
		if _, err := f.call(ctx, f.sleeper()); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
	f.must(f.shell.Close())
	if f.running() {
		t.Error("a process is left")
	}
	f.equal(f.listing(f.dir), before)
}

// Two shells stand for two errands in one workspace, which share their placeholders.
func TestConcurrentCommands(t *testing.T) {
	f := newFixture(t)
	f.repository()
	f.write(".env", canary)
	f.needPlaceholders()
	before, other := f.listing(f.dir), *f
	f.start()
	other.start()
	var group sync.WaitGroup
	for _, f := range []*fixture{f, f, f, &other, &other, &other} {
		group.Go(func() {
			for range 10 {
				const command = `git log --format=%s; sleep 0.0$((RANDOM % 3)); { echo x > .git/commondir || echo x > config.toml || echo kept; } 2>/dev/null`
				if value, err := f.call(t.Context(), command); value != "first\nkept\n" {
					t.Errorf("got %q, %v", value, err)
				}
			}
		})
	}
	group.Wait()
	f.equal(f.listing(f.dir), before)
}
