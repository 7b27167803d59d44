package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"

	"github.com/errand/errand/tool/internal/trust"
)

const maxPathBytes = 4096

// A file is a place in a workspace, which need not exist.
type file struct {
	root      *os.Root // confines every operation, even if a link appears after the checks
	workspace string   // absolute, without links
	name      string   // relative to the workspace, without links
	alias     string   // relative to the workspace, as the caller spelled it
}

// locate finds path in the workspace. The caller closes the file's root.
func locate(workspace, path string) (*file, error) { return locatePart(workspace, path, path) }

// locatePart locates a path that is the start of what the caller wrote, which is what errors quote.
func locatePart(workspace, path, written string) (*file, error) {
	switch {
	case workspace == "":
		return nil, errors.New("this call has no workspace")
	case strings.TrimSpace(path) == "":
		return nil, errors.New(`the path is empty; name a file, such as "notes.txt"`)
	case len(path) > maxPathBytes || strings.ContainsFunc(path, unicode.IsControl):
		return nil, errors.New("the path is not a file name; give the path first, on one line")
	case strings.HasSuffix(path, "/"):
		return nil, fmt.Errorf("%q names a folder; name a file in it", path)
	}
	spelled, err := filepath.Abs(workspace)
	if err != nil {
		return nil, fmt.Errorf("the workspace %w", plain(err))
	}
	f := &file{workspace: trust.Resolve(spelled)}
	full := trust.From(spelled, path)
	target := trust.Resolve(full)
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
	if f.root, err = os.OpenRoot(f.workspace); err != nil {
		return nil, errors.New("the workspace is not a folder that can be opened")
	}
	return f, nil
}

// path returns where the file is on the host.
func (f *file) path() string { return filepath.Join(f.workspace, f.name) }

// stat describes the file, and refuses one that is not regular.
func (f *file) stat() (fs.FileInfo, error) {
	info, err := f.root.Stat(f.name)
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
