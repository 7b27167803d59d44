package main

import (
	"bufio"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/errand/errand/internal/scripted"
)

func TestChat(t *testing.T) {
	state, workspace := t.TempDir(), t.TempDir()
	endpoint := scripted.Serve(t,
		scripted.Say(`(write-file "no.txt" "\u001b[2J")`), scripted.Say("As you wish."),
		scripted.Say(`(pin "Be brief.") (worker "Write both")`), scripted.Say(`(write-file "a" "x") (write-file "b" "x") (emit "wrote")`), scripted.Say("Both written."),
		scripted.Say(`(shell "touch no.txt")`), scripted.Say("Back again."), scripted.Say("Fresh."))
	start := func() *terminal {
		return startTerminalWith(t, endpoint, []string{"NO_COLOR=1"}, "agent", "--state", state, "--workspace", workspace)
	}
	term := start()
	exchange := func(keys string, texts ...string) {
		t.Helper()
		term.press(keys)
		term.expect(texts...)
	}
	term.expect("; chat 2", "you> ")
	exchange("two\\\rlines\r", `wants to: (write-file "no.txt" "\u001b[2J")`, "Allow? [y/N] ")
	exchange("use another name\r", "As you wish.", "you> ")
	exchange("go on\r", `start worker, with write-file, append-file, edit-file, on the goal "Write both"`, "Allow? [y/N] ")
	exchange("y\r", "Both written.", "you> ")
	exchange("and a command\r", `(shell "touch no.txt")`, "Allow? [y/N] ")
	exchange(ctrlC, "interrupted", "you> ")
	exchange("/usage\r", "parent", "worker", "total", "you> ")
	exchange("/pins\r", "- Be brief.", "you> ")
	term.press(ctrlD)
	term.expectExit(0)
	if names, _ := filepath.Glob(filepath.Join(workspace, "*")); len(names) != 2 {
		t.Errorf("the workspace has %q", names)
	}

	term = start()
	term.expect("resumed after: and a command", "you> ")
	exchange("/etc/hosts is a path\r", "Back again.", "you> ")
	exchange("/new\r", "; chat 2", "you> ")
	exchange("hello\r", "Fresh.", "you> ")
	requests := endpoint.Requests()
	checkText(t, "the resumed prompt", requests[6].Prompt(), []string{"two\nlines", "the user said no: use another name", "Be brief.", "Both written."}, nil)
	checkText(t, "the new prompt", requests[7].Prompt(), nil, []string{"Be brief.", "Both written."})
}

func TestAKillLosesNothingThatWasAcknowledged(t *testing.T) {
	const script = `(let next ((i 0))
		(delegate "g")
		(remember (format "~a fact ~a" (cadr (command-line)) i))
		(display "done\n" (current-error-port))
		(next (+ i 1)))`
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{"work.scm": script})
	endpoint := scripted.ServeFunc(t, func(int, scripted.Request) scripted.Reply { return scripted.Say("(emit 1)") })
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), binary, args...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "ERRAND_BASE_URL=" + endpoint.URL, "ERRAND_MODEL=scripted"}
		return cmd
	}
	var writers sync.WaitGroup
	for seed, names := range []string{"amber birch cedar", "dune ember fjord"} {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(uint64(seed), 6))
			for name := range strings.FieldsSeq(names) {
				acknowledged := killAfter(t, command("--thread", name, "work.scm", name), 1+random.IntN(30))
				var counts [2]int
				out, err := command("--thread", name, "-e", `(json->string (list (hash-table-ref (usage) "calls") (length (query "`+name+`" 100))))`).Output()
				if err != nil || json.Unmarshal(out, &counts) != nil || min(counts[0], counts[1]) < min(acknowledged, 100) {
					t.Errorf("%d were acknowledged, and the store has %s (%v)", acknowledged, out, err)
				}
			}
		})
	}
	writers.Wait()
}

// killAfter kills a command that has written so many lines of "done", and returns how many it wrote in all.
func killAfter(t *testing.T, cmd *exec.Cmd, lines int) (written int) {
	stderr, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		t.Error("the command did not start")
		return 0
	}
	for scanner := bufio.NewScanner(stderr); scanner.Scan(); {
		if scanner.Text() != "done" {
			t.Error(scanner.Text())
		} else if written++; written == lines {
			_ = cmd.Process.Signal(os.Kill) // Wait shows whether it died
		}
	}
	if err := cmd.Wait(); err == nil || cmd.ProcessState.Exited() {
		t.Errorf("the command was not killed: %v", err)
	}
	return written
}
