package persona

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"unicode"
)

// validKey reports whether key is a name, and so cannot be taken for a path.
func validKey(key string) bool {
	const maxKeyBytes = 128
	return key != "" && len(key) <= maxKeyBytes && key[0] != '.' && !strings.ContainsFunc(key, func(r rune) bool {
		return r == '/' || r == '\\' || !unicode.IsPrint(r)
	})
}

// resolve returns the persona named key, with all that it extends merged in.
func (l *Library) resolve(key string) (*spec, error) {
	if l.Dir != "" {
		// Otherwise a slip of the hand would quietly run an embedded persona on another model.
		if info, err := os.Stat(l.Dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("persona config '%s.json' not found: %s is not a folder; correct --personas or OMEGACLAW_SUBAGENT_PERSONA_DIR",
				key, l.Dir)
		}
	}
	folders := l.folders()
	s, err := find(key, folders)
	if err != nil {
		return nil, err
	}
	return s.merged(folders, nil)
}

// first returns the first persona named key in folders, or nil if there is none.
func first(key string, folders []*folder) (*spec, error) {
	for i, f := range folders {
		s, err := f.spec(key)
		if s != nil && err == nil && !f.found() {
			err = checkRivals(s, folders[i:])
		}
		if s != nil || err != nil {
			return s, err
		}
	}
	return nil, nil
}

// find is first for a persona that must exist.
func find(key string, folders []*folder) (*spec, error) {
	if !validKey(key) {
		return nil, fmt.Errorf("persona config '%s.json' not found: a persona key is a name, never a path; name its folder with --personas", key)
	}
	if s, err := first(key, folders); s != nil || err != nil {
		return s, err
	}
	cure := "name the folder that holds it with --personas"
	if known := keysIn(folders); len(known) > 0 {
		cure = "use one of " + strings.Join(known, ", ") + ", or " + cure
	}
	return nil, fmt.Errorf("persona config '%s.json' not found; %s", key, cure)
}

// Keys returns the keys that can be named, sorted. It does not check that they load.
func (l *Library) Keys() []string { return keysIn(l.folders()) }

func keysIn(folders []*folder) []string {
	var keys []string
	for _, f := range folders {
		keys = append(keys, f.keys()...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// checkRivals fails if the working directory has a persona with the name of the trusted one s and
// other contents. Its owner expects that one, so running either without a word would be wrong.
func checkRivals(s *spec, folders []*folder) error {
	for _, f := range folders {
		if !f.found() || f.isClaude() { // that one was written for another program, and claims nothing here
			continue
		}
		rival, err := f.spec(s.key)
		if err == nil && (rival == nil || rival.copyOfTrusted(folders)) {
			continue
		}
		file := s.file
		if rival != nil {
			file = rival.file
		}
		return fmt.Errorf("persona config '%s' in %s differs from the one in %s, which a persona found in the working directory never replaces; rename it, or name its folder with --personas %[2]s to lift this",
			file, f, s.folder)
	}
	return nil
}

// copyOfTrusted reports whether s says the same as a trusted persona of its name.
func (s *spec) copyOfTrusted(folders []*folder) bool {
	prompt, err := s.prompt()
	return err == nil && slices.ContainsFunc(folders, func(f *folder) bool {
		if f.found() {
			return false
		}
		trusted, err := f.spec(s.key)
		if trusted == nil || err != nil {
			return false
		}
		trustedPrompt, err := trusted.prompt()
		return err == nil && trustedPrompt == prompt && trusted.runsOn == s.runsOn && reflect.DeepEqual(trusted.Definition, s.Definition)
	})
}
