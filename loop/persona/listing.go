package persona

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// An entry is a file that may be a persona, or a folder of them.
type entry struct {
	name     string // within its persona folder
	path     string // empty if it is embedded
	isDir    bool
	spec     watched[*spec] // nil if the file is no persona
	children watched[[]*entry]
}

// files appends the files below dir that may be personas.
func (f *folder) files(files []*entry, dir *entry) ([]*entry, error) {
	children, err := dir.children.get(dir.path, func() ([]*entry, error) { return f.list(dir) })
	// A stranger's closed folder must not stop the user's own personas.
	if err != nil && !absent(err) && !f.found() {
		return files, err
	}
	files = slices.Grow(files, len(children))
	for _, child := range children {
		if !child.isDir {
			files = append(files, child)
		} else if files, err = f.files(files, child); err != nil {
			return files, err
		}
	}
	return files, nil
}

func (f *folder) list(dir *entry) ([]*entry, error) {
	var listed []fs.DirEntry
	var err error
	switch {
	case f.embedded != nil:
		listed, err = fs.ReadDir(f.embedded, ".")
	case f.dir != "" && (!f.found() || !f.isUsersClaude()):
		listed, err = os.ReadDir(dir.path)
	}
	var entries []*entry
	for _, item := range listed {
		if f.wants(item, dir == &f.top) {
			e := &entry{name: path.Join(dir.name, item.Name()), isDir: item.IsDir()}
			if f.dir != "" {
				e.path = f.locate(e.name)
			}
			entries = append(entries, e)
		}
	}
	return entries, err
}

// wants reports whether item may be or hold a persona. Only Claude Code's folder has subfolders,
// and links in those are skipped, since nothing keeps tools from changing what they lead to.
func (f *folder) wants(item fs.DirEntry, atTop bool) bool {
	switch ext := path.Ext(item.Name()); {
	case !validKey(strings.TrimSuffix(item.Name(), ext)):
		return false
	case item.IsDir():
		return f.isClaude()
	case ext == ".json":
		return atTop && (!f.found() || !f.isClaude())
	default:
		return ext == ".md" && (atTop || item.Type().IsRegular())
	}
}

// parsed returns what a file says, or nil if it is no persona. A fault is in the spec's err.
func (f *folder) parsed(e *entry) *spec {
	s, err := e.spec.get(e.path, func() (*spec, error) {
		text, err := f.read(e.name)
		if err != nil {
			return nil, err
		}
		return f.parse(e.name, text), nil
	})
	if err == nil || absent(err) {
		return s
	}
	s = f.newSpec(e.name)
	s.err = fmt.Errorf("persona config '%s' cannot be read in %s: %w", e.name, f, err)
	if errors.Is(err, errLeavesFolder) {
		s.err = distrust(e.name, f.dir, err.Error())
	}
	return s
}

// key returns the key of a file, or "" if it is no persona. A JSON file need not be read for it.
func (f *folder) key(e *entry) string {
	if key, ok := strings.CutSuffix(e.name, ".json"); ok {
		return key
	}
	if s := f.parsed(e); s != nil {
		return s.key
	}
	return ""
}

// keys lists the personas in the folder, which need not exist.
func (f *folder) keys() []string {
	keys := slices.Collect(maps.Keys(f.values))
	files, _ := f.files(nil, &f.top)
	for _, e := range files {
		if key := f.key(e); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// spec returns the persona named key for the caller to change, or nil if the folder has none.
func (f *folder) spec(key string) (*spec, error) {
	if f.values != nil {
		return f.value(key)
	}
	files, err := f.files(nil, &f.top)
	if err != nil {
		return nil, fmt.Errorf("persona config '%s.json' cannot be read in %s: %w", key, f, err)
	}
	files = slices.DeleteFunc(files, func(e *entry) bool { return f.key(e) != key })
	if len(files) == 0 {
		return nil, nil
	}
	if len(files) > 1 {
		return nil, fmt.Errorf("persona '%s' is defined twice in %s, by '%s' and '%s'; remove one, or give it another name",
			key, f, files[0].name, files[1].name)
	}
	s := f.parsed(files[0])
	if s == nil {
		return nil, nil
	}
	return new(*s), s.err
}

// references returns the well-formed personas that can name a file or a variable, which Markdown cannot.
func (f *folder) references() []*spec {
	var specs []*spec
	for key, d := range f.values {
		if d.PersonaFile != "" || d.APIKeyEnv != nil || d.Headers != nil {
			specs = append(specs, &spec{Definition: d, key: key, folder: f})
		}
	}
	files, _ := f.files(nil, &f.top)
	for _, e := range files {
		if strings.HasSuffix(e.name, ".json") {
			if s := f.parsed(e); s != nil && s.err == nil {
				specs = append(specs, s)
			}
		}
	}
	return specs
}
