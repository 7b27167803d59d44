package files_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/errand/errand/tool"
)

// decode gives a result as any other language would see it.
func decode[T any](s *site, result any) (list []T) {
	s.Helper()
	data, err := json.Marshal(result)
	s.must(err)
	s.must(json.Unmarshal(data, &list))
	if list == nil {
		s.Errorf("got %s, want a list", data)
	}
	return list
}

func (s *site) lists(glob string, want ...string) {
	s.Helper()
	if diff := cmp.Diff(want, decode[string](s, s.do("list-files", glob)), cmpopts.EquateEmpty()); diff != "" {
		s.Errorf("list-files %q:\n%s", glob, diff)
	}
}

// finds checks grep's result, with each match written as path:line:text.
func (s *site) finds(pattern, path string, want ...string) {
	s.Helper()
	var got []string
	for _, m := range decode[map[string]any](s, s.do("grep", pattern, path)) {
		got = append(got, fmt.Sprintf("%s:%.0f:%s", m["path"], m["line"], m["text"]))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("grep %q %q:\n%s", pattern, path, diff)
	}
}

func TestGlobs(t *testing.T) {
	s := newSite(t, tree{
		"a.go": "", ".hidden": "", "src/b.go": "", "src/c.ts": "", "src/deep/\u00e9.go": "", "app/[id]/page.tsx": "",
		".git/config": "", "link.go": "-> src/b.go", "door": "-> src", "dangling.go": "-> absent", "loop.go": "-> loop.go",
	})
	s.must(syscall.Mkfifo(s.path("src/fifo.go"), 0o644))
	const all, source = ".hidden a.go app/[id]/page.tsx link.go ", "src/b.go src/c.ts src/deep/\u00e9.go"
	for glob, want := range map[string]string{
		"": all + source, ".": all + source, "*": all + source, "**": all + source, "./": all + source,
		"src": source, "src/": source, "src/**": source, "s*/": source, "s*/**": source, "door": source, "$TOP/ws/src/**": source,
		"*.go":            "a.go link.go src/b.go src/deep/\u00e9.go",
		"**/*.go":         "a.go link.go src/b.go src/deep/\u00e9.go",
		"./*.go":          "a.go link.go",
		"src/*":           "src/b.go src/c.ts",
		"*/*/?.go":        "src/deep/\u00e9.go",
		"*.{ts,tsx}":      "app/[id]/page.tsx src/c.ts",
		"{.git,src}/[b]*": "src/b.go",
		"app/[id]/*.tsx":  "app/[id]/page.tsx",
		"src/b.go":        "src/b.go",
		"a.go/**":         "",
		"a*/**":           "app/[id]/page.tsx",
		"*.rs":            "",
		"absent/*":        "",
	} {
		s.lists(s.expand(glob), strings.Fields(want)...)
	}
	for glob, reason := range map[string]string{
		"absent": "does not exist", "src/fifo.go": "is a pipe", "*.{go": "is not a glob", strings.Repeat("{a,b}", 20): "too many choices",
	} {
		s.refuses(reason, "list-files", glob)
		s.refuses(reason, "grep", glob, "x")
	}
}

func TestGrep(t *testing.T) {
	s := newSite(t, tree{
		"a.txt": "one\nTwo\n\nmain(x)", "b/windows.txt": "\ufeffone\r\ntwo\r\n", "b/link": "-> ../a.txt", "empty": "",
		"binary": "one\x00", "latin1": "one caf\xe9\n", "utf16le": "\xff\xfeo\x00n\x00e\x00\r\x00\n\x00", "utf16be": "\xfe\xff\x00\n\x00o\x00n\x00e",
	})
	s.must(syscall.Mkfifo(s.path("fifo"), 0o644))
	s.finds("one", "", "a.txt:1:one", "b/link:1:one", "b/windows.txt:1:one", "latin1:1:one caf\ufffd", "utf16be:2:one", "utf16le:1:one")
	s.finds("^(one|two)$", "b/*.txt", "b/windows.txt:1:one", "b/windows.txt:2:two")
	s.finds("(?i)two", "*.txt", "a.txt:2:Two", "b/windows.txt:2:two")
	s.finds("^$", "a.txt", "a.txt:3:")
	s.finds("main(", "a.txt", "a.txt:4:main(x)")
	s.finds("na\u00efve", "")
	if got := decode[any](s, s.do("grep", "TWO", "a.txt", true)); len(got) != 1 {
		t.Errorf("ignoring case found %v", got)
	}
	s.refuses(`"latin1" is not UTF-8`, "grep", ".", "\u00e9")
	s.do("write-file", "utf8", "caf\u00e9 \u2192")
	s.finds("\u2192", "", "utf8:1:caf\u00e9 \u2192")
	s.refuses(`"latin1" is not UTF-8`, "grep", ".", "caf\u00e9")
	s.refuses("is a binary file", "grep", "binary", "one")
	s.refuses("matches no file", "grep", "*.rs", "one")
	s.refuses("not an RE2 regex", "grep", ".", "(?<=o)ne")
	s.refuses("one at a time", "grep", ".", `one\ntwo`)
}

func TestGrepReadsFilesOfAnySize(t *testing.T) {
	var text strings.Builder
	var want []string
	for number := 1; number <= 60_000; number++ {
		line := fmt.Sprint("line ", number)
		if number == 30_007 {
			line = strings.Repeat("x", 300_000) + line
		}
		if text.WriteString(line + "\r\n"); number%10 == 7 {
			want = append(want, fmt.Sprintf("log:%d:%s", number, line))
		}
	}
	s := newSite(t, tree{"log": text.String()})
	s.options.MaxBytes = int64(text.Len() / 2)
	s.finds("7$", "", want...)
	s.finds("7$", "log", want...)
}

func TestLimitsRefuseRatherThanCut(t *testing.T) {
	s := newSite(t, tree{"a": strings.Repeat("x\n", 50_000), "b": strings.Repeat("x\n", 50_000) + "y\n"})
	if got := decode[any](s, s.do("grep", "x")); len(got) != 100_000 {
		t.Errorf("got %d matches", len(got))
	}
	s.refuses("more than 100000 lines", "grep", ".", "x|y")
	s.options.MaxBytes = 100
	s.refuses("or 100 bytes match", "grep", "a", "x")

	s.must(os.Truncate(s.path("b"), 70<<20))
	if _, err := s.call("grep", "z"); err == nil || !strings.Contains(err.Error(), `"b" has a line longer than`) {
		t.Errorf("got %v", err)
	}
}

func TestALargeFolderIsWalkedWhole(t *testing.T) {
	contents := tree{}
	var paths, matches []string
	for i := range 600 {
		path := fmt.Sprintf("%03d%s", i, []string{"", "/a"}[i%2])
		contents[path], paths, matches = "x", append(paths, path), append(matches, path+":1:x")
	}
	s := newSite(t, contents)
	s.lists("", paths...)
	s.finds("x", "", matches...)
}

func TestWhatCannotBeReadIsNotPassedOver(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root reads everything")
	}
	s := newSite(t, tree{"a/closed": "x", "b/closed/c": "x"})
	s.must(os.Chmod(s.path("a/closed"), 0))
	s.must(os.Chmod(s.path("b/closed"), 0))
	t.Cleanup(func() { s.must(os.Chmod(s.path("b/closed"), 0o755)) })
	for _, path := range []string{"a", "b"} {
		if _, err := s.call("grep", "x", path); err == nil || !strings.Contains(err.Error(), `closed" cannot be read (permission denied)`) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	s.do("write-file", ".gitignore", "closed")
	s.finds("x", "")
}

func TestACancelledSearchGivesNoResult(t *testing.T) {
	s := newSite(t, tree{"a": "x"})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, args := range []tool.Args{{"pattern": "x+"}, {"pattern": "x+", "path": "a"}} {
		if got, err := s.run(ctx, "grep", args); !errors.Is(err, context.Canceled) {
			t.Errorf("%v: got %v, %v", args, got, err)
		}
	}
}
