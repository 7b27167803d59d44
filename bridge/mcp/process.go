package mcp

import (
	"bufio"
	"bytes"
	"cmp"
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

// A process is a running server. Reading it gives the messages on its standard output.
type process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *io.PipeReader
	lines  *bufio.Scanner
	unread []byte
	log    tail
	exited chan struct{}
}

func (s *Server) start() (*process, error) {
	cmd, err := s.command()
	if err != nil {
		return nil, err
	}
	stdout, sink := io.Pipe()
	p := &process{cmd: cmd, stdout: stdout, lines: bufio.NewScanner(stdout), exited: make(chan struct{})}
	p.lines.Buffer(nil, maxMessageBytes)
	// A session of its own keeps it from the terminal and its Ctrl-C, and gathers its children in one group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = sink, &p.log, grace
	if p.stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("%w; check mcp.%s.command", err, s.name)
	}
	go func() {
		_ = cmd.Wait() // ProcessState tells how it ended
		p.signal(syscall.SIGKILL)
		sink.Close()
		close(p.exited)
	}()
	return p, nil
}

// Read takes lines that are not messages for logging. Many servers print some, and the SDK would
// hang up at the first.
func (p *process) Read(buffer []byte) (int, error) {
	for len(p.unread) == 0 {
		if !p.lines.Scan() {
			if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
				return 0, fmt.Errorf("it sent a message larger than %d MB", maxMessageBytes>>20)
			}
			return 0, cmp.Or(p.lines.Err(), io.EOF)
		}
		line := slices.Concat(bytes.TrimSpace(p.lines.Bytes()), []byte("\n"))
		if isMessage(line) {
			p.unread = line
		} else {
			_, _ = p.log.Write(line) // never fails
		}
	}
	n := copy(buffer, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func isMessage(line []byte) bool {
	var message struct{ JSONRPC string }
	return json.Unmarshal(line, &message) == nil && message.JSONRPC != ""
}

// Close stops reading, so that output that nobody wants cannot hold the process up.
func (p *process) Close() error { return p.stdout.Close() }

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
	p.Close()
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
