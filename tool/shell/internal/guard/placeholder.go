package guard

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A mount protects only a path that exists, so a missing one gets a placeholder: an empty file or
// folder with this mode, by which any errand knows it. Each that needs it holds a shared lock on it,
// and the last removes it.
const placeholderMode = fs.ModeSticky | 0o555

func isPlaceholder(path string, info fs.FileInfo) bool {
	const telling = fs.ModeSticky | fs.ModeSymlink | 0o222 // the umask may take other bits away
	return info.Mode()&telling == fs.ModeSticky && (info.IsDir() || info.Size() == int64(len(placeholderText(path))))
}

// placeholderText says that a git folder is its own common folder, since git rejects an empty commondir.
func placeholderText(path string) string {
	if filepath.Base(path) == "commondir" {
		return ".\n"
	}
	return ""
}

// hold makes or shares the placeholder at path. If a real file has appeared there, it does nothing.
func (g *Guard) hold(path string, isFile bool) error {
	err := g.inRoot(path, func(root *os.Root, name string) error {
		const patience = 2000
		for range patience {
			if err := place(root, name, isFile); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
			held, settled := share(root, name)
			if held != nil {
				g.held[path] = held
			}
			if settled {
				return nil
			}
			time.Sleep(time.Millisecond) // another errand is removing it
		}
		return errors.New("another process keeps it locked")
	})
	if err != nil {
		return fmt.Errorf("protecting %s: %w", path, err)
	}
	return nil
}

// place makes a placeholder under another name first, so that it never appears half made.
func place(root *os.Root, name string, isFile bool) error {
	if _, err := root.Lstat(name); err == nil {
		return fs.ErrExist
	}
	if !isFile {
		dir, err := root.Open(filepath.Dir(name))
		if err != nil {
			return err
		}
		defer dir.Close()
		return unix.Mkdirat(int(dir.Fd()), filepath.Base(name), unix.S_ISVTX|0o555) // os.Root cannot set the sticky bit
	}
	draft, err := create(root, name, placeholderText(name), placeholderMode)
	if err != nil {
		return err
	}
	if err = root.Link(draft, name); err != nil && !errors.Is(err, fs.ErrExist) {
		return root.Rename(draft, name) // on a file system without hard links
	}
	return errors.Join(err, root.Remove(draft))
}

// create writes a new file beside name, and returns its name.
func create(root *os.Root, name, text string, mode fs.FileMode) (string, error) {
	draft := name + "." + rand.Text()
	file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Chmod(mode), file.Close()); err != nil {
		return "", errors.Join(err, root.Remove(draft))
	}
	return draft, nil
}

// share locks the placeholder at name. It is not settled if that is just being removed.
func share(root *os.Root, name string) (held *os.File, settled bool) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, false
	}
	locked := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	info, settled := stillAt(file, root.Name()+"/"+name)
	if settled = settled && !errors.Is(locked, syscall.EWOULDBLOCK); settled && isPlaceholder(name, info) {
		return file, true
	}
	file.Close()
	return nil, settled
}

func stillAt(file *os.File, path string) (fs.FileInfo, bool) {
	held, err := file.Stat()
	now, _ := os.Lstat(path)
	return held, err == nil && now != nil && os.SameFile(held, now)
}

// release removes a placeholder, unless another errand holds it or the user has put it to use.
func release(path string, file *os.File) error {
	defer file.Close()
	// Unlocked first, so that of two that leave at once, one gets the lock.
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	if errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return nil
	}
	// A child that is being started holds a copy of the descriptor, so closing would not unlock it.
	defer syscall.Flock(int(file.Fd()), syscall.LOCK_UN) //nolint:errcheck // it is about to be closed
	if info, there := stillAt(file, path); !there || !isPlaceholder(path, info) {
		return nil
	}
	dir := filepath.Dir(path)
	if info, err := os.Lstat(dir); err == nil && info.Mode()&0o200 == 0 && os.Chmod(dir, info.Mode()|0o200) == nil {
		defer os.Chmod(dir, info.Mode()) //nolint:errcheck // a command made it read-only, and it may stay so
	}
	err := os.Remove(path)
	if errors.Is(err, syscall.ENOTEMPTY) {
		return os.Chmod(path, 0o755)
	}
	return err
}
