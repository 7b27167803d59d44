package errand_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/errand/errand"
	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/scripted"
	"github.com/errand/errand/loop/model"
)

const key = "sk-0123456789abcdefghij"

func newHost(t *testing.T, endpoint *scripted.Endpoint, o errand.Options) *errand.Host {
	t.Helper()
	o.Workspace = t.TempDir()
	o.Endpoint = errand.Endpoint{BaseURL: endpoint.URL, Model: "scripted", APIKeyEnv: "KEY"}
	o.Getenv = func(name string) string { return map[string]string{"KEY": key}[name] }
	host, err := errand.New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := host.Close(); err != nil {
			t.Error(err)
		}
	})
	return host
}

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func digestOf(t *testing.T, host *errand.Host, source string) string {
	t.Helper()
	value, err := host.Eval(t.Context(), "test", source)
	digest, ok := value.Text()
	if err != nil || !ok {
		t.Errorf("%s: got %v, %v", source, value, err)
	}
	return digest
}

func TestDelegateReturnsTheWholeValueAndTellsWhatHappened(t *testing.T) {
	var events []string
	host := newHost(t, scripted.Serve(t, scripted.Say(`(read-file "a")`), scripted.Say(`(emit (list 1 (read-file "a")))`)),
		errand.Options{OnEvent: func(e event.Event) { events = append(events, strings.TrimPrefix(fmt.Sprintf("%T", e), "event.")) }})
	got := host.Delegate(t.Context(), errand.Task{Goal: "goal", Workspace: writeFiles(t, map[string]string{"a": "x\n" + key})})
	want := errand.Result{
		Run: got.Run, Status: event.StatusOK, Digest: "(1 x [redacted])", Value: []any{int64(1), "x\n" + key},
		Persona: "researcher", Model: "scripted", Turns: 2, Usage: event.Usage{Input: 600, Output: 40},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(got)); diff != "" {
		t.Error(diff)
	}
	if got := strings.Join(events, " "); got != "RunStarted TurnStarted TurnEnded ToolCall TurnStarted TurnEnded ToolCall RunEnded" {
		t.Errorf("events: %s", got)
	}
}

func TestArgumentsReachThePrompt(t *testing.T) {
	endpoint := scripted.Serve(t)
	host := newHost(t, endpoint, errand.Options{MaxTurns: 10})
	for args, want := range map[string]string{
		``:                                      "researcher read-file 8",
		`" " "" ""`:                             "researcher read-file 8",
		`#f #f 3`:                               "researcher read-file 3",
		`'()`:                                   "researcher 8",
		`" write-file, read-file,read-file"`:    "researcher read-file write-file 8",
		`'(append-file "read-file") 'worker 99`: "worker read-file append-file 10",
		`#:turns 0 #:persona "worker"`:          "worker read-file write-file append-file 1",
		`"read-file" #:turns -5`:                "researcher read-file 1",
		`#:turns "4"`:                           "researcher read-file 4",
		`#:turns 2.0`:                           "researcher read-file 2",
		`#:turns (expt 10 30)`:                  "researcher read-file 10",
	} {
		digestOf(t, host, `(delegate "goal" `+args+`)`)
		requests := endpoint.Requests()
		prompt := requests[len(requests)-1].Prompt()
		var got []string
		for _, name := range []string{"researcher", "worker", "read-file", "write-file", "append-file"} {
			if strings.Contains(prompt, name) {
				got = append(got, name)
			}
		}
		_, turns, _ := strings.Cut(prompt, "TURN 1 of ")
		turns, _, _ = strings.Cut(turns, ".")
		if got := strings.Join(append(got, turns), " "); got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}

func TestFaultsAreFoundBeforeAnyRequest(t *testing.T) {
	endpoint := scripted.Serve(t)
	host := newHost(t, endpoint, errand.Options{PersonaDir: writeFiles(t, map[string]string{
		"broken.json":  "{",
		"partial.json": "{}",
		"keyless.json": `{"prompt": "p", "provider": "Test", "model": "m", "api_key_env": "ABSENT", "base_url": "` + endpoint.URL + `"}`,
		"parent.json":  `{"extends": "researcher", "default_tool_subset": ["send"]}`,
	})})
	for args, want := range map[string]string{
		`"g" "" "absent"`:               "persona config 'absent.json' not found",
		`"g" "" "broken"`:               "persona config 'broken.json' is malformed JSON",
		`"g" "" "partial"`:              "persona config 'partial.json' missing required field(s)",
		`"g" "" "keyless"`:              "env var 'ABSENT' is unset",
		`"g" "" "parent"`:               "skill(s) ['send'] are not callable by subagents",
		`"g" "x,remember,delegate"`:     "skill(s) ['remember', 'delegate'] are not callable by subagents",
		`"g" "read-file,x"`:             "unknown skill(s) ['x']; choose from read-file",
		``:                              "the goal is missing",
		`" "`:                           "the goal is empty",
		`42`:                            "goal must be a string, not an integer",
		`"g" (list car)`:                "tools must be",
		`"g" '#0=("read-file" . #0#)`:   "tools must be",
		`"g" "" 5`:                      "persona must be a name",
		`"g" #:turns "many"`:            "turns must be a whole number",
		`"g" #:turns +nan.0`:            "turns must be a whole number",
		`"g" #:turns`:                   "#:turns needs a value",
		`"g" #:turn 1`:                  "unknown keyword #:turn",
		`"g" "read-file" #:tools "x"`:   "tools is given twice",
		`"g" "" "researcher" 1 "extra"`: "too many arguments",
	} {
		if got := digestOf(t, host, "(delegate "+args+")"); !strings.HasPrefix(got, "(subagent error: "+want) || !strings.HasSuffix(got, ")") {
			t.Errorf("%s: got %s", args, got)
		}
	}
	if n := len(endpoint.Requests()); n > 0 {
		t.Errorf("%d requests were sent", n)
	}
}

func TestFirstRequestIsSmall(t *testing.T) {
	endpoint := scripted.Serve(t)
	newHost(t, endpoint, errand.Options{}).Delegate(t.Context(), errand.Task{Goal: "What does notes.md say?", Tools: []string{"read-file", "write-file"}})
	if prompt := endpoint.Requests()[0].Prompt(); model.EstimateTokens(prompt) > 300 {
		t.Errorf("about %d tokens:\n%s", model.EstimateTokens(prompt), prompt)
	}
}

func TestAFailureCarriesEachFindingWithinTheCap(t *testing.T) {
	host := newHost(t, scripted.Serve(t, scripted.Say(`(make-string 9000 #\a) (make-string 9000 #\b)`), scripted.Say("I give up.")), errand.Options{})
	got := host.Delegate(t.Context(), errand.Task{Goal: "goal", Turns: 2})
	if got.Status != event.StatusIncomplete || !strings.Contains(got.Digest, "aaa") || !strings.Contains(got.Digest, "bbb") ||
		!strings.HasSuffix(got.Digest, "I give up.)") || len(got.Digest) > 2000 {
		t.Errorf("got %+v", got)
	}
}

func TestDeadline(t *testing.T) {
	host := newHost(t, scripted.Serve(t, scripted.Hang()), errand.Options{Timeout: time.Millisecond})
	got := host.Delegate(t.Context(), errand.Task{Goal: "goal"})
	if got.Status != event.StatusTimeout || !errors.Is(got.Err, context.DeadlineExceeded) || !strings.HasPrefix(got.Digest, "(subagent error: timed out") {
		t.Errorf("got %+v", got)
	}
}

func TestCancellingUnwindsTheCaller(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	host := newHost(t, scripted.ServeFunc(t, func(int, scripted.Request) scripted.Reply {
		cancel()
		return scripted.Hang()
	}), errand.Options{})
	if value, err := host.Eval(ctx, "test", `(guard (e (#t 'caught)) (delegate "goal"))`); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", value, err)
	}
}

func TestCloseEndsWorkAndRefusesMore(t *testing.T) {
	asked := make(chan struct{})
	host := newHost(t, scripted.ServeFunc(t, func(n int, _ scripted.Request) scripted.Reply {
		if n == 0 {
			return scripted.Say(`(* 6 7)`)
		}
		close(asked)
		return scripted.Hang()
	}), errand.Options{})
	done := make(chan errand.Result)
	go func() { done <- host.Delegate(t.Context(), errand.Task{Goal: "goal"}) }()
	<-asked
	if err := host.Close(); err != nil {
		t.Fatal(err)
	}
	if got := <-done; got.Status != event.StatusCancelled || !errors.Is(got.Err, errand.ErrClosed) || !strings.Contains(got.Digest, "42") {
		t.Errorf("got %+v", got)
	}
	if got := host.Delegate(t.Context(), errand.Task{Goal: "goal"}); !errors.Is(got.Err, errand.ErrClosed) {
		t.Errorf("after Close: got %+v", got)
	}
}

// Every request waits for all the others, so the test ends only if the runs overlap.
func TestConcurrentDispatchesShareNothing(t *testing.T) {
	const runs = 32
	var arrived, finished sync.WaitGroup
	arrived.Add(runs)
	host := newHost(t, scripted.ServeFunc(t, func(_ int, r scripted.Request) scripted.Reply {
		if len(r.Messages) > 2 {
			return scripted.Say(`(emit mine)`)
		}
		arrived.Done()
		arrived.Wait()
		_, goal, _ := strings.Cut(r.Messages[0].Content, "GOAL:\n")
		return scripted.Say(`(define mine "` + goal + `")`)
	}), errand.Options{Runs: errand.RunsConfig{MaxConcurrent: 1000}})
	for i := range runs {
		finished.Go(func() {
			var got string
			goal := fmt.Sprint("goal ", i)
			if i%2 == 0 {
				got = host.Delegate(t.Context(), errand.Task{Goal: goal}).Digest
			} else {
				got = digestOf(t, host, `(delegate "`+goal+`")`)
			}
			if got != goal {
				t.Errorf("got %q, want %q", got, goal)
			}
		})
	}
	finished.Wait()
}

func TestOptionsInheritNothing(t *testing.T) {
	endpoint := scripted.Serve(t)
	t.Setenv("ERRAND_BASE_URL", endpoint.URL)
	t.Setenv("ERRAND_MODEL", "scripted")
	host, err := errand.New(errand.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	if got := host.Delegate(t.Context(), errand.Task{Goal: "goal"}); got.Status != event.StatusError || len(endpoint.Requests()) > 0 {
		t.Errorf("got %+v", got)
	}
}
