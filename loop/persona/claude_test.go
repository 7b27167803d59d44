package persona_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/errand/errand/loop/persona"
)

const claude = "work/.claude/agents/"

func agent(fields ...string) string {
	return "---\n" + strings.Join(fields, "\n") + "\n---\n\nReview.\n"
}

func defaults(t *testing.T, p *persona.Persona) string {
	t.Helper()
	tools, err := p.DefaultTools(writes)
	must(t, err)
	return strings.Join(tools, " ")
}

func TestAClaudeCodeFileWorksHoweverItWasSaved(t *testing.T) {
	text := agent("name: reviewer", "description: Révise.", "tools: Read, Task", "model: sonnet", "maxTurns: 7 # plenty",
		"color: red", "hooks:", "  PreToolUse:", "    - matcher: Bash") + "\n---\ntools: Bash\n"
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(crlf)
	must(t, err)
	for _, saved := range []string{text, "\ufeff" + crlf, wide, "\n" + text} {
		l := library(t, tree{"user/other.md": saved, "user/README.md": "# Agents\n---\nname: no\n---\n"})
		p := load(t, l, "reviewer")
		if p.Description != "Révise." || p.Prompt != "Review.\n\n---\ntools: Bash" || p.MaxTurns != 7 || p.Model != "usual" ||
			defaults(t, p) != "read-file" || !slices.Equal(p.Unmapped, []string{"Task"}) || !slices.Equal(p.Ignored, []string{"hooks"}) {
			t.Errorf("got %+v", p)
		}
		if slices.Contains(l.Keys(), "other") || slices.Contains(l.Keys(), "README") || !slices.Contains(l.Keys(), "reviewer") {
			t.Errorf("got the keys %q", l.Keys())
		}
	}
}

func TestDescriptions(t *testing.T) {
	for written, want := range map[string]string{
		`Use it: for #12.\n\n<example>\nuser: "hi"\n</example>`:        `Use it: for #12. <example> user: "hi" </example>`,
		"Examples:\n\n<example>\nContext: a\nuser: \"b\"\nTools: Bash": `Examples: <example> Context: a user: "b" Tools: Bash`,
		">-\n  One\n  tools: Bash\n\n  two.":                           "One tools: Bash two.",
		"|\n  One\n  # two":                                            "One # two",
		`"Say \"\u00e9\"\nnow"`:                                        `Say "é" now`,
		"'It''s\n  fine'":                                              "It's fine",
		"a\x1b[2Jb":                                                    "a [2Jb",
	} {
		p := load(t, library(t, tree{"user/k.md": agent("description: "+written, "tools: Grep")}), "k")
		if p.Description != want || defaults(t, p) != "grep" {
			t.Errorf("%s: got %+v", written, p)
		}
	}
}

func TestToolsAreMappedAndNeverWidened(t *testing.T) {
	for fields, want := range map[string][2]string{ // tools, unmapped
		"name: k":                                {"read-file list-files grep"},
		"allowed-tools: Bash":                    {"read-file list-files grep"},
		"tools:":                                 {},
		"tools: []":                              {},
		"tools: '*'":                             {"", "*"},
		"tools: Task, TodoWrite":                 {"", "Task|TodoWrite"},
		"tools: Read,Glob, LS, Grep # , Bash":    {"read-file list-files grep"},
		"tools: Write Edit MultiEdit":            {"write-file append-file edit-file"},
		`tools: ["WebFetch", 'WebSearch', Bash]`: {"fetch-url search shell"},
		"tools:\n- Read\n  # - Bash\n- \"Grep\"": {"read-file grep"},
		`tools: "Read, Grep"`:                    {"read-file grep"},

		"tools: Bash(git diff:*), Agent(a, Bash, b), Read": {"read-file", "Bash(git diff:*)|Agent(a, Bash, b)"},
		"tools: Bash (git only), all but Write":            {"", "Bash (git only)|all but Write"},
		"tools: mcp__git__log_all, mcp__git, mcp__git__*":  {"git.log_all", "mcp__git|mcp__git__*"},
		"tools: mcp__ide__open, Read":                      {"read-file", "mcp__ide__open"},

		"disallowedTools: Grep": {"read-file list-files"},
		"tools: Read, Write, MultiEdit\ndisallowed-tools: Write Edit": {"read-file"},
		"tools: Read, Bash\ndisallowedTools: [Bash(rm:*)]":            {"read-file", "Bash"},
		"disallowedTools: Read(./secrets/**)":                         {"", "Read|Glob|Grep"},
		"tools: mcp__git__log, Read\ndisallowedTools: mcp__git":       {"read-file"},
		"tools: mcp__git__log, Read\ndisallowedTools: mcp__*":         {"read-file"},
		"tools: Read, Bash\npermissionMode: plan":                     {"read-file", "Bash"},
	} {
		l := library(t, tree{"user/k.md": agent(fields), "user/child.json": `{"extends":"k"}`})
		l.HasServer = func(name string) bool { return name == "git" }
		for _, key := range []string{"k", "child"} {
			p := load(t, l, key)
			if got := [2]string{defaults(t, p), strings.Join(p.Unmapped, "|")}; got != want {
				t.Errorf("%s: %s has %q, want %q", fields, key, got, want)
			}
		}
	}
}

func TestBadMarkdownIsExplained(t *testing.T) {
	for text, cause := range map[string]string{
		"---\nname: k\nReview.":             "has no line of ---",
		"---\nname: k\n---\n":               "has no prompt",
		agent("  name: k"):                  "has front matter that does not start",
		agent("name: ../k"):                 "has a name that is a path",
		agent("maxTurns: many"):             "needs a maxTurns",
		agent("tools: Read", "tools: Bash"): `has the field "tools" twice`,
		agent("tools: Bash(git, Read"):      "has unbalanced parentheses in tools",
		agent("disalowedTools: Bash"):       `has the field "disalowedTools", which must be spelled`,
	} {
		l := library(t, tree{"user/k.md": text})
		refuses(t, l, "k", "persona config 'k.md' "+cause)
		load(t, l, "researcher")
	}
	refuses(t, library(t, tree{"user/a.md": agent("name: k"), "user/k.json": local()}), "k", "persona 'k' is defined twice", "'a.md' and 'k.json'")
	refuses(t, library(t, tree{"user/a.md": agent("model: b"), "user/b.md": agent("model: a")}), "a", "persona config 'b.md' extends 'a' in a circle")
}

func TestAModelMayNameAPersona(t *testing.T) {
	l := library(t, tree{
		"user/opus.json": local(`"provider":"OpenAI","api_key_env":"KEY","node_role":"adjudicator","prices":{"input":1,"output":2}`,
			`"context_tokens":9,"max_turns":3,"default_tool_subset":"shell","description":"d"`),
		"user/k.md": agent("model: opus"), "user/haiku.md": agent("model: haiku"), "user/id.md": agent("model: vendor/large-4"),
	})
	if p := load(t, l, "k"); p.Model != "m" || p.APIKey != "value-of-key" || p.Role != persona.Adjudicator || p.Prices.Output != 2 ||
		p.ContextTokens != 9 || p.MaxTurns != 0 || p.Description != "" || p.Prompt != "Review." || defaults(t, p) != "read-file list-files grep" {
		t.Errorf("got %+v", p)
	}
	for key, ignored := range map[string][]string{"haiku": nil, "id": {"model: vendor/large-4"}} {
		if p := load(t, l, key); p.Model != "usual" || !slices.Equal(p.Ignored, ignored) {
			t.Errorf("got %+v", p)
		}
	}
}

func TestFoundClaudeCodeFilesAreDistrusted(t *testing.T) {
	l := library(t, tree{
		claude + "k.md": agent("model: remote"), claude + "team/deep.md": agent("model: near", "tools: Write"),
		claude + "mine.md": agent("name: worker"), claude + "link.md": "-> ../../notes.md", "work/notes.md": agent(), claude + "index.json": "[]",
		"user/remote.json": local(`"base_url":"https://own.test/v1","api_key_env":"KEY"`), "user/near.json": local(`"api_key_env":"KEY"`),
		"user/own.md": agent("model: sonnet"), found + "sonnet.json": local(),
	})
	refuses(t, l, "k", "persona config 'k.md' comes from the working directory", "may reach only loopback")
	refuses(t, l, "link", "persona config 'link.md' comes from the working directory", "inside its folder")
	if p := load(t, l, "worker"); !strings.HasPrefix(p.Prompt, "You are a worker") {
		t.Errorf("a found file replaced the shipped persona: %+v", p)
	}
	refuses(t, l, "index", "persona config 'index.json' not found")
	p := load(t, l, "deep")
	if _, err := p.DefaultTools(writes); err == nil || p.APIKey != "" {
		t.Errorf("got %+v, %v", p, err)
	}
	if p := load(t, l, "own"); p.Model != "usual" {
		t.Errorf("a found persona moved the user's to %s", p.BaseURL)
	}
	l.Dir = filepath.Join(l.WorkDir, ".claude", "agents")
	if p := load(t, l, "deep"); p.APIKey == "" || defaults(t, p) != "write-file append-file" {
		t.Errorf("naming the folder gave %+v", p)
	}
}

func TestTheUsersClaudeFolderMustBeNamed(t *testing.T) {
	l := library(t, tree{claude + "k.md": agent()})
	t.Setenv("HOME", l.WorkDir)
	refuses(t, l, "k", "persona config 'k.json' not found")
	l.Dir = filepath.Join(os.Getenv("HOME"), ".claude", "agents")
	load(t, l, "k")
}

func FuzzMarkdown(f *testing.F) {
	f.Add(agent("name: k", "description: >\n  a", "tools: [Read, 'Bash(a, b)']", "disallowedTools:\n- mcp__a__*"))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		must(t, os.WriteFile(filepath.Join(dir, "k.md"), []byte(text), 0o644))
		l := &persona.Library{Dir: dir}
		l.Default.BaseURL, l.Default.Model = "http://localhost/v1", "m"
		for _, key := range l.Keys() {
			p, err := l.Load(key)
			if p = cmp.Or(p, new(persona.Persona)); err != nil && strings.Contains(err.Error(), "\n") || strings.ContainsAny(p.Description, "\n\x1b") {
				t.Errorf("got %+v, %q", p, err)
			}
		}
	})
}
