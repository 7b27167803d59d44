package trust

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The folded names that are protected at any depth, with all that is in them, since errand or git
// may later be started in any folder of a workspace.
var (
	HostNames = []string{"personas-subagent"}
	GitNames  = []string{".git", ".gitconfig", ".husky"}
)

// PassesThrough reports whether any part of path has one of the folded names.
func PassesThrough(path string, names []string) bool {
	for part := range strings.SplitSeq(Fold(path), "/") {
		if slices.Contains(names, part) {
			return true
		}
	}
	return false
}

// Targets returns the places that must not change if paths are to stay as they are: where each
// leads, and where the links directly in it lead. They are absolute and without links, and need not
// exist. Relative paths start at the working directory, and empty ones are dropped.
func Targets(paths []string) []string {
	var targets []string
	for _, path := range paths {
		if path == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			dir, err := os.Getwd()
			if err != nil {
				return []string{"/"} // it could be anywhere
			}
			path = From(dir, path)
		}
		for _, way := range append(linksIn(path), path) {
			if target := Resolve(way); target != "" {
				targets = append(targets, target)
			}
		}
	}
	return targets
}

// Covers reports whether path, which is absolute and without links, is or lies in one of the
// [Targets] of paths.
func Covers(paths []string, path string) bool {
	path = Fold(path)
	return slices.ContainsFunc(Targets(paths), func(target string) bool {
		_, ok := Below(Fold(target), path)
		return ok
	})
}

// linksIn lists the symbolic links directly in dir, which may be anything or nothing.
func linksIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var links []string
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			links = append(links, From(dir, entry.Name()))
		}
	}
	return links
}
