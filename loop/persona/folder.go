package persona

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/errand/errand/internal/config"
)

const maxFileBytes = 1 << 20

// A folder is one place that personas come from.
type folder struct {
	dir      string // empty for the embedded personas
	embedded fs.FS
	workDir  string // set if the folder was merely found there
}

func (f *folder) found() bool { return f.workDir != "" }

func (f *folder) String() string {
	if f.dir == "" {
		return "the embedded personas"
	}
	return f.dir
}

func foundDirs(workDir string) []string {
	if workDir == "" {
		return nil
	}
	return []string{filepath.Join(workDir, "personas-subagent"), filepath.Join(workDir, "memory", "personas-subagent")}
}

// folders lists the places to look in, in order.
func (l *Library) folders() []*folder {
	var folders []*folder
	for _, dir := range []string{l.Dir, l.UserDir} {
		if dir != "" {
			folders = append(folders, &folder{dir: dir})
		}
	}
	if l.Embedded != nil {
		folders = append(folders, &folder{embedded: l.Embedded})
	}
	if l.Dir == "" {
		for _, dir := range foundDirs(l.WorkDir) {
			folders = append(folders, &folder{dir: dir, workDir: l.WorkDir})
		}
	}
	return folders
}

// keys lists the personas in the folder, which need not exist.
func (f *folder) keys() []string {
	var entries []fs.DirEntry
	if f.dir == "" {
		entries, _ = fs.ReadDir(f.embedded, ".")
	} else {
		entries, _ = os.ReadDir(f.dir)
	}
	var keys []string
	for _, entry := range entries {
		if key, ok := strings.CutSuffix(entry.Name(), ".json"); ok && validKey(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// trustedSpecs yields the well-formed personas in the folders that the operator keeps.
func (l *Library) trustedSpecs() iter.Seq2[*folder, *spec] {
	return func(yield func(*folder, *spec) bool) {
		for _, f := range l.folders() {
			if f.found() || f.dir == "" {
				continue
			}
			for _, key := range f.keys() {
				if s, err := f.spec(key); err == nil && !yield(f, s) {
					return
				}
			}
		}
	}
}

// locate returns where a file named in one of the folder's personas is.
func (f *folder) locate(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return f.dir + "/" + name // not cleaned, since the folder may be a link
}

var errLeavesFolder = errors.New("its files must stay inside its folder")

// read returns the text of a file in the folder. Only a trusted folder may reach outside itself.
func (f *folder) read(name string) (string, error) {
	switch {
	case f.dir == "":
		return readText(f.embedded, name)
	case !f.found():
		dir, base := filepath.Split(f.locate(name))
		return readText(os.DirFS(dir), base)
	}
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if filepath.IsAbs(name) {
		name, _ = filepath.Rel(f.dir, name)
	}
	if !filepath.IsLocal(name) {
		return "", errLeavesFolder
	}
	name = filepath.Clean(name)
	if _, err := os.Stat(f.locate(name)); err != nil {
		return "", err
	}
	// It exists, so only the confinement can hide it from root.
	if _, err := root.Stat(name); err != nil || f.linked() {
		return "", errLeavesFolder
	}
	return readText(root.FS(), name)
}

// linked reports whether a found folder is a link to another, whose files are not its own.
func (f *folder) linked() bool {
	for dir := f.dir; len(dir) > len(filepath.Clean(f.workDir)); dir = filepath.Dir(dir) {
		if _, err := os.Readlink(dir); err == nil {
			return true
		}
	}
	return false
}

func readText(files fs.FS, name string) (string, error) {
	info, err := fs.Stat(files, name)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return "", fmt.Errorf("%s is not a regular file of at most %d MiB", name, maxFileBytes>>20)
	}
	data, err := fs.ReadFile(files, name)
	return config.Text(data), err
}
