package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/errand/errand/internal/scripted"
)

const up = "\x1b[A"

// enter types a line at a fresh prompt, and waits for each text and the next prompt.
func (term *terminal) enter(keys string, texts ...string) {
	term.t.Helper()
	term.press(keys + "\r")
	term.expect(texts...)
	term.expect(ready, "errand> ")
}

func startREPL(t *testing.T, endpoint *scripted.Endpoint, env []string, args ...string) *terminal {
	term := startTerminalWith(t, endpoint, append(env, "NO_COLOR=1"), args...)
	term.expect("errand> ")
	return term
}

func TestCompletion(t *testing.T) {
	workspace := t.TempDir()
	if err := os.WriteFile(filepath.Join(workspace, "my notes.md"), []byte("14 March"), 0o600); err != nil {
		t.Fatal(err)
	}
	term := startREPL(t, scripted.Serve(t), nil, "--workspace", workspace)
	term.enter("(define my-own-name 7)")
	for _, test := range []struct{ keys, want string }{
		{"(+ my-ow", "(+ my-own-name"},
		{"(delegate \"g\"\r#:pe", "#:persona "},
		{`(delegate "g" #:persona "res`, `"researcher`},
		{`(delegate "g" "grep,read-f`, `"grep,read-file`},
		{`(read-file "my n`, `"my notes.md`},
		{"(string-pad-\t", "string-pad-right"},
		{"(delegate ", "(delegate goal"},
		{"/tr", "/trace"},
	} {
		term.press(test.keys + "\t")
		term.expect(test.want)
		term.press(ctrlC)
		term.expect(ready, "errand> ")
	}
	if n := strings.Count(string(term.screen), "string-pad-right"); n != 1 {
		t.Errorf("two Tabs listed the choices %d times", n)
	}
}

func TestHistoryOutlastsTheREPL(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state")
	first, second := startREPL(t, scripted.Serve(t), nil, "--state", state), startREPL(t, scripted.Serve(t), nil, "--state", state)
	first.enter("(string-length ; a comment\r\"a\rb\")", "$1 = 3")
	second.enter("(* 6 7)", "$1 = 42")
	first.enter(up, "$2 = 3")
	first.enter("(read-line)\rnot a form", `$3 = "not a form"`)

	third := startREPL(t, scripted.Serve(t), nil, "--state", state)
	third.enter(up+up+up, "$1 = 42")
	third.enter("\x12comment", "$2 = 3")
	path := filepath.Join(state, "history")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the history is not private: %v, %v", info, err)
	}
}

func TestAnAbandonedFormCanBeRecalled(t *testing.T) {
	term := startREPL(t, scripted.Serve(t), nil)
	term.press("(* 6\r7")
	term.expect("...> 7")
	term.press(ctrlC)
	term.expect(ready, "errand> ")
	term.enter(up+")", "(* 6↵7", "$1 = 42")
}

func TestPaste(t *testing.T) {
	term := startREPL(t, scripted.Serve(t), nil)
	term.press("\x1b[200~(define (f)\r\n\t\"a\tb\")\r\n(string->list (f))\r\n\x1b[201~")
	term.expect("(string->list (f))", ready, "...> ") // nothing runs before Enter
	term.enter("(+ 1 2)", `$1 = (#\a #\tab #\b)`, "$2 = 3")
	term.enter(up, `$3 = (#\a #\tab #\b)`, "$4 = 3")
	term.enter("(string->list\r\t\"c\td\")\r(+ $2 $4)", `$5 = (#\c #\tab #\d)`, "$6 = 6") // without brackets

	before := len(term.screen)
	term.enter("(string-length \"\")\x02\x02\x1b[200~"+strings.Repeat("é\t", 1000)+"\x1b[201~!", "$7 = 2001")
	if drawn := len(term.screen) - before; drawn > 50_000 {
		t.Errorf("a long pasted line took %d bytes to draw", drawn)
	}
}

func TestResultsFitTheScreenAsItIsResized(t *testing.T) {
	term := startREPL(t, scripted.Serve(t), nil)
	term.enter("(iota 20 10)", "$1 = (10 11", "28 29)")
	term.press("(iota 1000000")
	term.expect("(iota 1000000")
	if err := pty.Setsize(term.tty, &pty.Winsize{Rows: 6, Cols: 30}); err != nil {
		t.Fatal(err)
	}
	term.enter(" 10)", "$2 =\r\n(10 11 12 13 14 15 16 17 18 19\r\n 20 21 22 23 24 25 26 27 28 29\r\n; clipped")
	term.enter("(length $2)", "$3 = 1000000")
	term.enter("(values 'a 'b)", "$4 = a", "$5 = b")
}

func TestStatusTicksWhileTheModelThinks(t *testing.T) {
	term := startREPL(t, scripted.Serve(t, scripted.Say(`(read-file "a.txt")`), scripted.Hang()), nil)
	term.press("(delegate \"wait\")\r")
	const status = "turn 2 of 8, 1 tool call, 320 tokens, "
	term.expect(`; (read-file "a.txt")`, status, status, status, status)
	term.press(ctrlC)
	term.expect("\r\x1b[K; cancelled", "interrupted", "errand> ")
}

func TestFanOutShowsABar(t *testing.T) {
	done := scripted.Say(`(emit "done")`)
	term := startREPL(t, scripted.Serve(t, done, done, done, scripted.Hang()), nil)
	term.enter(`(delegate-all '("a" "b"))`, "░ 0 of 2", "; 2 runs, 0 tool calls, 640 tokens", `$1 = ("done" "done")`)
	term.press("(delegate-all '(\"a\" \"b\"))\r")
	term.expect("█░", "1 of 2")
	term.press(ctrlC)
	term.expect("interrupted", "errand> ")
}

func TestTraceAndResultsAreHarmless(t *testing.T) {
	const hostile = "\x1b]0;title\a\u009b\u202e"
	term := startREPL(t, scripted.Serve(t, scripted.Say("(+ 40 2) ; "+hostile+serviceKey), scripted.Say(`(emit "done")`)),
		[]string{"ERRAND_API_KEY=" + serviceKey})
	if err := os.WriteFile(filepath.Join(term.cmd.Dir, "a.txt"), []byte("one\n"+hostile), 0o600); err != nil {
		t.Fatal(err)
	}
	const visible = `\x1b;]0;title\x7;\x9b;\x202e;`
	term.enter("/trace", "nothing has been delegated")
	term.enter(`(delegate "the goal")`, `"done"`)
	term.enter("/trace", "=== turn 1", "--- system", "the goal", "--- reply", visible+"[redacted]", "=== turn 2", "as above", "42", "=== ok")
	term.enter(`(read-file "a.txt")`, "\"one\r\n"+visible)
	term.enter(`(error $2)`, `\x202e;`)
	checkText(t, "the screen", string(term.screen), nil, []string{serviceKey, "\x1b]", "\a", "\u009b", "\u202e", "\x1b[0m"})
}

func TestCommands(t *testing.T) {
	term := startREPL(t, scripted.Serve(t), nil)
	term.enter("/help", "/reload", "/trace", "Ctrl-D")
	term.enter("/help delegate", "(delegate goal")
	term.enter(`(apropos "exact prompts")`, "/trace")
	term.enter("/nothing (", "/nothing is not a command")
	term.enter("/trace it", "usage: /trace")
	term.enter("/", "$1 = #<procedure />")
}

func TestColourFollowsTheTerminal(t *testing.T) {
	term := startTerminal(t, scripted.Serve(t))
	term.expect("\x1b[32merrand> ")
	term.press("(é (b)")
	term.expect("(é \x1b[7m(\x1b[0mb)")

	term = startTerminalWith(t, scripted.Serve(t, scripted.Say(`(emit "done")`)), []string{"TERM=dumb"})
	term.expect("errand> ")
	term.press("(abandoned\r")
	term.expect("...> ")
	term.press(ctrlC)
	term.expect("errand> ")
	term.press("(delegate \"goal\")\r")
	term.expect("; turn 1 of 8", `$1 = "done"`, "errand> ")
	term.press(ctrlD)
	term.expectExit(0)
	if strings.Contains(string(term.screen), "\x1b") {
		t.Errorf("a dumb terminal got an escape sequence: %q", term.screen)
	}
}
