package persona

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/errand/errand/internal/config"
)

// fields is the schema of a persona file. Other fields are ignored, unless they are slips for these.
type fields struct {
	Extends         string   `json:"extends"`
	Description     string   `json:"description"`
	Prompt          string   `json:"prompt"`
	PersonaFile     string   `json:"persona_file"`
	Provider        string   `json:"provider"`
	Model           string   `json:"model"`
	BaseURL         string   `json:"base_url"`
	APIKeyEnv       *string  `json:"api_key_env"` // "" is a setting: the server takes no key
	MaxOutputTokens int      `json:"max_output_tokens"`
	Tools           toolList `json:"default_tool_subset"` // nil if not set
}

// A spec is a persona file as written, or several merged by extends.
type spec struct {
	fields
	key     string
	folder  *folder  // what PersonaFile is relative to
	foundIn string   // the untrusted folder that had a say in it, if any
	ignored []string // the fields of its own file that mean nothing here
}

// A toolList is written as a list of names or as one string with commas.
type toolList []string

// UnmarshalJSON implements json.Unmarshaler.
func (t *toolList) UnmarshalJSON(data []byte) error {
	var names []string
	if json.Unmarshal(data, &names) != nil {
		names = []string{""}
		if json.Unmarshal(data, &names[0]) != nil {
			return errors.New("default_tool_subset must be a list of tool names")
		}
	}
	if names != nil {
		*t = append(toolList{}, strings.Fields(strings.ReplaceAll(strings.Join(names, " "), ",", " "))...)
	}
	return nil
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
	if err := s.parse(text); err != nil {
		return nil, fmt.Errorf("persona config '%s.json' %w; correct it in %s", key, err, f)
	}
	return s, nil
}

// parse decodes text. Its errors continue a sentence that opens with the file's name.
func (s *spec) parse(text string) error {
	var all map[string]any
	if err := json.Unmarshal([]byte(text), &all); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("is malformed JSON: line %d: %w", 1+strings.Count(text[:max(syntax.Offset-1, 0)], "\n"), err)
		}
		return errors.New("is malformed JSON: it must be one object, in braces")
	}
	known := Fields()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if holdsKey(name, all[name]) {
			return fmt.Errorf("holds a key in %q: keep the key in an environment variable, and name that in api_key_env", name)
		}
		if slices.Contains(known, name) || slices.Contains([]string{"notes", "node_role"}, name) {
			continue
		}
		// Ignoring "base_ulr" would send the prompt to the provider's public address. But beside
		// "model", a field called "mode" is another program's and no slip.
		if meant := config.Misspelt(name, known); meant != "" && (all[meant] == nil || squash(name) == squash(meant)) {
			return fmt.Errorf("has the field %q, which must be spelled %q", name, meant)
		}
		s.ignored = append(s.ignored, name)
	}
	if err := json.Unmarshal([]byte(text), &s.fields); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			want := "a string"
			if wrong.Type.Kind() == reflect.Int {
				want = "a whole number"
			}
			return fmt.Errorf("is malformed JSON: %s must be %s", wrong.Field, want)
		}
		return fmt.Errorf("is malformed JSON: %w", err)
	}
	switch {
	case s.APIKeyEnv != nil && *s.APIKeyEnv != "" && !config.IsVariableName(*s.APIKeyEnv):
		return errors.New("may hold a key in api_key_env, which takes only the name of an environment variable")
	case all["max_output_tokens"] != nil && s.MaxOutputTokens < 1:
		return errors.New("needs a max_output_tokens of at least 1")
	case s.Prompt != "" && s.PersonaFile != "":
		return errors.New("has both prompt and persona_file, and needs only one")
	}
	return nil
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

// Fields returns the names of a persona file's fields.
func Fields() []string {
	var names []string
	for field := range reflect.TypeFor[fields]().Fields() {
		names = append(names, field.Tag.Get("json"))
	}
	return names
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
