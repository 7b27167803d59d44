package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

const (
	maxStartup = 3 * time.Minute
	stopGrace  = 5 * time.Second
)

// A server is a child process that answers HTTP on loopback.
type server struct {
	url    string
	cancel context.CancelFunc
	exited chan struct{}
}

// stop ends the server and waits for it.
func (s *server) stop() {
	s.cancel()
	<-s.exited
}

// serve starts llama-server on m.
func (l *launcher) serve(ctx context.Context, program string, m model) (*server, error) {
	address, err := freeAddress(ctx)
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address) // a listener's address always has both
	args := []string{
		"--model", l.weights(m), "--host", host, "--port", port, "--ctx-size", "8192", "--parallel", "1",
		"--jinja", "--reasoning-budget", "0", // thinking would take minutes on a CPU
	}
	if m.pretokenizer != "" {
		args = append(args, "--override-kv", "tokenizer.ggml.pre=str:"+m.pretokenizer)
	}
	if m.template != "" {
		file := filepath.Join(l.cache, "chat-template.jinja")
		if err := os.WriteFile(file, []byte(m.template), 0o644); err != nil {
			return nil, err
		}
		args = append(args, "--chat-template-file", file)
	}
	return l.start(ctx, address, "/health", nil, program, args...)
}

// start runs a program, and returns once it answers at the health path of address.
func (l *launcher) start(ctx context.Context, address, health string, env []string, program string, args ...string) (*server, error) {
	name := filepath.Base(program)
	log, err := os.Create(filepath.Join(l.cache, name+".log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	life, cancel := context.WithCancel(ctx)
	cmd := command(life, program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), log, log
	if err := cmd.Start(); err != nil {
		cancel()
		return nil, err
	}
	s := &server{url: "http://" + address, cancel: cancel, exited: make(chan struct{})}
	go func() {
		defer close(s.exited)
		_ = cmd.Wait() // it only ever ends by a signal or a failure, and its log says which
	}()

	deadline := time.After(maxStartup)
	for !answers(ctx, s.url+health) {
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-s.exited:
		case <-deadline:
		}
		s.stop()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		output, _ := os.ReadFile(log.Name())
		return nil, fmt.Errorf("%s did not start: %s; see %s", name, lastLine(output), log.Name())
	}
	return s, nil
}

func answers(ctx context.Context, url string) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

// freeAddress returns a loopback address that nothing listens on.
func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func lastLine(output []byte) []byte {
	output = bytes.TrimSpace(output)
	return output[bytes.LastIndexByte(output, '\n')+1:]
}
