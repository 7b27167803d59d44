package errand_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/errand/errand"
	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/scripted"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/tool"
)

func embed(t *testing.T, o errand.Options) *errand.Host {
	t.Helper()
	o.Workspace = t.TempDir()
	host, err := errand.New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Close() })
	return host
}

// parrot is a model that replies with its goal.
var parrot = model.CompleterFunc(func(_ context.Context, r model.Request) (model.Reply, error) {
	_, goal, _ := strings.Cut(r.Messages[0].Content, "GOAL:\n")
	return model.Reply{Content: goal}, nil
})

func addReader[In, Out any](t *testing.T, host *errand.Host, name string, run func(context.Context, In) (Out, error)) {
	t.Helper()
	if err := errand.AddTool(host, name, "Read something.", tool.Read, run); err != nil {
		t.Error(err)
	}
}

func TestAPITypedTool(t *testing.T) {
	type (
		query struct {
			Item string `json:"item"`
		}
		stock struct {
			Item string `json:"item"`
			Left int    `json:"left"`
		}
	)
	errUnknown := errors.New("no such item")
	look := func(_ context.Context, q query) (stock, error) {
		if q.Item != "nails" {
			return stock{}, errUnknown
		}
		return stock{q.Item, 40}, nil
	}
	host := embed(t, errand.Options{Model: parrot})
	addReader(t, host, "stock", look)

	returns, err := errand.SchemaFor[stock]()
	if err != nil {
		t.Fatal(err)
	}
	var got stock
	task := errand.Task{Goal: `(emit (stock "nails"))`, Tools: []string{"stock"}, Returns: returns, Turns: 1}
	if err := host.Delegate(t.Context(), task).Decode(&got); err != nil || got != (stock{"nails", 40}) {
		t.Errorf("a subagent got %v, %v", got, err)
	}
	if task.Tools = nil; host.Delegate(t.Context(), task).Err == nil {
		t.Error("a subagent called it without a grant")
	}
	if _, err := host.Eval(t.Context(), "test", `(stock #:item "bolts")`); !errors.Is(err, errUnknown) {
		t.Errorf("a script got %v", err)
	}
	for _, name := range []string{"stock", "read-file", "count", "vote", "delegate", "emit"} {
		if errand.AddTool(host, name, "Again.", tool.Read, look) == nil {
			t.Errorf("%s was replaced", name)
		}
	}
}

func TestAPISubscribe(t *testing.T) {
	host := embed(t, errand.Options{Model: parrot})
	var ended []string
	cancel := host.Subscribe(func(e event.Event) {
		if e, ok := e.(event.RunEnded); ok {
			ended = append(ended, e.Run+" "+e.Digest)
		}
	})
	heard := host.Delegate(t.Context(), errand.Task{Goal: `(emit "heard")`})
	cancel()
	host.Delegate(t.Context(), errand.Task{Goal: `(emit "unheard")`})
	if diff := cmp.Diff([]string{heard.Run + " heard"}, ended); diff != "" {
		t.Error(diff)
	}
}

type carrier func(*http.Request) (*http.Response, error)

func (c carrier) RoundTrip(r *http.Request) (*http.Response, error) { return c(r) }

func TestAPIPersonaSecretAndClient(t *testing.T) {
	endpoint, sent := scripted.Serve(t, scripted.Say(`(emit "it is `+key+`")`)), ""
	host := embed(t, errand.Options{
		Personas: map[string]errand.Persona{"clerk": {BaseURL: endpoint.URL, Model: "tiny", Prompt: "You are a clerk.", APIKeyEnv: new("CLERK")}},
		Getenv:   func(name string) string { return map[string]string{"CLERK": key}[name] },
		HTTPClient: &http.Client{Transport: carrier(func(r *http.Request) (*http.Response, error) {
			sent = r.Header.Get("Authorization")
			return http.DefaultTransport.RoundTrip(r)
		})},
	})
	got := host.Delegate(t.Context(), errand.Task{Goal: "goal", Persona: "clerk"})
	if got.Digest != "it is "+event.Redacted || sent != "Bearer "+key {
		t.Fatalf("got %+v, with %q", got, sent)
	}
	if request := endpoint.Requests()[0].JSON; !strings.Contains(request, `"tiny"`) || !strings.Contains(request, "You are a clerk.") {
		t.Errorf("it sent %s", request)
	}
}

func TestAPISharedLimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var entered atomic.Int32
		release := make(chan struct{})
		o := errand.Options{Limiter: model.NewLimiter(3, 0), Model: model.CompleterFunc(func(ctx context.Context, r model.Request) (model.Reply, error) {
			entered.Add(1)
			<-release
			return parrot(ctx, r)
		})}
		var runs sync.WaitGroup
		for _, host := range []*errand.Host{embed(t, o), embed(t, o)} {
			for range 3 {
				runs.Go(func() { host.Delegate(t.Context(), errand.Task{Goal: "(emit 1)"}) })
			}
		}
		synctest.Wait()
		atOnce := entered.Load()
		close(release)
		if runs.Wait(); atOnce != 3 || entered.Load() != 6 {
			t.Errorf("%d requests at once and %d in all, want 3 and 6", atOnce, entered.Load())
		}
	})
}

func TestAPIParent(t *testing.T) {
	endpoint := scripted.Serve(t, scripted.Say(`(delegate "Count the nails.")`), scripted.Say(`(emit "forty")`), scripted.Say(`(emit "There are forty.")`))
	agent, err := newHost(t, endpoint, errand.Options{}).Agent(t.Context(), errand.AgentOptions{})
	if err != nil {
		t.Fatal(err)
	}
	var got string
	if err := agent.Say(t.Context(), "How many nails?").Decode(&got); err != nil || got != "There are forty." {
		t.Fatalf("got %q, %v", got, err)
	}
	if usage, err := agent.Usage(t.Context()); err != nil || usage.Calls != 3 || len(usage.Personas) != 2 {
		t.Errorf("got %+v, %v", usage, err)
	}
}

func TestAPIDecode(t *testing.T) {
	host := embed(t, errand.Options{Model: parrot})
	for goal, want := range map[string]error{
		`(emit (list 1 2))`: nil,
		`(emit "[1, 2]")`:   nil,
		`(emit "one, two")`: errand.ErrInvalidResult,
		`(car 1)`:           errand.ErrTurns,
	} {
		var got []int
		err := host.Delegate(t.Context(), errand.Task{Goal: goal, Turns: 1}).Decode(&got)
		if !errors.Is(err, want) || err == nil && !cmp.Equal(got, []int{1, 2}) {
			t.Errorf("%s: got %v, %v", goal, got, err)
		}
	}
}

func TestAPIErrMatchesOneKind(t *testing.T) {
	status := func(reply string) errand.Options {
		var r scripted.Reply
		if err := json.Unmarshal([]byte(reply), &r); err != nil {
			t.Fatal(err)
		}
		return errand.Options{Endpoint: errand.Endpoint{BaseURL: scripted.Serve(t, r, r, r, r).URL, Model: "scripted"}}
	}
	failing := func(fail func(context.Context) error) model.Completer {
		return model.CompleterFunc(func(ctx context.Context, _ model.Request) (model.Reply, error) { return model.Reply{}, fail(ctx) })
	}
	waiting := failing(func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	never := errand.Predicate("Nothing will do.", func(context.Context, any) error { return errors.New("no") })
	cases := map[errand.Kind]struct {
		options errand.Options
		task    errand.Task
	}{
		errand.ErrConfig:        {errand.Options{Model: parrot}, errand.Task{Persona: "absent"}},
		errand.ErrUnreachable:   {options: status(`{"status": 503, "headers": {"Retry-After": "86400"}}`)},
		errand.ErrRefused:       {options: status(`{"status": 401}`)},
		errand.ErrOverflow:      {options: status(`{"status": 400, "body": "This model's maximum context length is 8 tokens."}`)},
		errand.ErrDenied:        {errand.Options{Model: parrot}, errand.Task{Persona: "worker"}},
		errand.ErrBudget:        {options: errand.Options{Model: parrot, MaxThreadTokens: 1}},
		errand.ErrTurns:         {errand.Options{Model: parrot}, errand.Task{Goal: "(car 1)"}},
		errand.ErrInvalidResult: {errand.Options{Model: parrot}, errand.Task{Returns: never}},
		errand.ErrTimeout:       {options: errand.Options{Model: waiting, Timeout: time.Millisecond}},
		errand.ErrCancelled:     {options: errand.Options{Model: waiting}},
		errand.ErrInternal:      {options: errand.Options{Model: failing(func(context.Context) error { panic("a bug") })}},
	}
	for want, c := range cases {
		host, ctx := embed(t, c.options), t.Context()
		if want == errand.ErrCancelled {
			ctx = cancelled
		}
		if c.task.Goal == "" {
			c.task.Goal = "(emit 1)"
		}
		ctx = host.As(ctx, errand.Caller{Approve: func(context.Context, tool.Approval) error { return errors.New("no") }})
		err := host.Delegate(ctx, c.task).Err
		for kind := range cases {
			if errors.Is(err, kind) != (kind == want) {
				t.Errorf("%s: errors.Is(%v, %s) is %t", want, err, kind, kind != want)
			}
		}
	}

	down := failing(func(context.Context) error { return fmt.Errorf("%w: %w", errand.ErrUnreachable, os.ErrClosed) })
	err := embed(t, errand.Options{Model: down}).Delegate(t.Context(), errand.Task{Goal: "goal"}).Err
	if !errors.Is(err, errand.ErrUnreachable) || !errors.Is(err, os.ErrClosed) || errors.Is(err, errand.ErrRefused) {
		t.Errorf("a model of one's own cannot choose the kind and the cause: %v", err)
	}
}

func TestAPIContextReachesTools(t *testing.T) {
	type tenantKey struct{}
	host := embed(t, errand.Options{Model: model.CompleterFunc(func(context.Context, model.Request) (model.Reply, error) {
		return model.Reply{Content: `(emit (tenant))`}, nil
	})})
	addReader(t, host, "tenant", func(ctx context.Context, _ struct{}) (any, error) { return ctx.Value(tenantKey{}), nil })
	if _, err := host.Eval(t.Context(), "test", `(define-skill (nested) "Asks." (ask "goal" "tenant"))`); err != nil {
		t.Fatal(err)
	}
	agent, err := host.Agent(t.Context(), errand.AgentOptions{})
	if err != nil {
		t.Fatal(err)
	}
	value := func(r errand.Result) (any, error) { return r.Value, r.Err }
	for way, call := range map[string]func(context.Context) (any, error){
		"CallTool":  func(ctx context.Context) (any, error) { return host.CallTool(ctx, "tenant", nil, nil) },
		"CallSkill": func(ctx context.Context) (any, error) { return host.CallSkill(ctx, "nested", nil) },
		"Say":       func(ctx context.Context) (any, error) { return value(agent.Say(ctx, "Who?")) },
		"Delegate": func(ctx context.Context) (any, error) {
			return value(host.Delegate(ctx, errand.Task{Goal: "Who?", Tools: []string{"tenant"}}))
		},
	} {
		if got, err := call(context.WithValue(t.Context(), tenantKey{}, way)); got != way {
			t.Errorf("%s: got %v, %v", way, got, err)
		}
	}
}

func TestAPIHostsAreIndependent(t *testing.T) {
	one := embed(t, errand.Options{Model: parrot, Getenv: func(string) string { return key }})
	other := embed(t, errand.Options{Model: parrot, OnEvent: func(e event.Event) {
		if e, ok := e.(event.RunStarted); ok && e.Goal != "(emit 2)" {
			t.Errorf("the other host heard of %s", e.Goal)
		}
	}})
	addReader(t, one, "own-tool", func(context.Context, struct{}) (int, error) { return 1, nil })
	ctx := one.As(t.Context(), errand.Caller{Thread: "shared-name"})
	if _, err := one.Eval(ctx, "test", `(define-skill (own-skill) "Mine." 1) (remember "a walrus") (ask "(emit 1)") (define car cdr)`); err != nil {
		t.Fatal(err)
	}
	one.Close()

	for _, name := range []string{"own-tool", "own-skill"} {
		if _, err := other.Eval(ctx, "test", name); err == nil {
			t.Errorf("the other host has %s", name)
		}
	}
	if got, err := other.Eval(ctx, "test", `(list (car '(1 2)) (query "walrus") (ask "(emit 2)"))`); err != nil || got.String() != "(1 () 2)" {
		t.Errorf("got %v, %v", got, err)
	}
	if usage, err := other.Usage(ctx, errand.Filter{Thread: "shared-name"}); err != nil || usage.Calls != 0 {
		t.Errorf("got %+v, %v", usage, err)
	}
	if one.Redact(key) == key || other.Redact(key) != key {
		t.Error("only the first host should know the secret")
	}
}

func TestAPIOneHostFromManyGoroutines(t *testing.T) {
	const callers = 16
	host := embed(t, errand.Options{Model: parrot, StateDir: t.TempDir()})
	var work sync.WaitGroup
	for i := range callers {
		work.Go(func() {
			defer host.Subscribe(func(event.Event) {})()
			ctx, name := host.As(t.Context(), errand.Caller{Thread: "all"}), fmt.Sprint("number-", i)
			addReader(t, host, name, func(context.Context, struct{}) (int, error) { return i, nil })
			_, err := host.Eval(ctx, "test", fmt.Sprintf(`(define-skill (get-%s) "Asks." (remember "%[1]s") (ask "(emit (%[1]s))" "%[1]s"))`, name))
			_, agentErr := host.Agent(ctx, errand.AgentOptions{})
			if err := errors.Join(err, agentErr, host.Reload(ctx)); err != nil {
				t.Error(err)
			}
			if got, err := host.CallSkill(ctx, "get-"+name, nil); got != int64(i) {
				t.Errorf("%s: got %v, %v", name, got, err)
			}
			if _, ok := host.Doc(name); !ok {
				t.Errorf("%s has no entry", name)
			}
		})
	}
	work.Wait()
	if usage, err := host.Usage(t.Context(), errand.Filter{Thread: "all"}); err != nil || usage.Calls != callers {
		t.Errorf("got %+v, %v", usage, err)
	}
}

// labelledGoroutines returns the stacks of those that descend from work under the label.
func labelledGoroutines(label string) (stacks string) {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // a builder takes all
	for stack := range strings.SplitSeq(profile.String(), "\n\n") {
		if strings.Contains(stack, strconv.Quote(label)) {
			stacks += stack + "\n"
		}
	}
	return stacks
}

func TestAPICloseLeavesNothingBehind(t *testing.T) {
	if _, err := os.Stat("bin/mcp-python/bin/python"); err != nil {
		t.Fatal("the Python MCP SDK is missing; run bridge/mcp/testdata/install.sh, as make test does")
	}
	root, _ := os.Getwd() // the Stat has just used it
	asked := make(chan struct{})
	endpoint := scripted.ServeFunc(t, func(n int, _ scripted.Request) scripted.Reply {
		if n == 0 {
			return scripted.Say("(emit 1)")
		}
		close(asked)
		return scripted.Hang()
	})
	pprof.Do(t.Context(), pprof.Labels("test", t.Name()), func(ctx context.Context) {
		host := newHost(t, endpoint, errand.Options{
			StateDir: t.TempDir(),
			Plugins:  []string{"examples/plugins/csv-stats.lua"},
			MCP:      map[string]errand.MCPServer{"py": {Command: root + "/bin/mcp-python/bin/python", Args: []string{root + "/bridge/mcp/testdata/server.py"}}},
		})
		if _, err := host.Eval(ctx, "test", `(ask "goal") (remember "a fact") (py.environment) (shell "sleep 600 >/dev/null 2>&1 &")`); err != nil {
			t.Fatal(err)
		}
		go host.Delegate(ctx, errand.Task{Goal: "goal"})
		if <-asked; labelledGoroutines(t.Name()) == "" || !hasChildren() {
			t.Error("the test cannot see what the host has started")
		}
		if err := host.Close(); err != nil {
			t.Error(err)
		}
	})
	if hasChildren() {
		t.Error("a process outlived Close")
	}
	// A goroutine that has been told to end may not have been scheduled yet.
	for patience := time.Now().Add(time.Minute); labelledGoroutines(t.Name()) != ""; runtime.Gosched() {
		if time.Now().After(patience) {
			t.Fatal("these outlived Close:\n" + labelledGoroutines(t.Name()))
		}
	}
}

// hasChildren reports whether this process has any, running or not yet waited for.
func hasChildren() bool {
	_, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
	return !errors.Is(err, syscall.ECHILD)
}
