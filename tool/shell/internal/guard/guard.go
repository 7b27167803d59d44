// Package guard keeps commands from changing what errand loads and what git runs. What exists is
// made read-only. What does not is given a placeholder or, where none can stand, looked for afterwards.
package guard

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/errand/errand/tool/internal/trust"
	"github.com/errand/errand/tool/shell/internal/jail"
	"github.com/errand/errand/tool/shell/internal/scan"
)

// A Guard watches over one workspace, from [Guard.Begin] to [Guard.End] at a time. Commands that
// overlap share such a period, so that none can pass off another's work as the user's.
// The zero value is ready, and it is not safe for concurrent use.
type Guard struct {
	period
	born    map[string]bool // repositories that commands made, which they may also configure and remove
	janitor janitor
}

type period struct {
	area     jail.Rules      // what commands can reach
	seen     map[string]bool // the paths that have been protected, as they were named
	rules    map[string]jail.Access
	links    map[string]string // on the way to something protected, and where they lead
	held     map[string]*os.File
	absent   []string        // persona folders that must not appear
	existing map[string]bool // repositories and closed folders
	hazards  map[hazard]bool // the user's own
}

// Begin notes the state of the workspace while no command runs, and protects what finds and
// protected name. The caller calls [Guard.End] even after an error.
func (g *Guard) Begin(area jail.Rules, finds []scan.Find, protected []string) error {
	g.period = period{
		area: area, rules: map[string]jail.Access{}, links: map[string]string{}, held: map[string]*os.File{},
		seen: map[string]bool{}, existing: map[string]bool{}, hazards: map[hazard]bool{},
	}
	born := map[string]bool{}
	for _, repository := range repositories(finds) {
		hazards := g.hazardsOf(repository)
		g.existing[repository], born[repository] = true, g.born[repository] && len(hazards) == 0
		for _, h := range hazards {
			g.hazards[h] = true
		}
	}
	g.born = born
	var paths []string
	for _, find := range finds {
		switch find.Kind {
		case scan.Named:
			paths = append(paths, find.Path)
		case scan.Secret, scan.HomeFile: // without its link, a secret would be an ordinary file
			g.keepLinks(find.Path)
		case scan.Closed:
			g.existing[find.Path] = true
		}
	}
	for _, path := range protected {
		// A placeholder for these would be in every listing of every workspace.
		if _, err := os.Lstat(path); err != nil && isPersonaFolder(path) {
			g.absent = append(g.absent, path)
		} else {
			paths = append(paths, path)
		}
	}
	return g.protect(append(paths, g.gitPaths(finds)...))
}

// Join protects what the host has loaded since the period began.
func (g *Guard) Join(protected []string) error {
	return g.protect(slices.DeleteFunc(slices.Clone(protected), isPersonaFolder))
}

func isPersonaFolder(path string) bool {
	return slices.Contains(trust.HostNames, filepath.Base(path)) || strings.HasSuffix(path, "/.claude/agents")
}

// End removes the placeholders, once the period's last command has been audited.
func (g *Guard) End() error {
	var err error
	for path, file := range g.held {
		err = errors.Join(err, release(path, file))
	}
	g.period = period{}
	return errors.Join(err, g.janitor.assign(""))
}

// Close ends the process that would have tidied up after a killed host.
func (g *Guard) Close() { g.janitor.dismiss() }

// Rules returns what the sandbox must enforce.
func (g *Guard) Rules() (rules jail.Rules) {
	for path, access := range g.rules {
		rules.Add(access, path)
	}
	return rules
}

// Placeholders lists the paths that exist only for the length of the period.
func (g *Guard) Placeholders() []string { return slices.Collect(maps.Keys(g.held)) }

// Reserve makes sure that there is a file at path in a git folder for the sandbox to cover, and
// reports whether there is. Where it cannot write, no commit can be made either.
func (g *Guard) Reserve(gitFolder, name string) (bool, error) {
	path := gitFolder + "/" + name
	if links, _ := Way(path); len(links) > 0 || !g.writable(path) || !isGitFolder(gitFolder) {
		return false, nil
	}
	if info, err := os.Lstat(path); err == nil && (g.held[path] != nil || !isPlaceholder(path, info)) {
		return info.Mode().IsRegular(), nil
	}
	if g.inRoot(filepath.Dir(path), func(root *os.Root, name string) error { return root.MkdirAll(name, 0o777) }) != nil {
		return false, nil
	}
	if err := g.hold(path, true); cannotWrite(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, g.janitor.assign(g.chores())
}

func cannotWrite(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

func (g *Guard) writable(path string) bool { return g.area.At(path).Access == jail.Write }

func (g *Guard) protect(paths []string) error {
	slices.Sort(paths) // a folder first, which settles what is in it
	var err error
	for _, path := range paths {
		if path == "" || g.seen[path] {
			continue
		}
		g.seen[path] = true
		if !filepath.IsAbs(path) {
			dir, wdErr := os.Getwd()
			path, err = trust.From(dir, path), errors.Join(err, wdErr)
		}
		err = errors.Join(err, g.freeze(g.keepLinks(path)))
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if entry.Type() == fs.ModeSymlink { // a hook is often a link to a script
				err = errors.Join(err, g.freeze(g.keepLinks(path+"/"+entry.Name())))
			}
		}
	}
	return errors.Join(err, g.janitor.assign(g.chores()))
}

// keepLinks notes the links on the way to path, which no mount can protect, and returns where it leads.
func (g *Guard) keepLinks(path string) string {
	links, target := Way(path)
	for _, link := range links {
		if _, kept := g.links[link.Path]; !kept && g.writable(link.Path) {
			g.links[link.Path], g.rules[link.Path] = link.Data, jail.Pinned
		}
	}
	return target
}

func (g *Guard) freeze(path string) error {
	if path == "" || g.frozen(path) {
		return nil
	}
	for _, rule := range g.area {
		if rule.Access == jail.Write && jail.Within(path, rule.Path) {
			g.rules[rule.Path] = jail.Frozen
		}
	}
	if !g.writable(path) {
		return nil
	}
	// Of a missing path, the first missing part is reserved, or the file in the way is kept.
	whole := path
	info, err := os.Lstat(path)
	for err != nil {
		parent, parentErr := os.Lstat(filepath.Dir(path))
		if parentErr == nil && parent.IsDir() && !isPlaceholder(filepath.Dir(path), parent) {
			break
		}
		path, info, err = filepath.Dir(path), parent, parentErr
	}
	switch {
	case err == nil && !isPlaceholder(path, info):
	case runtime.GOOS != "linux":
		g.rules[path] = jail.Pinned
		return nil
	default:
		if err := g.hold(path, path == whole && namesFile(path)); cannotWrite(err) {
			path = filepath.Dir(path) // or a command could change its mode
		} else if err != nil {
			return err
		}
	}
	g.rules[path] = jail.Frozen
	return nil
}

func (g *Guard) frozen(path string) bool {
	for ; path != "/"; path = filepath.Dir(path) {
		if g.rules[path] == jail.Frozen {
			return true
		}
	}
	return false
}

// namesFile guesses what a missing path is meant to be, since a folder in place of its settings stops git.
func namesFile(path string) bool {
	name := filepath.Base(path)
	return strings.LastIndex(name, ".") > 0 || strings.Contains(name, "config") || name == "commondir"
}

// inRoot acts on a writable path through its writable folder, so that a link that a running command
// puts in the way leads nowhere else.
func (g *Guard) inRoot(path string, act func(root *os.Root, name string) error) error {
	top := g.area.At(path).Path
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer root.Close()
	name, _ := trust.Below(top, path)
	return act(root, name)
}

// Way follows an absolute path, which need not exist, and returns the links on the way and where
// it ends. For a loop of links, that is "".
func Way(path string) (links jail.Rules, target string) {
	const mostLinks = 40
	target = "/"
	for rest := strings.Split(path, "/"); len(rest) > 0 && len(links) <= mostLinks; {
		next := filepath.Join(target, rest[0])
		rest = rest[1:]
		text, err := os.Readlink(next)
		if err != nil {
			target = next
			continue
		}
		links = append(links, jail.Rule{Path: next, Access: jail.Link, Data: text})
		if filepath.IsAbs(text) {
			target = "/"
		}
		rest = append(strings.Split(text, "/"), rest...)
	}
	if len(links) > mostLinks {
		return links, ""
	}
	return links, target
}
