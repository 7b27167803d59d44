package files

import (
	"context"
	"errors"
	"hash/crc32"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/internal/trust"
)

// turns orders this process's changes to a file. Files share a lock, so that none has to be freed.
var turns [256]sync.Mutex

// changing returns an action that checks that its file may be changed, and then runs act while no
// other call changes it. Otherwise an edit would undo what landed between its read and its write.
func (o Options) changing(act func(context.Context, *file, tool.Args) error) action {
	return func(ctx context.Context, f *file, args tool.Args) (any, error) {
		if err := o.checkWritable(f); err != nil {
			return nil, err
		}
		if f.stage != nil { // which the call has to itself
			return nil, act(ctx, f, args)
		}
		turn := &turns[crc32.ChecksumIEEE([]byte(trust.Fold(f.path())))%uint32(len(turns))]
		turn.Lock()
		defer turn.Unlock()
		for ctx.Err() == nil {
			if release, ok := f.tryLock(); ok {
				defer release()
				return nil, act(ctx, f, args)
			}
			time.Sleep(time.Millisecond) // a waiting flock could not be cancelled
		}
		return nil, ctx.Err()
	}
}

// tryLock keeps other errand processes off the file. It reports false if one of them has it. A file
// that cannot be opened is left for the action to make or refuse.
func (f *file) tryLock() (release func(), ok bool) {
	held, err := f.open()
	if err != nil {
		return func() {}, true
	}
	// Any other error is a file system without locks, where the turns have to do.
	if err := syscall.Flock(int(held.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		// Whoever had the lock may have put a new file in this one's place.
		locked, err := held.Stat()
		if now, _ := f.root.Stat(f.name); err == nil && os.SameFile(locked, now) {
			return func() { _ = held.Close() }, true
		}
	}
	_ = held.Close()
	return nil, false
}
