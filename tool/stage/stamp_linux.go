package stage

import (
	"io/fs"
	"syscall"
	"time"
)

// changedAt is when anything about a file last changed. Unlike its modification time, that cannot be set.
func changedAt(info fs.FileInfo) time.Time {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return time.Unix(stat.Ctim.Unix())
}
