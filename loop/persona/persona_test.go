package persona_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/loop/persona"
)

// A tree maps paths to contents. "-> x" is a symbolic link, and $TOP is the tree's own folder.
type tree map[string]string

const (
	shipped = "../../personas-subagent"
	pasted  = "sk-proj-0a1b2c3d4e5f6a7b8c9d0e1f"
)

var environment = map[string]string{
	"KEY": "value-of-key\r", "OPENAI_API_KEY": "value-of-openai", "ERRAND_API_KEY": "value-of-errand", "BROKEN": "two\nlines",
}

// library lays out the folders "named" (if it has files), "user" and "work" around the shipped personas.
func library(t testing.TB, contents tree) *persona.Library {
	t.Helper()
	top := t.TempDir()
	l := &persona.Library{
		UserDir: filepath.Join(top, "user"), WorkDir: filepath.Join(top, "work"), Embedded: os.DirFS(shipped),
		Default: config.Endpoint{BaseURL: "https://default.test/v1", Model: "usual", APIKeyEnv: "ERRAND_API_KEY"},
		Getenv:  func(name string) string { return environment[name] },
	}
	for name, text := range contents {
		if strings.HasPrefix(name, "named/") {
			l.Dir = filepath.Join(top, "named")
		}
		path, text := filepath.Join(top, name), strings.ReplaceAll(text, "$TOP", top)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(text), 0o644))
		}
	}
	return l
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// local is a whole persona on a local server, with more fields that override its own.
func local(more ...string) string {
	return `{` + strings.Join(append([]string{`"prompt":"p","provider":"Ollama","model":"m","api_key_env":""`}, more...), ",") + `}`
}

func load(t testing.TB, l *persona.Library, key string) *persona.Persona {
	t.Helper()
	p, err := l.Load(key)
	must(t, err)
	return p
}

func refuses(t *testing.T, l *persona.Library, key, opening string, parts ...string) {
	t.Helper()
	p, err := l.Load(key)
	if err == nil || !strings.HasPrefix(err.Error(), opening) || strings.Contains(err.Error(), pasted) ||
		slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		t.Errorf("got %+v, %v; want an error that opens with %q and has %q", p, err, opening, parts)
	}
}

func writes(tool string) bool { return tool != "read-file" && tool != "list-files" && tool != "grep" }

func TestAnOmegaClawFolderWorksHoweverItWasSaved(t *testing.T) {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	for _, save := range []func(string) string{
		func(s string) string { return s },
		func(s string) string { return "\ufeff" + crlf(s) },
		func(s string) string {
			saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(s))
			return saved
		},
	} {
		p := load(t, library(t, tree{
			"named/k.json": save(`{
				"persona_file": "prompt.txt", "provider": "Ollama-local", "model": "granite", "base_url": null,
				"api_key_env": "KEY", "default_tool_subset": ["search", "read-file"], "notes": "any", "node_role": "local"}`),
			"named/prompt.txt": save("Sé breve.\nAlways.\n"),
		}), "k")
		want := &persona.Persona{
			Key: "k", Prompt: "Sé breve.\nAlways.", BaseURL: "http://localhost:11434/v1", Model: "granite",
			APIKey: "value-of-key", MaxOutputTokens: 1500, Role: persona.Local, Provider: "Ollama",
		}
		if diff := cmp.Diff(want, p, cmpopts.IgnoreUnexported(persona.Persona{})); diff != "" {
			t.Error(diff)
		}
		if tools, err := p.DefaultTools(writes); !slices.Equal(tools, []string{"search", "read-file"}) {
			t.Errorf("got the tools %q, %v", tools, err)
		}
	}
}

func TestAddresses(t *testing.T) {
	for fields, want := range map[string]string{
		`"provider":"OPENAI"`:    "https://api.openai.com/v1",
		`"provider":"anthropic"`: "https://api.anthropic.com/v1",
		`"provider":"llama.cpp"`: "http://localhost:8080/v1",
		`"provider":"lm-studio"`: "http://localhost:1234/v1",

		`"provider":"OpenAI","base_url":"https://proxy.test/a/"`:             "https://proxy.test/a",
		`"provider":"Mine","base_url":"http://box.test/v1/chat/completions"`: "http://box.test/v1",
		`"provider":"Ollama","base_url":"http://box.test:11434"`:             "http://box.test:11434/v1",
	} {
		if got := load(t, library(t, tree{"user/k.json": local(fields)}), "k").BaseURL; got != want {
			t.Errorf("%s: got %s, want %s", fields, got, want)
		}
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	const (
		malformed = "persona config 'k.json' is malformed JSON"
		holdsKey  = "persona config 'k.json' holds a key"
	)
	for text, opening := range map[string]string{
		"":                                  malformed,
		"{\n\"model\": \"m\",\n}":           malformed + ": line 3",
		"[]":                                malformed + ": it must be one object",
		local(`"model":3`):                  malformed + ": model must be a string",
		local(`"max_output_tokens":"many"`): malformed + ": max_output_tokens must be a whole number",
		local(`"default_tool_subset":[1]`):  malformed + ": default_tool_subset must be",
		`{"model":"m"}`:                     "persona config 'k.json' missing required field(s): ['persona_file', 'provider', 'api_key_env']",
		local(`"max_output_tokens":0`):      "persona config 'k.json' needs a max_output_tokens",
		local(`"persona_file":"f"`):         "persona config 'k.json' has both",
		local(`"baseUrl":"http://a.test"`):  `persona config 'k.json' has the field "baseUrl", which must be spelled "base_url"`,

		local(`"api_key":"abc"`):                           holdsKey,
		local(`"headers":[{"Authorization":"Bearer a"}]`):  holdsKey,
		local(`"notes":"use ` + pasted + `."`):             holdsKey,
		local(`"api_key_env":"` + pasted + `"`):            holdsKey,
		local(`"base_url":"https://me:pass@a.test"`):       holdsKey,
		local(`"base_url":"https://a.test/?key=1"`):        holdsKey,
		local(`"api_key_env":"a0b1c2d3e4f5a6b7c8d9e0f1a"`): "persona config 'k.json' may hold a key",

		local(`"api_key_env":"ABSENT"`):             "env var 'ABSENT' is unset",
		local(`"api_key_env":"BROKEN"`):             "env var 'BROKEN' holds a line break",
		local(`"provider":"Mine"`):                  "persona 'k' has the unknown provider 'Mine'; set base_url",
		local(`"base_url":"localhost:8080"`):        "persona 'k' has a base URL that is not",
		local(`"base_url":"http://a.test/?v=1"`):    "persona 'k' has a password, query",
		local(`"prompt":"","persona_file":"f.txt"`): "persona prompt 'f.txt' not found",
		local(`"prompt":"","persona_file":"."`):     "persona prompt '.' of 'k.json' cannot be read",
		`{"extends":"absent"}`:                      "persona config 'absent.json' not found",
		`{"extends":"k"}`:                           "persona config 'k.json' not found",
		`{"extends":"circle"}`:                      "persona config 'circle.json' extends 'k' in a circle",
	} {
		refuses(t, library(t, tree{"named/k.json": text, "named/circle.json": `{"extends":"k"}`}), "k", opening)
	}
}

func TestAKeyIsANameAndNeverAPath(t *testing.T) {
	l := library(t, tree{"named/sub/k.json": local(), "named/mine.json": local(), "user/k.json": local()})
	for _, key := range []string{"../user/k", "sub/k", l.UserDir + "/k", `sub\k`, "", "k\x00"} {
		refuses(t, l, key, "persona config '"+key+".json' not found", "never a path")
	}
	refuses(t, l, "absent", "persona config 'absent.json' not found", "k, mine, ", "researcher, verifier, worker")
	l.Dir += "-typo"
	refuses(t, l, "researcher", "persona config 'researcher.json' not found", "is not a folder")
}

func TestLookupOrder(t *testing.T) {
	contents := tree{"work/personas-subagent/other.json": local()}
	for _, dir := range []string{"work/memory/personas-subagent", "work/personas-subagent", "user", "named"} {
		if dir == "user" {
			clear(contents) // found personas of the same name are the subject of another test
		}
		contents[dir+"/k.json"] = local(`"model":"` + dir + `"`)
		if got := load(t, library(t, contents), "k").Model; got != dir {
			t.Errorf("got the one in %s, want %s", got, dir)
		}
	}
	l := library(t, tree{"named/k.json": local(), "user/worker.json": local(), "work/personas-subagent/found.json": local()})
	if user, embedded := load(t, l, "worker").Model, load(t, l, "verifier").Model; user != "m" || embedded != "usual" {
		t.Errorf("the user's has the model %s and the embedded one %s", user, embedded)
	}
	refuses(t, l, "found", "persona config 'found.json' not found")
}

func TestExtends(t *testing.T) {
	const base = "https://base.test/v1"
	for child, want := range map[string][]string{ // prompt, address, model, key, tools
		`{"extends":"base"}`: {"from a file", base, "m", "value-of-key", "a b"},
		`{"extends":"middle","prompt":"own","default_tool_subset":[]}`:      {"own", base, "larger", "value-of-key", ""},
		`{"extends":"base","api_key_env":""}`:                               {"from a file", base, "m", "", "a b"},
		`{"extends":"base","provider":"OpenAI"}`:                            {"from a file", "https://api.openai.com/v1", "m", "value-of-openai", "a b"},
		`{"extends":"base","provider":"vLLM"}`:                              {"from a file", "http://localhost:8000/v1", "m", "", "a b"},
		`{"extends":"researcher","prompt":"own","model":"big"}`:             {"own", "https://default.test/v1", "big", "value-of-errand", "read-file list-files grep"},
		`{"extends":"researcher","prompt":"own","base_url":"` + base + `"}`: {"own", base, "usual", "", "read-file list-files grep"},
	} {
		p := load(t, library(t, tree{
			"named/researcher.json": child,
			"named/middle.json":     `{"extends":"base","model":"larger"}`,
			"user/base.json":        local(`"prompt":"","persona_file":"../p.txt","base_url":"` + base + `","api_key_env":"KEY","default_tool_subset":"a, b"`),
			"p.txt":                 "from a file",
		}), "researcher")
		tools, err := p.DefaultTools(writes)
		must(t, err)
		if diff := cmp.Diff(want, []string{p.Prompt, p.BaseURL, p.Model, p.APIKey, strings.Join(tools, " ")}); diff != "" {
			t.Errorf("%s:\n%s", child, diff)
		}
	}
}

func TestShippedPersonasUseTheDefaultEndpoint(t *testing.T) {
	l := library(t, nil)
	for key, mayWrite := range map[string]bool{"researcher": false, "verifier": false, "worker": true} {
		p := load(t, l, key)
		tools, err := p.DefaultTools(writes)
		if err != nil || slices.ContainsFunc(tools, writes) != mayWrite || !strings.Contains(p.Prompt, key) || p.Description == "" ||
			p.BaseURL != l.Default.BaseURL || p.Model != "usual" || p.APIKey != "value-of-errand" {
			t.Errorf("got %+v, %v", p, err)
		}
	}
	l.Default = config.Endpoint{Provider: "openai", Model: "m"}
	if p := load(t, l, "worker"); p.APIKey != "value-of-openai" {
		t.Errorf("got %+v, want the provider's own key", p)
	}
	l.Default.BaseURL = "https://proxy.test/v1"
	if p := load(t, l, "worker"); p.APIKey != "" {
		t.Errorf("got %+v, want no key for another address", p)
	}
	l.Default.Model = ""
	refuses(t, l, "worker", "persona 'worker' has no model", "ERRAND_MODEL")
	l.Default = config.Endpoint{}
	refuses(t, l, "worker", "persona 'worker' has no endpoint", "ERRAND_BASE_URL", "ERRAND_MODEL", "config.toml")
}

func TestWhatMustBeProtectedAndRedacted(t *testing.T) {
	l := library(t, tree{"named/k.json": local(`"prompt":"","persona_file":"$TOP/work/p.txt","api_key_env":"KEY"`), "named/bad.json": "{"})
	sorted := cmpopts.SortSlices(strings.Compare)
	paths := []string{l.Dir, l.UserDir, l.WorkDir + "/personas-subagent", l.WorkDir + "/memory/personas-subagent", l.WorkDir + "/.claude/agents", l.WorkDir + "/p.txt"}
	if diff := cmp.Diff(paths, l.Paths(), sorted); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"value-of-errand", "value-of-key", "value-of-openai"}, l.Secrets(), sorted); diff != "" {
		t.Error(diff)
	}
}
