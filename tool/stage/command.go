package stage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A Mount is how a command gets a stage.
type Mount struct {
	Files string // the upper layer of an overlay on the workspace or, without Work, a whole copy
	Work  string // the overlay's own folder
}

// A manner is how a stage serves commands, which the first decides.
type manner int

const (
	undecided manner = iota
	overlaid
	copying
	copied
)

// Run has command work on the stage, and then takes in what it changed, even if it failed.
// A copy has empty stand-ins for the hidden paths, which are absolute. Git's folders are never taken in.
func (s *Stage) Run(ctx context.Context, canMount func(Mount) bool, hidden []string, command func(Mount) error) error {
	return s.open(func(r roots) error {
		mount := Mount{Files: s.files(), Work: s.dir + "/work"}
		if s.manner == undecided {
			if s.manner = copying; s.canOverlay(mount) && canMount(mount) {
				s.manner, s.listing = overlaid, list(s.Workspace)
			}
		}
		if s.manner != overlaid {
			mount.Work = ""
		}
		if err := s.layOut(ctx, r, hidden); err != nil {
			return fmt.Errorf("staging the workspace: %w", err)
		}
		err := command(mount)
		if failure := s.absorb(r); failure != nil {
			s.err = fmt.Errorf("what a command changed could not be staged: %w", failure)
		}
		return errors.Join(err, s.err)
	})
}

// canOverlay reports whether the stage's folder can be an upper layer, which must lie outside the lower.
func (s *Stage) canOverlay(m Mount) bool {
	probe := s.dir + "/draft"
	defer os.Remove(probe)
	name, _ := filepath.Rel(s.Workspace, s.dir)
	return !filepath.IsLocal(name) && os.Mkdir(m.Work, ownerEnters) == nil &&
		unix.Mknod(probe, unix.S_IFCHR, 0) == nil && unix.Lsetxattr(m.Work, "user.errand", []byte("y"), 0) == nil
}

// layOut brings the stage's folder up to its view. If ctx ends first, the next call goes on from there.
func (s *Stage) layOut(ctx context.Context, r roots, hidden []string) error {
	var removed []string
	now := time.Now()
	for _, name := range slices.Sorted(maps.Keys(s.view)) {
		c, err := s.view[name], context.Cause(ctx)
		switch {
		case err != nil:
		case c.New.Kind == Folder:
			err = s.makeFolder(r, name)
		case c.New.Kind == None && c.Old.Kind != None && s.manner == overlaid:
			if parent, touched := s.view[filepath.Dir(name)]; !touched || parent.ChangesMode() {
				removed, err = append(removed, name), s.makeFolder(r, filepath.Dir(name))
			}
		case c.New.Kind != None && c.from != "" && c.from != s.files():
			err = s.fetch(r, c, now)
		}
		if err != nil {
			return err
		}
	}
	for _, name := range removed {
		if err := unix.Mknod(filepath.Join(s.files(), name), unix.S_IFCHR, 0); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if s.manner != copying {
		return nil
	}
	err := s.copyWorkspace(ctx, r, append(slices.Clip(hidden), filepath.Dir(filepath.Dir(s.dir))))
	if err == nil {
		s.manner = copied
	}
	return err
}

// fetch copies in a file or link that another stage has.
func (s *Stage) fetch(r roots, c Change, now time.Time) error {
	from, err := os.OpenRoot(c.from)
	if err != nil {
		return err
	}
	defer from.Close()
	if err = s.makeFolder(r, filepath.Dir(c.Path)); err == nil {
		_, err = clone(r.own, c.Path, from, c.Path, c.New, nil)
	}
	if err == nil && c.New.Kind == File {
		err = r.own.Chtimes(c.Path, time.Time{}, c.modified(from, now))
	}
	if err != nil {
		return err
	}
	return s.note(r, c.Path)
}

// copyWorkspace adds all that the stage lacks. A hard link would let a write reach the original.
func (s *Stage) copyWorkspace(ctx context.Context, r roots, hidden []string) error {
	return walk(r.workspace, ".", func(name string, info fs.FileInfo) (enter bool, err error) {
		path := filepath.Join(s.Workspace, name)
		if err := context.Cause(ctx); err != nil || s.Locate(name) != s.Workspace {
			return false, err
		}
		_, there := s.onDisk[name]
		if slices.Contains(hidden, path) {
			if !there {
				err = s.standIn(r, name, info)
			}
			return false, err
		} else if !there {
			if err = s.copyOne(r, name, info); isMissing(err) || errors.Is(err, fs.ErrPermission) {
				return false, r.own.RemoveAll(name)
			}
		}
		return info.IsDir() && unix.Access(path, unix.R_OK|unix.X_OK) == nil, err
	})
}

// standIn passes for the original, so that its removal is noticed, and then refused.
func (s *Stage) standIn(r roots, name string, info fs.FileInfo) (err error) {
	if info.IsDir() {
		err = r.own.Mkdir(name, ownerEnters)
	} else {
		err = r.own.WriteFile(name, nil, 0o600)
	}
	if err == nil {
		s.seen[name], info, err = look(r.own, name)
	}
	if err == nil {
		s.onDisk[name] = stampOf(info)
	}
	return err
}

func (s *Stage) copyOne(r roots, name string, info fs.FileInfo) (err error) {
	state := fileState(info, nil)
	if !info.Mode().IsRegular() {
		state, err = stateOf(r.workspace, name, info)
	}
	if err != nil || state.Kind == Special {
		return err
	}
	if state, err = clone(r.own, name, r.workspace, name, state, nil); err == nil && state.Kind == File {
		err = r.own.Chtimes(name, time.Time{}, info.ModTime()) // for make and its like
	}
	if err == nil {
		info, err = r.own.Lstat(name)
	}
	if err != nil {
		return err
	}
	if _, seen := s.seen[name]; !seen || s.seen[name] == state {
		s.seen[name], s.onDisk[name] = state, stampOf(info)
		return nil
	}
	// It has changed since it was read, so it can be neither the lane's change nor the base of one.
	s.view[name], s.onDisk[name] = Change{Path: name, Old: state, New: state, Stale: true}, stampOf(info)
	return nil
}
