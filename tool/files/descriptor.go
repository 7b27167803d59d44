package files

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// A descriptor is an open file or folder. A walk opens each name from its folder and follows no
// link, so it cannot be led out of the workspace. Unlike with os.Root, a file costs no system call
// beyond the four that it needs.
type descriptor int

// errGone stands for an entry that is no longer what its folder listed.
var errGone = errors.New("was removed or replaced")

// openFrom opens one name, or any path from unix.AT_FDCWD, as the given S_IF kind.
func openFrom(folder descriptor, name string, kind uint32) (d descriptor, size int64, err error) {
	// O_NONBLOCK, since it may be a pipe.
	const flags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC
	fd, err := uninterrupted(func() (int, error) { return unix.Openat(int(folder), name, flags, 0) })
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ELOOP), errors.Is(err, unix.ENOTDIR), errors.Is(err, unix.ENXIO):
		return 0, 0, errGone
	case err != nil:
		return 0, 0, err
	}
	var stat unix.Stat_t
	if err = unix.Fstat(fd, &stat); err == nil && fs.FileMode(stat.Mode)&unix.S_IFMT != fs.FileMode(kind) {
		err = errGone
	}
	if err != nil {
		descriptor(fd).close()
	}
	return descriptor(fd), stat.Size, err
}

// uninterrupted repeats a call that a signal cut short, as happens on network file systems.
func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

func (d descriptor) close() { _ = unix.Close(int(d)) }

func (d descriptor) Read(p []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return unix.Read(int(d), p) })
	if n == 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

// openFolder opens a folder in parent, or parent again for ".".
func openFolder(parent *os.File, name string) (*os.File, error) {
	d, _, err := openFrom(descriptor(parent.Fd()), name, unix.S_IFDIR)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(d), name), nil
}
