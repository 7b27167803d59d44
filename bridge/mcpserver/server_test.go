package mcpserver_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand"
	"github.com/errand/errand/bridge/mcpserver"
	"github.com/errand/errand/internal/scripted"
	"github.com/errand/errand/tool"
)

const secret = `key-"0123456789"`

// A client talks to a server in memory.
type client struct {
	*mcp.ClientSession
	t         *testing.T
	host      *errand.Host
	workspace string
	progress  chan *mcp.ProgressNotificationParams
}

func connect(t *testing.T, endpoint *scripted.Endpoint, skills string, o mcpserver.Options) client {
	t.Helper()
	c := client{t: t, workspace: t.TempDir(), progress: make(chan *mcp.ProgressNotificationParams, 1000)}
	personas := t.TempDir()
	costly := `{"provider": "default", "persona_file": "costly.txt", "node_role": "cloud_specialist"}`
	must(t, os.WriteFile(filepath.Join(personas, "costly.json"), []byte(costly), 0o600))
	must(t, os.WriteFile(filepath.Join(personas, "costly.txt"), []byte("Think."), 0o600))
	var err error
	c.host, err = errand.New(errand.Options{
		Workspace: c.workspace, PersonaDir: personas,
		Endpoint: errand.Endpoint{BaseURL: endpoint.URL, Model: "scripted", APIKeyEnv: "KEY"},
		Getenv:   func(name string) string { return map[string]string{"KEY": secret}[name] },
	})
	must(t, err)
	t.Cleanup(func() { must(t, c.host.Close()) })
	_, err = c.host.Eval(t.Context(), "skills", skills)
	must(t, err)

	near, far := mcp.NewInMemoryTransports()
	served := make(chan error, 1)
	go func() { served <- mcpserver.Serve(t.Context(), c.host, far, o) }()
	t.Cleanup(func() { must(t, <-served) })
	c.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { c.progress <- r.Params },
	}).Connect(t.Context(), near, nil)
	must(t, err)
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect makes a call, and checks that its text, after "error: " or "ok: ", has each of the parts.
func (c client) expect(name, arguments string, parts ...string) *mcp.CallToolResult {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	must(c.t, err)
	content, _ := result.Content[0].(*mcp.TextContent)
	text := map[bool]string{true: "error: ", false: "ok: "}[result.IsError] + content.Text
	for _, part := range parts {
		if !strings.Contains(text, part) {
			c.t.Errorf("%s %s gave %q, which lacks %q", name, arguments, text, part)
		}
	}
	return result
}

func (c client) tools() map[string]*mcp.Tool {
	c.t.Helper()
	tools := map[string]*mcp.Tool{}
	for t, err := range c.Tools(c.t.Context(), nil) {
		must(c.t, err)
		tools[t.Name] = t
	}
	return tools
}

func encode(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

func TestNames(t *testing.T) {
	long := strings.Repeat("x", 60)
	want := map[string]string{
		"valid-p": "valid-p", "valid-p-2": "valid?", "a-to-b": "a->b", "delegate-2": "delegate!", "_": "λ", "_-2": "μ",
		long[:51]: long + "a", long[:49] + "-2": long + "b",
	}
	var skills string
	for name := range maps.Values(want) {
		skills += `(define-skill (` + name + ` (dry-run? boolean)) "A skill." (and dry-run? "I am ` + name + `."))`
	}
	c := connect(t, scripted.Serve(t), skills, mcpserver.Options{})
	for name, skill := range want {
		c.expect(name, `{"dry-run-p": true}`, "ok: I am "+skill+".")
	}
	if schema := encode(t, c.tools()["a-to-b"].InputSchema); strings.Contains(schema, "?") {
		t.Errorf("a parameter keeps a name that clients refuse: %s", schema)
	}
}

func TestDescriptions(t *testing.T) {
	const skills = `(define-skill (reads) "Reads." #:tool 'read 1) (define-skill (writes) "Writes." #:tool 'write 1) (define-skill (plain) "Plain." 1)`
	for _, test := range []struct{ allow, readOnly []string }{{nil, []string{"delegate", "reads"}}, {[]string{"shell"}, []string{"reads"}}} {
		tools := connect(t, scripted.Serve(t), skills, mcpserver.Options{Allow: test.allow}).tools()
		description := tools["delegate"].Description
		if !strings.Contains(description, "- verifier: Checks") || !strings.Contains(description, "Tools: ") ||
			strings.Contains(description, "grep, shell") != (test.allow != nil) {
			t.Errorf("with %v allowed, delegate says: %s", test.allow, description)
		}
		maps.DeleteFunc(tools, func(_ string, t *mcp.Tool) bool { return !t.Annotations.ReadOnlyHint })
		if diff := cmp.Diff(test.readOnly, slices.Sorted(maps.Keys(tools))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestBadArguments(t *testing.T) {
	endpoint := scripted.Serve(t)
	c := connect(t, endpoint, "", mcpserver.Options{})
	for arguments, want := range map[string]string{
		`{}`:                                   "goal is missing",
		`[1]`:                                  "must be a JSON object",
		`{"goal": null}`:                       "goal must be a string",
		`{"goal": " "}`:                        "the goal is empty",
		`{"goal": "g", "task": 1}`:             `has no parameter "task"`,
		`{"goal": "g", "turns": "many"}`:       "turns must be a whole number",
		`{"goal": "g", "tools": [1]}`:          "list of names",
		`{"goal": "g", "tools": "grep, nope"}`: "unknown skill(s) ['nope']",
		`{"goal": "g", "persona": "nobody"}`:   "nobody",
		`{"goal": "g", "returns": {"a": 1}}`:   "schema is not valid",
	} {
		c.expect("delegate", arguments, "error: ", want)
	}
	c.expect("vote", `{"question": "q", "choices": 1}`, "error: ", "choices must be a list")
	if n := len(endpoint.Requests()); n > 0 {
		t.Errorf("the model was called %d times", n)
	}
}

func TestDelegatePassesItsArguments(t *testing.T) {
	endpoint := scripted.Serve(t, scripted.Say(`(emit "{\"why\": 1}")`), scripted.Say(`(emit "{\"why\": \"w\", \"id\": 9007199254740993}")`), scripted.Say(`(grep "x")`))
	c := connect(t, endpoint, "", mcpserver.Options{})
	const schema = `{"type":"object","properties":{"why":{"type":"string"},"id":{"type":"integer"}}}`
	result := c.expect("delegate", `{"goal": "Sort it.", "tools": [], "persona": null, "input": {"n": 9007199254740995}, "returns": `+schema+`}`, "ok: ")
	if got := encode(t, result.StructuredContent); got != `{"id":9007199254740993,"why":"w"}` {
		t.Errorf("the structured content is %s", got)
	}
	if prompt := endpoint.Requests()[0].Prompt(); !strings.Contains(prompt, schema) || !strings.Contains(prompt, "9007199254740995") || strings.Contains(prompt, "(list-files") {
		t.Errorf("the prompt is: %s", prompt)
	}
	c.expect("delegate", `{"goal": "Look.", "turns": 1}`, "error: (subagent")
}

func TestSkillResults(t *testing.T) {
	c := connect(t, scripted.Serve(t), `(define-skill (run source) "Evaluates." (eval (read (open-input-string source))))`, mcpserver.Options{})
	for source, want := range map[string]string{
		`"two\nlines"`:                      "ok: two\nlines",
		`(list 1 "a")`:                      `ok: {"result":[1,"a"]}`,
		`'((a . 1))`:                        `ok: {"a":1}`,
		`(if #f #f)`:                        "ok: done",
		`(error "no luck")`:                 "error: run: no luck",
		`(exit 3)`:                          "error: run: the skill called exit",
		`(delegate "g" #:persona "nobody")`: "error: (subagent error",
		`(/ 0. 0.)`:                         "error: ",
	} {
		c.expect("run", encode(t, map[string]string{"source": source}), want)
	}
}

func TestNoSecretLeaves(t *testing.T) {
	quoted := encode(t, secret)
	endpoint := scripted.Serve(t, scripted.Say("(emit "+quoted+")"), scripted.Say("(emit (list "+quoted+"))"))
	c := connect(t, endpoint, `(define key `+quoted+`)
		(define-skill (text (unused string `+quoted+`)) `+quoted+` key)
		(define-skill (nested) "d" (list (alist->hash-table (list (cons key (list key))))))
		(define-skill (raises) "d" (error "bad:" key))`, mcpserver.Options{})
	for _, sent := range []any{
		c.tools()["text"], c.expect("text", "{}"), c.expect("nested", "{}"), c.expect("raises", "{}"),
		c.expect("delegate", `{"goal": "g"}`), c.expect("delegate", `{"goal": "g", "returns": {"type": "array"}}`),
	} {
		if text := encode(t, sent); strings.Contains(text, "0123456789") || !strings.Contains(text, "[redacted]") {
			t.Errorf("the client got %s", text)
		}
	}
}

func TestAllow(t *testing.T) {
	endpoint := scripted.Serve(t, scripted.Say(`(write-file "allowed" "x") (emit "written")`))
	c := connect(t, endpoint, `
		(define-skill (direct) "d" (append-file "refused" "x"))
		(define-skill (launches) "d" (delegate "g" "shell"))
		(define-skill (declared) "d" #:tool 'write (write-file "refused" "x"))`, mcpserver.Options{Allow: []string{"write-file"}})
	c.expect("delegate", `{"goal": "g", "persona": "worker"}`, "error: ", "--allow append-file,edit-file")
	c.expect("direct", "{}", "error: ", "--allow append-file")
	c.expect("launches", "{}", "error: ", "--allow shell")
	c.expect("declared", "{}", "error: ", "--allow declared")
	c.expect("delegate", `{"goal": "g", "tools": ["write-file"]}`, "ok: written")
	if files, _ := os.ReadDir(c.workspace); len(files) != 1 || files[0].Name() != "allowed" {
		t.Errorf("the workspace holds %v", files)
	}
}

func TestAllowedNames(t *testing.T) {
	host, err := errand.New(errand.Options{MCP: map[string]errand.MCPServer{"py": {Command: "never-started"}}})
	must(t, err)
	defer host.Close()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for name, known := range map[string]bool{"shell": true, "py.*": true, "py.order": true, "shel": false, "py": false, "p.*": false, "*": false, "vote": false} {
		_, far := mcp.NewInMemoryTransports()
		if err := mcpserver.Serve(ended, host, far, mcpserver.Options{Allow: []string{name}}); (err == nil) != known {
			t.Errorf("allowing %s gave %v", name, err)
		}
	}
}

func TestACallIsAThreadUnlessOneIsNamed(t *testing.T) {
	for thread, want := range map[string]string{"": "escalation denied", "shared": "ok: "} {
		c := connect(t, scripted.Serve(t), "", mcpserver.Options{Thread: thread})
		c.expect("delegate", `{"goal": "g"}`, "ok: ")
		c.expect("delegate", `{"goal": "g"}`, "ok: ")
		c.expect("delegate", `{"goal": "g", "persona": "costly"}`, want)
	}
}

func TestProgressOfAFanOut(t *testing.T) {
	endpoint := scripted.ServeFunc(t, func(_ int, r scripted.Request) scripted.Reply {
		if strings.Contains(r.Prompt(), "odd") {
			return scripted.Say(`(emit "none")`)
		}
		return scripted.Say(`(grep (string-append "odd\n" (string (integer->char 27)) "[31mtext"))`)
	})
	c := connect(t, endpoint, "", mcpserver.Options{})
	c.expect("delegate", `{"goal": "A call without a token."}`, "ok: ")
	params := &mcp.CallToolParams{Name: "delegate-each", Arguments: json.RawMessage(`{"goal": "g", "items": [1, 2, 3, 4, 5, 6]}`)}
	params.SetProgressToken("token")
	_, err := c.CallTool(t.Context(), params)
	must(t, err)
	var last float64
	var messages string
	for strings.Count(messages, "|ok, ") < 6 {
		p := <-c.progress
		if p.Progress <= last || p.ProgressToken != "token" {
			t.Fatalf("%+v follows %v", p, last)
		}
		last, messages = p.Progress, messages+"|"+p.Message
	}
	if strings.ContainsAny(messages, "\n\x1b") || strings.Count(messages, "grep") != 6 {
		t.Errorf("the messages are %q", messages)
	}
}

func TestCancellationStopsATool(t *testing.T) {
	c := connect(t, scripted.Serve(t, scripted.Say("(linger)"), scripted.Say(`(emit "alive")`)), "", mcpserver.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stopped := make(chan error)
	must(t, errand.AddTool(c.host, "linger", "Waits.", tool.Read, func(ctx context.Context, _ struct{}) (bool, error) {
		cancel()
		<-ctx.Done()
		stopped <- ctx.Err()
		return false, ctx.Err()
	}))
	_, _ = c.CallTool(ctx, &mcp.CallToolParams{Name: "delegate", Arguments: json.RawMessage(`{"goal": "g", "tools": ["linger"]}`)})
	if err := <-stopped; !errors.Is(err, context.Canceled) {
		t.Errorf("the tool ended with %v", err)
	}
	c.expect("delegate", `{"goal": "g"}`, "ok: alive")
}

func TestCallsOverlap(t *testing.T) {
	goals := []string{"goal-a", "goal-b", "goal-c"}
	var arrived, calls sync.WaitGroup
	arrived.Add(len(goals))
	c := connect(t, scripted.ServeFunc(t, func(_ int, r scripted.Request) scripted.Reply {
		arrived.Done()
		arrived.Wait() // none is answered until all have asked
		_, rest, _ := strings.Cut(r.Prompt(), "goal-")
		return scripted.Say(`(emit "goal-` + rest[:1] + `")`)
	}), "", mcpserver.Options{})
	for _, goal := range goals {
		calls.Go(func() { c.expect("delegate", `{"goal": "`+goal+`"}`, "ok: "+goal) })
	}
	calls.Wait()
}
