package swarm

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/errand/errand/internal/store"
)

const wildcards = `*?[{\`

// globsOf reads a write set as list-files would read each: one without a slash, such as *.md, holds at any depth.
func globsOf(writeSet []string) ([]string, error) {
	if writeSet == nil {
		return []string{"**"}, nil
	}
	globs := make([]string, len(writeSet))
	for i, text := range writeSet {
		glob := filepath.Clean(text)
		switch {
		case text == "" || !filepath.IsLocal(glob) || !doublestar.ValidatePattern(glob):
			return nil, fmt.Errorf(`%q in the write set is no glob within the workspace; write it like "src/**"`, text)
		case glob == ".":
			glob = "**"
		case strings.ContainsAny(glob, wildcards) && !strings.Contains(text, "/") && glob != "**":
			glob = "**/" + glob
		}
		globs[i] = glob
	}
	return globs, nil
}

// covers reports whether a glob matches a path or, unless it ends in a wildcard, a folder above it.
func covers(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return store.Within(glob, path) || doublestar.MatchUnvalidated(glob, path) ||
			!strings.HasSuffix(glob, "*") && doublestar.MatchUnvalidated(glob+"/**", path)
	})
}

// mayShare reports whether two leases could hold one path. It looks only at what precedes their wildcards.
func mayShare(a, b store.Lease) bool {
	stem := func(workspace, glob string) string {
		if at := strings.IndexAny(glob, wildcards); at >= 0 {
			glob = filepath.Dir(glob[:at] + "x")
		}
		return strings.ToLower(filepath.Join(workspace, glob))
	}
	var stems []string
	for _, glob := range b.Paths {
		stems = append(stems, stem(b.Workspace, glob))
	}
	return slices.ContainsFunc(a.Paths, func(glob string) bool {
		own := stem(a.Workspace, glob)
		return slices.ContainsFunc(stems, func(other string) bool { return store.Within(own, other) || store.Within(other, own) })
	})
}
