package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/errand/errand/internal/scripted"
)

// The built command, and the development server that all tests share, each with queues of its own.
var binary, temporalCLI, address string

func TestMain(m *testing.M) {
	ctx, cancel := context.WithCancel(context.Background())
	dir, err := os.MkdirTemp("", "errand")
	if err == nil {
		err = setUp(ctx, dir)
	}
	status := 1
	if err == nil {
		status = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	cancel()
	if server != nil {
		_ = server.Wait() // it was killed
	}
	os.RemoveAll(dir)
	os.Exit(status)
}

var server *exec.Cmd

func setUp(ctx context.Context, dir string) (err error) {
	binary = filepath.Join(dir, "errand-cluster")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, ".")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	found, _ := exec.LookPath("temporal")
	temporalCLI, _ = filepath.Abs(cmp.Or(found, "../../bin/temporal"))
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address = listener.Addr().String()
	listener.Close()
	_, port, _ := net.SplitHostPort(address)
	server = exec.CommandContext(ctx, temporalCLI, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port, "--log-level", "never")
	if server.Env = []string{"HOME=" + dir, "TEMPORAL_VERSION_CHECK_DISABLED=1"}; server.Start() != nil {
		return errors.New("there is no Temporal CLI; make test installs one")
	}
	for range 100 {
		if _, err = cliOutput(ctx, "operator", "namespace", "describe", "-n", "default"); err == nil {
			break
		}
		time.Sleep(200 * time.Millisecond)
	}
	return err
}

func cliOutput(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, temporalCLI, append(args, "--address", address)...)
	cmd.Env = []string{"HOME=" + filepath.Dir(binary)}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

const workerKey = "sk-worker-0123456789abcdef"

// A rig is a queue, whose persona is p, and its workers' workspace and model. That replies with the
// parts of its goal, which " | " divides, one for each turn.
type rig struct {
	testing.TB
	queue, workspace, home string
	endpoint               *scripted.Endpoint
	env, flags             []string // of every process
}

// newRig calls before, which may be nil, with each reply that is about to be given.
func newRig(tb testing.TB, before func(reply string)) *rig {
	r := &rig{TB: tb, queue: uuid.NewString(), workspace: tb.TempDir(), home: tb.TempDir(), flags: []string{"--temporal", address}}
	r.endpoint = scripted.ServeFunc(tb, func(_ int, request scripted.Request) scripted.Reply {
		_, goal, _ := strings.Cut(request.Messages[0].Content, "GOAL:\n")
		replies := strings.Split(goal, " | ")
		reply := replies[min(len(request.Messages)/2, len(replies))-1]
		if before != nil {
			before(reply)
		}
		if reply == "hang" {
			return scripted.Hang()
		}
		return scripted.Say(reply)
	})
	r.write(r.home, ".config/errand/personas-subagent/p.json", `{"extends": "researcher", "task_queue": "`+r.queue+`"}`)
	return r
}

func (r *rig) write(dir, name, text string) {
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) log() string {
	data, _ := os.ReadFile(filepath.Join(r.workspace, "log")) // it may not be there yet
	return string(data)
}

// A process is the command at work.
type process struct {
	*exec.Cmd
	mu     sync.Mutex
	output strings.Builder
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

func (p *process) said() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// result waits for the process, and returns all that it printed.
func (p *process) result() string {
	_ = p.Wait() // its output tells
	return strings.TrimSpace(p.said())
}

func (p *process) signal(s syscall.Signal) { _ = p.Process.Signal(s) } // it may have ended

func (r *rig) start(dir string, env []string, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(r.Context(), binary, slices.Concat(r.flags, args)...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = dir, append(append(env, r.env...), "PATH="+os.Getenv("PATH")), p, p
	if err := p.Start(); err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { p.result() })
	return p
}

// worker starts one with a home of its own that has some files, and waits until it works.
func (r *rig) worker(files map[string]string, args ...string) *process {
	home := r.TempDir()
	r.write(home, ".config/errand/personas-subagent/p.json", `{"extends": "researcher", "prices": {"input": 1, "output": 1}}`)
	for name, text := range files {
		r.write(home, ".config/errand/"+name, text)
	}
	p := r.start(r.workspace, []string{"HOME=" + home, "ERRAND_BASE_URL=" + r.endpoint.URL, "ERRAND_MODEL=theirs", "ERRAND_API_KEY=" + workerKey},
		append([]string{"worker", "--queue", r.queue}, args...)...)
	r.until(func() bool { return p.said() != "" })
	r.expect(p.said(), "takes up to")
	return p
}

// alone makes the submitter an ordinary host with the workers' model, until undo is called.
func (r *rig) alone() (undo func()) {
	env, flags := r.env, r.flags
	r.env, r.flags = []string{"ERRAND_BASE_URL=" + r.endpoint.URL, "ERRAND_MODEL=m"}, nil
	return func() { r.env, r.flags = env, flags }
}

// submitter has no endpoint, key or workspace of the workers'.
func (r *rig) submitter(args ...string) *process {
	return r.start(r.home, []string{"HOME=" + r.home}, args...)
}

func (r *rig) eval(source string) string { return r.submitter("-e", source).result() }

func (r *rig) until(holds func() bool) {
	r.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			r.Fatal("it never came about")
		}
	}
}

func (r *rig) expect(got string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			r.Errorf("want %s in:\n%s", part, got)
		}
	}
}
