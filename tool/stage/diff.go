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

// Diff returns changes as git would show them. A file that is secret or not text is only named, before the rest.
func Diff(workspace string, changes []Change, secret func(name string, contents []byte) bool) string {
	var notes, patch strings.Builder
	add := func(c Change) {
		if kind := cmp.Or(c.Old.Kind, c.New.Kind); kind != File && kind != Link {
			return
		}
		old, oldIsText := c.Old.text(workspace, c.Path)
		now, newIsText := c.New.text(c.from, c.Path)
		switch from, to := c.names(); {
		case c.Old.Sum == c.New.Sum:
			patch.WriteString(c.header())
		case secret(c.Path, old) || secret(c.Path, now):
			fmt.Fprintf(&notes, "Files %s and %s may hold secrets, and differ\n", from, to)
		case !oldIsText || !newIsText:
			fmt.Fprintf(&notes, "Binary files %s and %s differ\n", from, to)
		default:
			_, hunks, _ := strings.Cut(string(diff.Diff(from, old, to, now)), "\n")
			patch.WriteString(c.header() + hunks)
		}
	}
	for _, c := range changes {
		if c.Old.Kind != c.New.Kind {
			add(Change{Path: c.Path, Old: c.Old})
			c.Old = State{}
		}
		add(c)
	}
	return notes.String() + patch.String()
}

func (c Change) names() (from, to string) {
	if from, to = quoted("a/"+c.Path), quoted("b/"+c.Path); c.Old.Kind == None {
		from = os.DevNull
	} else if c.New.Kind == None {
		to = os.DevNull
	}
	return from, to
}

func (c Change) header() string {
	header := fmt.Sprintf("diff --git %s %s\n", quoted("a/"+c.Path), quoted("b/"+c.Path))
	switch {
	case c.Old.Kind == None:
		header += "new file mode " + c.New.gitMode() + "\n"
	case c.New.Kind == None:
		header += "deleted file mode " + c.Old.gitMode() + "\n"
	case c.Old.Mode != c.New.Mode:
		header += "old mode " + c.Old.gitMode() + "\nnew mode " + c.New.gitMode() + "\n"
	}
	return header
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

// quoted keeps a name from passing for lines of the diff, with the escapes that git reads.
func quoted(name string) string {
	if strconv.Quote(name) == `"`+name+`"` {
		return name
	}
	escaped := []byte{'"'}
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			escaped = fmt.Appendf(escaped, `\%03o`, b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped) + `"`
}
