// Package trust says which files a tool may not change, because errand loads them or git runs them,
// and which it may not read, because they hold secrets. The file tools check each call against
// these rules, and the shell turns them into mounts.
package trust

import (
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const maxLinks = 40

// From makes path absolute against dir. It does not clean it, since ".." after a link is not lexical.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// Below returns path relative to dir, if it is dir or lies in it.
func Below(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// Resolve follows the links in an absolute path. Unlike filepath.EvalSymlinks, it also follows one
// whose target does not exist yet, which is where a write would land. It returns "" for a path with
// a loop of links.
func Resolve(path string) string { return View(nil).Resolve(path) }

// A View says where on the host an absolute path of a stage is, or "" if it is nowhere. Nil is the host itself.
type View func(path string) string

func (v View) of(path string) string {
	if v == nil {
		return path
	}
	return v(path)
}

// Resolve is the function of that name, for the links that the view has.
func (v View) Resolve(path string) string {
	done, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(done, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(v.of(next))
		if err != nil {
			done = next
			continue
		}
		if links++; links > maxLinks {
			return ""
		}
		if filepath.IsAbs(target) {
			done = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return done
}

// Fold gives one spelling to names that some file system takes for the same: macOS ignores letter
// case and Unicode composition, and HFS+ some invisible characters too.
func Fold(path string) string {
	if !strings.ContainsFunc(path, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.ToLower(path)
	}
	visible := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, path)
	return norm.NFC.String(cases.Fold().String(visible))
}
