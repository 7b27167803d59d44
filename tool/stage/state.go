package stage

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// A Kind is what is at a path.
type Kind string

// The kinds.
const (
	None    Kind = ""
	File    Kind = "file"
	Link    Kind = "link"
	Folder  Kind = "folder"
	Special Kind = "special" // a pipe, socket or device, which is never staged
)

// A State is all that counts of what is at a path. The zero State is nothing.
type State struct {
	Kind Kind
	Mode fs.FileMode
	Sum  string // of a file's contents; a link's target
}

// ownerEnters is added to every folder's mode, since one without it could not be scanned or removed.
const ownerEnters = 0o700

func fileState(info fs.FileInfo, sum []byte) State {
	return State{File, info.Mode().Perm(), hex.EncodeToString(sum)}
}

// stateOf describes what info is of.
func stateOf(root *os.Root, name string, info fs.FileInfo) (State, error) {
	switch info.Mode().Type() {
	case fs.ModeDir:
		return State{Kind: Folder, Mode: info.Mode().Perm() | ownerEnters}, nil
	case fs.ModeSymlink:
		target, err := root.Readlink(name)
		return State{Kind: Link, Sum: target}, err
	case 0:
		sum, err := drain(io.Discard, root, name)
		return fileState(info, sum), err
	}
	return State{Kind: Special}, nil
}

// look is stateOf for a name that need not exist.
func look(root *os.Root, name string) (State, fs.FileInfo, error) {
	info, err := root.Lstat(name)
	if isMissing(err) {
		return State{}, nil, nil
	} else if err != nil {
		return State{}, nil, err
	}
	state, err := stateOf(root, name, info)
	return state, info, err
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// drain copies a file to w, and returns its sum.
func drain(w io.Writer, root *os.Root, name string) ([]byte, error) {
	// O_NONBLOCK, in case it has just been replaced by a pipe.
	r, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	sum := sha256.New()
	_, err = io.CopyBuffer(io.MultiWriter(w, sum), struct{ io.Reader }{r}, make([]byte, 8<<10))
	return sum.Sum(nil), err
}

// clone makes a new file, link or folder of the kind and mode of like. A file takes what from has under
// name, and is given to finish before it is closed. clone returns the state that it made.
func clone(to *os.Root, newName string, from *os.Root, name string, like State, finish func(*os.File) error) (State, error) {
	switch like.Kind {
	case Link:
		return like, to.Symlink(like.Sum, newName)
	case Folder:
		if err := to.Mkdir(newName, ownerEnters); err != nil {
			return like, err
		}
		return like, to.Chmod(newName, like.Mode)
	}
	w, err := to.OpenFile(newName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return like, err
	}
	sum, err := drain(w, from, name)
	if like.Sum = hex.EncodeToString(sum); err == nil {
		err = w.Chmod(like.Mode)
	}
	if err == nil && finish != nil {
		err = finish(w)
	}
	return like, errors.Join(err, w.Close())
}

// walk visits all that is below dir, a folder before its contents. visit says whether to enter one.
func walk(root *os.Root, dir string, visit func(name string, info fs.FileInfo) (enter bool, _ error)) error {
	folder, err := root.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	infos, err := folder.Readdir(-1)
	folder.Close()
	for i := 0; i < len(infos) && err == nil; i++ {
		var enter bool
		name := filepath.Join(dir, infos[i].Name())
		if enter, err = visit(name, infos[i]); err == nil && enter && infos[i].IsDir() {
			err = walk(root, name, visit)
		}
	}
	return err
}

// RemoveAll removes a folder, even if a command has closed parts of it.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() {
			_ = os.Chmod(path, ownerEnters) // what follows reports a failure
		}
		return nil
	})
	return os.RemoveAll(dir)
}
