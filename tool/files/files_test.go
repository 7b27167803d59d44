package files_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/files"
)

// A tree maps paths to contents. "-> x" is a symbolic link, and $TOP is the workspace's parent.
type tree map[string]string

// A site is a workspace, "ws" in a temporary folder, with the tools to work on it.
type site struct {
	*testing.T
	top, workspace string
	options        files.Options
}

func newSite(t *testing.T, contents tree) *site {
	t.Helper()
	top := t.TempDir()
	s := &site{T: t, top: top, workspace: filepath.Join(top, "ws")}
	t.Setenv("HOME", filepath.Join(top, "home"))
	t.Setenv("XDG_CONFIG_HOME", "")
	s.must(os.Mkdir(s.workspace, 0o755))
	for name, text := range contents {
		text = s.expand(text)
		s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			s.must(os.Symlink(target, s.path(name)))
		} else {
			s.must(os.WriteFile(s.path(name), []byte(text), 0o644))
		}
	}
	return s
}

func (s *site) expand(text string) string { return strings.ReplaceAll(text, "$TOP", s.top) }

func (s *site) path(name string) string { return filepath.Join(s.top, "ws", name) }

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) call(name string, args ...any) (any, error) {
	funnel, err := tool.NewFunnel(nil, files.Tools(s.options)...)
	if err != nil {
		return nil, err
	}
	return funnel.Call(tool.WithScope(s.Context(), tool.Scope{Workspace: s.workspace, Grant: tool.GrantAll()}), name, args, nil)
}

func (s *site) do(name string, args ...any) any {
	s.Helper()
	value, err := s.call(name, args...)
	s.must(err)
	return value
}

func (s *site) holds(name, want string) {
	s.Helper()
	if got, err := os.ReadFile(s.path(name)); err != nil || string(got) != want {
		s.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func (s *site) snapshot() tree {
	all := tree{}
	s.must(filepath.WalkDir(s.top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		all[path] = entry.Type().String()
		if entry.Type().IsRegular() {
			data, err := os.ReadFile(path)
			all[path] = string(data)
			return err
		}
		return nil
	}))
	return all
}

// refuses checks that a call fails for the given reason, changes nothing and shows no host path.
func (s *site) refuses(reason, name, path string, args ...any) {
	s.Helper()
	before := s.snapshot()
	path = s.expand(path)
	if name == "grep" { // its path comes second
		args = []any{args[0], path}
	} else {
		args = append([]any{path}, args...)
	}
	_, err := s.call(name, args...)
	switch {
	case err == nil || !strings.Contains(err.Error(), reason):
		s.Errorf("%s %q: got error %v, want one with %q", name, path, err, reason)
	case strings.Contains(strings.ReplaceAll(err.Error(), path, ""), s.top):
		s.Errorf("%s %q shows the host's path: %v", name, path, err)
	}
	if diff := cmp.Diff(before, s.snapshot()); diff != "" {
		s.Errorf("%s %q changed files:\n%s", name, path, diff)
	}
}

func (s *site) refusesWrites(reason string, paths ...string) {
	s.Helper()
	for _, path := range paths {
		s.refuses(reason, "write-file", path, "x")
		s.refuses(reason, "append-file", path, "x")
		s.refuses(reason, "edit-file", path, "a", "x")
	}
}

func TestLineRanges(t *testing.T) {
	s := newSite(t, tree{"a": "one\r\ntwo\nthree", "empty": ""})
	for want, args := range map[string][]any{
		"one\r\ntwo\nthree": {"a"},
		"one\r\n":           {"a", int64(1), int64(1)},
		"one\r\ntwo\n":      {"a", nil, int64(2)},
		"two\nthree":        {"a", int64(2)},
		"three":             {"a", int64(3), int64(99)},
		"":                  {"empty", int64(1), int64(10)},
	} {
		if got := s.do("read-file", args...); got != want {
			t.Errorf("%v: got %q, want %q", args, got, want)
		}
	}
	s.refuses("ends at line 3", "read-file", "a", int64(4))
	s.refuses("start counts from 1", "read-file", "a", int64(0))
	s.refuses("end is the last line", "read-file", "a", int64(3), int64(2))
}

func TestACopyIsExactOrRefused(t *testing.T) {
	s := newSite(t, nil)
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\ufeff", "\r\n", "\r", "\n", `\`, "\xe9"}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		s.must(os.WriteFile(s.path("from"), []byte(text), 0o644))
		read, err := s.call("read-file", "from")
		if isText := strings.ToValidUTF8(text, "") == text && !strings.Contains(text, "\x00"); isText != (err == nil) {
			t.Fatalf("reading %q: %v", text, err)
		}
		if err == nil {
			s.do("write-file", "to", read)
			s.holds("to", text)
		}
	})
}

func TestWriteMakesFoldersAndKeepsModesAndLinks(t *testing.T) {
	s := newSite(t, tree{"run.sh": "old", "link": "-> run.sh", "dangling": "-> made/later"})
	s.do("write-file", "a/b/c.txt", "new")
	s.holds("a/b/c.txt", "new")
	s.do("write-file", "dangling", "there")
	s.holds("made/later", "there")
	for _, mode := range []fs.FileMode{0o777, 0o600} {
		s.must(os.Chmod(s.path("run.sh"), mode))
		s.do("write-file", "link", mode.String())
		s.holds("run.sh", mode.String())
		if info, err := os.Stat(s.path("run.sh")); err != nil || info.Mode() != mode {
			t.Errorf("got %v, %v, want mode %v", info, err, mode)
		}
	}
	if left, _ := filepath.Glob(s.path(".*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestReadersNeverSeeHalfAWrite(t *testing.T) {
	a, b := strings.Repeat("a", 200_000), strings.Repeat("b", 100_000)
	s := newSite(t, tree{"f": a})
	var wg sync.WaitGroup
	for _, text := range []string{a, b, a, b} {
		wg.Go(func() {
			for range 10 {
				_, writeErr := s.call("write-file", "f", text)
				if got, err := s.call("read-file", "f"); writeErr != nil || got != a && got != b {
					t.Errorf("read a torn file: %v, %v", writeErr, err)
				}
			}
		})
	}
	wg.Wait()
}

func TestConcurrentAppendsLoseNothing(t *testing.T) {
	s := newSite(t, nil)
	var want []string
	var wg sync.WaitGroup
	for i := range 100 {
		line := fmt.Sprintf("%03d%s", i, strings.Repeat(".", 9000))
		want = append(want, line+"\n")
		wg.Go(func() {
			if _, err := s.call("append-file", "new/folder/log", line); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	data, err := os.ReadFile(s.path("new/folder/log"))
	s.must(err)
	if got := slices.Sorted(strings.Lines(string(data))); !slices.Equal(got, want) {
		t.Errorf("the file has %d lines, or torn ones; want %d", len(got), len(want))
	}
}

func TestWhatIsNotASmallTextFileIsRefused(t *testing.T) {
	s := newSite(t, tree{
		"binary": "\x7fELF\x00", "latin1": "caf\xe9", "utf16": "\xff\xfea\x00", "dir/a": "a", "locked": "a",
		"large": strings.Repeat("x", 101), "full": strings.Repeat("x", 100), "loop": "-> loop",
	})
	s.options.MaxBytes = 100
	s.must(syscall.Mkfifo(s.path("fifo"), 0o644))
	s.must(os.Chmod(s.path("locked"), 0o444))
	for path, reason := range map[string]string{
		"fifo": "is a pipe", "dir": "is a folder", ".": "is a folder", "new/": "names a folder",
		"dir/a/b": "has a file where it needs a folder", "loop": "too many links", " ": "the path is empty",
		"two\nlines": "not a file name", "nul\x00": "not a file name", strings.Repeat("n", 300): "file name too long",
	} {
		s.refuses(reason, "read-file", path)
		s.refusesWrites(reason, path)
	}
	for path, reason := range map[string]string{"binary": "is a binary file", "utf16": "is UTF-16", "large": "the limit is 100"} {
		s.refuses(reason, "read-file", path)
		s.refuses(reason, "append-file", path, "x")
		s.refuses(reason, "edit-file", path, "a", "x")
	}
	s.refuses("is not UTF-8", "read-file", "latin1")
	s.refuses("is not UTF-8", "edit-file", "latin1", "a", "x")
	s.refuses("does not exist", "edit-file", "new/absent", "a", "x")
	s.refuses("too large at 101 bytes", "edit-file", "full", strings.Repeat("x", 100), strings.Repeat("x", 101))
	s.refuses(`read-file: "absent" does not exist`, "read-file", "absent")
	s.refuses("too large at 101 bytes", "write-file", "new", strings.Repeat("x", 101))
	s.refuses("too large at 101 bytes", "append-file", "full", "")
	s.refusesWrites("is read-only", "locked")

	s.workspace = s.path("gone")
	s.refuses("the workspace is not a folder", "read-file", "a")
	s.workspace = ""
	s.refuses("no workspace", "read-file", "a")
}
