package persona

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/errand/errand/internal/config"
)

const maxFileBytes = 1 << 20

// claudeDir is where Claude Code keeps subagents, below a project or a home folder.
const claudeDir = "/.claude/agents"

// A folder is one place that personas come from: dir, embedded or values.
type folder struct {
	dir      string
	embedded fs.FS
	values   map[string]Definition
	workDir  string // set if the folder was merely found there

	top   entry
	texts sync.Map // the embedded files that have been read, by name
}

func (f *folder) found() bool { return f.workDir != "" }

func (f *folder) isClaude() bool { return strings.HasSuffix("/"+filepath.Clean(f.dir), claudeDir) }

// isUsersClaude reports whether f is ~/.claude/agents, which starting in the home folder must not load.
func (f *folder) isUsersClaude() bool {
	home, _ := os.UserHomeDir()
	theirs, err := os.Stat(home + claudeDir)
	own, ownErr := os.Stat(f.dir)
	return err == nil && ownErr == nil && os.SameFile(own, theirs)
}

func (f *folder) String() string {
	switch {
	case f.values != nil:
		return "the program's personas"
	case f.embedded != nil:
		return "the embedded personas"
	}
	return f.dir
}

func foundDirs(workDir string) []string {
	if workDir == "" {
		return nil
	}
	return []string{
		filepath.Join(workDir, "personas-subagent"), filepath.Join(workDir, "memory", "personas-subagent"), filepath.Join(workDir, claudeDir),
	}
}

// An opened is a library's folders, which remember what they have parsed, and the settings behind them.
type opened struct {
	settings [3]string
	folders  []*folder
}

// folders lists the places to look in, in order. The caller must not change the list.
func (l *Library) folders() []*folder {
	o := l.opened.Load()
	if settings := [3]string{l.Dir, l.UserDir, l.WorkDir}; o == nil || o.settings != settings {
		o = &opened{settings, l.open()}
		l.opened.Store(o)
	}
	if len(l.Values) > 0 {
		return append([]*folder{{values: l.Values}}, o.folders...)
	}
	return o.folders
}

func (l *Library) open() []*folder {
	var folders []*folder
	for _, dir := range []string{l.Dir, l.UserDir} {
		if dir != "" {
			folders = append(folders, &folder{dir: dir, top: entry{path: dir}})
		}
	}
	if l.Embedded != nil {
		folders = append(folders, &folder{embedded: l.Embedded})
	}
	if l.Dir == "" {
		for _, dir := range foundDirs(l.WorkDir) {
			folders = append(folders, &folder{dir: dir, workDir: l.WorkDir, top: entry{path: dir}})
		}
	}
	return folders
}

// references returns the operator's own personas that may name a prompt file or a key variable.
func (l *Library) references() []*spec {
	var specs []*spec
	for _, f := range l.folders() {
		if !f.found() && f.embedded == nil {
			specs = append(specs, f.references()...)
		}
	}
	return specs
}

// locate returns where a file named in one of the folder's personas is.
func (f *folder) locate(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return cmp.Or(f.dir, ".") + "/" + name // not cleaned, since the folder may be a link
}

var errLeavesFolder = errors.New("its files must stay inside its folder")

// read returns the text of a file in the folder. Only a trusted folder may reach outside itself.
func (f *folder) read(name string) (string, error) {
	switch {
	case f.embedded != nil:
		return f.readEmbedded(name)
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

func (f *folder) readEmbedded(name string) (string, error) {
	known, _ := f.texts.Load(name)
	if text, ok := known.(string); ok {
		return text, nil
	}
	text, err := readText(f.embedded, name)
	if err == nil {
		f.texts.Store(name, text)
	}
	return text, err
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
