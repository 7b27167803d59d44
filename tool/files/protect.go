package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	errHostLoads = errors.New("is protected, because errand loads it; write somewhere else")
	errGitRuns   = errors.New("is protected, because it decides what git runs; write somewhere else")
)

// checkWritable refuses a file through which a write would change what errand or git does later.
func (o Options) checkWritable(f *file) error {
	// At any depth, since errand may later be started in any folder of the workspace.
	if f.passesThrough("personas-subagent") || o.Protected != nil && f.within(o.Protected()) {
		return errHostLoads
	}
	if f.passesThrough(".git", ".gitconfig", ".husky") || f.inBareRepository() || f.within(gitPaths(f.path())) {
		return errGitRuns
	}
	return nil
}

// passesThrough reports whether any part of the file's path in the workspace has one of the names.
func (f *file) passesThrough(names ...string) bool {
	parts := strings.Split(fold(f.name+"/"+f.alias), "/")
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(names, part) })
}

// within reports whether the file is one of the paths, lies in one, or is linked to from one.
func (f *file) within(paths []string) bool {
	target := fold(f.path())
	holds := func(path string) bool {
		_, ok := below(fold(resolve(path)), target)
		return ok
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		if path == "" {
			return false
		}
		if !filepath.IsAbs(path) {
			dir, err := os.Getwd()
			if err != nil {
				return true // it could be anywhere
			}
			path = from(dir, path)
		}
		return holds(path) || slices.ContainsFunc(linksIn(path), holds)
	})
}

// linksIn lists the symbolic links directly in dir, which may be anything or nothing.
func linksIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var links []string
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			links = append(links, from(dir, entry.Name()))
		}
	}
	return links
}
