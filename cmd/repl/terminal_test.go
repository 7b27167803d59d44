package main

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/errand/errand/internal/scripted"
)

const (
	ctrlC = "\x03"
	ctrlD = "\x04"
	// ready turns on bracketed paste, before each prompt.
	ready = "\x1b[?2004h"
	// wipeLine is what the line editor writes once it is ready for keys.
	wipeLine = "\x1b[2K"
)

// A terminal is the command on a pseudo-terminal.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	tty    *os.File
	screen []byte // all that it has written
	read   int    // how much of that expect has passed
}

func startTerminal(t *testing.T, endpoint *scripted.Endpoint, args ...string) *terminal {
	return startTerminalWith(t, endpoint, nil, args...)
}

func startTerminalWith(t *testing.T, endpoint *scripted.Endpoint, env []string, args ...string) *terminal {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // ends an expect that is never met
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, "TERM=xterm", "ERRAND_BASE_URL=" + endpoint.URL, "ERRAND_MODEL=scripted"}
	cmd.Env = append(cmd.Env, env...)
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 100})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		tty.Close()
	})
	return &terminal{t: t, cmd: cmd, tty: tty}
}

func (term *terminal) press(keys string) {
	if _, err := term.tty.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

// expect waits for each text in turn.
func (term *terminal) expect(texts ...string) {
	term.t.Helper()
	buffer := make([]byte, 4096)
	for _, text := range texts {
		for !bytes.Contains(term.screen[term.read:], []byte(text)) {
			n, err := term.tty.Read(buffer)
			if term.screen = append(term.screen, buffer[:n]...); err != nil {
				term.t.Fatalf("%q never appeared: %v\n%q", text, err, term.screen[term.read:])
			}
		}
		term.read += bytes.Index(term.screen[term.read:], []byte(text)) + len(text)
	}
}

func (term *terminal) expectExit(status int) {
	term.t.Helper()
	if err := term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != status {
		term.t.Errorf("got %v, want exit status %d", err, status)
	}
}

func TestREPL(t *testing.T) {
	term := startTerminal(t, scripted.Serve(t))
	term.expect("errand> ")
	term.press("(define x\r")
	term.expect("...> ")
	term.press("21) (* x 2)\r")
	term.expect("42\r\n", "errand> ")

	term.press("(car x)\r")
	term.expect("car:", "errand> ")
	term.press(")\r")
	term.expect("repl:1", "errand> ")
	term.press("(display (+ x 1))\r")
	term.expect("22\r\n", "errand> ")

	term.press("(abandoned\r")
	term.expect("...> ")
	term.press(ctrlC)
	term.expect("errand> ")

	term.press("(begin (display (* x 3)) (let loop () (loop)))\r")
	term.expect("63")
	term.press(ctrlC)
	term.expect("interrupted", "errand> ")

	const ask = "(begin (display (* x 5)) (string-upcase (read-line)))\r"
	term.press(ask)
	term.expect("105\r\n", wipeLine)
	term.press(ctrlC)
	term.expect("interrupted", "errand> ")
	term.press(ask)
	term.expect("105\r\n", wipeLine)
	term.press("typed\r")
	term.expect(`"TYPED"`, "errand> ")
	term.press(ctrlD)
	term.expectExit(0)
}

func TestCtrlCCancelsADelegationAndNotTheREPL(t *testing.T) {
	asked := make(chan struct{})
	term := startTerminal(t, scripted.ServeFunc(t, func(n int, _ scripted.Request) scripted.Reply {
		if n == 0 {
			close(asked)
			return scripted.Hang()
		}
		return scripted.Say(`(emit "finished")`)
	}))
	term.expect("errand> ")
	term.press("(guard (e (#t 'caught)) (delegate \"wait\"))\r")
	term.expect("turn 1 of 8")
	<-asked
	term.press(ctrlC)
	term.expect("cancelled", "interrupted", "errand> ")
	term.press("(delegate \"again\")\r")
	term.expect(`"finished"`, "errand> ")
	term.press("(exit 3)\r")
	term.expectExit(3)
}

func TestReload(t *testing.T) {
	plugin := filepath.Join(t.TempDir(), "p.lua")
	save := func(body string) {
		if err := os.WriteFile(plugin, []byte(`errand.tool{name = "answer", description = "d", run = function() `+body+` end}`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	save("return 41")
	term := startTerminal(t, scripted.Serve(t), "--plugins", plugin)
	term.expect("errand> ")
	save("return 42")
	term.press("/reload\r")
	term.expect("plugins reloaded", "errand> ")
	save("return return")
	term.press("/reload\r")
	term.expect("p.lua:1", "stay as they were", "errand> ")
	term.press("(answer)\r")
	term.expect("42\r\n", "errand> ")
	term.press(ctrlD)
	term.expectExit(0)
}

func TestCtrlCEndsAScript(t *testing.T) {
	for _, busy := range []string{"(let loop () (loop))", "(read-line)"} {
		term := startTerminal(t, scripted.Serve(t), "-e", `(display "started") `+busy)
		term.expect("started")
		term.press(ctrlC)
		term.expect("interrupted")
		term.expectExit(130)
	}
}

func TestModelTextStaysTextOnATerminal(t *testing.T) {
	const hostile = `\u001b]0;title\u0007\u001b[2J\u009b\u202e`
	term := startTerminal(t, scripted.Serve(t,
		scripted.Say(`(read-file "`+hostile+`a.txt")`), scripted.Say(`(emit "`+hostile+`done")`),
	), "-e", `(delegate "goal")`)
	term.expect("turn 1 of 8", "(read-file", "a.txt", "failed", "turn 2 of 8", "ok, 640 tokens", "done\r\n")
	if screen := string(term.screen); strings.ContainsAny(screen, "\x1b\a\u009b\u202e") {
		t.Errorf("a control character reached the terminal: %q", screen)
	}
	term.expectExit(0)
}
