package lua_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/errand/errand"
	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/scripted"
	"github.com/errand/errand/tool"
)

const token = `tok/en+0123456789 a"bc`

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// open starts a host with the plugin p.lua.
func open(t testing.TB, source string, o errand.Options) (*errand.Host, error) {
	t.Helper()
	o.Plugins = append(o.Plugins, write(t, filepath.Join(t.TempDir(), "p.lua"), source))
	o.Workspace = cmp.Or(o.Workspace, t.TempDir())
	o.Getenv = func(name string) string { return map[string]string{"TOKEN": token, "REGION": "eu"}[name] }
	host, err := errand.New(o)
	if err == nil {
		t.Cleanup(func() {
			if err := host.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	return host, err
}

func start(t testing.TB, source string, o errand.Options) *errand.Host {
	t.Helper()
	host, err := open(t, source, o)
	if err != nil {
		t.Fatal(err)
	}
	return host
}

// define makes a tool whose one argument is x.
func define(name, body string) string {
	return fmt.Sprintf("errand.tool{name = %q, description = 'd', params = {{name = 'x', optional = true}}, run = function(args) local x = args.x; %s end}\n",
		name, body)
}

// check wants each Scheme expression to give a value, or after ! an error that holds the text.
func check(t *testing.T, host *errand.Host, cases ...string) {
	t.Helper()
	for i := 0; i < len(cases); i += 2 {
		v, err := host.Eval(t.Context(), "", cases[i])
		if part, fails := strings.CutPrefix(cases[i+1], "!"); fails && (err == nil || !strings.Contains(err.Error(), part)) ||
			!fails && (err != nil || v.String() != cases[i+1]) {
			t.Errorf("%s\n\t got %v, %v\n\twant %s", cases[i], v, err, cases[i+1])
		}
	}
}

func TestValuesCrossIntact(t *testing.T) {
	host := start(t, define("echo", "return x")+define("run", "return assert(loadstring(x))()"), errand.Options{})
	const document = `{\"a\":[],\"b\":{},\"c\":[null,false,[[]],1.5,\"é😀\\u0000\"],\"d\":9007199254740993,\"e\":-123456789012345678901234567890,\"f\":null}`
	check(t, host,
		`(json->string (echo (parse-json "`+document+`")))`, `"`+document+`"`,
		`(run "return errand.json.encode(errand.json.decode([==[`+document+`]==]))")`, `"`+document+`"`,
		`(run "return {{}, errand.record(), errand.record{[2] = 1}, errand.null, 2^53, 6/2}")`, `(() #hash() #hash(("2" . 1)) null 9007199254740992 3)`,
		`(run "local n = errand.json.decode('9007199254740993'); return {'id ' .. n, tostring(n), n == errand.json.decode('9007199254740993')}")`,
		`("id 9007199254740993" "9007199254740993" #t)`,
		`(run "return errand.csv.decode('a;b\\r\\n1;2', {header = true})")`, `(#hash(("a" . "1") ("b" . "2")))`,
		`(run "return errand.date(86400)")`, `"1970-01-02T00:00:00Z"`,
		`(run "return #errand.date(nil)")`, `20`,
		`(run "errand.call('write-file', {'a', text = 'b'}); return errand.call('read-file', {path = 'a'})")`, `"b"`,
		`(run "errand.call('echo', 'a')")`, `!give the arguments in a table`,
		`(run "errand.record(setmetatable({}, {}))")`, `!would replace the table's metatable`,
		`(run "return false, 'no luck'")`, `!run: no luck`,
		`(run "error()")`, `!: nil`,
		`(run "")`, `#<unspecified>`,
		`(run "return false")`, `#f`,
		`(run "return {1, nil, 3}")`, `!p.lua:2: in the result, a list has a gap`,
		`(run "local t = {}; t.t = t; return t")`, `!contains itself`,
		`(run "return {print}")`, `!a function is not data`,
		`(run "return errand.json.decode('1 2')")`, `!malformed JSON`)
}

func TestParameters(t *testing.T) {
	host := start(t, `errand.tool{name = "t", description = "d", run = function(args) return args end, params = {
		{name = "n", type = "integer"}, "any", {name = "r", type = "record", required = false}, {name = "k", type = "list", default = {1}}}}`, errand.Options{})
	check(t, host,
		`(t 1 'null)`, `#hash(("any" . null) ("k" . (1)) ("n" . 1))`,
		`(t 1 2 '() #:k '())`, `#hash(("any" . 2) ("k" . ()) ("n" . 1) ("r" . #hash()))`,
		`(t 1.5 2)`, `!n must be a whole number`,
		`(t 1)`, `!any is missing; call it as (t n any [r] [k])`)
	check(t, start(t, `errand.tool{name = "t", description = "d", params = {{name = "r", type = "record", default = {}}}, run = function(args) return args.r end}`,
		errand.Options{}), `(t)`, `#hash()`)
}

func TestLoadRefuses(t *testing.T) {
	for source, want := range map[string]string{
		"\nx = = 1":                       "p.lua:2:",
		"\n\nerror('no')":                 "p.lua:3: no",
		define("a", "") + define("a", ""): "p.lua:2: a plugin already has a tool called a",
		define("read-file", ""):           "the name read-file is reserved",
		define("technical-analysis", ""):  "is reserved",
		define("delegate", ""):            "is reserved",
		define("emit", ""):                "is reserved",
		define("map", ""):                 "is reserved",
		define("a b", ""):                 "is not a name",
		`errand.tool{name = "a", description = "d", efect = "read", run = print}`:                                           "unknown field efect",
		`errand.tool{name = "a", description = "d", effect = "none", run = print}`:                                          `must be "read" or "write"`,
		`errand.tool{name = "a", description = "d"}`:                                                                        "run is missing",
		`errand.tool{name = "a", description = "d", run = 1}`:                                                               "run must be a function",
		`errand.tool{name = "a", description = "d", run = print, params = {x = "string"}}`:                                  "params must be a list",
		`errand.tool{name = "a", description = "d", run = print, params = {{name = "x", type = "s"}}}`:                      "unknown type",
		`errand.tool{name = "a", description = "d", run = print, params = {{name = "x", type = "integer", default = "x"}}}`: "the default of x",
		"\nlocal now = os.time()":         "system = true",
		`errand.on("pretool", print)`:     "use pre_tool, post_tool",
		`errand.call("read-file", {"a"})`: "only inside a tool or a hook",
	} {
		if _, err := open(t, source, errand.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestFailuresStayInTheCall(t *testing.T) {
	host := start(t, define("index", "return x.y.z")+define("table", "error({code = 1})")+define("soft", "return nil, 'try again'")+
		define("deep", "local function f() return 1 + f() end return f()")+define("again", "return errand.call('again')")+
		define("late", "errand.on('pre_tool', print)")+define("system", "return {io == nil, os == nil}")+`
		errand.tool{name = "spin", description = "d", timeout = 0.05, run = function() while true do pcall(function() while true do end end) end end}
		errand.tool{name = "peek", description = "d", effect = "read", run = function() errand.call("write-file", {"a", ""}) end}`, errand.Options{})
	check(t, host,
		`(index)`, `!index: p.lua:1: attempt to index`,
		`(table)`, `!table: p.lua:2: {"code":1}`,
		`(soft)`, `!soft: try again`,
		`(deep)`, `!p.lua:4: stack overflow`,
		`(again)`, `!more than 16 deep`,
		`(late)`, `!only while the plugin loads`,
		`(spin)`, `!spin: p.lua:9: timed out after 50ms`,
		`(peek)`, `!one whose effect is read cannot call it`,
		`(system)`, `(#t #t)`)
	granted := start(t, define("system", "return {io == nil, os == nil}"), errand.Options{PluginConfig: map[string]errand.PluginConfig{"p": {System: true}}})
	check(t, granted, `(system)`, `(#f #f)`)
}

func TestToolHooks(t *testing.T) {
	host := start(t, define("echo", "if x == 'fail' then error('broke', 0) end return x")+`
		errand.on("pre_tool", function(call)
		  local x = call.args.x
		  if x == "deny" then return {deny = "not that"} end
		  if x == "rewrite" then return {args = {x = "new"}} elseif x == "why" then return {deny = {rule = 1}} end
		  if x == "in place" then call.args.x = "changed" return call end
		  if x == "wrong" then return {args = {y = 1}} end
		  if x == "false" then return false end
		  if x == "typo" then return {denny = "x"} end
		  if x == "crash" then error("oops") end
		  if x == "own" then return {args = {x = errand.call("echo", {"deny"})}} end
		  if call.args.path == "escape" then call.args.path = "../out" end
		end)
		errand.on("post_tool", function(call)
		  if call.error and call.tool == "echo" then return {result = "after " .. call.error} end
		  if call.result == "loud" then return {result = {call.result:upper(), call.effect}} end
		  if call.result == "hide" then return {error = "hidden"} end
		  if call.result == "erase" then call.result = nil end
		  if call.result == "swap" then call.result, call.error = nil, "swapped" end
		  if call.result == "fine" then return {error = false} end
		  if call.result == "late crash" then error("oops") end
		end)`, errand.Options{})
	check(t, host,
		`(echo "plain")`, `"plain"`,
		`(echo "deny")`, `!echo: denied by plugin p: not that`,
		`(echo "rewrite")`, `"new"`,
		`(echo "in place")`, `"changed"`,
		`(echo "wrong")`, `!rewrote the arguments wrongly: has no parameter "y"`,
		`(echo "false")`, `!denied, because a pre_tool hook failed: p.lua:3: it must return nothing`,
		`(echo "typo")`, `!denied, because`,
		`(echo "crash")`, `!denied, because a pre_tool hook failed: p.lua:11: oops`,
		`(echo "own")`, `"deny"`,
		`(write-file "escape" "")`, `!outside the workspace`,
		`(echo "fail")`, `"after p.lua:1: broke"`,
		`(echo "loud")`, `("LOUD" "write")`,
		`(echo "hide")`, `!echo: hidden`,
		`(echo "erase")`, `!it set result to nil`,
		`(echo "swap")`, `!echo: swapped`,
		`(echo "fine")`, `"fine"`,
		`(echo "why")`, `!denied by plugin p: {"rule":1}`,
		`(echo "late crash")`, `!the tool ran, but a post_tool hook failed`)
}

func answering(t *testing.T, replies ...string) (*scripted.Endpoint, errand.Endpoint) {
	t.Helper()
	e := scripted.ServeFunc(t, func(n int, _ scripted.Request) scripted.Reply { return scripted.Say(replies[min(n, len(replies)-1)]) })
	return e, errand.Endpoint{BaseURL: e.URL, Model: "m"}
}

func TestDelegateHooks(t *testing.T) {
	server, endpoint := answering(t, `(emit "done")`)
	host := start(t, `
		errand.on("pre_delegate", function(task)
		  if task.goal == "deny" then return {deny = task.persona .. " with " .. task.tools[1]} end
		  if task.goal == "rewrite" then return {goal = "REWRITTEN", tools = {}} end
		  if task.goal == "widen" then return {tools = {"delegate"}} end
		  if task.goal == "wrong" then return {turns = "many"} end
		  if task.goal == "crash" then error("oops") end
		end)
		errand.on("post_delegate", function(task)
		  errand.call("append-file", {"log", task.goal .. " " .. task.status .. " " .. task.turns})
		  if task.goal == "sign" then return {digest = task.digest .. "\n signed"} end
		  if task.goal == "forge" then return {digest = "(subagent error: no)"} end
		end)`, errand.Options{Endpoint: endpoint})
	check(t, host,
		`(delegate "deny")`, `"(subagent error: denied by plugin p: researcher with read-file)"`,
		`(map (lambda (goal) (string-take (delegate goal) 34)) '("widen" "wrong" "crash"))`,
		`("(subagent error: skill(s) ['delega" "(subagent error: denied, because p" "(subagent error: denied, because a")`,
		`(delegate "rewrite")`, `"done"`,
		`(delegate "sign")`, `"done signed"`,
		`(string-take (delegate "forge") 37)`, `"(subagent error: a post_delegate hook"`,
		`(read-file "log")`, `"REWRITTEN ok 1\nsign ok 1\nforge ok 1\n"`)
	if sent := server.Requests(); len(sent) != 3 || !strings.Contains(sent[0].Prompt(), "REWRITTEN") || strings.Contains(sent[0].Prompt(), "read-file") {
		t.Errorf("%d requests, the first: %s", len(sent), sent[0].Prompt())
	}
}

func TestAModelsJSONCallCarriesListsAndRecords(t *testing.T) {
	server, endpoint := answering(t, `{"name": "t", "arguments": {"l": [1, [2]], "r": {"k": null}}}`, `(emit "done")`)
	host := start(t, `errand.tool{name = "t", description = "d", params = {{name = "l", type = "list"}, {name = "r", type = "record"}},
		run = function(args) return {args.l[2][1], args.r.k} end}`, errand.Options{Endpoint: endpoint})
	host.Delegate(t.Context(), errand.Task{Goal: "g", Tools: []string{"t"}})
	if prompt := server.Requests()[1].Prompt(); !strings.Contains(prompt, "returned: (2 null)") {
		t.Errorf("got %s", prompt)
	}
}

func TestAPluginHasItsCallersGrant(t *testing.T) {
	server, endpoint := answering(t, `(save)`, `(emit "gave up")`)
	workspace := t.TempDir()
	host := start(t, define("save", `errand.call("write-file", {path = "out", text = "x"})`), errand.Options{Endpoint: endpoint, Workspace: workspace})
	host.Delegate(t.Context(), errand.Task{Goal: "g", Tools: []string{"save"}})
	prompt := server.Requests()[1].Prompt()
	if _, err := os.Stat(filepath.Join(workspace, "out")); err == nil || !strings.Contains(prompt, "write-file: this tool is not granted") ||
		!strings.Contains(prompt, "(save [x]) d") {
		t.Errorf("the file: %v; the prompt: %s", err, prompt)
	}
}

func TestCallsRunSideBySide(t *testing.T) {
	const callers = 20
	var arrived sync.WaitGroup
	arrived.Add(callers)
	meet := &tool.Tool{Name: "meet", Run: func(context.Context, tool.Args) (any, error) {
		arrived.Done()
		arrived.Wait() // which never ends if calls queue
		return nil, nil
	}}
	o := errand.Options{Tools: []*tool.Tool{meet}, StateDir: t.TempDir()}
	source := "local mine = 0\n" + define("bump", `mine = mine + 1; errand.call("meet"); errand.store.update("n", function(n) return (n or 0) + 1 end); return mine`) +
		define("run", "return assert(loadstring(x))()")
	host := start(t, source, o)
	var wg sync.WaitGroup
	for range callers {
		wg.Go(func() {
			if mine, err := host.CallTool(t.Context(), "bump", nil, nil); mine != int64(1) {
				t.Errorf("got %v, %v", mine, err)
			}
		})
	}
	wg.Wait()
	check(t, start(t, source, o),
		`(run "return errand.store.get('n')")`, fmt.Sprint(callers),
		`(run "local s = errand.store; s.set('a', {b = {}}); s.delete('n'); return {s.keys(), s.get('a'), s.get('n') == nil}")`, `(("a") #hash(("b" . ())) #t)`,
		`(run "errand.store.update('a', function(a) a.c = 1 end)")`, `!must return the new value`,
		`(run "errand.store.update('a', function() return nil end); return errand.store.keys()")`, `()`,
		`(run "errand.store.set('a', {'\\255'})")`, `!not UTF-8`)
}

func TestHTTP(t *testing.T) {
	var reached []string
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reached = append(reached, fmt.Sprint(r.URL, r.Header, string(body)))
		fmt.Fprint(w, "landed")
	}))
	defer other.Close()
	closed := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a closed address was reached") }))
	defer closed.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if to := map[string]string{"/move": other.URL, "/keep": other.URL + "?" + r.URL.RawQuery, "/closed": closed.URL}[r.URL.Path]; to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusTeapot)
		_ = json.NewEncoder(w).Encode([]string{r.Method, r.URL.RawQuery, r.Header.Get("X-Region"), string(body)})
	}))
	defer server.Close()
	var log strings.Builder
	host := start(t, define("run", "url, token = errand.config.url, errand.env('TOKEN'); return assert(loadstring(x))()"), errand.Options{
		Stderr: &log,
		PluginConfig: map[string]errand.PluginConfig{"p": {
			Hosts:   []string{server.Listener.Addr().String(), other.Listener.Addr().String()},
			Secrets: []string{"TOKEN"}, Env: []string{"REGION"}, Settings: map[string]any{"url": server.URL},
		}},
	})
	check(t, host,
		`(run "local r = errand.http.post(url .. '?a=1', {query = {q = 'x&y', n = {1, 2}}, headers = {['x-region'] = errand.env('REGION')}, json = {k = {}}})
		       return {r.status, r.ok, r.headers['content-type'], r.json}")`,
		`(418 #f "application/json" ("POST" "a=1&n=1&n=2&q=x%26y" "eu" "{\"k\":[]}"))`,
		`(run "return errand.http.get(url .. '/move', {headers = {['X-Key'] = token:reverse()}, query = {key = token}}).body")`, `"landed"`,
		`(run "errand.http.get(url .. '/keep', {query = {key = token}})")`, `!with TOKEN in the address`,
		`(run "errand.http.post(url .. '/move', {body = token})")`, `!does not send its body on`,
		`(run "errand.http.get(url .. '/closed')")`, `!to hosts under [plugins.p]`,
		`(run "errand.http.get(url, {headers = {a = 'b\\r\\nc: d'}})")`, `!invalid header`,
		`(run "errand.http.get('file:///notes')")`, `!starts with http://`,
		`(run "errand.http.get(url, {headers = {'Accept: text/csv'}})")`, `!headers must be a table by name`,
		`(run "errand.http.post(url, {body = 'a', json = 1})")`, `!not both`,
		`(run "error(errand.http.get(url, {query = {key = token}}).json[2])")`, `!key=`+event.Redacted,
		`(run "errand.env('HOME')")`, `!HOME is not granted`,
		`(run "print(token, '\\27[2J'); errand.log({token}); error(token)")`, `!`+event.Redacted,
		`(fetch-url "`+server.URL+`")`, `!not a public address`)
	if len(reached) != 1 || strings.Contains(reached[0], "0123456789") || strings.Contains(reached[0], "9876543210") {
		t.Errorf("the second server got %q", reached)
	}
	if want := "p: [redacted]\np: [\"[redacted]\"]\n"; log.String() != want {
		t.Errorf("the log is %q, want %q", log.String(), want)
	}
}

func TestReload(t *testing.T) {
	workspace := t.TempDir()
	dir := filepath.Join(workspace, "plugins")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	path := write(t, filepath.Join(dir, "Edit.LUA"), "\ufeff"+define("old", "return [[a\r\nb]]")+define("both", "return 1"))
	write(t, filepath.Join(dir, "edit_test.lua"), "error('not a plugin')")
	annotations, err := os.ReadFile("errand.lua")
	if err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "errand.lua"), string(annotations))
	host := start(t, "", errand.Options{Workspace: workspace, UserPluginDir: dir, Plugins: []string{path}})
	check(t, host, `(old)`, `"a\nb"`, `(define kept both)`, `#<unspecified>`, `(write-file "plugins/new.lua" "")`, `!protected`)
	if write(t, path, "broken("); host.Reload(t.Context()) == nil {
		t.Error("a broken plugin was loaded")
	}
	check(t, host, `(both)`, `1`)
	write(t, path, define("both", "return 2")+define("new", "return 3"))
	if err := host.Reload(t.Context()); err != nil {
		t.Fatal(err)
	}
	check(t, host, `(list (kept) (new))`, `(2 3)`, `(old)`, `!no such tool`)
}

func TestCancellationStopsAHook(t *testing.T) {
	host := start(t, `errand.on("pre_tool", function() while true do end end)`, errand.Options{})
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := host.CallTool(ctx, "list-files", nil, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

// The annotations must name all that the library has.
func TestAnnotations(t *testing.T) {
	annotations, err := os.ReadFile("errand.lua")
	if err != nil {
		t.Fatal(err)
	}
	host := start(t, define("names", `local names = {}
		local function add(prefix, t) for name, v in pairs(t) do
		  if type(v) == "function" then names[#names + 1] = prefix .. name elseif type(v) == "table" then add(prefix .. name .. ".", v) end
		end end
		add("errand.", errand) return names`), errand.Options{})
	result, err := host.CallTool(t.Context(), "names", nil, nil)
	names, _ := result.([]any)
	if len(names) == 0 {
		t.Fatal(err)
	}
	for _, name := range names {
		if !strings.Contains(string(annotations), fmt.Sprintf("function %s(", name)) {
			t.Errorf("%s is not annotated", name)
		}
	}
}

func BenchmarkCall(b *testing.B) {
	for name, hook := range map[string]string{"plain": "", "hooked": `errand.on("pre_tool", function(call) end)`} {
		b.Run(name, func(b *testing.B) {
			host := start(b, define("next", "return x + 1")+hook, errand.Options{})
			b.ResetTimer()
			// From Scheme, through the funnel.
			v, err := host.Eval(b.Context(), "", fmt.Sprintf(`(do ((i 0 (next i))) ((= i %d) i))`, b.N))
			if n, _ := v.Int(); int(n) != b.N {
				b.Fatal(v, err)
			}
		})
	}
}
