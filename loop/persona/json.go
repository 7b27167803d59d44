package persona

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/errand/errand/internal/config"
)

// parseJSON decodes KEY.json. Its errors continue a sentence that opens with the file's name.
func (s *spec) parseJSON(text string) error {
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
		if slices.Contains(known, name) || name == "notes" {
			continue
		}
		// Ignoring "base_ulr" would send the prompt to the provider's public address. But beside
		// "model", a field called "mode" is another program's and no slip.
		if meant := config.Misspelt(name, known); meant != "" && (all[meant] == nil || squash(name) == squash(meant)) {
			return fmt.Errorf("has the field %q, which must be spelled %q", name, meant)
		}
		s.ignored = append(s.ignored, name)
	}
	if err := checkPriceNames(all["prices"]); err != nil {
		return err
	}
	policy, _ := all["tool_policy"].(map[string]any)
	for name := range policy { // a misspelt deny would allow
		if !slices.Contains([]string{"profile", "allow", "deny"}, name) {
			return fmt.Errorf("has %q in tool_policy, which takes profile, allow and deny", name)
		}
	}
	if err := s.decode(text); err != nil {
		return fmt.Errorf("is malformed JSON: %w", err)
	}
	return s.check(all)
}

func (d *Definition) decode(text string) error {
	file := struct {
		*Definition
		Tools toolList `json:"default_tool_subset"`
	}{Definition: d}
	err := json.Unmarshal([]byte(text), &file)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		want := map[reflect.Kind]string{
			reflect.String: "a string", reflect.Int: "a whole number", reflect.Float64: "a number",
			reflect.Bool: "true or false", reflect.Map: "an object", reflect.Struct: "an object", reflect.Slice: "a list",
		}
		return fmt.Errorf("%s must be %s", strings.TrimPrefix(wrong.Field, "Definition."), want[wrong.Type.Kind()])
	}
	d.Tools = file.Tools
	return err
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
