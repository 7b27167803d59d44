package files_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/files"
)

func TestEdit(t *testing.T) {
	for name, c := range map[string]struct{ before, old, new, after string }{
		"part of a line":        {"a b c\n", "b", "$1\\n", "a $1\\n c\n"},
		"deleting":              {"a\nb\nc", "b\n", "", "a\nc"},
		"everything":            {"a", "a", "", ""},
		"LF finds CRLF":         {"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"},
		"CRLF finds CRLF":       {"a\r\nb\r\n", "a\r\nb", "x\r\ny", "x\r\ny\r\n"},
		"CRLF finds LF":         {"a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		"a new line":            {"a\r\nb\r\n", "a", "a\nx", "a\r\nx\r\nb\r\n"},
		"after the last line":   {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"from a line's end":     {"a\r\nb\r\nc", "\nb", "", "a\r\nc"},
		"mixed line ends":       {"a\r\nb\nc\r\nd\n", "a\nb\nc\nd\n", "a\nb\nC\nd\n", "a\r\nb\nC\r\nd\n"},
		"a byte order mark":     {"\ufeffa\n", "a", "b", "\ufeffb\n"},
		"one that was copied":   {"\ufeffa\n", "\ufeffa", "b", "\ufeffb\n"},
		"a shared leading byte": {"caf\u00e9", "\u00e9", "\u00e8", "caf\u00e8"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, tree{"f": c.before})
			s.must(os.Chmod(s.path("f"), 0o751))
			s.do("edit-file", "f", c.old, c.new)
			s.holds("f", c.after)
			if info, err := os.Stat(s.path("f")); err != nil || info.Mode() != 0o751 {
				t.Errorf("the mode changed: %v, %v", info, err)
			}
		})
	}
}

func TestAFailedEditSaysHowToPutItRight(t *testing.T) {
	long := strings.Repeat("long ", 50)
	s := newSite(t, tree{"f": "func main() {\r\n\tx := 1\r\n\ty := 1\r\n}\r\n\r\naaa\r\n" + long + "\r\n"})
	for _, c := range [][3]string{
		{":= 1", ":= 2", "several matches for old (lines 2, 3); add the text around"},
		{"aa", "b", "(lines 6, 6)"},
		{"long", "b", "(lines 7, 7, 7, 7, 7, ...)"},
		{"  x := 1\n  y := 1", "z", `only spaces or capitals differ; copy old exactly from line 2: "\tx := 1\n\ty := 1"`},
		{"Func Main(){", "z", `from line 1: "func main() {"`},
		{strings.ToUpper(long), "z", "read lines 7 to 7"},
		{"x := 1\n\ty := 5", "z", `only its first line is there; copy old exactly from line 2: "\tx := 1\n\ty := 1"`},
		{"y := 0", "y := 1", "line 3 has new; the change may be made already"},
		{"absent", "z", "no match for old; read the file"},
		{"   ", "z", "no match for old; read the file"},
		{"", "z", "old is empty"},
		{"aaa", "aaa", "old and new are the same"},
	} {
		s.refuses(c[2], "edit-file", "f", c[0], c[1])
	}
}

// TestConcurrentChangesLoseNothing runs itself as two more processes that change the same file.
func TestConcurrentChangesLoseNothing(t *testing.T) {
	const each = 30
	change := func(s *site, who string) {
		var wg sync.WaitGroup
		for i := range each {
			wg.Go(func() {
				line := fmt.Sprintf("%s-%02d", who, i)
				_, appendErr := s.call("append-file", "log", line+" added")
				_, editErr := s.call("edit-file", "link", line+" added", line+" edited")
				if err := errors.Join(appendErr, editErr); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
	}
	if workspace := os.Getenv("SHARED_WORKSPACE"); workspace != "" {
		change(&site{T: t, workspace: workspace}, os.Getenv("WHO"))
		return
	}
	s := newSite(t, tree{"log": "", "link": "-> log"})
	var wg sync.WaitGroup
	var want []string
	for _, who := range []string{"a", "b"} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
		cmd.Env = append(os.Environ(), "SHARED_WORKSPACE="+s.workspace, "WHO="+who)
		wg.Go(func() {
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
		for i := range each {
			want = append(want, fmt.Sprintf("%s-%02d edited\n", who, i))
		}
	}
	wg.Wait()
	data, err := os.ReadFile(s.path("log"))
	s.must(err)
	if got := slices.Sorted(strings.Lines(string(data))); !slices.Equal(got, want) {
		t.Errorf("the file holds\n%s", data)
	}
}

func TestWaitingForALockCanBeCancelled(t *testing.T) {
	s := newSite(t, tree{"f": "a"})
	held, err := os.Open(s.path("f"))
	s.must(err)
	defer held.Close()
	s.must(syscall.Flock(int(held.Fd()), syscall.LOCK_EX))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := s.run(ctx, "edit-file", tool.Args{"path": "f", "old": "a", "new": "b"}); err == nil {
		t.Error("the edit did not wait")
	}
	s.holds("f", "a")
}

// run calls a tool without the funnel, which returns on cancellation whether or not the tool does.
func (s *site) run(ctx context.Context, name string, args tool.Args) (any, error) {
	tools := files.Tools(s.options)
	named := tools[slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == name })]
	return named.Run(tool.WithScope(ctx, tool.Scope{Workspace: s.workspace}), args)
}
