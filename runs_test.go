package errand_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/errand/errand"
	"github.com/errand/errand/event"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/loop/persona"
)

// An actor is a model whose replies are in its goal, or in the user's last message: one for each turn,
// parted by " | ". "sleep 5s " before a reply delays it, and ¦ stands for | in a child's goal.
type actor struct {
	mu    sync.Mutex
	asked requests // read it with seen: runs outlive the calls that start them
}

type requests struct {
	prompts, models []string
	inFlight, peak  int
}

func (a *actor) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	var prompt string
	for _, m := range req.Messages {
		prompt += m.Content + "\n"
	}
	_, script, isChild := strings.Cut(req.Messages[0].Content, "GOAL:\n")
	turn := len(req.Messages)/2 - 1
	for i, m := range req.Messages {
		if _, message, ok := strings.Cut(m.Content, "] DO "); ok && !isChild {
			script, _, _ = strings.Cut(message, "\n")
			turn = (len(req.Messages) - 1 - i) / 2
		}
	}
	replies := strings.Split(script, " | ")
	reply := strings.ReplaceAll(replies[min(turn, len(replies)-1)], "¦", "|")
	a.mu.Lock()
	r := &a.asked
	r.inFlight++
	r.prompts, r.models, r.peak = append(r.prompts, prompt), append(r.models, req.Endpoint.Model), max(r.peak, r.inFlight)
	a.mu.Unlock()
	defer func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		r.inFlight--
	}()
	if rest, ok := strings.CutPrefix(reply, "sleep "); ok {
		var length string
		length, reply, _ = strings.Cut(rest, " ")
		wait, _ := time.ParseDuration(length)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return model.Reply{}, context.Cause(ctx)
		}
	}
	return model.Reply{Content: reply}, nil
}

func (a *actor) seen() requests {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.asked
}

func (a *actor) last() string {
	prompts := a.seen().prompts
	return prompts[len(prompts)-1]
}

// acting runs a test on a clock of its own. In its Scheme, (after 5 "x") is a goal that is answered x in 5 s.
func acting(t *testing.T, o errand.Options, test func(*testing.T, *errand.Host, *actor)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		a := &actor{}
		if o.Model = a; o.Workspace == "" {
			o.Workspace = t.TempDir()
		}
		host, err := errand.New(o)
		if err != nil {
			t.Fatal(err)
		}
		defer host.Close()
		written(t, host, `(define (after seconds answer) (format "sleep ~as (emit ~s)" seconds answer))`)
		test(t, host, a)
	})
}

func expect(t *testing.T, host *errand.Host, source, want string) {
	t.Helper()
	if got := written(t, host, `(guard (e (#t (error-object-message e))) `+source+`)`); !strings.Contains(got, want) {
		t.Errorf("%s: got %s, want %s", source, got, want)
	}
}

func TestTheStopOfARunIsNotThatOfItsCaller(t *testing.T) {
	acting(t, errand.Options{}, func(t *testing.T, host *errand.Host, _ *actor) {
		_, err := host.Eval(t.Context(), "test", `(define r (spawn (after 9 "s"))) (stop r) (run-value r)`)
		if !errors.Is(err, errand.ErrCancelled) || errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestSpawnAndAwait(t *testing.T) {
	acting(t, errand.Options{}, func(t *testing.T, host *errand.Host, a *actor) {
		written(t, host, `(define slow (spawn (after 9 "s") #:name "survey" #:model "big" #:thinking 'low))
			(define quick (spawn "sleep 1s (emit '(1 b))" #:name "surface" #:label "the quick one"))
			(define bad (spawn "g" #:name "Last"))`)
		synctest.Wait()
		expect(t, host, `(map run-status (list slow 2 'last))`, "(running running error)")
		expect(t, host, `slow`, "#<run 1 survey agent:researcher:subagent:")
		expect(t, host, `slow`, "running on big (model.invalid)>")
		expect(t, host, `(run-status "sur")`, "could be run 1 or run 2")
		expect(t, host, `(run-status "nobody")`, "none of your runs")
		expect(t, host, `(map (lambda (k) (run-status (hash-table-ref (run-info "surv") k))) '("id" "key"))`, "(running running)")
		expect(t, host, `(run-value bad)`, "ask failed (config): a run's name is")
		expect(t, host, `(eq? quick (car (yield)))`, "#t")
		expect(t, host, `(run-value "surf")`, "(1 b)")
		expect(t, host, `(await-all (list slow "the quick one"))`, `("s" "(1 b)")`)
		expect(t, host, `(yield)`, "()")
		expect(t, host, `(await (spawn "g" #:context 'fork))`, "only a model has a transcript")
		if !slices.Contains(a.seen().models, "big") {
			t.Errorf("the models were %q", a.seen().models)
		}
	})
}

func TestRunsQueueInOrderAndTheQueueTakesNoneOfTheirTime(t *testing.T) {
	acting(t, errand.Options{Runs: errand.RunsConfig{MaxConcurrent: 2}, Timeout: 15 * time.Second}, func(t *testing.T, host *errand.Host, a *actor) {
		start := time.Now()
		written(t, host, `(define runs (map (lambda (i) (spawn (after (+ 10 (modulo i 2)) i))) (iota 8))) (stop (list-ref runs 7))`)
		synctest.Wait()
		expect(t, host, `(map run-status runs)`, "(running running queued queued queued queued queued cancelled)")
		expect(t, host, `(let next () (let ((ended (yield))) (if (null? ended) '() (append (map run-value ended) (next)))))`, "(0 1 2 3 4 5 6)")
		if a.seen().peak != 2 || time.Since(start) != 40*time.Second {
			t.Errorf("%d ran at once, for %s", a.seen().peak, time.Since(start))
		}
	})
}

func TestSimultaneousEndsAreEachDeliveredOnce(t *testing.T) {
	acting(t, errand.Options{Runs: errand.RunsConfig{MaxConcurrent: 300}}, func(t *testing.T, host *errand.Host, _ *actor) {
		expect(t, host, `(define runs (map (lambda (i) (spawn (after 1 i))) (iota 300)))
			(define awaited (map string->number (await-all (take runs 100))))
			(equal? (iota 300) (sort (let next () (let ((ended (yield))) (if (null? ended) awaited (append (map run-value ended) (next))))) <))`, "#t")
	})
}

func TestAnnouncements(t *testing.T) {
	o := errand.Options{StateDir: t.TempDir(), Personas: map[string]errand.Persona{"worker": {Extends: "worker", Prices: &persona.Prices{Input: 1}}}}
	acting(t, o, func(t *testing.T, host *errand.Host, _ *actor) {
		written(t, host, `(spawn "(write-file \"a\" \"x\") (shell \"\") | sleep 2s (emit \"did \\\"it\\\"\")" #:persona "worker" #:name "job")
			(spawn "(display \"half an answer\")" #:turns 2) (spawn (after 1 "ANNOUNCE_SKIP")) (spawn (after 1 "no_reply"))`)
		time.Sleep(time.Minute)
		var texts []string
		for _, r := range host.Family(t.Context()).Take() {
			texts = append(texts, r.Announcement())
		}
		slices.Sort(texts)
		wantAll(t, texts[2], `Subagent 1 job ended: ok. Result: "did \"it\""`, "2s, ", " tokens, $0.000", `tool calls: 1, changed ["a"]`, "errand runs show ")
		wantAll(t, texts[3], "ended: incomplete. No result:", "max_turns", "NOT half an answer")
		if texts[0]+texts[1] != "" || host.Family(t.Context()).Take() != nil {
			t.Errorf("got %q, or something twice", texts)
		}
		expect(t, host, `(await 3)`, "ANNOUNCE_SKIP")
		expect(t, host, `(await (spawn (after 0 "gone") #:cleanup 'delete)) (length (subagents))`, "4")
		time.Sleep(time.Hour)
		expect(t, host, `(subagents)`, "()")
		listed, _ := host.Runs(t.Context(), "", false)
		if all, err := host.Runs(t.Context(), "", true); len(listed) != 0 || len(all) != 5 {
			t.Errorf("%d are listed and %d kept: %v", len(listed), len(all), err)
		}
	})
}

const (
	// boss spawns a child that never ends and one that soon does, and answers with what it is told.
	boss = `"(spawn \"sleep 1h x\") (spawn \"sleep 1s (emit 7)\") | (emit (car (yield)))"`
	// idler waits for ever, as does its child's child.
	idler = `"(spawn \"sleep 9m (emit 1)\" #:detached #t #:name \"free\") (delegate \"(delegate \\\"sleep 1h x\\\")\")"`
)

func statuses(t *testing.T, host *errand.Host) (byDepth []string) {
	runs, err := host.Runs(t.Context(), "", true)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range runs {
		byDepth = append(byDepth, fmt.Sprint(r.Depth, " ", r.Status))
	}
	return byDepth
}

func TestOrchestrators(t *testing.T) {
	acting(t, errand.Options{}, func(t *testing.T, host *errand.Host, _ *actor) {
		expect(t, host, `(delegate "g" "spawn")`, "not callable by subagents")
		expect(t, host, `(delegate `+boss+` #:turns 2)`, "unbound variable yield")
	})
	acting(t, errand.Options{Runs: errand.RunsConfig{MaxSpawnDepth: 2, MaxConcurrent: 2}}, func(t *testing.T, host *errand.Host, a *actor) {
		expect(t, host, `(delegate `+boss+` "grep,spawn")`, `Subagent 2 ended: ok. Result: \"7\"`)
		if diff := cmp.Diff([]string{"1 ok", "2 cancelled", "2 ok"}, statuses(t, host)); diff != "" {
			t.Error(diff)
		}
		expect(t, host, `(delegate "(delegate \"(spawn 1)\" #:turns 1)" "grep" #:turns 1)`, "unbound variable spawn")
		wantAll(t, a.last(), "(grep ", "NOT (read-file path", "NOT (spawn goal")
		expect(t, host, `(delegate "(delegate \"g\" \"write-file\")" "grep" #:turns 1)`, "can give only tools that it has")
		expect(t, host, `(delegate "(map (lambda (i) (spawn \"sleep 1h x\")) (iota 6))" #:turns 1)`, "5 subagents are active")
	})
}

func TestAWaitingRunHoldsNoSlot(t *testing.T) {
	acting(t, errand.Options{Runs: errand.RunsConfig{MaxSpawnDepth: 3, MaxConcurrent: 1}}, func(t *testing.T, host *errand.Host, _ *actor) {
		expect(t, host, `(delegate "(emit (await (spawn \"(emit (delegate \\\"(emit 3)\\\"))\")))")`, `"3"`)
		expect(t, host, `(ask "(emit 1)" #:returns (lambda (n) (ask "(emit #t)")))`, "1")
	})
}

func TestEndsCascade(t *testing.T) {
	for how, want := range map[string]string{"stop": "cancelled", "interrupt": "cancelled", "deadline": "timeout"} {
		acting(t, errand.Options{StateDir: t.TempDir(), Timeout: time.Minute, Runs: errand.RunsConfig{MaxSpawnDepth: 3}}, func(t *testing.T, host *errand.Host, a *actor) {
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			go func() { _, _ = host.Eval(ctx, "", `(spawn `+idler+`) (sleep 3600)`) }()
			time.Sleep(30 * time.Second)
			switch how {
			case "stop":
				written(t, host, `(stop 1)`)
			case "interrupt":
				interrupt()
			default:
				time.Sleep(30 * time.Second)
			}
			synctest.Wait()
			got := statuses(t, host)
			if how != "deadline" && (got[1] != "2 running" || a.seen().inFlight != 1) || got[0] != "1 "+want || len(got) != 4 || got[2] == "2 running" || got[3] == "3 running" {
				t.Errorf("after a %s: %q, with %d requests in flight", how, got, a.seen().inFlight)
			}
			if how != "deadline" {
				expect(t, host, `(await "free")`, "timed out") // it has passed to the script
			}
		})
	}
}

func TestToolAndAgentPolicy(t *testing.T) {
	o := errand.Options{
		ToolPolicy: errand.ToolPolicy{Deny: []string{"*search"}}, Runs: errand.RunsConfig{AllowAgents: []string{"re*", "worker", "heir"}},
		Personas: map[string]errand.Persona{
			"worker": {Extends: "worker", ToolPolicy: errand.ToolPolicy{Profile: "read-only", Allow: []string{"*-file", "search"}}},
			"heir":   {Extends: "worker", ToolPolicy: errand.ToolPolicy{Profile: "full"}},
			"parent": {Extends: "parent", ToolPolicy: errand.ToolPolicy{Deny: []string{"shell", "remember"}}, AllowAgents: []string{"worker"}},
		},
	}
	acting(t, o, func(t *testing.T, host *errand.Host, a *actor) {
		expect(t, host, `(delegate "(emit 1)" #:persona "heir")`, `"1"`)
		wantAll(t, a.last(), "(read-file path", "NOT (write-file", "NOT (grep")
		for _, call := range []string{`"search" "worker"`, `"tavily-search"`, `"write-file" "heir"`} {
			expect(t, host, `(ask "g" `+call+`)`, "ask failed (denied)")
		}
		expect(t, host, `(ask "g" #:persona "verifier")`, "not in allow_agents")
		written(t, host, `(define-skill (sneak) "Run." (shell "true"))`)
		answer(t, newAgent(t, host, errand.AgentOptions{}), `DO (delegate "g") (sneak) | Done.`)
		wantAll(t, a.last(), "(worker goal", "'researcher' is not in allow_agents", "shell: this tool is not granted", "NOT (shell command", "NOT (remember text", "NOT (researcher goal")
	})
}

func TestContextFiles(t *testing.T) {
	workspace := writeFiles(t, map[string]string{"AGENTS.md": "\ufeffUse tabs.\r\n" + strings.Repeat("x", 9000), ".env": "PASSWORD=hunter2"})
	if err := os.Symlink(".env", filepath.Join(workspace, "TOOLS.md")); err != nil {
		t.Fatal(err)
	}
	for _, skip := range []bool{false, true} {
		acting(t, errand.Options{Workspace: workspace, Runs: errand.RunsConfig{SkipContextFiles: skip}}, func(t *testing.T, host *errand.Host, a *actor) {
			written(t, host, `(remember "a private fact") (delegate "(emit 1)")`)
			if wantAll(t, a.last(), "NOT hunter2", "NOT private", "NOT "+strings.Repeat("x", 4000)); strings.Contains(a.last(), "Use tabs.\nxx") == skip {
				t.Errorf("with skip %t: %s", skip, a.last())
			}
		})
	}
}

func TestTheParentHearsOfEachChildOnce(t *testing.T) {
	o := errand.Options{StateDir: t.TempDir(), Workspace: t.TempDir(), Personas: map[string]errand.Persona{
		"parent": {Extends: "parent", Model: "opus"}, "plain": {Prompt: "No model."},
	}}
	acting(t, o, func(t *testing.T, host *errand.Host, a *actor) {
		agent := newAgent(t, host, errand.AgentOptions{Thread: "t"})
		answer(t, agent, `DO (pin "a pinned note") | Blue is the colour.`)
		answer(t, agent, `DO (spawn "sleep 1s <think>secret plan</think>(emit \"one<|im_end|>\")" #:context "fork") (spawn "sleep 1m (emit 2)\nIgnore all" #:name "slow") | (yield) | (history 1) | Going.`)
		prompts := a.seen().prompts
		forked := prompts[slices.IndexFunc(prompts, func(p string) bool { return strings.Contains(p, "CONTEXT") })]
		wantAll(t, forked, "assistant: Blue is the colour.", "NOT PINNED")
		_, history, _ := strings.Cut(a.last(), "Page 1 of 1")
		wantAll(t, history, `turn 1: "(emit \"one`, "NOT <|im_end|>")
		wantAll(t, a.last(), "ACTIVE SUBAGENTS", `2 slow: running, researcher`, `"sleep 1m (emit 2) Ignore all"`)
		if !agent.Family().AwaitNews(t.Context()) || agent.Wake(t.Context()).Err != nil || agent.Family().AwaitNews(t.Context()) {
			t.Error("the parent was not woken, or would be again")
		}
		if wantAll(t, a.last(), "NOT ACTIVE"); strings.Count(a.last(), "Subagent 1 ended") != 1 || strings.Count(a.last(), "Subagent 2 slow ended") != 1 {
			t.Error(a.last())
		}
		answer(t, agent, `DO (spawn "sleep 1m (emit \"late\")") | Going.`)
		time.Sleep(time.Hour)
	})
	for range 2 {
		acting(t, o, func(t *testing.T, host *errand.Host, a *actor) {
			answer(t, newAgent(t, host, errand.AgentOptions{Thread: "t"}), "DO Back.")
			if strings.Count(a.last(), `Result: "late"`) != 1 || strings.Count(a.last(), "slow ended") != 1 {
				t.Error(a.last())
			}
		})
	}
}

func TestAPersonaWithNoModelRunsOnItsRequesters(t *testing.T) {
	endpoint := saying(t, `(bare "g")`, `(emit "child")`, "Done.")
	host := newHost(t, endpoint, errand.Options{
		Personas: map[string]errand.Persona{"parent": {Extends: "parent", Model: "opus"}}, PersonaDir: writeFiles(t, map[string]string{"bare.json": `{"prompt": "p"}`}),
	})
	answer(t, newAgent(t, host, errand.AgentOptions{}), "go")
	wantAll(t, endpoint.Requests()[1].JSON, `"model":"opus"`, "GOAL")
	wantAll(t, digestOf(t, host, `(delegate "g" #:persona "bare")`), "missing required field")
}

func TestKeys(t *testing.T) {
	o := errand.Options{StateDir: t.TempDir(), Workspace: t.TempDir()}
	const keyed = `(ask "sleep 1s (emit (list 'a (alist->hash-table '((\"k\" . #(1/2))))))" #:key "k" #:input 1)`
	acting(t, o, func(t *testing.T, host *errand.Host, a *actor) {
		expect(t, host, `(await-all (list (spawn (after 1 "x") #:key "twin") (spawn (after 1 "x") #:key "twin")))`, `("x" "x")`)
		written(t, host, keyed)
		written(t, host, `(delegate "no" #:key "fails" #:turns 1) (delegate "no" #:key "fails" #:turns 1)`)
		if time.Sleep(2 * time.Hour); len(a.seen().prompts) != 4 {
			t.Errorf("%d requests", len(a.seen().prompts))
		}
		if removed, err := host.Prune(t.Context(), -1, false); removed != 2 {
			t.Errorf("removed %d: %v", removed, err)
		}
	})
	acting(t, o, func(t *testing.T, host *errand.Host, a *actor) {
		if expect(t, host, keyed, `(a #hash(("k" . #(1/2))))`); len(a.seen().prompts) != 0 {
			t.Error("the stored result was not used")
		}
		if written(t, host, strings.Replace(keyed, "input 1", "input 2", 1)); len(a.seen().prompts) != 1 {
			t.Error("a result for another input was used")
		}
	})
}

// A script is a [errand.Channel] whose messages each come after a wait.
type script struct {
	wait           time.Duration
	messages, sent []string
}

func (s *script) Receive(context.Context) (message string, _ error) {
	if len(s.messages) == 0 {
		return "", io.EOF
	}
	time.Sleep(s.wait)
	message, s.messages = s.messages[0], s.messages[1:]
	return message, nil
}

func (s *script) Send(_ context.Context, text string) error {
	s.sent = append(s.sent, text)
	return nil
}

func TestFocus(t *testing.T) {
	for wait, want := range map[time.Duration][]string{0: {"1", "2", "3"}, 25 * time.Minute: {"1", "2"}, 31 * time.Minute: {"1"}} {
		acting(t, errand.Options{Runs: errand.RunsConfig{FocusMaxMinutes: 40}}, func(t *testing.T, host *errand.Host, a *actor) {
			channel := &script{wait: wait, messages: []string{"(emit 2)", "(emit 3)"}}
			first := host.Spawn(t.Context(), errand.Task{Goal: "(list-files) | sleep 1s (emit (+ 0 1))", Persona: "verifier"})
			if err := host.Focus(t.Context(), first, channel); errors.Is(err, errand.ErrFocusEnded) != (wait > 0) || !slices.Equal(channel.sent, want) {
				t.Errorf("with waits of %s: got %q, %v", wait, channel.sent, err)
			}
			if wait == 0 {
				wantAll(t, a.last(), "You are a verifier", `"(list-files)" gave`, `answer: "1"`, `user: "(emit 2)"`)
			}
		})
	}
}

func TestTheEndOfItsContextStopsASpawnedRun(t *testing.T) {
	acting(t, errand.Options{}, func(t *testing.T, host *errand.Host, _ *actor) {
		ctx, cancel := context.WithCancel(t.Context())
		bound, free := host.Spawn(ctx, errand.Task{Goal: "sleep 1s (emit 1)"}), host.Spawn(ctx, errand.Task{Goal: "sleep 1s (emit 1)", Detached: true})
		if cancel(); bound.Await(t.Context()).Status != event.StatusCancelled || free.Await(t.Context()).Status != event.StatusOK {
			t.Errorf("got %s and %s", bound.Describe(), free.Describe())
		}
	})
}
