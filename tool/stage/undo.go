package stage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Undo puts back what any part of Apply changed, and may itself be cut short and repeated. It returns
// the paths that it leaves, since somebody has changed them since; the original is then kept beside each.
func (c *Commit) Undo() (left []string, _ error) {
	err := c.each(nil, func(root *os.Root, s *step) (err error) {
		if s.ChangesMode() {
			if now, _, err := look(root, s.Path); err != nil || now != s.New {
				return err
			}
			return setPermissions(root, s.Path, s.Old.Mode)
		}
		setAside := exists(root, s.aside)
		if exists(root, s.Path) && (setAside || s.Old.Kind == None && !exists(root, s.fresh)) {
			if !exists(root, s.fresh) && s.holds(root, s.Path, func(c Change) State { return c.New }) {
				err = root.Rename(s.Path, s.fresh)
			} else {
				left = append(left, s.Path)
			}
		}
		if back := s.Path; err == nil && setAside {
			for exists(root, back) {
				back += keptSuffix
			}
			err = root.Rename(s.aside, back)
		}
		if err != nil {
			return err
		}
		return discard(root, s.fresh)
	})
	return left, err
}

// Tidy removes the originals, once Apply has succeeded and that is on record.
func (c *Commit) Tidy() error {
	return c.each(nil, func(root *os.Root, s *step) error { return discard(root, s.aside) })
}

func discard(root *os.Root, name string) error {
	if !exists(root, name) {
		return nil
	}
	if err := root.RemoveAll(name); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return RemoveAll(filepath.Join(root.Name(), name))
}
