package stage

import (
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// A listing is the names that a workspace had, hashed to keep it small, with the inodes of its folders.
// An overlay shows the workspace as it changes, and a file's own times do not tell that it was removed or that its folder was moved.
type listing struct {
	seed   maphash.Seed
	inodes map[uint64]uint64
}

func list(workspace string) *listing {
	l := &listing{maphash.MakeSeed(), map[uint64]uint64{}}
	l.add(workspace, ".")
	return l
}

func (l *listing) add(workspace, dir string) {
	entries, _ := os.ReadDir(filepath.Join(workspace, dir)) // what cannot be listed cannot be changed either
	for _, e := range entries {
		name := filepath.Join(dir, e.Name())
		key := maphash.String(l.seed, name)
		if l.inodes[key] = 0; !e.IsDir() || isGit(e.Name()) {
			continue
		}
		if info, err := e.Info(); err == nil {
			l.inodes[key] = inodeOf(info)
			l.add(workspace, name)
		}
	}
}

func inodeOf(info fs.FileInfo) uint64 {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return stat.Ino
}

// differs reports whether a name has come, gone or become another folder. info is nil for nothing. A new
// folder does not count, since anyone may need it too. A nil listing finds no difference.
func (l *listing) differs(name string, info fs.FileInfo) bool {
	if l == nil || isGit(name) {
		return false
	}
	inode, listed := l.inodes[maphash.String(l.seed, name)]
	if info != nil && info.IsDir() {
		return listed && inode != inodeOf(info)
	}
	return listed != (info != nil)
}
