package errand_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/scripted"
	"github.com/errand/errand/loop/persona"
)

// tokensPerCall is what the scripted endpoint reports.
const tokensPerCall = 320

func repeating(t *testing.T, text string) *scripted.Endpoint {
	return scripted.ServeFunc(t, func(int, scripted.Request) scripted.Reply { return scripted.Say(text) })
}

var priced = map[string]errand.Persona{
	"parent": {Extends: "parent", Prices: &persona.Prices{Input: 10, Output: 100}},
	"cheap":  {Extends: "researcher", Prices: &persona.Prices{Input: 1, Cached: new(0.5), Output: 2}},
	"home":   {Extends: "researcher", Role: persona.Local},
	"expert": {Extends: "researcher", Role: persona.CloudSpecialist},
}

func TestTheLedgerHasEveryCall(t *testing.T) {
	endpoint := scripted.Serve(t,
		raw(t, `{"content": "(emit 1)", "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 400}}}`),
		raw(t, `{"content": "(emit 1)", "usage": null}`), scripted.Say("(emit 1)"))
	host := newHost(t, endpoint, errand.Options{Personas: priced, StateDir: t.TempDir()})
	const fields = `(map (lambda (k) (hash-table-ref (usage) k)) '("calls" "cached" "estimated" "cost" "unpriced_calls"))`
	if got := written(t, host, `(delegate "g" #:persona "cheap") (delegate "g" #:persona "home") (delegate "g") `+fields); got != "(3 400 #t 0.001 1)" {
		t.Error(got)
	}
	if got := written(t, host, `(hash-table-ref (usage) "calls")`); got != "0" {
		t.Errorf("the next call is on the same thread: %s", got)
	}
	calls, err := host.ModelCalls(t.Context(), errand.Filter{})
	if err != nil || len(calls) != 3 || calls[0].Thread != calls[2].Thread || calls[0].Run == calls[1].Run || !calls[1].Estimated || calls[2].Cost != nil {
		t.Fatalf("got %+v, %v", calls, err)
	}
	want := errand.Tally{Persona: "cheap", Model: "scripted", Calls: 1, Input: 1000, Cached: 400, Output: 100, Cost: new(0.001), ParentCost: new(0.02)}
	if diff := cmp.Diff(want, calls[0].Tally, cmpopts.EquateApprox(0, 1e-12)); diff != "" {
		t.Error(diff)
	}
	if usage, err := host.Usage(t.Context(), errand.Filter{Thread: calls[0].Thread}); err != nil || usage.Spent != 1100+tokensPerCall {
		t.Errorf("got %+v, %v", usage, err)
	}
}

func TestTheCeilingIsCheckedBeforeEachCall(t *testing.T) {
	endpoint := scripted.ServeFunc(t, func(n int, _ scripted.Request) scripted.Reply { return scripted.Say(fmt.Sprintf("(+ %d)", n)) })
	host := newHost(t, endpoint, errand.Options{Personas: priced, MaxThreadTokens: 1200})
	result := host.Delegate(t.Context(), errand.Task{Goal: "g"})
	if !errors.Is(result.Err, errand.ErrBudget) || len(endpoint.Requests()) != 3 {
		t.Errorf("got %+v after %d requests", result, len(endpoint.Requests()))
	}
	wantAll(t, result.Digest, "960 of 1200 tokens", "budget.max_tokens", "last_results")
	if result := host.Delegate(t.Context(), errand.Task{Goal: "g", Persona: "home"}); result.Turns != 8 {
		t.Errorf("a local persona was held to the ceiling: %+v", result)
	}
}

func TestTheCeilingHoldsUnderConcurrency(t *testing.T) {
	const ceiling, runs = 10_000, 100
	for _, name := range []string{"", "named"} {
		endpoint := repeating(t, "(emit 1)")
		o := errand.Options{MaxThreadTokens: ceiling, StateDir: t.TempDir()}
		hosts := []*errand.Host{newHost(t, endpoint, o)}
		if name != "" { // as two processes would
			hosts = append(hosts, newHost(t, endpoint, o))
		}
		ctx := hosts[0].As(t.Context(), errand.Caller{})
		var all sync.WaitGroup
		for i := range runs {
			all.Go(func() {
				if err := hosts[i%len(hosts)].Delegate(ctx, errand.Task{Goal: "g", Thread: name}).Err; err != nil && !errors.Is(err, errand.ErrBudget) {
					t.Error(err)
				}
			})
		}
		all.Wait()
		if got := len(endpoint.Requests()); got < ceiling/tokensPerCall-1 || got > ceiling/tokensPerCall {
			t.Errorf("thread %q made %d calls, and could pay for %d", name, got, ceiling/tokensPerCall)
		}
	}
}

func TestACallThatCannotBeRecordedIsNotMade(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	endpoint := repeating(t, "(emit 1)")
	result := newHost(t, endpoint, errand.Options{StateDir: file}).Delegate(t.Context(), errand.Task{Goal: "g"})
	if wantAll(t, result.Digest, "opening the store", "--state"); len(endpoint.Requests()) > 0 {
		t.Error("the model was called")
	}
}

func TestEscalation(t *testing.T) {
	const ceiling = 10 * tokensPerCall
	for _, c := range []struct {
		name, policy  string
		before        int
		byModel, hard bool
		allowed       bool
		rule          string
	}{
		{name: "a model at once", byModel: true, hard: true, before: 1, rule: "fewer than 2 model calls"},
		{name: "a model after two calls", byModel: true, before: 2, allowed: true, rule: "under half"},
		{name: "a script at once", allowed: true, rule: "under half"},
		{name: "at half", before: 5, rule: "#:hard #t"},
		{name: "hard at half", before: 5, hard: true, allowed: true, rule: "hard"},
		{name: "at the ceiling", before: 10, hard: true, rule: "at its token ceiling"},
		{name: "replaced", policy: `(lambda (r) (list 'deny (hash-table-ref r "role")))`, rule: "cloud_specialist"},
		{name: "replaced by a boolean", policy: `(lambda (r) #t)`, byModel: true, allowed: true, rule: "returned #t"},
		{name: "raising", policy: `(lambda (r) (car r))`, rule: "the policy failed"},
		{name: "exiting", policy: `(lambda (r) (exit 0))`, rule: "the policy failed"},
		{name: "vague", policy: `(lambda (r) "no")`, rule: "the policy failed"},
		{name: "no procedure", policy: `#t`, rule: "the policy failed"},
		{name: "recursive", policy: `(lambda (r) (ask "g" #:persona "expert"))`, rule: "the policy failed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			endpoint := scripted.ServeFunc(t, func(n int, _ scripted.Request) scripted.Reply {
				if n == 8 { // a call can pass its estimate, and so reach the ceiling
					return raw(t, `{"content": "(emit 1)", "usage": {"prompt_tokens": 620, "completion_tokens": 20}}`)
				}
				return scripted.Say("(emit 1)")
			})
			host := newHost(t, endpoint, errand.Options{Personas: priced, MaxThreadTokens: ceiling})
			if c.policy != "" {
				written(t, host, "(define should-escalate? "+c.policy+")")
			}
			ctx := host.As(t.Context(), errand.Caller{IsModel: c.byModel})
			for range c.before {
				host.Delegate(ctx, errand.Task{Goal: "g"})
			}
			sent := len(endpoint.Requests())
			result := host.Delegate(ctx, errand.Task{Goal: "g", Persona: "expert", Hard: c.hard})
			if denied := strings.HasPrefix(result.Digest, "(subagent error: escalation denied: "); denied == c.allowed ||
				denied != errors.Is(result.Err, errand.ErrDenied) || denied != (sent == len(endpoint.Requests())) || denied && !strings.Contains(result.Digest, c.rule) {
				t.Errorf("got %+v", result)
			}
			decisions, err := host.Decisions(t.Context(), errand.Filter{})
			if err != nil || len(decisions) != 1 || decisions[0].Allowed != c.allowed || !strings.Contains(decisions[0].Rule, c.rule) {
				t.Errorf("got %+v, %v", decisions, err)
			}
		})
	}
}
