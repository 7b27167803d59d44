package persona

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A stamp differs after any change to a file, or to a folder's list of files. Unlike the time of
// modification, the time of change cannot be set back.
type stamp struct {
	inode   uint64
	size    int64
	changed unix.Timespec
}

// settled reports whether a later change would get a later time. File systems keep a coarse clock.
func (s stamp) settled() bool {
	tick := 50 * time.Millisecond
	if s.changed.Nsec == 0 {
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(s.changed.Unix())) > tick
}

// A watched holds what was made from a file or folder for as long as that is unchanged.
type watched[T any] struct {
	mu    sync.Mutex
	valid bool
	stamp stamp
	value T
}

// get returns what read makes of path. An empty path stands for something that never changes.
func (w *watched[T]) get(path string, read func() (T, error)) (value T, err error) {
	var now stamp
	if path != "" {
		var info unix.Stat_t
		switch err := unix.Stat(path, &info); {
		case absent(err):
			return value, err
		case err != nil:
			return read() // for its account of the failure
		}
		now = stamp{info.Ino, info.Size, info.Ctim}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.valid || w.stamp != now {
		settled := now.settled()
		w.value, err = read()
		w.stamp, w.valid = now, settled && err == nil
	}
	return w.value, err
}
