package stage

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// opaque marks a folder of an overlay through which the workspace does not show.
const opaque = "user.overlay.opaque"

// A stamp tells, without reading a file, that it has not changed.
type stamp struct {
	size, modified, changed int64
	mode                    fs.FileMode
	sure                    bool // it was modified so long before that a later write cannot have the same time
}

func stampOf(info fs.FileInfo) stamp {
	const coarsestClock = 2 * time.Second
	return stamp{info.Size(), info.ModTime().UnixNano(), changedAt(info).UnixNano(), info.Mode(), time.Since(info.ModTime()) > coarsestClock}
}

func isGit(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return strings.EqualFold(part, ".git") })
}

// absorb notes what a command has done to the stage's folder. It leaves only plain files, links and
// folders there: an overlay's marks become removals, from which layOut makes them again.
func (s *Stage) absorb(r roots) error {
	present := map[string]bool{}
	var covered []string // where the workspace's own no longer shows
	if err := os.Chmod(s.files(), ownerEnters); err != nil {
		return err
	}
	err := walk(r.own, ".", func(name string, info fs.FileInfo) (enter bool, err error) {
		if isGit(info.Name()) {
			return false, nil
		}
		isMask := info.Mode()&(fs.ModeType|fs.ModeSticky) == fs.ModeSticky         // or rather a copy of a secret's
		if isMask || info.Mode()&(fs.ModeType&^(fs.ModeDir|fs.ModeSymlink)) != 0 { // a whiteout, or what is not staged
			covered = append(covered, name)
			return false, r.own.Remove(name)
		}
		present[name] = true
		if was := s.onDisk[name]; !info.IsDir() && was.sure && was == stampOf(info) {
			return false, nil
		}
		if err := s.absorbOne(r, name, info); err != nil {
			return false, err
		}
		if s.view[name].Old.Kind == Folder && !info.IsDir() || info.IsDir() && unix.Lremovexattr(filepath.Join(s.files(), name), opaque) == nil {
			covered = append(covered, name)
		}
		return true, nil
	})
	remove := func(name string) {
		if err == nil && !present[name] {
			err = s.set(r, name, State{}, nil)
		}
	}
	for name := range s.onDisk {
		if !isGit(name) {
			remove(name)
		}
	}
	for _, name := range covered {
		if remove(name); err != nil || s.manner != overlaid || s.view[name].Old.Kind != Folder {
			continue
		}
		failure := walk(r.workspace, name, func(name string, _ fs.FileInfo) (bool, error) {
			remove(name)
			return true, err
		})
		if err == nil && !isMissing(failure) {
			err = failure
		}
	}
	return err
}

func (s *Stage) absorbOne(r roots, name string, info fs.FileInfo) (err error) {
	least := fs.FileMode(0o400)
	if info.IsDir() {
		least = ownerEnters
	}
	if info.Mode()&least != least && info.Mode().Type() != fs.ModeSymlink {
		if err = r.own.Chmod(name, info.Mode().Perm()|least); err == nil {
			info, err = r.own.Lstat(name)
		}
	}
	var state State
	if err == nil {
		state, err = stateOf(r.own, name, info)
	}
	if err != nil {
		return err
	}
	if _, touched := s.view[name]; !touched && s.manner == copied && state == s.seen[name] {
		s.onDisk[name] = stampOf(info)
		return nil
	}
	return s.set(r, name, state, info)
}
