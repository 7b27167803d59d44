package config_test

import (
	"strings"
	"testing"

	"github.com/errand/errand/internal/config"
)

func TestNearest(t *testing.T) {
	known := []string{"base_url", "model", "max_output_tokens", "test"}
	for _, c := range []struct{ name, misspelt, nearest string }{
		{"baseURL", "base_url", "base_url"},
		{"mdoel", "model", "model"},
		{"tset", "test", "test"},
		{"max_tokens", "", "max_output_tokens"},
		{"node_role", "", ""},
		{"m", "", ""},
		{"", "", ""},
	} {
		if misspelt, nearest := config.Misspelt(c.name, known), config.Nearest(c.name, known); misspelt != c.misspelt || nearest != c.nearest {
			t.Errorf("%q: got %q and %q, want %q and %q", c.name, misspelt, nearest, c.misspelt, c.nearest)
		}
	}
}

func TestUnknownSettingsGetAHint(t *testing.T) {
	for file, want := range map[string]string{
		"[endpont]\nmodel = 'm'":           "did you mean endpoint?",
		"endpont.model = 'm'":              "did you mean endpoint?",
		"[endpoint]\nmdoel = 'm'":          "did you mean model?",
		"[subagent]\ntimeout = 1":          "did you mean timeout_seconds?",
		"[files]\nmaxBytes = 1":            "did you mean max_bytes?",
		"[load]\nplugin = []":              "did you mean plugins?",
		"[shell]\nnetwrk = true":           "did you mean network?",
		"web = {host = []}":                "did you mean hosts?",
		"[mcp.a]\ncomand = 'x'":            "did you mean command?",
		"mcp = {a = {comand = 'x'}}":       "did you mean command?",
		"[plugins.a]\nsecret = ['TOKEN']":  "did you mean secrets?",
		"[plugins.a]\nsystme = true":       "did you mean system?",
		"model = 'm'":                      "it belongs under [endpoint]",
		"[load]\nzebra = 1":                "the known ones there are plugins",
		"[web]\nzebra = 1\nmax_byte = 1\n": "config.toml:3: unknown setting web.max_byte",
	} {
		setup(t, file)
		if _, err := config.Load(config.Flags{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func TestAPluginKeepsItsOwnSettings(t *testing.T) {
	setup(t, "[plugins.a]\nhost = 'h'\nposts = ['p']\nsecret = ['s']\nsecrets = []")
	if got := load(t, config.Flags{}).PluginConfig["a"].Settings; len(got) != 3 {
		t.Errorf("got %v", got)
	}
}
