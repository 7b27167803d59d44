package persona

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// A spec is a persona file as written, or several merged by extends.
type spec struct {
	Definition
	key     string
	folder  *folder  // what PersonaFile is relative to
	foundIn string   // the untrusted folder that had a say in it, if any
	ignored []string // the fields of its own file that mean nothing here
}

// spec reads KEY.json. The error wraps fs.ErrNotExist if the folder has none.
func (f *folder) spec(key string) (*spec, error) {
	text, err := f.read(key + ".json")
	if errors.Is(err, errLeavesFolder) {
		return nil, distrust(key, f.dir, err.Error())
	}
	if err != nil {
		return nil, fmt.Errorf("persona config '%s.json' cannot be read in %s: %w", key, f, err)
	}
	s := &spec{key: key, folder: f}
	if f.found() {
		s.foundIn = f.dir
	}
	if err := s.parseJSON(text); err != nil {
		return nil, fmt.Errorf("persona config '%s.json' %w; correct it in %s", key, err, f)
	}
	return s, nil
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

// inherit fills what s leaves unset from parent.
func (s *spec) inherit(parent *spec) {
	if s.Prompt == "" && s.PersonaFile == "" {
		s.Prompt, s.PersonaFile, s.folder = parent.Prompt, parent.PersonaFile, parent.folder
	}
	// An address and a key belong to their provider, and do not follow a persona to another.
	if s.Provider == "" || squash(s.Provider) == squash(parent.Provider) {
		s.Provider = parent.Provider
		s.BaseURL = cmp.Or(s.BaseURL, parent.BaseURL)
		s.APIKeyEnv = cmp.Or(s.APIKeyEnv, parent.APIKeyEnv)
	} else if own := providerNamed(s.Provider); own.name != "" && (s.BaseURL == "" || own.keyEnv == "") {
		s.APIKeyEnv = cmp.Or(s.APIKeyEnv, &own.keyEnv)
	}
	s.Description = cmp.Or(s.Description, parent.Description)
	s.Model = cmp.Or(s.Model, parent.Model)
	s.MaxOutputTokens = cmp.Or(s.MaxOutputTokens, parent.MaxOutputTokens)
	s.foundIn = cmp.Or(s.foundIn, parent.foundIn)
	if s.Tools == nil {
		s.Tools = parent.Tools
	}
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
		return "", distrust(s.key, s.folder.dir, "its persona_file must stay inside its folder")
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("persona prompt '%s' not found in %s; create it, or correct persona_file in '%s.json'",
			s.PersonaFile, s.folder, s.key)
	case err != nil:
		return "", fmt.Errorf("persona prompt '%s' of '%s.json' cannot be read: %w", s.PersonaFile, s.key, err)
	}
	return strings.TrimSpace(text), nil
}
