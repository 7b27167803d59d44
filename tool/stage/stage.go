// Package stage keeps changes to a workspace apart from it, and merges them whole or not at all.
//
// A stage holds only what has been touched. File tools ask it where a name lives, and a command
// gets it as an overlay on the workspace or within a copy of that.
package stage

import (
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A Change is what becomes of one path. That of a removed folder comes with one for all that was in it.
type Change struct {
	Path     string // in the workspace
	Old, New State
	Stale    bool // somebody else had changed it before Old was noted
	ByTool   bool // a file tool has written it, and not only commands
	Ignored  bool // by git, so it may have been built from files that others have changed

	from string // the folder of the stage that has New under Path; empty if the workspace has
}

// ChangesMode reports whether it is a folder that stays one.
func (c Change) ChangesMode() bool { return c.Old.Kind == Folder && c.New.Kind == Folder }

// modified returns the time that a copy of the new file gets. What was edited becomes newer than anything that
// may have been built before, and keeps its order, so that make and its like are never misled.
func (c Change) modified(from *os.Root, now time.Time) time.Time {
	const squeeze = 1e6
	info, err := from.Lstat(c.Path)
	if err != nil || c.ByTool {
		return now
	} else if c.Ignored {
		return info.ModTime()
	}
	return now.Add(-time.Microsecond - max(now.Sub(info.ModTime()), 0)/squeeze)
}

// A Stage is a private view of a workspace. Whoever uses it holds its [Stage.Lock].
type Stage struct {
	Workspace string // absolute, without links

	yard  func() (string, error)
	dir   string // empty until something is staged
	began time.Time
	turn  chan struct{}
	err   error // after which it cannot be used

	view      map[string]Change // each path that was touched, and the folders above it
	inherited map[string]State
	seen      map[string]State // what the workspace had when a file was first read or copied
	read      map[string]bool
	onDisk    map[string]stamp // all that is in its folder
	manner    manner
	listing   *listing // of the workspace, before the first command on an overlay
}

// New returns a stage that starts with the changes of others, which must outlast it. yard gives a
// folder, in one that has nothing but such folders, in which it may make its own.
func New(workspace string, yard func() (string, error), inherited []Change) *Stage {
	s := &Stage{
		Workspace: workspace, yard: yard, began: time.Now(), turn: make(chan struct{}, 1), onDisk: map[string]stamp{},
		view: map[string]Change{}, inherited: map[string]State{}, seen: map[string]State{}, read: map[string]bool{},
	}
	for _, c := range inherited {
		s.view[c.Path], s.inherited[c.Path] = c, c.New
	}
	return s
}

type key struct{}

// With returns a context whose tools work on s.
func With(ctx context.Context, s *Stage) context.Context { return context.WithValue(ctx, key{}, s) }

// Of returns the stage of ctx, or nil.
func Of(ctx context.Context) *Stage {
	s, _ := ctx.Value(key{}).(*Stage)
	return s
}

var errFinished = errors.New("its lane has ended")

// Lock gives the stage to one call in a workspace. A nil stage is always free.
func (s *Stage) Lock(ctx context.Context, workspace string) (unlock func(), _ error) {
	if s == nil {
		return func() {}, nil
	}
	if resolved, _ := filepath.EvalSymlinks(workspace); resolved != s.Workspace {
		return nil, errors.New("a lane cannot use another workspace")
	}
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if err := s.err; err != nil {
		<-s.turn
		return nil, err
	}
	return func() { <-s.turn }, nil
}

// Fork returns a stage that starts as s is now. s must not change while that is in use.
func (s *Stage) Fork() *Stage {
	return New(s.Workspace, s.yard, slices.Collect(maps.Values(s.view)))
}

// Finish waits for the call under way and refuses any other. It returns, in order, the
// stage's own changes and the files that were read.
func (s *Stage) Finish() (own []Change, read []string, err error) {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	for _, name := range slices.Sorted(maps.Keys(s.view)) {
		c := s.view[name]
		was, inherited := s.inherited[name]
		if inherited && c.New != was || !inherited && c.New != c.Old {
			own = append(own, c)
		}
	}
	err, s.err = s.err, errFinished
	return own, slices.Sorted(maps.Keys(s.read)), err
}

// Discard finishes the stage, and removes its files.
func (s *Stage) Discard() {
	_, _, _ = s.Finish() // nothing of it is wanted
	if s.dir != "" {
		_ = RemoveAll(s.dir) // or else it goes with the yard
	}
}

// Locate returns the folder that has the name now, or "" if it has been removed. The name leads through no link.
func (s *Stage) Locate(name string) string {
	if c, touched := s.view[name]; touched {
		switch {
		case c.New.Kind == None:
			return ""
		case c.from == "" || c.ChangesMode():
			return s.Workspace
		}
		return c.from
	}
	for dir := filepath.Dir(name); dir != "." && len(s.view) > 0; dir = filepath.Dir(dir) {
		if c, touched := s.view[dir]; touched && !c.ChangesMode() {
			return ""
		}
	}
	return s.Workspace
}

// Path is [Stage.Locate] for an absolute path, which may lie outside the workspace. A nil stage changes none.
func (s *Stage) Path(path string) string {
	if s == nil {
		return path
	}
	name, err := filepath.Rel(s.Workspace, path)
	if err != nil || !filepath.IsLocal(name) {
		return path
	} else if dir := s.Locate(name); dir != "" {
		return filepath.Join(dir, name)
	}
	return ""
}

// Files lists the files and links that are not the workspace's own.
func (s *Stage) Files() (names []string) {
	for name, c := range s.view {
		if c.from != "" && (c.New.Kind == File || c.New.Kind == Link) {
			names = append(names, name)
		}
	}
	return names
}

// Saw notes that a file was read, so that a later change by anyone else is noticed.
func (s *Stage) Saw(name string, info fs.FileInfo, contents []byte) {
	s.read[name] = true
	if _, seen := s.seen[name]; !seen && s.Locate(name) == s.Workspace {
		sum := sha256.Sum256(contents)
		s.seen[name] = fileState(info, sum[:])
	}
}
