package complete_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/cli/internal/complete"
)

func TestOpener(t *testing.T) {
	for source, want := range map[string]int{`(a (b ")")`: 3, `(a (b))`: 0, `(a ")`: -1, `(a #\)`: -1, `(a ; )`: -1, `)`: -1, `(a`: -1} {
		if got := complete.Opener(source); got != want {
			t.Errorf("%s: got %d, want %d", source, got, want)
		}
	}
}

func TestComplete(t *testing.T) {
	workspace := t.TempDir()
	if err := os.Mkdir(filepath.Join(workspace, "docs"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"docs/a.md", "docs/.hidden", "my notes.md", "né", "nè", "odd\x1b\""} {
		if err := os.WriteFile(filepath.Join(workspace, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	host, err := errand.New(errand.Options{Workspace: workspace})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	completer := complete.Completer{Host: host, Workspace: workspace, Commands: []string{"/help"}}
	for source, want := range map[string]string{
		"(string-upc":                        "ase",
		"(doc 'string-upc":                   "ase",
		"(nothing-has-this-name":             "",
		"; (string-upc":                      "",
		"#| (string-upc":                     "",
		`))) (list #\" #| " |# (string-upc`:  "ase",
		"/h":                                 "elp",
		"(list /h":                           "",
		"(delegate (f \")\\\"\") ; (\n #:tu": "rns ",
		`(delegate (car #:tu`:                "",
		`(delegate "g" "grep, read-f`:        "ile",
		`(delegate "g" '("grep" "read-f`:     "ile",
		`(delegate g #:tools (list "read-f`:  "ile",
		`(delegate-all '("g") "grep" "res`:   "earcher",
		`(delegate "g" #:persona "res`:       "earcher",
		`(delegate "Summarize do`:            "cs/",
		`(read-file "docs/`:                  "a.md",
		`(read-file "docs/.`:                 "hidden",
		`(read-file "my n`:                   "otes.md",
		`(read-file "n`:                      "",
		`(read-file "o`:                      `dd\x1b;\"`,
		`(load "complete_t`:                  "est.go",
		`(load "` + workspace + "/d":         "ocs/",
	} {
		if got := completer.Complete(source).Insert; got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
	if got := completer.Complete(`(read-file "n`).Choices; !slices.Equal(got, []string{"nè", "né"}) {
		t.Errorf("got the choices %q", got)
	}
}
