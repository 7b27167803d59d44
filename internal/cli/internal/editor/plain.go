package editor

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
)

// plain leaves editing to a terminal that obeys no escape sequences, such as an Emacs buffer.
type plain struct{ lines <-chan string }

func newPlain() plain {
	lines := make(chan string)
	go func() { // a read cannot be interrupted, so Ctrl-C must not wait for one
		defer close(lines)
		for stdin := bufio.NewReader(os.Stdin); ; {
			line, err := stdin.ReadString('\n')
			if err != nil {
				return
			}
			lines <- strings.TrimSuffix(line, "\n")
		}
	}()
	return plain{lines}
}

func (p plain) Line(prompt string, _ Assistant) (string, bool, error) {
	interrupt, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	fmt.Fprint(os.Stderr, prompt)
	err := io.EOF
	select {
	case line, ok := <-p.lines:
		if ok {
			return line, false, nil
		}
	case <-interrupt.Done():
		err = context.Canceled
	}
	fmt.Fprintln(os.Stderr)
	return "", false, err
}

func (plain) Remember(string) {}

func (plain) Write(data []byte) (int, error) { return os.Stderr.Write(data) }

func (plain) Close() error { return nil }
