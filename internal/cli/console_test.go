package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/errand/errand"
)

// TestOutputArrivingMidLine runs itself on a pseudo-terminal, as a REPL that
// also prints whatever it is sent on file descriptor 3.
func TestOutputArrivingMidLine(t *testing.T) {
	if os.Getenv("BE_THE_REPL") != "" {
		console := newConsole(os.Stdout, os.Stderr)
		host, err := errand.New(errand.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer host.Close()
		go func() { _, _ = io.Copy(console, os.NewFile(3, "background")) }()
		if err := (session{host: host, console: console, ctx: t.Context()}).interact(&input{console: console}, newWatcher(console)); err != nil {
			t.Fatal(err)
		}
		return
	}

	source, background, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	defer background.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // ends an expect that is never met
	defer cancel()
	cmd := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.ExtraFiles = []string{"BE_THE_REPL=1", "NO_COLOR=1"}, []*os.File{source}
	tty, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer tty.Close()
	var unread string
	expect := func(text string) {
		t.Helper()
		for buffer := make([]byte, 4096); !strings.Contains(unread, text); {
			n, err := tty.Read(buffer)
			if unread += string(buffer[:n]); err != nil {
				t.Fatalf("%q never appeared: %v\n%q", text, err, unread)
			}
		}
		_, unread, _ = strings.Cut(unread, text)
	}

	expect(prompt)
	fmt.Fprint(tty, "(* 6")
	expect("(* 6")
	fmt.Fprint(background, "news\nand unfinished")
	expect("\x1b[2K\rnews\r\n" + prompt + "(* 6")
	fmt.Fprint(background, " news\n")
	expect("\x1b[2K\rand unfinished news\r\n" + prompt + "(* 6")
	fmt.Fprint(tty, " 7)\r")
	expect("$1 = 42")
	expect(prompt)
	fmt.Fprint(tty, "\x04")
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}
