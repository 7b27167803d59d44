package errand_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/errand/errand"
	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/scripted"
	"github.com/errand/errand/tool"
)

func newAgent(t *testing.T, host *errand.Host, o errand.AgentOptions) *errand.Agent {
	t.Helper()
	agent, err := host.Agent(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return agent
}

func answer(t *testing.T, agent *errand.Agent, message string) (text string) {
	t.Helper()
	if err := agent.Say(t.Context(), message).Decode(&text); err != nil {
		t.Fatalf("%s: %v", message, err)
	}
	return text
}

func TestTheParentsCatalogue(t *testing.T) {
	endpoint := saying(t, `(emit (list (shout "a") (verifier "claim" "grep" 2) (persona-list "g")))`, `(emit "PASS")`, `(emit "listed")`)
	host := newHost(t, endpoint, errand.Options{
		Personas: map[string]errand.Persona{"list": {Extends: "researcher"}}, Agent: errand.AgentConfig{DelegationMode: "prefer"},
	})
	written(t, host, `(define-skill (shout (text string) (n integer 2)) "Shout it." (string-append text (make-string n #\!)))`)
	if got := answer(t, newAgent(t, host, errand.AgentOptions{}), "go"); got != "(a!! PASS listed)" {
		t.Error(got)
	}
	requests := endpoint.Requests()
	wantAll(t, requests[0].Prompt(), "(shout text [n]) Shout it. n: integer, default 2.", "(verifier goal [tools] [turns]) Checks a claim",
		"(read-file ", "(delegate goal", "(remember text)", "(pin text)", "(send text)", "(vote question", "You are the coordinator", "NOT (parent ")
	wantAll(t, requests[1].Prompt(), "You are a verifier", "TURN 1 of 2", "NOT (read-file path")
}

func TestTheParentsSandbox(t *testing.T) {
	endpoint := saying(t, `(define x 20) (emit "set")`, `(metta "(define y (+ x 1))") (emit (eval '(* y 2)))`,
		`(metta "(open-input-file \"/etc/passwd\")") (secret) (eval '(let loop () (loop)))`, "No.")
	host := newHost(t, endpoint, errand.Options{})
	written(t, host, `(define (secret) 1)`)
	agent := newAgent(t, host, errand.AgentOptions{})
	if got := answer(t, agent, "one") + " " + answer(t, agent, "two") + " " + answer(t, agent, "three"); got != "set 42 No." {
		t.Error(got)
	}
	wantAll(t, lastPrompt(endpoint), "Your answer was: 42", "not available in a sandbox", "unbound variable secret", "ran for too long")
}

func TestSend(t *testing.T) {
	endpoint := saying(t, `(send "Looking.") (notify)`, `(list-files) (send "It is full.")`, `(read-file "none") (send "Read it.")`,
		`(send "Done: `+key+`")`, `(emit "Done: `+key+`")`)
	host := newHost(t, endpoint, errand.Options{})
	written(t, host, `(define-skill (notify) "Say." (send "From a skill."))`)
	var sent []string
	got := answer(t, newAgent(t, host, errand.AgentOptions{Send: func(text string) { sent = append(sent, text) }}), "go")
	if diff := cmp.Diff([]string{"Looking.", "From a skill.", "Done: [redacted]", ""}, append(sent, got)); diff != "" {
		t.Error(diff)
	}
	wantAll(t, lastPrompt(endpoint), "Your send was withheld")
}

func TestAParentOnASmallModelsServerIsCoached(t *testing.T) {
	for coach, want := range map[string]string{"on": "There is none.", "off": "hut.txt is here."} {
		endpoint := saying(t, `(list-files)`, `hut.txt is here.`, `There is none.`, `No, sea.md is not.`)
		host := newHost(t, endpoint, errand.Options{Personas: map[string]errand.Persona{
			"parent": {Extends: "parent", Coach: coach, ToolPolicy: errand.ToolPolicy{Deny: []string{"grep"}}},
		}})
		agent := newAgent(t, host, errand.AgentOptions{})
		if got := answer(t, agent, "Which files?"); got != want {
			t.Errorf("with the coach %s, got %q, want %q", coach, got, want)
		}
		if coach == "off" {
			wantAll(t, lastPrompt(endpoint), "NOT GOAL")
			continue
		}
		wantAll(t, lastPrompt(endpoint), `(read-file "hut.txt")`, `(delegate "What`, `NOT (grep "ferry")`, "Which files?\nReply (emit", "that is from an example")
		if got := answer(t, agent, "Is sea.md here?"); got != "No, sea.md is not." {
			t.Errorf("for a name that the user gave, got %q", got)
		}
	}
}

func TestTheParentHasItsOwnLimits(t *testing.T) {
	endpoint := scripted.ServeFunc(t, func(n int, _ scripted.Request) scripted.Reply { return scripted.Say(fmt.Sprintf("(+ %d)", n)) })
	host := newHost(t, endpoint, errand.Options{MaxTurns: 1, Timeout: time.Nanosecond})
	agent := newAgent(t, host, errand.AgentOptions{})
	for range 2 {
		if result := agent.Say(t.Context(), "go"); !errors.Is(result.Err, errand.ErrTurns) || result.Turns != 50 {
			t.Errorf("got %+v", result)
		}
	}
}

func TestApproval(t *testing.T) {
	const skills = `
		(define-skill (save) "Write." (write-file "s" "x"))
		(define-skill (save-two) "Write." #:tool 'write (write-file "s" "x") (write-file "t" "x"))
		(define-skill (launch) "Launch." (delegate "job" #:persona "worker"))`
	for reply, want := range map[string][]string{
		`(read-file "a") (researcher "job") (remember "x") (pin "y")`: nil,
		`(write-file "s" "` + key + `\n")`:                            {`(write-file "s" "[redacted]\n")`},
		`(metta "(write-file \"s\" \"x\")")`:                          {`(write-file "s" "x")`},
		`(save)`:                                                      {`(write-file "s" "x")`},
		`(save-two)`:                                                  {`(save-two)`},
		`(worker "job")`:                                              {`start worker, with write-file, append-file, edit-file, on the goal "job"`},
		`(launch)`:                                                    {`start worker, with write-file, append-file, edit-file, on the goal "job"`},
		`(delegate-all '("job" "job") "write-file")`: {
			"start researcher, with write-file, on the goal \"job\"\nThat is one of a batch of 2, whose goals are:\n  \"job\"\n  \"job\""},
	} {
		for _, refusal := range []error{nil, errors.New("the user said no")} {
			endpoint := scripted.ServeFunc(t, func(n int, r scripted.Request) scripted.Reply {
				switch {
				case strings.Contains(r.Prompt(), "GOAL:\njob") && strings.Contains(r.Prompt(), "(write-file path"):
					return scripted.Say(`(write-file "s" "x") (write-file "t" "x") (emit "wrote")`)
				case n == 0:
					return scripted.Say(reply)
				}
				return scripted.Say(`(emit "end")`)
			})
			host := newHost(t, endpoint, errand.Options{})
			written(t, host, skills)
			var mu sync.Mutex
			var asked []string
			answer(t, newAgent(t, host, errand.AgentOptions{Approve: func(_ context.Context, a tool.Approval) error {
				mu.Lock()
				defer mu.Unlock()
				asked = append(asked, a.Text)
				return refusal
			}}), "go")
			if diff := cmp.Diff(want, asked); diff != "" {
				t.Errorf("%s: %s", reply, diff)
			}
			if _, err := host.CallTool(t.Context(), "read-file", []any{"s"}, nil); (err == nil) != (want != nil && refusal == nil) {
				t.Errorf("%s, refused with %v: reading gives %v", reply, refusal, err)
			}
		}
	}
}

func TestAConversationResumes(t *testing.T) {
	endpoint := scripted.Serve(t, scripted.Say(`(pin "Use metric units.") (pin "stale") (unpin 2) (+ 40 2)`), scripted.Say("First answer."),
		scripted.Say(`(researcher "job")`), scripted.Hang(), scripted.Say("Third answer."), scripted.Say("Elsewhere."))
	o := errand.Options{StateDir: t.TempDir(), Workspace: t.TempDir(), Endpoint: errand.Endpoint{BaseURL: endpoint.URL, Model: "m"}}
	start := func() (*errand.Host, *errand.Agent) {
		host, err := errand.New(o)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { host.Close() })
		return host, newAgent(t, host, errand.AgentOptions{Chat: true, Resume: true})
	}
	host, agent := start()
	answer(t, agent, "First question")
	ctx, cancel := context.WithCancel(t.Context())
	host.Subscribe(func(e event.Event) {
		if e, ok := e.(event.RunStarted); ok && !e.Parent {
			go func() {
				for len(endpoint.Requests()) < 4 {
					time.Sleep(time.Millisecond)
				}
				cancel()
			}()
		}
	})
	if result := agent.Say(ctx, "Second question"); !errors.Is(result.Err, errand.ErrCancelled) {
		t.Fatalf("got %+v", result)
	}
	host.Close()

	host, resumed := start()
	answer(t, resumed, "Third question")
	wantAll(t, lastPrompt(endpoint), "PINNED:\n1. Use metric units.\n", "] First question", "returned: 42", "First answer.", "] Second question",
		"interrupted", "restarted", "] Third question", "NOT 2. stale")
	if usage, err := resumed.Usage(t.Context()); err != nil || usage.Calls != 4 || resumed.Thread() != agent.Thread() {
		t.Errorf("got %+v, %v", usage, err)
	}
	now := `(episodes "` + time.Now().Format(time.DateTime) + `")`
	wantAll(t, written(t, host, now), "user: First question", "agent: First answer.", "agent: Third answer.", "NOT pin")

	o.Workspace = t.TempDir()
	host, other := start()
	wantAll(t, written(t, host, now), "NOT First")
	answer(t, other, "Another workspace")
	wantAll(t, lastPrompt(endpoint), "NOT First", "NOT metric")
}

func TestALongConversationFits(t *testing.T) {
	const contextTokens, messages = 8000, 150
	for _, stated := range []int{contextTokens, 0} {
		overflows := 0
		endpoint := scripted.ServeFunc(t, func(_ int, r scripted.Request) scripted.Reply {
			switch last := r.Messages[len(r.Messages)-1].Content; {
			case len(r.Prompt())/4 > contextTokens:
				overflows++
				return raw(t, `{"status": 400, "body": {"error": {"message": "prompt is too long"}}}`)
			case strings.Contains(last, "question 0:"):
				return scripted.Say(`(pin "Keep this.")`)
			case strings.Contains(last, "question"):
				return scripted.Say(`(make-string 3000 #\r)`)
			}
			return scripted.Say("answer " + strings.Repeat("a", 300))
		})
		host := newHost(t, endpoint, errand.Options{Personas: map[string]errand.Persona{"parent": {Extends: "parent", ContextTokens: stated, MaxOutputTokens: 500}}})
		agent := newAgent(t, host, errand.AgentOptions{})
		if result := agent.Say(t.Context(), strings.Repeat("huge ", 20_000)); !errors.Is(result.Err, errand.ErrOverflow) {
			t.Errorf("got %+v", result)
		}
		for i := range messages {
			answer(t, agent, fmt.Sprintf("question %d: %s", i, strings.Repeat("q", 300)))
		}
		wantAll(t, lastPrompt(endpoint), "Keep this.", "question 148:", "question 149:", strings.Repeat("r", 3000), "Earlier messages were dropped", "NOT question 9:")
		if overflows > 5 || stated > 0 && overflows > 1 {
			t.Errorf("with a context of %d, %d requests were too long", stated, overflows)
		}
		for _, r := range endpoint.Requests() {
			for i, m := range r.Messages[1:] {
				if (m.Role == event.User) != (i%2 == 0) || m.Content == "(empty)" {
					t.Fatalf("message %d is %+v", i+1, m)
				}
			}
		}
	}
}
