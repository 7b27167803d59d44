package persona

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/errand/errand/internal/config"
)

// A spec is a persona as written, or several merged by extends.
type spec struct {
	Definition
	key     string
	file    string   // what errors call it
	err     error    // why it cannot be used, if so
	folder  *folder  // what PersonaFile is relative to
	foundIn string   // the untrusted folder that had a say in it, if any
	ignored []string // the fields of its own file that mean nothing here

	policies []config.ToolPolicy // that it inherits

	runsOn   string   // the model of a Claude Code file, which may be a persona's key
	mapped   bool     // Tools come from a Claude Code file
	unmapped []string // those that it lists in vain
}

func (f *folder) newSpec(file string) *spec {
	s := &spec{key: strings.TrimSuffix(path.Base(file), path.Ext(file)), file: file, folder: f}
	if f.found() {
		s.foundIn = f.dir
	}
	return s
}

// parse returns nil for a file that is no persona.
func (f *folder) parse(file, text string) *spec {
	s := f.newSpec(file)
	parse := s.parseJSON
	if path.Ext(file) == ".md" {
		parse = s.parseMarkdown
	}
	if err := parse(text); errors.Is(err, errNoFrontMatter) {
		return nil
	} else if err != nil {
		s.err = fmt.Errorf("persona config '%s' %w; correct it in %s", file, err, f)
	}
	return s
}

// value returns the Go value named key, or nil if there is none.
func (f *folder) value(key string) (*spec, error) {
	d, ok := f.values[key]
	if !ok {
		return nil, nil
	}
	if err := d.check(nil); err != nil {
		return nil, fmt.Errorf("persona config '%s' %w; correct it in %s", key, err, f)
	}
	d.complete()
	return &spec{Definition: d, key: key, file: key, folder: f}, nil
}

// squash drops the letter case and separators of a field's name.
func squash(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("_-. ", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// missing lists the required fields that are not set.
func (s *spec) missing() []string {
	var names []string
	if s.Prompt == "" && s.PersonaFile == "" {
		names = append(names, "persona_file")
	}
	if s.Provider == "" {
		names = append(names, "provider")
	}
	if s.Model == "" && !s.usesDefault() {
		names = append(names, "model")
	}
	if s.APIKeyEnv == nil && !s.usesDefault() {
		names = append(names, "api_key_env")
	}
	return names
}

func (s *spec) prompt() (string, error) {
	if s.PersonaFile == "" {
		return strings.TrimSpace(s.Prompt), nil
	}
	text, err := s.folder.read(s.PersonaFile)
	switch {
	case errors.Is(err, errLeavesFolder):
		return "", distrust(s.file, s.folder.dir, "its persona_file must stay inside its folder")
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("persona prompt '%s' not found in %s; create it, or correct persona_file in '%s'",
			s.PersonaFile, s.folder, s.file)
	case err != nil:
		return "", fmt.Errorf("persona prompt '%s' of '%s' cannot be read: %w", s.PersonaFile, s.file, err)
	}
	return strings.TrimSpace(text), nil
}
