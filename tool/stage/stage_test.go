package stage

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func statesIn(dir string) map[string]State {
	root, states := must(os.OpenRoot(dir)), map[string]State{}
	defer root.Close()
	must(0, walk(root, ".", func(name string, info fs.FileInfo) (_ bool, err error) {
		states[name], err = stateOf(root, name, info)
		return true, err
	}))
	return states
}

func shell(t *testing.T, dir string, args ...string) error {
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir = dir
	return cmd.Run()
}

// randomScript makes, changes, moves and removes a few names, one of which is not UTF-8.
func randomScript(random *rand.Rand, length int) string {
	path := func() string {
		names := make([]string, 1+random.IntN(3))
		for i := range names {
			names[i] = []string{"a", "b", "a.b", "\xe9"}[random.IntN(4)]
		}
		return strings.Join(names, "/")
	}
	var lines []string
	for i := range length {
		forms := []string{
			"mkdir -p %[1]s", "mkdir -p $(dirname %[1]s); echo %[3]d > %[1]s", "echo %[3]d >> %[1]s", "rm -rf %[1]s", "rm -rf %[1]s; mkdir %[1]s",
			"rm -rf %[1]s; echo %[3]d > %[1]s", "test -e %[2]s || test -L %[2]s || mv %[1]s %[2]s", "chmod 750 %[1]s", "ln -s %[2]s %[1]s", "touch %[1]s",
		}
		lines = append(lines, fmt.Sprintf(forms[random.IntN(len(forms))], path(), path(), i))
	}
	return strings.Join(append(lines, "true"), "\n")
}

// staged runs random commands on a chain of stages of a workspace, and on a twin of it directly.
func staged(t *testing.T, seed int, overlay bool) (workspace, twin string, changes []Change) {
	random, yard := rand.New(rand.NewPCG(uint64(seed), 1)), t.TempDir()
	t.Cleanup(func() { must(0, RemoveAll(yard)) })
	workspace, twin = t.TempDir(), t.TempDir()
	start := randomScript(random, 20)
	must(0, errors.Join(shell(t, workspace, "sh", "-c", start), shell(t, twin, "sh", "-c", start)))
	s := New(workspace, func() (string, error) { return yard, nil }, nil)
	run := func(m Mount, script string) error {
		if m.Work == "" {
			return shell(t, m.Files, "sh", "-c", script)
		}
		return shell(t, workspace, "bwrap", "--unshare-user", "--dev-bind", "/", "/", "--overlay-src", workspace, "--overlay", m.Files, m.Work, workspace,
			"--chdir", workspace, "sh", "-c", script)
	}
	for i := range 4 {
		if script := randomScript(random, 6); i == 2 {
			s = s.Fork()
		} else {
			must(0, shell(t, twin, "sh", "-c", script))
			must(0, s.Run(t.Context(), func(m Mount) bool { return overlay && run(m, "true") == nil }, nil, func(m Mount) error { return run(m, script) }))
			if overlay && s.manner != overlaid {
				t.Skip("no overlay can be mounted here")
			}
		}
	}
	clear(s.inherited)
	changes, _, err := s.Finish()
	return workspace, twin, must(changes, err)
}

func TestACommitGivesWhatTheCommandsWouldHave(t *testing.T) {
	for seed := range 40 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			workspace, twin, changes := staged(t, seed, seed%2 == 0)
			commit, changed, err := NewCommit(workspace, changes)
			if err != nil || changed != nil {
				t.Fatal(changed, err)
			}
			must(0, errors.Join(commit.Apply(), commit.Tidy()))
			if diff := cmp.Diff(statesIn(twin), statesIn(workspace)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestACommitCanBeUndoneFromAnyPoint(t *testing.T) {
	for seed := range 6 {
		workspace, _, changes := staged(t, seed, false)
		before, root := statesIn(workspace), must(os.OpenRoot(workspace))
		defer root.Close()
		commit, _, err := NewCommit(workspace, changes)
		steps := must(commit, err).steps()
		for point := range 2*len(steps) + 1 {
			must(0, prepare(root, steps))
			for _, s := range steps[:point/2] {
				must(0, swap(root, s))
			}
			if s := steps[min(point/2, len(steps)-1)]; point%2 == 1 && s.Old.Kind != None && !s.ChangesMode() {
				must(0, root.Rename(s.Path, s.aside))
			}
			for range 2 {
				left := must(must(ReadPlan(commit.Plan())).Undo())
				if diff := cmp.Diff(before, statesIn(workspace)); diff != "" || left != nil {
					t.Fatalf("seed %d, point %d: %q\n%s", seed, point, left, diff)
				}
			}
		}
	}
}

func TestNobodyElsesChangeIsLost(t *testing.T) {
	workspace, yard := t.TempDir(), t.TempDir()
	write := func(name, text string) { must(0, os.WriteFile(workspace+"/"+name, []byte(text), 0o644)) }
	read := func(name string) string { return string(must(os.ReadFile(workspace + "/" + name))) }
	write("a", "old")
	write("b", "old")
	s := New(workspace, func() (string, error) { return yard, nil }, nil)
	must(0, errors.Join(s.Write("a", []byte("lane")), s.Write("b", []byte("lane"))))
	changes, _, _ := s.Finish()
	commit, _, _ := NewCommit(workspace, changes)
	write("b", "during")
	if err := commit.Apply(); !errors.Is(err, ChangedError("b")) {
		t.Errorf("got %v", err)
	}
	write("a", "after")
	left := must(commit.Undo())
	if got := []string{read("a"), read("a" + keptSuffix), read("b")}; !slices.Equal(got, []string{"after", "old", "during"}) || !slices.Equal(left, []string{"a"}) {
		t.Errorf("got %q, leaving %q", got, left)
	}
}
