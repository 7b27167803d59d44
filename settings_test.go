package errand_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/errand/errand"
	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/scripted"
	"github.com/errand/errand/loop/model"
)

// withPersona returns a host whose persona "p" is a file with these fields, on the endpoint.
func withPersona(t *testing.T, endpoint *scripted.Endpoint, fields string) *errand.Host {
	file := `{"extends": "researcher", "base_url": "` + endpoint.URL + `", ` + fields + `}`
	return newHost(t, endpoint, errand.Options{PersonaDir: writeFiles(t, map[string]string{"p.json": file})})
}

func TestSettingsReachTheRequest(t *testing.T) {
	const grammar, off = `"grammar":"root ::= `, `"chat_template_kwargs":{"enable_thinking":false}`
	for fields, want := range map[string][]string{
		`"notes": ""`:                                        {`"temperature":0.2`, "NOT grammar", "NOT reasoning", "NOT chat_template"},
		`"temperature": 0`:                                   {`"temperature":0}`},
		`"thinking": "High"`:                                 {`"reasoning_effort":"high"`},
		`"thinking": "off", "provider": "Ollama"`:            {`"reasoning_effort":"none"`, "NOT grammar"},
		`"provider": "llama.cpp"`:                            {grammar, off},
		`"provider": "vLLM"`:                                 {`"structured_outputs":{` + grammar, off},
		`"provider": "llama.cpp", "grammar": "off"`:          {"NOT grammar", "NOT chat_template"},
		`"provider": "llama.cpp", "thinking": "low"`:         {"NOT grammar", `"enable_thinking":true`},
		`"provider": "llama.cpp", "model": "gpt-oss"`:        {"NOT grammar"},
		`"grammar": "on"`:                                    {grammar},
		`"extra_body": {"top_k": 5, "temperature": null}`:    {`"top_k":5`, "NOT temperature"},
		`"provider": "llama.cpp", "protocol": "native"`:      {`"tools":[{"type":"function","function":{"name":"read-file"`, "NOT grammar", "NOT (emit"},
		`"headers": {"X-Title": "t", "api-key": "Tok $KEY"}`: {"t, Tok " + key},
	} {
		endpoint := saying(t, `(emit "x")`)
		if !strings.Contains(fields, `"model"`) {
			fields += `, "model": "m"`
		}
		if result := withPersona(t, endpoint, fields).Delegate(t.Context(), errand.Task{Goal: "g", Persona: "p"}); result.Err != nil {
			t.Fatalf("%s: %v", fields, result.Err)
		}
		r := endpoint.Requests()[0]
		wantAll(t, r.JSON+r.Header.Get("X-Title")+", "+r.Header.Get("Api-Key"), want...)
	}
}

func TestWrongSettingsFailBeforeAnyRequest(t *testing.T) {
	for fields, want := range map[string]string{
		`"temperature": 3`:                          "between 0 and 2",
		`"thinking": "lots"`:                        "one of off, minimal",
		`"protocol": "json"`:                        "one of scheme, native",
		`"require_tool_call": "yes"`:                "require_tool_call must be true or false",
		`"max_in_flight": 0`:                        "at least 1",
		`"headers": {"Authorization": "Bearer ab"}`: "holds a key",
		`"headers": {"X": "a\nb"}`:                  "HTTP does not allow",
		`"headers": {"X": "$ABSENT"}`:               "env var 'ABSENT' is unset",
		`"extra_body": {"messages": []}`:            "errand must set itself",
		`"context_tokens": 500`:                     "context_tokens is 500",
	} {
		endpoint := saying(t)
		result := withPersona(t, endpoint, fields).Delegate(t.Context(), errand.Task{Goal: strings.Repeat("word ", 500), Persona: "p"})
		if wantAll(t, result.Digest, want); len(endpoint.Requests()) > 0 {
			t.Errorf("%s: a request was sent", fields)
		}
	}
}

func TestAGrammarGoesOnlyWhereItWorks(t *testing.T) {
	reply := func(message string) scripted.Reply {
		return raw(t, `{"status": 200, "headers": {"Server": "llama.cpp"}, "body": {"choices": [{"message": `+message+`}]}}`)
	}
	listing, thinking := reply(`{"content": "(list-files)"}`), reply(`{"content": "(list-files)", "reasoning_content": "hm"}`)
	refusal := raw(t, `{"status": 400, "body": {"error": {"message": "Failed to parse grammar"}}}`)
	for _, c := range []struct {
		provider string
		replies  []scripted.Reply
		want     []string
	}{
		{"default", []scripted.Reply{listing, listing}, []string{"", "calls or emit", "emit"}},
		{"default", []scripted.Reply{thinking, listing}, []string{"", "", ""}},
		{"llama.cpp", []scripted.Reply{listing}, []string{"calls", "calls or emit"}},
		{"llama.cpp", []scripted.Reply{refusal, listing}, []string{"calls", "", ""}},
	} {
		endpoint := scripted.Serve(t, c.replies...)
		withPersona(t, endpoint, `"model": "m", "provider": "`+c.provider+`"`).Delegate(t.Context(), errand.Task{Goal: "g", Persona: "p", Turns: 3})
		var got []string
		for _, r := range endpoint.Requests() {
			var request struct{ Grammar string }
			if err := json.Unmarshal([]byte(r.JSON), &request); err != nil {
				t.Fatal(err)
			}
			root, _, _ := strings.Cut(request.Grammar, "\n")
			got = append(got, map[[2]bool]string{{true, false}: "calls", {true, true}: "calls or emit", {false, true}: "emit"}[[2]bool{
				strings.Contains(root, "step"), strings.Contains(root, "emit")}])
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", c.provider, diff)
		}
	}
}

func TestNativeCalls(t *testing.T) {
	endpoint := scripted.Serve(t, raw(t, `{"content": "(I will look)", "tool_calls": [
		{"id": "a", "function": {"name": "read-file", "arguments": "{\"path\": \"a\"}"}, "extra_content": {"signature": "s"}},
		{"function": {"name": "write-file", "arguments": {"path": "b", "text": "x"}}},
		{"id": "c", "function": {"name": "grep", "arguments": "{broken"}}]}`), scripted.Say("<think>hm</think>(Briefly) it says alpha."))
	result := withPersona(t, endpoint, `"protocol": "native"`).Delegate(t.Context(), errand.Task{
		Goal: "g", Persona: "p", Turns: 2, Workspace: writeFiles(t, map[string]string{"a": "alpha " + key}),
	})
	if result.Digest != "(Briefly) it says alpha." {
		t.Fatalf("got %+v", result)
	}
	second := endpoint.Requests()[1]
	wantAll(t, second.JSON, `"tool_choice":"none"`, `"extra_content":{"signature":"s"}`, `"arguments":"{}"`, `"id":"call00101"`, `"tool_call_id":"call00101"`, "NOT "+key)
	for i, want := range []string{"alpha [redacted]", "not granted", "not valid JSON"} {
		if m := second.Messages[3+i]; m.Role != event.Tool || !strings.Contains(m.Content, want) {
			t.Errorf("got %+v, want %s", m, want)
		}
	}
}

func TestANativeConversationHasNoScheme(t *testing.T) {
	endpoint := scripted.Serve(t, raw(t, `{"tool_calls": [{"id": "a", "function": {"name": "read-file", "arguments": {"path": "a", "start": 1}}}]}`), scripted.Say("alpha"))
	withPersona(t, endpoint, `"protocol": "native"`).Delegate(t.Context(), errand.Task{
		Goal: "What is in a?", Persona: "p", Workspace: writeFiles(t, map[string]string{"a": "alpha"}),
	})
	if m := endpoint.Requests()[1].Messages; m[1].Content != "What is in a?" || m[3].Content != "returned: alpha" {
		t.Errorf("got %+v", m[1:])
	}
}

func TestRequireToolCall(t *testing.T) {
	endpoint := saying(t, `(emit "guess")`, `(list-files)`, `(emit "seen")`, `(emit "guess")`, `(emit "no tools")`)
	host := withPersona(t, endpoint, `"require_tool_call": true`)
	if got := digestOf(t, host, `(delegate "g" #:persona "p")`); got != "seen" {
		t.Error(got)
	}
	wantAll(t, lastPrompt(endpoint), "you have called no tool")
	wantAll(t, digestOf(t, host, `(delegate "g" #:persona "p" #:turns 1)`), "(subagent: ", "called no tool")
	wantAll(t, digestOf(t, host, `(delegate "g" '() "p")`), "no tools", "NOT subagent")
}

func TestFallback(t *testing.T) {
	down := raw(t, `{"status": 503, "headers": {"retry-after-ms": "1"}}`)
	for _, c := range []struct {
		name, fallback string
		first          scripted.Reply
		want           string
	}{
		{"down", "researcher", down, "spare"},
		{"after a read", "researcher", scripted.Say(`(list-files)`), "spare"},
		{"after a write", "researcher", scripted.Say(`(write-file "a" "x")`), "503"},
		{"after a deadline", "researcher", scripted.Hang(), "timed out after 1s"},
		{"refused", "researcher", raw(t, `{"status": 401}`), "401"},
		{"in a circle", "p", down, "503"},
		{"to nothing", "nobody", down, "its fallback cannot take over: persona config 'nobody.json' not found"},
		{"to a gated persona", "expert", down, "escalation denied"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			primary := scripted.ServeFunc(t, func(n int, _ scripted.Request) scripted.Reply { return []scripted.Reply{c.first, down}[min(n, 1)] })
			host := newHost(t, saying(t, `(emit "spare")`), errand.Options{Personas: map[string]errand.Persona{
				"p": {BaseURL: primary.URL, Model: "big", Prompt: "p", Fallback: c.fallback, TimeoutSeconds: 1}, "expert": priced["expert"],
			}})
			result := host.Delegate(host.As(t.Context(), errand.Caller{IsModel: true}), errand.Task{Goal: "g", Persona: "p", Tools: []string{"list-files", "write-file"}})
			if wantAll(t, result.Digest, c.want); (result.Model == "scripted") != (c.want == "spare") {
				t.Errorf("got %+v", result)
			}
		})
	}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestQueuedRunsFailAtOnceUntilAProbeSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dials atomic.Int64
		var up atomic.Bool
		host, err := errand.New(errand.Options{
			Endpoint: errand.Endpoint{BaseURL: "http://model.invalid", Model: "m", MaxInFlight: 1},
			Transport: transport(func(*http.Request) (*http.Response, error) {
				if dials.Add(1); !up.Load() {
					time.Sleep(10 * time.Second)
					return nil, &net.OpError{Op: "dial", Err: errors.New("i/o timeout")}
				}
				return scripted.Say(`(emit "up")`).Response(), nil
			}),
		})
		if err != nil {
			t.Fatal(err)
		}
		defer host.Close()
		start := time.Now()
		var all sync.WaitGroup
		for range 100 {
			all.Go(func() {
				if result := host.Delegate(t.Context(), errand.Task{Goal: "g"}); !errors.Is(result.Err, errand.ErrUnreachable) {
					t.Errorf("got %+v", result)
				}
			})
		}
		if all.Wait(); dials.Load() > 5 {
			t.Errorf("100 runs dialled %d times in %s", dials.Load(), time.Since(start))
		}
		up.Store(true)
		time.Sleep(2 * time.Second)
		for range 2 {
			if result := host.Delegate(t.Context(), errand.Task{Goal: "g"}); result.Err != nil {
				t.Error(result.Err)
			}
		}
	})
}

func TestAnEndpointsLimitsBindEveryPersonaOnIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var inFlight, peak int
		var starts []time.Time
		host, err := errand.New(errand.Options{
			Personas: map[string]errand.Persona{"limited": {Extends: "researcher", MaxInFlight: 3, RequestsPerMinute: 60}},
			Model: model.CompleterFunc(func(context.Context, model.Request) (model.Reply, error) {
				mu.Lock()
				inFlight++
				peak, starts = max(peak, inFlight), append(starts, time.Now())
				mu.Unlock()
				time.Sleep(5 * time.Second)
				mu.Lock()
				defer mu.Unlock()
				inFlight--
				return model.Reply{Content: "(emit 1)"}, nil
			}),
		})
		if err != nil {
			t.Fatal(err)
		}
		defer host.Close()
		written(t, host, `(ask "g" #:persona "limited") (delegate-all (make-list 8 "g"))`)
		for i := range starts[1:] {
			if gap := starts[i+1].Sub(starts[i]); gap < 999*time.Millisecond {
				t.Errorf("requests %d and %d are %s apart", i, i+1, gap)
			}
		}
		if peak != 3 || len(starts) != 9 {
			t.Errorf("%d of %d requests were in flight", peak, len(starts))
		}
	})
}
