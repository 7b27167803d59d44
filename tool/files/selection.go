package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/errand/errand/tool/internal/trust"
)

const (
	wildcards = `*?[{\`
	// maxChoices bounds the ways to read a glob's braces, each of which is tried on every file.
	maxChoices = 256
)

// A selection is the files that a caller names with a path or a glob.
type selection struct {
	*file         // where they are: a folder, or the one file
	folder bool   // whether that is a folder
	glob   string // what their paths from that folder match; "" takes all
	depth  int    // how many folders down they can be
}

// selectFiles reads what the caller wrote. The caller closes the selection's root.
func (t tree) selectFiles(text string) (*selection, error) {
	base, glob := t.splitGlob(text)
	choices := 1
	for group := range strings.SplitSeq(glob, "{") {
		choices = min(choices*(1+strings.Count(group, ",")), maxChoices+1)
	}
	switch {
	case len(glob) > maxPathBytes || choices > maxChoices:
		return nil, errors.New("the glob is too long or has too many choices; use a simpler one")
	case !doublestar.ValidatePattern(glob):
		return nil, fmt.Errorf(`%q is not a glob; close each [ and {, as in "*.{js,ts}"`, text)
	case trust.PassesThrough(glob, []string{".."}):
		return nil, fmt.Errorf(`%q has ".." after a wildcard; write the path without it`, text)
	}
	f, err := t.locatePart(base, text)
	if err != nil {
		return nil, err
	}
	s := &selection{file: f, glob: glob, depth: math.MaxInt}
	if glob != "" && !strings.Contains(glob, "**") {
		s.depth = strings.Count(glob, "/")
	}
	info, err := f.info()
	if s.folder = err == nil && info.IsDir(); err == nil && !s.folder {
		err = regular(info)
	}
	// A glob may match nothing, but a path has to exist.
	if err != nil && (glob == "" || !errors.Is(err, fs.ErrNotExist)) {
		_ = f.root.Close()
		return nil, fmt.Errorf("%q %w", text, plain(err))
	}
	return s, nil
}

// splitGlob parts text where the wildcards start. What exists is taken as it is spelled, so that
// "app/[id]/*.tsx" needs no escapes.
func (t tree) splitGlob(text string) (base, glob string) {
	if strings.TrimSpace(text) == "" {
		return ".", ""
	}
	names := strings.Split(text, "/")
	for i, name := range names {
		if !strings.ContainsAny(name, wildcards) || !strings.Contains(name, "*") && t.exists(strings.Join(names[:i+1], "/")) {
			continue
		}
		switch glob = strings.Join(names[i:], "/"); {
		case len(names) == 1:
			glob = "**/" + glob
		case strings.HasSuffix(glob, "/"), strings.HasSuffix(glob, "/**"):
			glob = strings.TrimSuffix(glob, "**") + "**/*" // the files in those folders
		}
		return strings.Join(append(names[:i], "."), "/"), glob
	}
	return cmp.Or(strings.TrimRight(text, "/"), "/."), ""
}

func (t tree) exists(path string) bool {
	f, err := t.locate(path)
	if err != nil {
		return false
	}
	defer f.root.Close()
	_, err = f.info()
	return err == nil
}

// takes reports whether the glob matches a path from the selection's folder.
func (s *selection) takes(path string) bool {
	return s.glob == "" || doublestar.MatchUnvalidated(s.glob, path)
}

// single reports whether the caller named one file.
func (s *selection) single() bool { return !s.folder && s.glob == "" }
