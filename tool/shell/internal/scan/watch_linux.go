package scan

import (
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"
)

// A watcher asks the kernel what changed. The kernel queues an event before the change returns,
// so reading the queue to its end misses nothing, which a library that delivers events later cannot promise.
type watcher struct {
	fd     int
	buffer [16 << 10]byte
}

func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	return &watcher{fd: fd}
}

var errShared = errors.New("another machine can change this file system unseen")

func (w *watcher) add(dir string) (int, error) {
	var system unix.Statfs_t
	if err := unix.Statfs(dir, &system); err != nil {
		return 0, err
	}
	switch uint32(system.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC,
		unix.V9FS_MAGIC, unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC:
		return 0, errShared
	}
	const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_DELETE_SELF
	return unix.InotifyAddWatch(w.fd, dir, events|unix.IN_DONT_FOLLOW)
}

func (w *watcher) remove(watch int) {
	_, _ = unix.InotifyRmWatch(w.fd, uint32(watch)) // a deleted folder's watch has gone already
}

// changes reports each change since the last call, and returns false if some were lost.
func (w *watcher) changes(report func(watch int, name string, modeOnly bool)) bool {
	for {
		n, err := unix.Read(w.fd, w.buffer[:])
		if err != nil {
			return errors.Is(err, unix.EAGAIN)
		}
		for events := w.buffer[:n]; len(events) > 0; {
			word := func(i int) uint32 { return binary.NativeEndian.Uint32(events[4*i:]) }
			watch, mask, end := int(word(0)), word(1), unix.SizeofInotifyEvent+word(3)
			if mask&unix.IN_Q_OVERFLOW != 0 {
				return false
			}
			report(watch, unix.ByteSliceToString(events[unix.SizeofInotifyEvent:end]), mask&unix.IN_ATTRIB != 0)
			events = events[end:]
		}
	}
}

func (w *watcher) close() { _ = unix.Close(w.fd) }
