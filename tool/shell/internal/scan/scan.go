// Package scan finds the files in a tree that a sandbox must treat specially, and keeps up with
// changes without reading the whole tree again.
package scan

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/errand/errand/tool/internal/trust"
)

// A Kind says why a file is special.
type Kind int

// The kinds of special files.
const (
	Secret     Kind = iota + 1 // by its name or, for a regular file, its contents
	Socket                     // a Unix socket
	Closed                     // a folder that cannot be listed, and so could hold anything
	HomeFolder                 // the home folder, or a folder of settings in it
	HomeFile                   // a file of settings in the home folder, or a link in its place
	Git                        // .git, be it a folder, a file or a link
	Head                       // HEAD, so the folder around it may be a repository
	Named                      // protected by its name, wherever it is
)

// A Find is a special file.
type Find struct {
	Path string
	Kind Kind
}

// An Index holds the special files below a folder. It is not safe for concurrent use.
type Index struct {
	root, home string
	rootInfo   fs.FileInfo
	watcher    *watcher // nil where changes cannot be watched, and each refresh reads the tree
	stale      map[string]bool
	folders    map[string]*folder
	watched    map[int]string // folders by watch
	found      map[string]Kind
	harmless   map[string]stamp // without a watcher, the files that need not be read again
	buffer     []byte
}

type folder struct {
	watch    int
	children map[string]bool // the paths of its folders
}

type stamp struct{ size, modified int64 }

// New returns an index of root, which is absolute and without links, as is home.
func New(root, home string) *Index { return &Index{root: root, home: home} }

// Close stops watching the tree.
func (x *Index) Close() {
	if x.watcher != nil {
		x.watcher.close()
		x.watcher = nil
	}
}

// Refresh returns the special files as they are now. If ctx ends first, the next call goes on from there.
func (x *Index) Refresh(ctx context.Context) ([]Find, error) {
	info, err := os.Lstat(x.root)
	if err != nil {
		return nil, err
	}
	if x.watcher == nil || !os.SameFile(info, x.rootInfo) || !x.watcher.changes(x.changed) {
		x.restart(info)
	}
	if x.folders[x.root] == nil { // a file or a closed folder, which nothing watches
		x.stale[x.root] = true
	}
	// All is forgotten first, since a folder that moved keeps its watch.
	queue := slices.Collect(maps.Keys(x.stale))
	for _, path := range queue {
		x.forget(path)
	}
	clear(x.stale)
	queue = slices.DeleteFunc(queue, func(path string) bool { return path != x.root && x.folders[filepath.Dir(path)] == nil })
	for len(queue) > 0 {
		if ctx.Err() != nil {
			for _, path := range queue {
				x.stale[path] = true
			}
			return nil, context.Cause(ctx)
		}
		path := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		if info, err := os.Lstat(path); err == nil && x.note(path, info.Mode().Type()) {
			queue = append(queue, x.list(path)...)
		}
	}
	finds := make([]Find, 0, len(x.found))
	for _, path := range slices.Sorted(maps.Keys(x.found)) {
		finds = append(finds, Find{path, x.found[path]})
	}
	return finds, nil
}

func (x *Index) restart(root fs.FileInfo) {
	x.Close()
	if x.harmless == nil {
		x.watcher = newWatcher()
	}
	if x.watcher == nil {
		x.stopWatching()
	}
	x.rootInfo, x.stale = root, map[string]bool{x.root: true}
	x.folders, x.watched, x.found = map[string]*folder{}, map[int]string{}, map[string]Kind{}
}

func (x *Index) stopWatching() {
	x.Close()
	if x.harmless == nil {
		x.harmless = map[string]stamp{}
	}
}

// changed notes that an entry of a watched folder changed or, without a name, the folder's mode.
func (x *Index) changed(watch int, name string, modeOnly bool) {
	dir, ok := x.watched[watch]
	if !ok {
		return
	}
	path := filepath.Join(dir, name)
	if modeOnly && x.folders[path] != nil && canList(path) {
		return // touching a large folder is no reason to read it again
	}
	x.stale[path] = true
}

func (x *Index) forget(path string) {
	delete(x.found, path)
	if x.folders[path] == nil {
		return
	}
	if parent := x.folders[filepath.Dir(path)]; parent != nil {
		delete(parent.children, path)
	}
	maps.DeleteFunc(x.found, func(below string, _ Kind) bool { return strings.HasPrefix(below, path+"/") })
	x.unwatch(path)
}

func (x *Index) unwatch(path string) {
	f := x.folders[path]
	for child := range f.children {
		x.unwatch(child)
	}
	if x.watcher != nil {
		x.watcher.remove(f.watch)
	}
	delete(x.watched, f.watch)
	delete(x.folders, path)
}

// list notes the files in dir, and returns its folders.
func (x *Index) list(dir string) (folders []string) {
	if !canList(dir) {
		x.found[dir] = Closed
		return nil
	}
	f := &folder{children: map[string]bool{}}
	if x.watcher != nil { // before the folder is read, so that no change falls in between
		var err error
		if f.watch, err = x.watcher.add(dir); err == nil {
			x.watched[f.watch] = dir
		} else if !errors.Is(err, fs.ErrNotExist) {
			x.stopWatching()
		}
	}
	x.folders[dir] = f
	if parent := x.folders[filepath.Dir(dir)]; parent != nil {
		parent.children[dir] = true
	}
	entries, _ := os.ReadDir(dir) // one that has gone is empty
	for _, entry := range entries {
		if path := dir + "/" + entry.Name(); entry.IsDir() {
			folders = append(folders, path)
		} else {
			x.note(path, entry.Type())
		}
	}
	return folders
}

func canList(dir string) bool {
	const readAndSearch = 0o5
	return !errors.Is(syscall.Access(dir, readAndSearch), fs.ErrPermission)
}

// note records path if it is special, and reports whether it is a folder to look into.
func (x *Index) note(path string, mode fs.FileMode) bool {
	kind := x.classify(path, mode)
	if kind != 0 {
		x.found[path] = kind
	}
	return mode.IsDir() && kind != HomeFolder && !isGitData(path)
}

func (x *Index) classify(path string, mode fs.FileMode) Kind {
	name := trust.Fold(filepath.Base(path))
	inRoot := strings.TrimPrefix(path, filepath.Dir(x.root)) // with the root's name, which may be .ssh
	switch {
	case mode&fs.ModeSocket != 0:
		return Socket
	case path == x.root && mode.IsDir():
		return 0
	case path == x.home, x.root == x.home && filepath.Dir(path) == x.home && isSettings(name):
		if mode.IsDir() {
			return HomeFolder
		}
		return HomeFile
	case name == ".git":
		return Git
	case slices.Contains(trust.HostNames, name), slices.Contains(trust.GitNames, name):
		return Named
	case mode.IsDir(), path == x.root: // a file that config names is meant to be read
		return 0
	case trust.SecretName(inRoot), mode.IsRegular() && !sourceExtensions[filepath.Ext(name)] && x.holdsKey(path):
		return Secret
	case name == "head":
		return Head
	}
	return 0
}

func isSettings(name string) bool {
	return name == "library" || strings.HasPrefix(name, ".") && !slices.Contains([]string{".git", ".gitignore", ".gitattributes"}, name)
}

// isGitData reports whether dir holds a repository's objects or branches, whose names mean nothing.
func isGitData(dir string) bool {
	if !slices.Contains([]string{"objects", "refs", "logs"}, filepath.Base(dir)) || !strings.Contains(dir, ".git/") {
		return false
	}
	_, err := os.Lstat(filepath.Dir(dir) + "/HEAD")
	return err == nil
}

// Source files are not searched for keys: hiding one would break the build, and reading them all is slow.
var sourceExtensions = map[string]bool{
	".c": true, ".cc": true, ".cjs": true, ".cpp": true, ".cs": true, ".css": true, ".go": true, ".h": true,
	".hpp": true, ".html": true, ".java": true, ".js": true, ".jsx": true, ".kt": true, ".lua": true,
	".map": true, ".mjs": true, ".php": true, ".py": true, ".pyc": true, ".pyi": true, ".rb": true,
	".rs": true, ".scm": true, ".swift": true, ".ts": true, ".tsx": true,
}

// holdsKey looks for a private key in a file of a size that key files and settings have.
func (x *Index) holdsKey(path string) bool {
	const least, most = 64, 256 << 10
	info, err := os.Lstat(path)
	if err != nil || info.Size() < least || info.Size() > most {
		return false
	}
	now := stamp{info.Size(), info.ModTime().UnixNano()}
	if x.harmless[path] == now {
		return false
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return errors.Is(err, fs.ErrPermission) // a command could change its mode and read it
	}
	defer file.Close()
	x.buffer = slices.Grow(x.buffer[:0], int(info.Size()))[:info.Size()]
	n, _ := io.ReadFull(file, x.buffer)
	holds := trust.HoldsPrivateKey(x.buffer[:n])
	if !holds && x.harmless != nil {
		x.harmless[path] = now
	}
	return holds
}
