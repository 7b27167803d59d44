package shell

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/errand/errand/tool/internal/trust"
	"github.com/errand/errand/tool/shell/internal/guard"
	"github.com/errand/errand/tool/shell/internal/jail"
	"github.com/errand/errand/tool/shell/internal/scan"
)

// findRoots lists the workspace, its git folder if that is elsewhere, and the grants that exist.
func (w *workspace) findRoots() error {
	w.roots = jail.Rules{{Path: w.dir, Access: jail.Write}}
	if outer := guard.OuterFolder(w.dir); outer != "" {
		w.roots.Add(jail.Write, outer)
	}
	c := w.options.Config
	grants := slices.Concat(c.Write, c.Read)
	places := make([]place, len(grants))
	for i, path := range grants {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("the granted path %q is not absolute; give it in full", path)
		}
		places[i] = follow(path)
		access := jail.Read
		if i < len(c.Write) {
			access = jail.Write
		}
		if _, err := os.Lstat(places[i].target); err == nil {
			w.roots = append(append(w.roots, places[i].links...), jail.Rule{Path: places[i].target, Access: access})
		}
	}
	writable := slices.DeleteFunc(slices.Clone(w.roots), func(rule jail.Rule) bool { return rule.Access != jail.Write })
	for i, p := range places {
		if p.redirected(writable) {
			return fmt.Errorf("the granted path %s passes through a link that a command could change; grant the path that it leads to", grants[i])
		}
	}
	if slices.ContainsFunc(w.roots, func(rule jail.Rule) bool { return rule.Path == "/" }) {
		return errors.New("the sandbox cannot open the whole file system; use a folder in it as the workspace or the grant")
	}
	return nil
}

// layOut returns what a command can reach: the roots without the home folder's settings, and the machine's programs.
func (w *workspace) layOut(finds []scan.Find) jail.Rules {
	own := slices.Clone(w.roots)
	for _, find := range finds {
		if find.Kind == scan.HomeFolder {
			own.Add(jail.Hidden, find.Path)
		}
	}
	area := slices.Clone(own)
	for _, p := range w.machine.readable {
		if !p.tainted(own) {
			area = append(append(area, p.links...), jail.Rule{Path: p.target, Access: jail.Read})
		}
	}
	for _, rule := range w.machine.withheld { // the roots are scanned instead
		if own.At(rule.Path).Access < jail.Read && area.At(rule.Path).Access == jail.Read {
			area = append(area, rule)
		}
	}
	if w.hidesHome() {
		area.Add(jail.Private, w.machine.home)
	}
	// A link is made only where the host's own is not in sight.
	solid := slices.DeleteFunc(slices.Clone(area), func(rule jail.Rule) bool { return rule.Access == jail.Link })
	return slices.DeleteFunc(area, func(rule jail.Rule) bool {
		return rule.Access == jail.Link && solid.At(rule.Path).Access >= jail.Read
	})
}

// hidesHome reports whether an empty folder takes the place of the home folder.
func (w *workspace) hidesHome() bool {
	return w.machine.home != "" && w.roots.At(w.machine.home).Access == jail.None
}

// privateFolder returns the place for a command's own files. On Linux it exists only in the sandbox.
func privateFolder() (dir string, discard func(), err error) {
	if runtime.GOOS == "linux" {
		return "/run/errand", func() {}, nil
	}
	if dir, err = os.MkdirTemp("", "errand-shell"); err != nil {
		return "", nil, fmt.Errorf("making a temporary folder: %w", err)
	}
	return trust.Resolve(dir), func() { os.RemoveAll(dir) }, nil
}
