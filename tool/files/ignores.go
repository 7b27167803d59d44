package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/errand/errand/tool/files/internal/ignore"
	"github.com/errand/errand/tool/internal/trust"
)

// Ignore rules are kept by absolute path, since they may come from above the workspace. In this
// file a folder's path ends in a slash.

// rulesAbove returns the rules that reach the selection's folder from the top of its repository or,
// outside one, of the workspace. If they ignore it they are dropped, since it was asked for by name.
func (s *selection) rulesAbove() (*ignore.Rules, error) {
	top := s.path()
	for ; ; top = filepath.Dir(top) {
		if _, _, ok := trust.GitFolders(top); ok {
			break
		}
		if top == "/" {
			top = s.workspace
			break
		}
	}
	var rules *ignore.Rules
	folder := withSlash(top)
	for name := range strings.FieldsFuncSeq(s.path()[len(top):], func(r rune) bool { return r == '/' }) {
		var err error
		if rules, err = withGitignore(withExclude(rules, folder), folder, unix.AT_FDCWD, s.stage.Path(folder+".gitignore")); err != nil {
			return nil, fmt.Errorf("a .gitignore above the folder %w", plain(err))
		}
		if rules.Ignores(folder+name, true) {
			rules = nil
		}
		folder += name + "/"
	}
	return rules, nil
}

// rulesIn adds a folder's own rules to those that reach it.
func (t tree) rulesIn(rules *ignore.Rules, folder string, dir *os.File, entries []fs.DirEntry) (*ignore.Rules, error) {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if has(".git") {
		rules = withExclude(rules, folder)
	}
	if path := folder + ".gitignore"; t.stage.Path(path) != path {
		return withGitignore(rules, folder, unix.AT_FDCWD, t.stage.Path(path))
	} else if has(".gitignore") {
		return withGitignore(rules, folder, descriptor(dir.Fd()), ".gitignore")
	}
	return rules, nil
}

// An ignoreCache answers for single paths below a folder, and reads each folder's rules once.
type ignoreCache struct {
	tree
	start   string
	above   *ignore.Rules
	folders map[string]*ignore.Rules
}

func (t tree) ignoresFrom(start string, above *ignore.Rules) ignoreCache {
	return ignoreCache{t, start, above, map[string]*ignore.Rules{}}
}

// top returns the highest folder above path that git ignores, or path if git ignores only that, or else "".
func (c ignoreCache) top(path string, isFolder bool) string {
	rules, folder := c.above, c.start
	for name := range strings.SplitSeq(path[len(c.start):], "/") {
		own, known := c.folders[folder]
		if !known { // a file that cannot be read ignores nothing
			own, _ = withGitignore(withExclude(rules, folder), folder, unix.AT_FDCWD, c.stage.Path(folder+".gitignore"))
			c.folders[folder] = own
		}
		if rules = own; rules.Ignores(folder+name, isFolder || folder+name != path) {
			return folder + name
		}
		folder += name + "/"
	}
	return ""
}

// withExclude starts afresh at the top of a repository, which the rules around it do not reach.
func withExclude(rules *ignore.Rules, folder string) *ignore.Rules {
	_, common, ok := trust.GitFolders(folder)
	if !ok {
		return rules
	}
	// Without it, as when it belongs to another user, there are only more results.
	rules, _ = withGitignore(nil, folder, unix.AT_FDCWD, common+"/info/exclude")
	return rules
}

// withGitignore adds the rules in the named file, if it is a regular one. Git follows no link either.
func withGitignore(rules *ignore.Rules, folder string, dir descriptor, name string) (*ignore.Rules, error) {
	const maxBytes = 1 << 20
	d, size, err := openFrom(dir, name, unix.S_IFREG)
	if errors.Is(err, errGone) {
		return rules, nil
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	defer d.close()
	if size > maxBytes {
		return nil, fmt.Errorf("is too large at %d bytes; shorten it to %d", size, maxBytes)
	}
	text, err := io.ReadAll(io.LimitReader(d, maxBytes))
	return rules.With(folder, string(text)), err
}

func withSlash(folder string) string { return strings.TrimSuffix(folder, "/") + "/" }
