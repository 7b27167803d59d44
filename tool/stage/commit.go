package stage

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// TempPrefix starts the name of a file that is still being written, or that a commit has set aside.
const TempPrefix = ".errand-writing-"

// keptSuffix is added to the name of an original that an undo could not put back.
const keptSuffix = ".before-swarm"

// A Commit merges changes into a workspace. Whoever keeps its [Commit.Plan] before [Commit.Apply]
// can, even in another process, end it with [Commit.Undo] or [Commit.Tidy].
type Commit struct {
	Workspace, ID string
	Changes       []Change // in order
}

// A ChangedError names a path that somebody else has changed.
type ChangedError string

func (e ChangedError) Error() string { return string(e) + " has been changed by somebody else" }

// NewCommit returns the commit of changes, which are in order, and the paths that are no longer as those found them.
func NewCommit(workspace string, changes []Change) (_ *Commit, changed []string, _ error) {
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	commit, old := &Commit{Workspace: workspace, ID: rand.Text()[:10]}, map[string]State{}
	for _, c := range changes {
		old[c.Path] = c.Old
	}
	for _, c := range changes {
		var now State
		parent := filepath.Dir(c.Path)
		reachable := isPlainFolder(root, parent)
		if reachable {
			if now, _, err = look(root, c.Path); err != nil {
				return nil, nil, err
			}
		}
		switch _, parentChanges := old[parent]; {
		case c.Old.Kind == None && c.New.Kind == Folder && now.Kind == Folder: // somebody else needed it too
			continue
		case c.Stale || now != c.Old || !reachable && !parentChanges:
			changed = append(changed, c.Path)
		case now.Kind == Folder && !c.ChangesMode():
			err = walk(root, c.Path, func(name string, _ fs.FileInfo) (bool, error) {
				if _, known := old[name]; !known {
					changed = append(changed, name)
				}
				return false, nil
			})
		}
		if commit.Changes = append(commit.Changes, c); err != nil {
			return nil, nil, err
		}
	}
	return commit, changed, nil
}

// isPlainFolder reports whether name is a folder to which no link leads.
func isPlainFolder(root *os.Root, name string) bool {
	if name == "." {
		return true
	}
	info, err := root.Lstat(name)
	return err == nil && info.IsDir() && isPlainFolder(root, filepath.Dir(name))
}

// A step swaps one file, link or whole folder for another, by way of two names beside it.
type step struct {
	Change
	within       []Change // itself first
	fresh, aside string
}

func (c *Commit) steps() (steps []*step) {
	whole := map[string]*step{}
	for _, change := range c.Changes {
		s := whole[filepath.Dir(change.Path)]
		if s == nil {
			temp := filepath.Join(filepath.Dir(change.Path), fmt.Sprint(TempPrefix, c.ID, "-", len(steps)))
			s = &step{Change: change, fresh: temp + ".new", aside: temp + ".old"}
			steps = append(steps, s)
		}
		if s.within = append(s.within, change); !change.ChangesMode() {
			whole[change.Path] = s
		}
	}
	return steps
}

// each does work for every step in turn, and then flushes the folders that they are in.
func (c *Commit) each(before func(*os.Root, []*step) error, work func(*os.Root, *step) error) error {
	root, err := os.OpenRoot(c.Workspace)
	if err != nil {
		return err
	}
	defer root.Close()
	steps, folders := c.steps(), map[string]bool{}
	if before != nil {
		err = before(root, steps)
	}
	for i := 0; i < len(steps) && err == nil; i++ {
		folders[filepath.Dir(steps[i].Path)], err = true, work(root, steps[i])
	}
	if err != nil {
		return err
	}
	return inParallel(slices.Collect(maps.Keys(folders)), func(name string) error { return flush(root, name) })
}

// inParallel lets the disk serve many flushes at once.
func inParallel[T any](items []T, work func(T) error) error {
	var group errgroup.Group
	group.SetLimit(32)
	for _, item := range items {
		group.Go(func() error { return work(item) })
	}
	return group.Wait()
}

func flush(root *os.Root, name string) error {
	folder, err := root.Open(name)
	if isMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// Apply writes all that is new beside its place, and only then swaps it in. It keeps the originals.
func (c *Commit) Apply() error { return c.each(prepare, swap) }

func prepare(root *os.Root, steps []*step) error {
	now := time.Now()
	return inParallel(steps, func(s *step) (err error) {
		for _, c := range s.within {
			if err == nil && c.New.Kind != None && !s.ChangesMode() {
				err = s.write(root, c, now)
			}
		}
		for _, c := range s.within {
			if err == nil && c.New.Kind == Folder {
				err = flush(root, s.fresh+c.Path[len(s.Path):])
			}
		}
		return err
	})
}

func (s *step) write(root *os.Root, c Change, now time.Time) error {
	from, err := os.OpenRoot(c.from)
	if err != nil {
		return err
	}
	defer from.Close()
	name := s.fresh + c.Path[len(s.Path):]
	made, err := clone(root, name, from, c.Path, c.New, func(w *os.File) error {
		if info, err := root.Lstat(c.Path); err == nil {
			if owner, ok := info.Sys().(*syscall.Stat_t); ok {
				_ = w.Chown(int(owner.Uid), int(owner.Gid)) // only root may give a file away
			}
		}
		return errors.Join(root.Chtimes(name, time.Time{}, c.modified(from, now)), w.Sync())
	})
	if err == nil && made != c.New {
		err = fmt.Errorf("the staged copy of %s has been altered", c.Path)
	}
	return err
}

// swap checks an original once it is set aside, when nobody can change it by its name any more.
func swap(root *os.Root, s *step) error {
	switch {
	case s.ChangesMode():
		return setPermissions(root, s.Path, s.New.Mode)
	case s.Old.Kind == None:
		if exists(root, s.Path) {
			return ChangedError(s.Path)
		}
	default:
		if err := root.Rename(s.Path, s.aside); err != nil {
			return err
		} else if !s.holds(root, s.aside, func(c Change) State { return c.Old }) {
			return ChangedError(s.Path)
		}
	}
	if s.New.Kind == None {
		return nil
	}
	return root.Rename(s.fresh, s.Path)
}

// setPermissions leaves the bits that a State lacks, such as set-group-id.
func setPermissions(root *os.Root, name string, mode fs.FileMode) error {
	info, err := root.Lstat(name)
	if err != nil {
		return err
	}
	return root.Chmod(name, info.Mode()&^fs.ModePerm|mode)
}

func exists(root *os.Root, name string) bool {
	_, err := root.Lstat(name)
	return err == nil
}

// holds reports whether what is under name is just one side of the step.
func (s *step) holds(root *os.Root, name string, side func(Change) State) bool {
	want, got := map[string]State{}, map[string]State{}
	for _, c := range s.within {
		if side(c).Kind != None {
			want[name+c.Path[len(s.Path):]] = side(c)
		}
	}
	state, _, err := look(root, name)
	if got[name] = state; err == nil && state.Kind == Folder {
		err = walk(root, name, func(name string, info fs.FileInfo) (_ bool, err error) {
			got[name], err = stateOf(root, name, info)
			return true, err
		})
	}
	return err == nil && maps.Equal(want, got)
}
