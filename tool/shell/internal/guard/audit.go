package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/tool/internal/trust"
	"github.com/errand/errand/tool/shell/internal/jail"
	"github.com/errand/errand/tool/shell/internal/scan"
)

// refusedSuffix is added to the name of what is set aside. Nothing is deleted, since it may be the
// user who made it while the command ran.
const refusedSuffix = ".refused"

// A hazard is a file, or a line of a config file, through which git may run a program.
type hazard struct {
	path string
	line string // with its section
	to   string // where the file points
}

// Reopen makes the folders that a command closed readable again, so that it can hide nothing in
// them, and reports whether there were any.
func (g *Guard) Reopen(finds []scan.Find) (reopened bool) {
	for _, find := range finds {
		if find.Kind != scan.Closed || g.existing[find.Path] || !g.writable(find.Path) {
			continue
		}
		const ownerLists = 0o500
		info, err := os.Lstat(find.Path)
		if err != nil || info.Mode()&ownerLists == ownerLists {
			continue
		}
		if mode := info.Mode() | ownerLists; g.area.At(find.Path).Path == find.Path {
			err = os.Chmod(find.Path, mode) // the workspace itself, which cannot be opened now
		} else {
			err = g.inRoot(find.Path, func(root *os.Root, name string) error { return root.Chmod(name, mode) })
		}
		reopened = reopened || err == nil
	}
	return reopened
}

// Audit undoes what the sandbox could not prevent, and returns the paths concerned.
func (g *Guard) Audit(finds []scan.Find) (undone []string, err error) {
	undo := func(path string, how func(root *os.Root, name string) error) {
		undone = append(undone, path)
		err = errors.Join(err, g.inRoot(path, func(root *os.Root, name string) error {
			if info, err := root.Stat(filepath.Dir(name)); err == nil && info.Mode()&0o200 == 0 {
				_ = root.Chmod(filepath.Dir(name), info.Mode()|0o200) // if this fails, so does what follows
			}
			return how(root, name)
		}))
	}
	for link, target := range g.links {
		if now, _ := os.Readlink(link); now != target {
			undo(link, func(root *os.Root, name string) error {
				return errors.Join(setAside(root, name), root.MkdirAll(filepath.Dir(name), 0o777), root.Symlink(target, name))
			})
		}
	}
	for _, repository := range repositories(finds) {
		if !g.existing[repository] {
			g.born[repository] = true
		}
		for _, h := range g.hazardsOf(repository) {
			switch {
			case g.hazards[h] || slices.Contains(undone, h.path):
			case h.line != "":
				undo(h.path, func(root *os.Root, name string) error { return g.commentOut(root, name, h.path) })
			default:
				undo(h.path, setAside)
			}
		}
	}
	// Only now, when the config files that name such places are the user's again.
	for _, path := range g.newPlaces(finds) {
		if exists(path) {
			undo(path, setAside)
		}
	}
	return undone, err
}

// hazardsOf examines a git folder, or a file or link that points to one.
func (g *Guard) hazardsOf(path string) (hazards []hazard) {
	follow := func(pointer, to string) string {
		links, target := Way(to)
		if to != "" && g.writable(target) && !slices.ContainsFunc(links, func(link jail.Rule) bool { return !g.writable(link.Path) }) && isFolder(target) {
			return target
		}
		hazards = append(hazards, hazard{path: pointer, to: to}) // to where this audit does not reach
		return ""
	}
	dir := path
	if _, err := os.Readlink(path); err == nil {
		dir = follow(path, path)
	} else if !isFolder(path) {
		dir = follow(path, pointsTo(path, "gitdir: "))
	}
	if dir != "" {
		hazards = append(hazards, g.hazardsIn(dir)...)
		if file := dir + "/commondir"; exists(file) {
			if common := follow(file, pointsTo(file, "")); common != "" && common != dir {
				hazards = append(hazards, g.hazardsIn(common)...)
			}
		}
	}
	return slices.DeleteFunc(hazards, func(h hazard) bool { return !g.writable(h.path) || !exists(h.path) })
}

func (g *Guard) hazardsIn(dir string) (hazards []hazard) {
	for _, path := range []string{dir + "/config", dir + "/config.worktree"} {
		config, ok := Text(path)
		if !ok {
			hazards = append(hazards, hazard{path: path})
		}
		for s := range settings(config) {
			if !g.harmless(path, s) {
				hazards = append(hazards, s.hazard(path))
			}
		}
	}
	hooks, err := os.ReadDir(dir + "/hooks")
	if err != nil || !isFolder(dir+"/hooks") {
		return append(hazards, hazard{path: dir + "/hooks"})
	}
	for _, hook := range hooks {
		if !strings.Contains(hook.Name(), ".") { // git runs no sample, and nothing that was set aside
			hazards = append(hazards, hazard{path: dir + "/hooks/" + hook.Name()})
		}
	}
	return hazards
}

func (s setting) hazard(path string) hazard {
	return hazard{path: path, line: s.section + "\n" + strings.TrimSpace(s.text)}
}

// commentOut disables the new lines of a config file that are not harmless.
func (g *Guard) commentOut(root *os.Root, name, path string) error {
	config, _ := Text(path)
	var kept strings.Builder
	for s := range settings(config) {
		if !g.harmless(path, s) && !g.hazards[s.hazard(path)] {
			kept.WriteString("# refused by errand: ")
		}
		kept.WriteString(s.text)
	}
	// A new file, since the old one may be read-only or have other names.
	draft, err := create(root, name, kept.String(), 0o600)
	if err != nil {
		return err
	}
	return root.Rename(draft, name)
}

func setAside(root *os.Root, name string) error {
	aside := name + refusedSuffix
	for n := 2; ; n++ {
		if _, err := root.Lstat(aside); err != nil {
			break
		}
		aside = fmt.Sprint(name, refusedSuffix, n)
	}
	if err := root.Rename(name, aside); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// newPlaces lists the persona folders, hook folders and the like that have appeared.
func (g *Guard) newPlaces(finds []scan.Find) (places []string) {
	var paths []string
	for _, find := range finds {
		if find.Kind == scan.Named {
			paths = append(paths, find.Path)
		} else if find.Kind == scan.Git && !g.existing[find.Path] {
			paths = append(paths, slices.DeleteFunc(programPaths(filepath.Dir(find.Path)), func(path string) bool {
				return isGitFolder(filepath.Dir(path)) || filepath.Base(filepath.Dir(path)) == ".git"
			})...)
		}
	}
	for i, path := range append(slices.Clone(g.absent), paths...) {
		if !exists(path) {
			continue
		}
		links, place := Way(path)
		if at := slices.IndexFunc(links, func(link jail.Rule) bool { return g.writable(link.Path) && g.links[link.Path] == "" }); at >= 0 {
			place = links[at].Path
		}
		if g.writable(place) && !g.frozen(place) && (i < len(g.absent) || !g.isCopy(place)) {
			places = append(places, place)
		}
	}
	return places
}

// isCopy reports whether path holds only what a protected path of the same name holds, as in a new worktree.
func (g *Guard) isCopy(path string) bool {
	for original, access := range g.rules {
		if access == jail.Frozen && filepath.Base(original) == filepath.Base(path) && holdsOnly(path, original) {
			return true
		}
	}
	return false
}

func holdsOnly(dir, original string) bool {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name, _ := trust.Below(dir, path)
		text, ok := Text(path)
		if want, found := Text(filepath.Join(original, name)); !ok || !found || text != want {
			return fs.ErrInvalid
		}
		return nil
	}) == nil
}
