package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
)

// flushDelay is how long output may wait for more. Nobody sees it, and it
// saves a script that prints a lot a system call for every display.
const flushDelay = 10 * time.Millisecond

// A console buffers standard output, and keeps it in order with standard error.
// It is safe for concurrent use.
type console struct {
	stderr *os.File
	shared bool // both streams are a terminal

	mu      sync.Mutex
	stdout  *bufio.Writer
	pending bool // a flush is scheduled
	midLine bool // standard output does not end in a newline
}

func newConsole(stdout, stderr *os.File) *console {
	return &console{stderr: stderr, shared: isTerminal(stdout) && isTerminal(stderr), stdout: bufio.NewWriterSize(stdout, 32<<10)}
}

// Write writes to standard output.
func (c *console) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.pending {
		c.pending = true
		time.AfterFunc(flushDelay, func() { _ = c.Flush() }) // an error stays in the buffer for the last Flush
	}
	c.midLine = data[len(data)-1] != '\n'
	return c.stdout.Write(data)
}

// Flush empties the buffer, and reports any write that has failed.
func (c *console) Flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending = false
	return c.stdout.Flush()
}

// printLine shows a value on a line of its own.
func (c *console) printLine(text string) {
	c.mu.Lock()
	if c.midLine {
		text = "\n" + text
	}
	c.mu.Unlock()
	fmt.Fprintln(c, strings.TrimSuffix(text, "\n"))
}

// freshLine flushes, and moves a terminal's cursor off a line that a script left unfinished.
func (c *console) freshLine() {
	_ = c.Flush() // as in Write
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.midLine && c.shared {
		c.midLine = false
		fmt.Fprintln(c.stderr)
	}
}

// say writes a line to standard error.
func (c *console) say(text string) {
	c.freshLine()
	fmt.Fprintln(c.stderr, strings.TrimSuffix(text, "\n"))
}

// An errorStream is standard error as a script writes to it.
type errorStream struct{ console *console }

func (e errorStream) Write(data []byte) (int, error) {
	if err := e.console.Flush(); err != nil {
		return 0, err
	}
	return e.console.stderr.Write(data)
}
