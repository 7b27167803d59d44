package persona_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/errand/errand/loop/persona"
)

func TestValues(t *testing.T) {
	l := library(t, tree{"named/bare.json": local(), "named/child.json": `{"extends":"keyed"}`, "work/p.txt": "from a file"})
	file := filepath.Join(l.WorkDir, "p.txt")
	l.Values = map[string]persona.Definition{
		"bare":   {BaseURL: "https://own.test/v1", Model: "own", Prompt: "p"},
		"usual":  {Prompt: "p"},
		"cloud":  {Provider: "OpenAI", Model: "large", Prompt: "p"},
		"keyed":  {BaseURL: "https://own.test/v1", Model: "own", PersonaFile: file, APIKeyEnv: new("KEY")},
		"worker": {Extends: "worker", Model: "larger", Prompt: "p"},
		"bad":    {Prompt: "p", Role: "adjudicater"},
	}
	for key, want := range map[string][4]string{
		"bare":   {"https://own.test/v1", "own", "", "p"},
		"usual":  {"https://default.test/v1", "usual", "value-of-errand", "p"},
		"cloud":  {"https://api.openai.com/v1", "large", "value-of-openai", "p"},
		"child":  {"https://own.test/v1", "own", "value-of-key", "from a file"},
		"worker": {"https://default.test/v1", "larger", "value-of-errand", "p"},
	} {
		if p := load(t, l, key); [4]string{p.BaseURL, p.Model, p.APIKey, p.Prompt} != want {
			t.Errorf("got %+v, want %q", p, want)
		}
	}
	refuses(t, l, "bad", "persona config 'bad' has the node_role", "the program's personas")
	if !slices.Contains(l.Keys(), "cloud") || !slices.Contains(l.Secrets(), "value-of-key") || !slices.Contains(l.Paths(), file) {
		t.Errorf("got %q, %q and %q", l.Keys(), l.Secrets(), l.Paths())
	}
}
