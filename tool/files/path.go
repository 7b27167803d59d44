package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"

	"github.com/errand/errand/tool/internal/trust"
	"github.com/errand/errand/tool/stage"
)

const maxPathBytes = 4096

// A tree is a workspace as one caller sees it.
type tree struct {
	workspace string
	stage     *stage.Stage // nil outside a lane
}

func (t tree) view() trust.View { return t.stage.Path }

// A file is a place in a workspace, which need not exist.
type file struct {
	tree             // whose workspace is absolute, without links
	root    *os.Root // confines every operation, even if a link appears after the checks
	removed bool     // in the stage
	name    string   // relative to the workspace, without links
	alias   string   // relative to the workspace, as the caller spelled it
}

// locate finds path in the workspace. The caller closes the file's root.
func (t tree) locate(path string) (*file, error) { return t.locatePart(path, path) }

// locatePart locates a path that is the start of what the caller wrote, which is what errors quote.
func (t tree) locatePart(path, written string) (*file, error) {
	switch {
	case t.workspace == "":
		return nil, errors.New("this call has no workspace")
	case strings.TrimSpace(path) == "":
		return nil, errors.New(`the path is empty; name a file, such as "notes.txt"`)
	case len(path) > maxPathBytes || strings.ContainsFunc(path, unicode.IsControl):
		return nil, errors.New("the path is not a file name; give the path first, on one line")
	case strings.HasSuffix(path, "/"):
		return nil, fmt.Errorf("%q names a folder; name a file in it", path)
	}
	spelled, err := filepath.Abs(t.workspace)
	if err != nil {
		return nil, fmt.Errorf("the workspace %w", plain(err))
	}
	f := &file{tree: tree{trust.Resolve(spelled), t.stage}}
	full := trust.From(spelled, path)
	target := t.view().Resolve(full)
	if target == "" {
		return nil, fmt.Errorf("%q leads through too many links; use the file's own path", written)
	}
	var ok bool
	if f.name, ok = trust.Below(f.workspace, target); !ok || strings.HasPrefix(path, "~/") {
		return nil, fmt.Errorf("%q is outside the workspace; use a relative path that stays inside it", written)
	}
	if f.alias, ok = trust.Below(spelled, full); !ok {
		f.alias = filepath.Base(full)
	}
	dir := f.workspace
	if t.stage != nil {
		dir = t.stage.Locate(f.name)
	}
	f.removed = dir == ""
	if f.root, err = os.OpenRoot(cmp.Or(dir, f.workspace)); err != nil {
		return nil, errors.New("the workspace is not a folder that can be opened")
	}
	return f, nil
}

// path returns where the file is on the host.
func (f *file) path() string { return filepath.Join(f.workspace, f.name) }

// staged reports whether the workspace's own is not what the caller sees.
func (t tree) staged(name string) bool {
	return t.stage != nil && t.stage.Locate(name) != t.stage.Workspace
}

func (f *file) info() (fs.FileInfo, error) {
	if f.removed {
		return nil, &fs.PathError{Op: "stat", Path: f.name, Err: fs.ErrNotExist}
	}
	return f.root.Stat(f.name)
}

// stat describes the file, and refuses one that is not regular.
func (f *file) stat() (fs.FileInfo, error) {
	info, err := f.info()
	if err != nil {
		return nil, err
	}
	return info, regular(info)
}

// open opens a regular file for reading.
func (f *file) open() (*os.File, error) {
	if _, err := f.stat(); err != nil {
		return nil, err
	}
	// O_NONBLOCK, in case it has just been replaced by a pipe.
	return f.root.OpenFile(f.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func regular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return errors.New("is a folder; name a file in it")
	case !info.Mode().IsRegular():
		return errors.New("is a pipe, socket or device; name a regular file")
	}
	return nil
}
