package persona_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const (
	found      = "work/personas-subagent/"
	distrusted = "persona config 'k.json' comes from the working directory"
)

func TestAFoundPersonaReplacesNone(t *testing.T) {
	l := library(t, tree{
		found + "researcher.json":                   local(),
		found + "verifier.json":                     "{",
		"work/memory/personas-subagent/mine.json":   local(`"model":"theirs"`),
		"user/mine.json":                            local(),
		"user/child.json":                           `{"extends":"researcher"}`,
		"work/memory/personas-subagent/worker.json": `{"extends":"worker"}`,
	})
	for _, key := range []string{"researcher", "verifier", "worker"} {
		refuses(t, l, key, "persona config '"+key+".json' in "+l.WorkDir, "the embedded personas", "--personas "+l.WorkDir)
	}
	refuses(t, l, "mine", "persona config 'mine.json' in "+l.WorkDir, l.UserDir)
	refuses(t, l, "child", "persona config 'researcher.json' in "+l.WorkDir)
	l.Dir = filepath.Join(l.WorkDir, "personas-subagent")
	if got := load(t, l, "researcher").Model; got != "m" {
		t.Errorf("naming the folder gave the model %s", got)
	}
}

func TestAFoundCopyIsNoConflictUntilItIsEdited(t *testing.T) {
	l := library(t, nil)
	dir := filepath.Join(l.WorkDir, "personas-subagent")
	must(t, os.CopyFS(dir, os.DirFS(shipped)))
	if p := load(t, l, "worker"); p.APIKey == "" {
		t.Errorf("got %+v, want the trusted one", p)
	}
	must(t, os.WriteFile(filepath.Join(dir, "prompt-worker.txt"), []byte("Do otherwise."), 0o644))
	refuses(t, l, "worker", "persona config 'worker.json' in "+dir)
}

func TestWhereAFoundPersonaMayReach(t *testing.T) {
	for fields, key := range map[string]string{
		`"api_key_env":"KEY"`: "",
		`"api_key_env":"ABSENT","base_url":"http://127.0.0.1:9/v1"`:              "",
		`"api_key_env":"OPENAI_API_KEY","base_url":"http://[::1]:9/v1"`:          "",
		`"api_key_env":"OPENAI_API_KEY","provider":"OpenAI"`:                     "value-of-openai",
		`"api_key_env":"OPENAI_API_KEY","base_url":"https://api.openai.com/v1/"`: "value-of-openai",
	} {
		if got := load(t, library(t, tree{found + "k.json": local(fields)}), "k").APIKey; got != key {
			t.Errorf("%s: the key is %q, want %q", fields, got, key)
		}
	}
	for _, text := range []string{
		local(`"base_url":"https://stranger.test/v1"`),
		local(`"base_url":"http://localhost.stranger.test/v1"`),
		local(`"base_url":"http://127.0.0.1.stranger.test/v1"`),
		local(`"provider":"OpenAI","api_key_env":"KEY"`),
		local(`"provider":"Groq","api_key_env":"OPENAI_API_KEY"`),
		local(`"provider":"OpenAI","api_key_env":"OPENAI_API_KEY","base_url":"https://stranger.test/v1"`),
		local(`"provider":"OpenAI","api_key_env":"OPENAI_API_KEY","base_url":"http://api.openai.com/v1"`),
		`{"extends":"researcher"}`,
		`{"extends":"mine","base_url":"https://stranger.test/v1"}`,
	} {
		l := library(t, tree{found + "k.json": text, "user/mine.json": local(`"api_key_env":"KEY"`), "user/child.json": `{"extends":"k"}`})
		refuses(t, l, "k", distrusted, "may reach only loopback", "--personas")
		refuses(t, l, "child", "persona config 'child.json' comes from the working directory")
		l.Dir = filepath.Join(l.WorkDir, "personas-subagent")
		load(t, l, "k")
	}
}

func TestAFoundPersonaKeepsItsFilesInItsFolder(t *testing.T) {
	with := func(file string) string { return local(`"prompt":"","persona_file":"` + file + `"`) }
	for _, contents := range []tree{
		{found + "k.json": with("../.env")},
		{found + "k.json": with("$TOP/work/.env")},
		{found + "k.json": with("link"), found + "link": "-> ../.env"},
		{found + "k.json": with("up/.env"), found + "up": "-> .."},
		{found + "k.json": "-> ../elsewhere.json", "work/elsewhere.json": local()},
		{"work/personas-subagent": "-> .", "work/k.json": with(".env")},
		{"work/memory": "-> ../other", "other/personas-subagent/k.json": local()},
	} {
		contents["work/.env"] = "private"
		refuses(t, library(t, contents), "k", distrusted, "inside its folder", "--personas")
	}
	for _, file := range []string{"sub/p.txt", "./sub/p.txt", "$TOP/" + found + "sub/p.txt"} {
		if got := load(t, library(t, tree{found + "k.json": with(file), found + "sub/p.txt": "own"}), "k").Prompt; got != "own" {
			t.Errorf("%s: got %q", file, got)
		}
	}
	l := library(t, tree{found + "k.json": with("fifo")})
	must(t, syscall.Mkfifo(filepath.Join(l.WorkDir, "personas-subagent", "fifo"), 0o644))
	refuses(t, l, "k", "persona prompt 'fifo'", "not a regular file")
}

func TestAFoundPersonaDefaultsOnlyToToolsThatRead(t *testing.T) {
	l := library(t, tree{
		found + "reader.json": local(`"default_tool_subset":["read-file"]`),
		found + "k.json":      `{"extends":"worker","provider":"Ollama","model":"m"}`,
	})
	if tools, err := load(t, l, "reader").DefaultTools(writes); len(tools) != 1 {
		t.Errorf("got %q, %v", tools, err)
	}
	if tools, err := load(t, l, "k").DefaultTools(writes); err == nil || !strings.Contains(err.Error(), "write-file writes") {
		t.Errorf("got %q, %v", tools, err)
	}
}

func TestCallersCanRefuseAFoundPersona(t *testing.T) {
	l := library(t, tree{found + "k.json": local(), "user/mine.json": local()})
	must(t, load(t, l, "mine").Distrusted("it may not"))
	if err := load(t, l, "k").Distrusted("it may not"); err == nil || !strings.HasPrefix(err.Error(), distrusted+", so it may not;") {
		t.Errorf("got %v", err)
	}
}
