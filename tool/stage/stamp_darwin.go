package stage

import (
	"io/fs"
	"syscall"
	"time"
)

func changedAt(info fs.FileInfo) time.Time {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return time.Unix(stat.Ctimespec.Unix())
}
