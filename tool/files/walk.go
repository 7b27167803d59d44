package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/errand/errand/tool/files/internal/ignore"
	"github.com/errand/errand/tool/stage"
)

// batchSize is how many of a folder's entries one goroutine takes.
const batchSize = 128

// An entry is a file that a walk found.
type entry struct {
	path   string     // in the workspace
	folder descriptor // open during the visit
	name   string     // in that folder
	target *file      // for a link, the regular file in the workspace that it leads to
}

// A walker shares the folders of a selection among goroutines.
type walker struct {
	*selection
	ctx   context.Context
	group *errgroup.Group
	visit func(context.Context, entry) error
	// The lengths, with their final slash, of the workspace's and the selection's absolute paths.
	workspaceLength, selectionLength int
}

// walk calls visit, concurrently and in no order, for the selection's files that git does not ignore.
// The first error ends it.
func (s *selection) walk(ctx context.Context, visit func(context.Context, entry) error) error {
	if !s.folder {
		return nil
	}
	rules, err := s.rulesAbove()
	if err != nil {
		return err
	}
	start := withSlash(s.path())
	w := &walker{selection: s, visit: visit, workspaceLength: len(withSlash(s.workspace)), selectionLength: len(start)}
	w.group, w.ctx = errgroup.WithContext(ctx)
	w.group.SetLimit(2 * min(runtime.GOMAXPROCS(0), 8)) // spare ones, so that a core never waits for a fork
	if !s.staged(s.name) {
		w.group.Go(func() error {
			dir, err := s.root.OpenFile(s.name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
			if err != nil {
				return unreadable(s.name, err)
			}
			return w.enter(dir, start, rules)
		})
	}
	if s.stage != nil {
		w.group.Go(func() error { return w.eachStaged(start, rules) })
	}
	if err := w.group.Wait(); err != nil {
		return err
	}
	return ctx.Err() // a cancelled visit finds nothing, which is not a result
}

// fork runs job on another goroutine if one is free, and otherwise now.
func (w *walker) fork(job func() error) error {
	if w.group.TryGo(job) {
		return nil
	}
	return job()
}

// enter walks dir, whose absolute path is folder, and closes it.
func (w *walker) enter(dir *os.File, folder string, rules *ignore.Rules) error {
	defer dir.Close()
	name := filepath.Clean(folder[w.workspaceLength:])
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return unreadable(name, err)
	}
	if rules, err = w.rulesIn(rules, folder, dir, entries); err != nil {
		return fmt.Errorf("%q %w", filepath.Join(name, ".gitignore"), plain(err))
	}
	for ; len(entries) > batchSize; entries = entries[batchSize:] {
		batch := entries[:batchSize]
		again, err := openFolder(dir, ".")
		if err != nil {
			return unreadable(name, err)
		}
		if err := w.fork(func() error {
			defer again.Close()
			return w.each(again, folder, rules, batch)
		}); err != nil {
			return err
		}
	}
	return w.each(dir, folder, rules, entries)
}

func (w *walker) each(dir *os.File, folder string, rules *ignore.Rules, entries []fs.DirEntry) error {
	fd := descriptor(dir.Fd())
	for _, e := range entries {
		name, err := e.Name(), w.ctx.Err()
		path := folder + name
		switch {
		case err != nil, name == ".git", strings.HasPrefix(name, stage.TempPrefix), w.staged(path[w.workspaceLength:]), rules.Ignores(path, e.IsDir()):
		case e.IsDir():
			err = w.descend(dir, path, rules)
		case !w.takes(path[w.selectionLength:]):
		case e.Type().IsRegular():
			err = w.visit(w.ctx, entry{path: path[w.workspaceLength:], folder: fd, name: name})
		case e.Type()&fs.ModeSymlink != 0:
			err = w.follow(path[w.workspaceLength:])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// eachStaged visits the files that only the stage has.
func (w *walker) eachStaged(start string, rules *ignore.Rules) error {
	ignores := w.ignoresFrom(start, rules)
	for _, name := range w.stage.Files() {
		path := withSlash(w.workspace) + name
		if below, within := strings.CutPrefix(path, start); within && w.takes(below) && ignores.top(path, false) == "" {
			if err := cmp.Or(w.ctx.Err(), w.follow(name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walker) descend(parent *os.File, path string, rules *ignore.Rules) error {
	if strings.Count(path[w.selectionLength:], "/") >= w.depth {
		return nil
	}
	dir, err := openFolder(parent, filepath.Base(path))
	if err != nil {
		return unreadable(path[w.workspaceLength:], err)
	}
	return w.fork(func() error { return w.enter(dir, path+"/", rules) })
}

// follow visits a link if read-file would follow it. Links to folders are not entered, as in git.
func (w *walker) follow(path string) error {
	if target, err := w.locate("./" + path); err == nil {
		defer target.root.Close()
		if _, err := target.stat(); err == nil {
			return w.visit(w.ctx, entry{path: path, target: target})
		}
	}
	return nil
}

// unreadable ends a walk whose result would lack the file or folder, unless that is no longer there.
func unreadable(path string, err error) error {
	if errors.Is(err, errGone) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if wrapped, ok := errors.AsType[*fs.PathError](err); ok {
		err = wrapped.Err
	}
	return fmt.Errorf("%q cannot be read (%w); give a path without it, or add it to .gitignore", path, err)
}
