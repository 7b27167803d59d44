package persona

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/config"
)

// parseMarkdown decodes a Claude Code subagent file. Its errors continue a sentence that opens
// with the file's name.
func (s *spec) parseMarkdown(text string) error {
	fields, body, err := splitFrontMatter(text)
	// The name comes first, so that any fault is reported under the key that the user knows.
	if i := slices.IndexFunc(fields, func(f field) bool { return squash(f.name) == "name" }); i >= 0 {
		name := cmp.Or(fields[i].word(), s.key)
		if !validKey(name) {
			return cmp.Or(err, errors.New("has a name that is a path or is too long"))
		}
		s.key = name
	}
	if err != nil {
		return err
	}
	var access toolAccess
	seen := map[string]bool{}
	for _, f := range fields {
		name := squash(f.name)
		switch name {
		case "name", "color":
		case "description":
			s.Description = f.prose()
		case "model":
			s.runsOn = f.word()
		case "maxturns":
			if s.MaxTurns, _ = strconv.Atoi(f.word()); s.MaxTurns < 1 {
				err = errors.New("needs a maxTurns that is a whole number of at least 1")
			}
		case "tools":
			access.allowed, err = f.list()
		case "disallowedtools":
			access.denied, err = f.list()
		case "permissionmode":
			if access.readOnly = f.word() == "plan"; !access.readOnly {
				s.ignored = append(s.ignored, f.name)
			}
		default:
			// Ignoring a slip here would grant what the author meant to deny.
			if meant := config.Misspelt(f.name, []string{"disallowedTools"}); meant != "" && squash(f.name) != "allowedtools" {
				return fmt.Errorf("has the field %q, which must be spelled %q", f.name, meant)
			}
			if !slices.Contains(s.ignored, f.name) {
				s.ignored = append(s.ignored, f.name)
			}
			continue
		}
		if err != nil {
			return err
		}
		if seen[name] {
			return fmt.Errorf("has the field %q twice", f.name)
		}
		seen[name] = true
	}
	if s.Prompt = strings.TrimSpace(body); s.Prompt == "" {
		return errors.New("has no prompt below its front matter")
	}
	s.Provider, s.mapped = "default", true
	s.Tools, s.unmapped = access.tools()
	return nil
}

// isModelAlias reports whether name is one of the words by which Claude Code picks its own models.
func isModelAlias(name string) bool {
	return slices.Contains([]string{"sonnet", "opus", "haiku", "inherit"}, strings.ToLower(name))
}
