package stage

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// roots are the two sides of a stage.
type roots struct{ workspace, own *os.Root }

func (s *Stage) files() string { return s.dir + "/files" }

// open calls work with both sides, having made the stage's folder if need be.
func (s *Stage) open(work func(roots) error) (err error) {
	if s.dir == "" {
		dir, err := s.yard()
		if err == nil {
			dir, err = os.MkdirTemp(dir, "")
		}
		if err == nil {
			err = os.Mkdir(dir+"/files", ownerEnters)
		}
		if err != nil {
			return err
		}
		s.dir = dir
	}
	var r roots
	if r.workspace, err = os.OpenRoot(s.Workspace); err != nil {
		return err
	}
	defer r.workspace.Close()
	if r.own, err = os.OpenRoot(s.files()); err != nil {
		return err
	}
	defer r.own.Close()
	return work(r)
}

// touch returns the change of a name, which starts as none.
func (s *Stage) touch(r roots, name string) (c Change, err error) {
	if name == "." {
		return Change{Old: State{Kind: Folder}, New: State{Kind: Folder}}, nil
	} else if c, touched := s.view[name]; touched {
		return c, nil
	}
	parent, err := s.touch(r, filepath.Dir(name))
	if err != nil {
		return c, err
	}
	var seen bool
	if c.Old, seen = s.seen[name]; !seen && parent.Old.Kind == Folder {
		var info fs.FileInfo
		if c.Old, info, err = look(r.workspace, name); err != nil {
			return c, err
		}
		c.Stale = s.listing.differs(name, info) || info != nil && (parent.Stale || !info.IsDir() && changedAt(info).After(s.began))
	}
	if c.Path = name; parent.New.Kind == Folder {
		c.New = c.Old
	}
	s.view[name] = c
	return c, nil
}

// set notes what the stage's folder has under a name, which is nothing if info is nil.
func (s *Stage) set(r roots, name string, state State, info fs.FileInfo) error {
	c, err := s.touch(r, name)
	if err != nil {
		return err
	}
	c.New, c.from, c.ByTool = state, s.files(), c.ByTool && state.Kind == File
	if s.view[name] = c; info == nil {
		delete(s.onDisk, name)
	} else {
		s.onDisk[name] = stampOf(info)
	}
	return nil
}

// Write stages a file, which keeps the mode of the one that it replaces, and makes its folders.
func (s *Stage) Write(name string, contents []byte) error {
	return s.open(func(r roots) error {
		err := s.makeFolder(r, filepath.Dir(name))
		if err != nil {
			return err
		}
		c, err := s.touch(r, name)
		if err != nil {
			return err
		}
		draft := s.dir + "/draft"
		defer os.Remove(draft)
		if err = os.WriteFile(draft, contents, 0o666); err == nil && c.New.Kind == File {
			err = os.Chmod(draft, c.New.Mode)
		}
		if err == nil {
			err = os.Rename(draft, filepath.Join(s.files(), name))
		}
		if err == nil {
			err = s.note(r, name)
		}
		c = s.view[name]
		c.ByTool = true
		s.view[name] = c
		return err
	})
}

// note is set for what the stage has just made.
func (s *Stage) note(r roots, name string) error {
	state, info, err := look(r.own, name)
	if err != nil {
		return err
	}
	return s.set(r, name, state, info)
}

// makeFolder gives the stage's folder one of that name, as the view has it or else new.
func (s *Stage) makeFolder(r roots, name string) error {
	if was, there := s.onDisk[name]; name == "." || there && was.mode.IsDir() {
		return nil
	}
	if err := s.makeFolder(r, filepath.Dir(name)); err != nil {
		return err
	}
	c, err := s.touch(r, name)
	switch {
	case err != nil:
	case c.New.Kind == None:
		err = r.own.Mkdir(name, 0o777)
	case c.New.Kind == Folder:
		_, err = clone(r.own, name, nil, "", c.New, nil)
	default:
		err = &fs.PathError{Op: "mkdir", Path: name, Err: syscall.ENOTDIR}
	}
	if err != nil {
		return err
	}
	return s.note(r, name)
}
