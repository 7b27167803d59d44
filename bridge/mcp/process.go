package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/errand/errand/event"
)

const (
	maxMessageBytes = 16 << 20
	grace           = time.Second // for a server to end, before each firmer request
)

// A process is a running server.
type process struct {
	cmd      *exec.Cmd
	stdin    io.WriteCloser
	messages *io.PipeReader
	log      tail
	exited   chan struct{} // closed once log is complete
}

func (s *Server) start() (*process, error) {
	cmd, err := s.command()
	if err != nil {
		return nil, err
	}
	stdout, stdoutSink := io.Pipe()
	messages, messageSink := io.Pipe()
	p := &process{cmd: cmd, messages: messages, exited: make(chan struct{})}
	// A session of its own keeps it from the terminal and its Ctrl-C, and gathers its children in one group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdoutSink, &p.log, grace
	if p.stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("%w; check mcp.%s.command", err, s.name)
	}
	go func() {
		_ = cmd.Wait() // ProcessState tells how it ended
		p.signal(syscall.SIGKILL)
		stdoutSink.Close()
	}()
	go func() {
		messageSink.CloseWithError(p.sift(stdout, messageSink))
		_, _ = io.Copy(io.Discard, stdout) // until the process has ended
		close(p.exited)
	}()
	return p, nil
}

// sift passes on messages and logs the other lines. Many servers print some, and the SDK would
// hang up at the first.
func (p *process) sift(stdout io.Reader, messages io.Writer) error {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxMessageBytes)
	for lines.Scan() {
		line, to := slices.Concat(bytes.TrimSpace(lines.Bytes()), []byte("\n")), messages
		if !isMessage(line) {
			to = &p.log
		}
		_, _ = to.Write(line) // the session may have ended, and the log is still wanted
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("it sent a message larger than %d MB", maxMessageBytes>>20)
	}
	return lines.Err()
}

func isMessage(line []byte) bool {
	var message struct{ JSONRPC string }
	return json.Unmarshal(line, &message) == nil && message.JSONRPC != ""
}

// stop ends the process as the protocol prescribes, and its children with it. It may be called again.
func (p *process) stop() {
	p.stdin.Close()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-p.exited:
			return
		case <-time.After(grace):
			p.signal(signal)
		}
	}
	p.messages.Close()
	<-p.exited
}

func (p *process) signal(signal syscall.Signal) {
	_ = syscall.Kill(-p.cmd.Process.Pid, signal) // fails only if none is left
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(data []byte) (int, error) {
	const kept = 32 << 10 // far more than is shown, so that a secret that is cut in two is never shown
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, data...)
	t.text = t.text[max(len(t.text)-kept, 0):]
	return len(data), nil
}

// last returns the last few lines, without secrets.
func (t *tail) last(secrets *event.Secrets) string {
	const shown = 800
	t.mu.Lock()
	text := strings.TrimSpace(secrets.Redact(string(t.text)))
	t.mu.Unlock()
	if len(text) > shown {
		text = text[len(text)-shown:]
		if _, rest, cut := strings.Cut(text, "\n"); cut {
			text = rest
		}
	}
	return printable(text)
}
