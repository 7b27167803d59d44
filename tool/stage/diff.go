package stage

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"
)

// maxDiffBytes is the size of the largest file whose lines are compared.
const maxDiffBytes = 1 << 20

// Diff returns changes as git would show them. It leaves out the lines of a file that is secret.
func Diff(workspace string, changes []Change, secret func(name string, contents []byte) bool) string {
	var out strings.Builder
	for _, c := range changes {
		if c.Old.Kind == c.New.Kind {
			c.writeDiff(&out, workspace, secret)
			continue
		}
		removal, creation := c, c
		removal.New, creation.Old = State{}, State{}
		removal.writeDiff(&out, workspace, secret)
		creation.writeDiff(&out, workspace, secret)
	}
	return out.String()
}

func (c Change) writeDiff(out *strings.Builder, workspace string, secret func(string, []byte) bool) {
	if kind := cmp.Or(c.Old.Kind, c.New.Kind); kind != File && kind != Link {
		return
	}
	from, to := quoted("a/"+c.Path), quoted("b/"+c.Path)
	fmt.Fprintf(out, "diff --git %s %s\n", from, to)
	switch {
	case c.Old.Kind == None:
		from = os.DevNull
		fmt.Fprintf(out, "new file mode %s\n", c.New.gitMode())
	case c.New.Kind == None:
		to = os.DevNull
		fmt.Fprintf(out, "deleted file mode %s\n", c.Old.gitMode())
	case c.Old.Mode != c.New.Mode:
		fmt.Fprintf(out, "old mode %s\nnew mode %s\n", c.Old.gitMode(), c.New.gitMode())
	}
	old, oldIsText := c.Old.text(workspace, c.Path)
	now, newIsText := c.New.text(c.from, c.Path)
	switch {
	case c.Old.Sum == c.New.Sum:
	case secret(c.Path, old) || secret(c.Path, now):
		fmt.Fprintf(out, "Files %s and %s may hold secrets, and differ\n", from, to)
	case !oldIsText || !newIsText:
		fmt.Fprintf(out, "Binary files %s and %s differ\n", from, to)
	default:
		_, hunks, _ := bytes.Cut(diff.Diff(from, old, to, now), []byte("\n"))
		out.Write(hunks)
	}
}

func (s State) gitMode() string {
	if s.Kind == Link {
		return "120000"
	}
	return fmt.Sprintf("100%03o", uint32(s.Mode))
}

// text returns what is under a name in dir, and whether that can be shown.
func (s State) text(dir, name string) ([]byte, bool) {
	if s.Kind != File {
		return []byte(s.Sum), true
	}
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxDiffBytes+1))
	return data, err == nil && len(data) <= maxDiffBytes && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0
}

// quoted keeps a name from passing for lines of the diff.
func quoted(name string) string {
	if q := strconv.Quote(name); q != `"`+name+`"` {
		return q
	}
	return name
}
