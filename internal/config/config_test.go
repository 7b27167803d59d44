package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/errand/errand/internal/config"
)

// setup gives the test an empty home, environment and working directory, and returns errand's
// config folder, which holds text as config.toml unless that is empty.
func setup(t *testing.T, text string) string {
	t.Helper()
	for _, name := range []string{
		"XDG_CONFIG_HOME", "XDG_STATE_HOME", config.EnvBaseURL, config.EnvModel, config.EnvAPIKey,
		config.EnvPersonaDir, config.EnvMaxTurns, config.EnvMaxDigestChars,
	} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", t.TempDir())
	t.Chdir(t.TempDir())
	dir, err := os.UserConfigDir()
	if err != nil {
		t.Fatal(err)
	}
	dir = filepath.Join(dir, "errand")
	if text != "" {
		write(t, filepath.Join(dir, "config.toml"), text)
	}
	return dir
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, flags config.Flags) config.Config {
	t.Helper()
	c, err := config.Load(flags)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

const everything = `
[endpoint]
provider = "vLLM"
base_url = "http://localhost:1/v1"
model = "modèle"
api_key_env = "FILE_KEY"

[subagent]
persona_dir = "mine"
max_turns = 3
max_digest_chars = 100
timeout_seconds = 5

[files]
max_bytes = 1000
allow_secrets = [".env"]
`

func TestEachSourceOverridesTheOneBefore(t *testing.T) {
	dir := setup(t, "")
	cwd, _ := os.Getwd()
	t.Setenv("XDG_STATE_HOME", filepath.Join(dir, "state"))
	want := config.Config{
		UserPluginDir: filepath.Join(dir, "plugins"), UserSkillDir: filepath.Join(dir, "skills"), StateDir: filepath.Join(dir, "state", "errand"),
		File: filepath.Join(dir, "config.toml"), UserDir: dir, UserPersonaDir: filepath.Join(dir, "personas-subagent"),
		Workspace: cwd, MaxTurns: 8, MaxDigestChars: 2000, Timeout: 600 * time.Second,
	}
	check := func(source string, flags config.Flags) {
		t.Helper()
		if diff := cmp.Diff(want, load(t, flags)); diff != "" {
			t.Errorf("%s:\n%s", source, diff)
		}
	}
	write(t, "config.toml", everything)
	write(t, "errand/config.toml", everything)
	check("defaults, whatever the working directory holds", config.Flags{})

	write(t, want.File, everything)
	want.Endpoint = config.Endpoint{Provider: "vLLM", BaseURL: "http://localhost:1/v1", Model: "modèle", APIKeyEnv: "FILE_KEY"}
	want.PersonaDir, want.MaxTurns, want.MaxDigestChars, want.Timeout = filepath.Join(dir, "mine"), 3, 100, 5*time.Second
	want.MaxFileBytes, want.AllowSecrets = 1000, []string{".env"}
	check("file", config.Flags{})

	t.Setenv(config.EnvModel, "other\r")
	t.Setenv(config.EnvAPIKey, "k")
	t.Setenv(config.EnvPersonaDir, "from-env")
	t.Setenv(config.EnvMaxTurns, "20")
	t.Setenv(config.EnvMaxDigestChars, " 50 ")
	want.Endpoint.Model, want.Endpoint.APIKeyEnv = "other", config.EnvAPIKey
	want.PersonaDir, want.MaxTurns, want.MaxDigestChars = filepath.Join(cwd, "from-env"), 20, 50
	check("environment", config.Flags{})

	want.File, want.PersonaDir, want.Workspace = filepath.Join(cwd, "config.toml"), filepath.Join(cwd, "p"), filepath.Join(cwd, "errand")
	want.StateDir, want.Plugins = filepath.Join(cwd, "s"), []string{filepath.Join(cwd, "a.lua")}
	check("flags", config.Flags{Config: "config.toml", Personas: "p", Workspace: "errand", State: "s", Plugins: []string{"a.lua"}})
}

func TestTheFilesKeyStaysWithTheFilesServer(t *testing.T) {
	setup(t, everything)
	for url, want := range map[string]string{"http://localhost:1/v1/": "FILE_KEY", "http://localhost:2/v1": ""} {
		t.Setenv(config.EnvBaseURL, url)
		if got := load(t, config.Flags{}).Endpoint; got.APIKeyEnv != want || !strings.HasPrefix(url, got.BaseURL) {
			t.Errorf("with %s: got %+v, want the key variable %q", url, got, want)
		}
	}
}

func TestFilesSavedOnWindows(t *testing.T) {
	crlf := strings.ReplaceAll(everything, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for _, text := range []string{crlf, "\ufeff" + crlf, little, big} {
		setup(t, text)
		if got := load(t, config.Flags{}).Endpoint.Model; got != "modèle" || config.Text([]byte(text)) != everything {
			t.Errorf("%.12q: the model is %q", text, got)
		}
	}
}

func TestHome(t *testing.T) {
	setup(t, "subagent.persona_dir = '~/p'")
	if got, want := load(t, config.Flags{}).PersonaDir, filepath.Join(os.Getenv("HOME"), "p"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, home := range []string{"", "."} {
		t.Setenv("HOME", home)
		if got := load(t, config.Flags{}); got.File != "" || got.UserPersonaDir != "" {
			t.Errorf("with HOME=%q: got %+v", home, got)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	const key = "gsk_0a1b2c3d4e5f6a7b8c9d0e1f"
	for _, c := range []struct {
		file, turns string
		flags       config.Flags
		want        string
	}{
		{file: "\n[subagent]\nmax_turn = 3", want: "config.toml:3: unknown setting subagent.max_turn"},
		{file: "[endpoint]\napi_key = '" + key + "'", want: "name that in endpoint.api_key_env"},
		{file: "endpoint.api_key_env = '" + key + "'", want: "never the key itself"},
		{file: "[endpoint]\nmodel = " + key, want: "config.toml:2:9: "},
		{file: "[subagent]\nmax_turns = 'many'", want: "config.toml:2:13: subagent.max_turns has the wrong type"},
		{file: "subagent.max_turns = 0", want: "subagent.max_turns is 0"},
		{file: "subagent.timeout_seconds = 99999999999", want: "subagent.timeout_seconds is 99999999999"},
		{file: "files.allow_secrets = ['[']", want: "files.allow_secrets"},
		{turns: "eight", want: `OMEGACLAW_SUBAGENT_MAX_TURNS is "eight"`},
		{turns: "0", want: "at least 1"},
		{flags: config.Flags{Config: "absent.toml"}, want: "absent.toml"},
		{flags: config.Flags{Workspace: "absent"}, want: "workspace absent is not a folder"},
	} {
		setup(t, c.file)
		t.Setenv(config.EnvMaxTurns, c.turns)
		if _, err := config.Load(c.flags); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), key) {
			t.Errorf("got %v, want an error with %q and no key", err, c.want)
		}
	}
}
