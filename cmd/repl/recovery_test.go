package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/errand/errand/internal/scripted"
)

// A crashSite is a workspace and a store whose command can be killed from the endpoint's side.
type crashSite struct {
	t        *testing.T
	dir      string
	endpoint *scripted.Endpoint

	mu      sync.Mutex
	process *os.Process
}

// newCrashSite serves reply, given the turn from 1.
func newCrashSite(t *testing.T, reply func(site *crashSite, turn int, r scripted.Request) scripted.Reply) *crashSite {
	site := &crashSite{t: t, dir: t.TempDir()}
	site.endpoint = scripted.ServeFunc(t, func(_ int, r scripted.Request) scripted.Reply { return reply(site, len(r.Messages)/2, r) })
	return site
}

func (s *crashSite) kill() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.process.Kill() // it may have ended
}

// run returns all that the command printed.
func (s *crashSite) run(args ...string) string {
	cmd := exec.CommandContext(s.t.Context(), binary, args...)
	var out strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, &out, &out
	cmd.Env = []string{"HOME=" + s.dir, "PATH=" + os.Getenv("PATH"), "ERRAND_BASE_URL=" + s.endpoint.URL, "ERRAND_MODEL=m", "ERRAND_API_KEY=sk-0123456789abcdefghij"}
	s.mu.Lock()
	err := cmd.Start()
	s.process = cmd.Process
	s.mu.Unlock()
	if err != nil {
		s.t.Fatal(err)
	}
	_ = cmd.Wait() // its output tells
	return out.String()
}

func (s *crashSite) statuses() (statuses []string) {
	var runs []struct{ Status string }
	if out := s.run("runs", "--json"); json.Unmarshal([]byte(out), &runs) != nil {
		s.t.Fatal(out)
	}
	for _, r := range runs {
		statuses = append(statuses, r.Status)
	}
	return statuses
}

func TestAKillAtAnyPointRepeatsNoWriteAndLosesNoTurn(t *testing.T) {
	const appends, turns = 3, 5
	for seed := range 100 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 8))
			at, delay := 1+random.IntN(turns), time.Duration(random.IntN(2500))*time.Microsecond
			var once sync.Once
			killed := make(chan struct{})
			site := newCrashSite(t, func(site *crashSite, turn int, _ scripted.Request) scripted.Reply {
				if turn == at {
					once.Do(func() { time.AfterFunc(delay, func() { site.kill(); close(killed) }) })
				}
				switch turn {
				case 1:
					return scripted.Say(`(define (log turn) (for-each (lambda (i) (guard (e (#t #f)) (append-file "log" (format "~a.~a" turn i)))) (iota 3))) (log 1)`)
				case turns:
					return scripted.Say(`(emit (if (procedure? log) "finished" "lost"))`)
				}
				return scripted.Say(fmt.Sprintf(`(read-file "log") (log %d)`, turn))
			})
			const script = `(delegate "g" "append-file,read-file" #:key "k")`
			site.run("-e", script)
			<-killed
			before := site.endpoint.Requests()
			again := []string{"runs", "resume", "last"}
			if seed%2 == 0 || len(site.statuses()) == 0 { // it was killed before it had done anything
				again = []string{"-e", script}
			}
			if out := site.run(again...); out != "finished\n" {
				t.Fatal(out)
			}
			for _, r := range site.endpoint.Requests()[len(before):] {
				if len(r.Messages) < len(before[len(before)-1].Messages) {
					t.Errorf("turn %d had finished, and was asked again", len(r.Messages)/2)
				}
			}
			data, _ := os.ReadFile(filepath.Join(site.dir, "log"))
			lines, unknown := strings.Fields(string(data)), strings.Count(site.run("runs", "show", "last"), "outcome is unknown")
			if len(slices.Compact(slices.Sorted(slices.Values(lines)))) != len(lines) || len(lines)+unknown < appends*(turns-1) || unknown > 1 {
				t.Errorf("with %d unknown outcomes, the log has %q", unknown, lines)
			}
		})
	}
}

func TestAWriteThatDidNotFinishIsReportedAndNotRepeated(t *testing.T) {
	site := newCrashSite(t, func(site *crashSite, turn int, _ scripted.Request) scripted.Reply {
		if turn > 1 {
			return scripted.Say(`(emit "told")`)
		}
		go func() {
			for _, err := os.Stat(filepath.Join(site.dir, "log")); err != nil; _, err = os.Stat(filepath.Join(site.dir, "log")) {
				time.Sleep(time.Millisecond)
			}
			site.kill()
		}()
		return scripted.Say(`(shell "echo once >> log; sleep 30")`)
	})
	site.run("-e", `(await (spawn "g" "shell" #:name "job"))`)
	if got := site.statuses(); !slices.Equal(got, []string{"interrupted"}) {
		t.Errorf("got %q", got)
	}
	out := site.run("runs", "resume", "job")
	requests := site.endpoint.Requests()
	if data, _ := os.ReadFile(filepath.Join(site.dir, "log")); out != "told\n" || string(data) != "once\n" || len(requests) != 2 {
		t.Errorf("got %q with the log %q", out, data)
	}
	checkText(t, "the prompt", requests[1].Prompt(), []string{"its outcome is unknown"}, nil)
}

func TestSomeRunsAreNotResumed(t *testing.T) {
	for file, want := range map[string]string{"plain": "set aside", "sk-0123456789abcdefghij": "lost a secret to redaction"} {
		site := newCrashSite(t, func(site *crashSite, turn int, _ scripted.Request) scripted.Reply {
			if turn == 1 {
				return scripted.Say(`(define text (read-file "a")) (write-file "b" "x")`)
			}
			site.kill()
			return scripted.Hang()
		})
		writeFiles(t, site.dir, map[string]string{"a": file})
		out := site.run("-e", `(delegate "g" #:persona "worker")`)
		for i := 0; out == "" && i < 5; i++ {
			out = site.run("runs", "resume", "last")
		}
		if checkText(t, "the output", out, []string{want}, nil); !slices.Equal(site.statuses(), []string{"error"}) {
			t.Errorf("got %q", site.statuses())
		}
		checkText(t, "the transcript", site.run("runs", "show", "last", "--json"), []string{"read-file"}, []string{"sk-0123"})
	}
}

func TestAnOrchestratorResumesWithItsChildren(t *testing.T) {
	var once sync.Once
	site := newCrashSite(t, func(site *crashSite, turn int, r scripted.Request) scripted.Reply {
		switch {
		case strings.Contains(r.Prompt(), "GOAL:\nchild"):
			return scripted.Say(`(emit "from the child")`)
		case turn == 1:
			return scripted.Say(`(define r (spawn "child")) (await r)`)
		}
		once.Do(site.kill)
		return scripted.Say(`(emit (await r))`)
	})
	writeFiles(t, site.dir, map[string]string{"c.toml": "runs.max_spawn_depth = 2"})
	site.run("--config", "c.toml", "-e", `(delegate "g" #:name "boss")`)
	if out := site.run("runs", "resume", "boss", "--config", "c.toml"); out != "from the child\n" || len(site.endpoint.Requests()) != 4 {
		t.Errorf("got %q after %d requests", out, len(site.endpoint.Requests()))
	}
}

func TestSubagentsAtTheREPL(t *testing.T) {
	release := make(chan struct{})
	endpoint := scripted.ServeFunc(t, func(_ int, r scripted.Request) scripted.Reply {
		switch {
		case strings.Contains(r.Prompt(), "GOAL:\nand then"):
			return scripted.Say(`(emit "a follow-up")`)
		case strings.Contains(r.Prompt(), "GOAL:\nhang"):
			return scripted.Hang()
		}
		<-release
		return scripted.Say(`(emit "first answer")`)
	})
	state, workspace := t.TempDir(), t.TempDir()
	term := startREPL(t, endpoint, nil, "--state", state, "--workspace", workspace)
	term.enter(`(spawn "look" #:name "survey")`, "#<run 1 survey agent:researcher:subagent:")
	term.press("(+ 40 ")
	term.expect("(+ 40 ")
	close(release)
	term.expect(`Subagent 1 survey ended: ok. Result: "first answer"`, "errand runs show", "errand> (+ 40 ")
	term.enter("2)", "42")
	term.enter(`(spawn "hang")`)
	term.enter("/subagents", `1 survey: ok, researcher`, `"look"`, "2: ")
	term.enter("/subagents log sur", "--- 1: reply", `(emit "first answer")`)
	term.enter("/subagents info 1", "provider", "320 tokens")
	term.enter("/agents", "worker on scripted")
	term.enter("/tools", "(read-file path")
	term.enter("/stop", "stopped 1 run")
	term.press("/focus survey\r")
	term.expect("survey> ")
	term.press("and then\r")
	term.expect("a follow-up", "survey> ")
	term.enter("/unfocus")
	term.enter(`(begin (spawn "hang" #:name "lost") (sleep 0.2))`)
	if err := term.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	term.expectExit(-1)

	term = startTerminalWith(t, endpoint, []string{"NO_COLOR=1"}, "--state", state, "--workspace", workspace)
	term.expect("lost ended: interrupted", "errand runs resume")
	checkText(t, "the screen", string(term.screen), nil, []string{"survey"})
}
