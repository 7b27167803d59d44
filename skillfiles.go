package errand

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/tool"
)

// Load runs a Scheme file, or each .scm file of a folder but for its tests. No tool may change them from then on.
func (h *Host) Load(ctx context.Context, path string) error {
	files, err := skillFiles(path)
	if err != nil {
		return err
	}
	h.protect(path)
	for _, file := range files {
		if _, err := during(ctx, h, func(ctx context.Context) (interp.Value, error) { return h.in.Load(ctx, file) }); err != nil {
			return err
		}
	}
	return nil
}

func skillFiles(path string) (files []string, _ error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil // reading it says what is wrong
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if name := strings.ToLower(entry.Name()); strings.HasSuffix(name, ".scm") && !strings.HasSuffix(name, "_test.scm") && name[0] != '.' {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files, err
}

// Skills describes those that define-skill has made, by name. One that is not declared as a tool
// has the effect [tool.Indirect].
func (h *Host) Skills() []tool.Tool {
	var descriptions []tool.Tool
	for _, k := range h.skills.Defined() {
		description := *k.Tool
		description.Run = nil // CallSkill is the way in
		descriptions = append(descriptions, description)
	}
	return descriptions
}

// CallSkill calls a skill with plain data for its arguments, and returns plain data, or [tool.None].
func (h *Host) CallSkill(ctx context.Context, name string, arguments map[string]any) (any, error) {
	k := h.skills.Find(name)
	if k == nil {
		return nil, fmt.Errorf("there is no skill %q", name)
	}
	return during(ctx, h, func(ctx context.Context) (any, error) { return k.Call(ctx, arguments) })
}

// A Subagent is a persona that tasks can name.
type Subagent struct{ Key, Model, Description string }

// Subagents returns the personas that load, as a model that chooses among them is told of them.
func (h *Host) Subagents() []Subagent {
	var all []Subagent
	for _, p := range h.skills.Subagents(nil) {
		all = append(all, Subagent{p.Key, p.Model, h.skills.Describe(p)})
	}
	return all
}
