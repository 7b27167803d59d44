package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
)

// flushDelay is how long output may wait for more. Nobody sees it, and it
// saves a script that prints a lot a system call for every display.
const flushDelay = 10 * time.Millisecond

const eraseLine = "\r\x1b[K"

// A console buffers standard output, and keeps it in order with standard error, out of
// the status line and out of the line being typed. It is safe for concurrent use.
type console struct {
	stderr *os.File
	shared bool // both streams are a terminal

	mu         sync.Mutex
	stdout     *bufio.Writer
	pending    bool      // a flush is scheduled
	midLine    bool      // standard output does not end in a newline
	errMidLine bool      // nor does standard error
	hasStatus  bool      // the cursor is at the end of the status line
	editor     io.Writer // nil unless the user is typing
	held       []byte    // the start of a line for the editor, which would wipe it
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
	if c.editor != nil && c.shared {
		return c.writeAbove(data)
	}
	c.eraseStatus()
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

// say writes a line to standard error.
func (c *console) say(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.freshLine()
	_, _ = c.writeError([]byte(strings.TrimSuffix(text, "\n") + "\n")) // there is nowhere to report it
}

// setStatus shows a line that the next output replaces, or with "" removes it.
func (c *console) setStatus(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if line == "" {
		c.eraseStatus()
	} else if c.editor == nil && !c.errMidLine && (!c.midLine || !c.shared) {
		_ = c.stdout.Flush() // as in Write
		fmt.Fprint(c.stderr, eraseLine+line)
		c.hasStatus = true
	}
}

// yield gives the cursor's line to an editor, which then shows all output, until done is called.
func (c *console) yield(editor io.Writer) (done func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.freshLine()
	if c.errMidLine {
		_, _ = c.writeError([]byte("\n")) // as in say
	}
	c.editor = editor
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		held := c.held
		c.editor, c.held = nil, nil
		_, _ = c.writeError(held) // as in say
	}
}

// The methods below need the lock.

// freshLine flushes, and moves a terminal's cursor off a line that a script left unfinished.
func (c *console) freshLine() {
	c.eraseStatus()
	_ = c.stdout.Flush() // as in Write
	if c.midLine && c.shared {
		c.midLine, c.errMidLine = false, false
		fmt.Fprintln(c.stderr)
	}
}

func (c *console) eraseStatus() {
	if c.hasStatus {
		c.hasStatus = false
		fmt.Fprint(c.stderr, eraseLine)
	}
}

func (c *console) writeError(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	if c.editor != nil {
		return c.writeAbove(data)
	}
	c.eraseStatus()
	c.errMidLine = data[len(data)-1] != '\n'
	return c.stderr.Write(data)
}

func (c *console) writeAbove(data []byte) (n int, err error) {
	c.held = append(c.held, data...)
	if end := bytes.LastIndexByte(c.held, '\n') + 1; end > 0 {
		_, err = c.editor.Write(c.held[:end])
		c.held = c.held[end:]
	}
	return len(data), err
}

// An errorStream is standard error as a script writes to it.
type errorStream struct{ console *console }

func (e errorStream) Write(data []byte) (int, error) {
	e.console.mu.Lock()
	defer e.console.mu.Unlock()
	if err := e.console.stdout.Flush(); err != nil {
		return 0, err
	}
	return e.console.writeError(data)
}
