package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

const clinicKey = "clinic-key-0123456789"

// A clinic is a server that lists its models to anyone under /v1, and to nobody under /unlisted.
type clinic struct {
	url            string
	lists, replies atomic.Int32
}

func newClinic(t *testing.T) *clinic {
	c := &clinic{}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		c.lists.Add(1)
		fmt.Fprint(w, `{"data": [{"id": "qwen3:8b"}, {"id": "small:latest"}, {"id": "loud\u001b[2J"}]}`)
	})
	mux.HandleFunc("POST /{base}/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		var chat struct{ Model string }
		_ = json.NewDecoder(r.Body).Decode(&chat) // no model is refused below
		switch key := r.Header.Get("Authorization"); {
		case key != "Bearer "+clinicKey:
			http.Error(w, "\x1b[2Jrefused <"+key+">", http.StatusUnauthorized)
		case !slices.Contains([]string{"qwen3:8b", "small", "alias"}, chat.Model):
			http.Error(w, "no such model", http.StatusNotFound)
		default:
			c.replies.Add(1)
			_, _ = io.WriteString(w, `{"choices": [{"message": {"content": "OK"}}]}`) // the client may have left
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// doctor runs errand with args among files, and checks its exit status and that each pattern starts a line.
func (c *clinic) doctor(t *testing.T, files map[string]string, args string, status int, patterns ...string) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), binary, strings.Fields(args)...)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "WRONG=wrong-key-0123456789",
		"ERRAND_BASE_URL=" + c.url + "/v1", "ERRAND_MODEL=qwen3:8b", "ERRAND_API_KEY=" + clinicKey,
	}
	out, err := cmd.CombinedOutput()
	t.Log("\n" + string(out))
	if cmd.ProcessState.ExitCode() != status {
		t.Errorf("got %v, want status %d", err, status)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^" + pattern).Match(out) {
			t.Errorf("no line matches %s", pattern)
		}
	}
	if regexp.MustCompile("key-0123|\x1b").Match(out) {
		t.Error("it shows a key or a control character")
	}
}

func TestDoctorPassesASoundSetupWithoutTokens(t *testing.T) {
	t.Parallel()
	c := newClinic(t)
	_, _, settings := pythonServer(t)
	c.doctor(t, map[string]string{
		"c.toml":       settings,
		"p/small.json": `{"extends": "worker", "model": "small", "max_tokens": 9}`,
		"a.lua":        "",
	}, "--config c.toml doctor --personas p --plugins a.lua --state s", 0,
		`ok +config: .*c.toml`, `ok +persona parent, researcher, verifier, worker: qwen3:8b at`, `ok +persona small`,
		`note +persona small: .*did you mean "max_output_tokens"`,
		`ok +sandbox`, `ok +plugin a:`, `ok +MCP server py: tools: [1-9]`, `ok +store: .*/s$`)
	if lists, replies := c.lists.Load(), c.replies.Load(); lists != 1 || replies != 0 {
		t.Errorf("it asked for %d lists and %d replies, want 1 and 0", lists, replies)
	}
}

func TestDoctorGoesOnAfterFaults(t *testing.T) {
	t.Parallel()
	c := newClinic(t)
	dropping := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer dropping.Close()
	const twin = `errand.tool{name = "twin", description = "A twin.", run = function() end}`
	c.doctor(t, map[string]string{
		"c.toml":          "[mcp.gone]\ncommand = './gone'\n[plugins.brokn]\nx = 1",
		"p/typo.json":     `{"extends": "worker", "model": "qwen3:8"}`,
		"p/other.json":    `{"extends": "worker", "model": "zebra"}`,
		"p/alias.json":    `{"extends": "worker", "model": "alias"}`,
		"p/key.json":      `{"extends": "worker", "api_key_env": "WRONG"}`,
		"p/down.json":     `{"extends": "worker", "base_url": "` + dropping.URL + `"}`,
		"p/unlisted.json": `{"extends": "worker", "base_url": "` + c.url + `/unlisted", "api_key_env": "ERRAND_API_KEY"}`,
		"p/torn.json":     `{`,
		"lua/broken.lua":  "if",
		"lua/one.lua":     twin,
		"lua/two.lua":     twin,
		"s.scm":           "(define-skill (f) \"Slips.\"\n  (delegat \"goal\"))",
	}, "doctor --config c.toml --personas p --plugins absent --plugins lua --state c.toml --load s.scm", 1,
		`FAULT +s.scm:2:3: .*did you mean delegate\?`,
		`FAULT +persona typo: .*did you mean qwen3:8b\?`, `FAULT +persona other: .*it lists: qwen3:8b, small`,
		`note +persona alias: .*does not list`, `FAULT +persona key: .*401.*check the key`,
		`FAULT +persona down: .*server is running`, `ok +persona unlisted`, `FAULT +persona torn: .*malformed`,
		`FAULT +plugins: .*absent`, `FAULT +plugin broken:`, `ok +plugin two`, `FAULT +plugins: .*twin; rename`,
		`note +plugins: .*did you mean broken\?`, `FAULT +MCP server gone`, `FAULT +store: .*--state`, `ok +sandbox`)
}

func TestDoctorGoesOnAfterABrokenConfig(t *testing.T) {
	t.Parallel()
	for settings, fault := range map[string]string{
		"[shell]\nnetwrk = true": `did you mean network\?`,
		"[shell":                 `c.toml:1`,
		"web.hosts = ['a b/c']":  `hosts`,
	} {
		newClinic(t).doctor(t, map[string]string{"c.toml": settings}, "doctor --config c.toml --workspace absent", 1,
			`FAULT +config: .*`+fault, `FAULT +config: workspace absent`, `ok +persona parent, researcher`, `ok +store`)
	}
}

func TestDoctorSendsNoKeyForAFoundPersona(t *testing.T) {
	t.Parallel()
	c := newClinic(t)
	c.doctor(t, map[string]string{
		"personas-subagent/found.json": `{"extends": "worker", "base_url": "` + c.url + `/v1", "api_key_env": "ERRAND_API_KEY"}`,
	}, "doctor", 1, `FAULT +persona found: .*refused <>.*sends no key.*--personas`, `note +persona found: .*write-file writes`)
}
