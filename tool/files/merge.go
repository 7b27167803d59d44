package files

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/tool/internal/trust"
	"github.com/errand/errand/tool/stage"
)

// Forbidden returns those of a stage's changes that no tool may make to the workspace, since a
// command on a stage is not held to the rules as it runs.
func (o Options) Forbidden(s *stage.Stage, changes []stage.Change) (paths []string) {
	t, dotEnv := tree{s.Workspace, s}, trust.DotEnv(s.Workspace)
	var loaded []string
	if o.Protected != nil {
		loaded = o.Protected()
	}
	guarded := map[string]guardedPaths{} // by folder
	for _, c := range changes {
		path := filepath.Join(s.Workspace, c.Path)
		dir := filepath.Dir(path)
		if _, known := guarded[dir]; !known {
			guarded[dir] = guardedFrom(append(trust.GitPaths(dir), loaded...), t.view())
		}
		isSecret := (trust.SecretName(c.Path) || path == dotEnv) && !trust.Allowed(o.AllowSecrets, c.Path)
		if isSecret && c.Old.Kind != stage.None && c.Old.Kind != stage.Folder || guarded[dir].has(path) ||
			trust.PassesThrough(c.Path, trust.HostNames) || trust.PassesThrough(c.Path, trust.GitNames) ||
			strings.HasPrefix(filepath.Base(path), stage.TempPrefix) || t.view().InBareRepository(path) {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

// guardedPaths are folded: the places that must not change, and what lies on the way to them.
type guardedPaths struct{ targets, diverted []string }

func guardedFrom(paths []string, view trust.View) (g guardedPaths) {
	for _, target := range trust.Targets(paths) {
		g.targets = append(g.targets, trust.Fold(target))
	}
	for _, path := range paths {
		if path, err := filepath.Abs(path); err == nil && view.Resolve(path) != trust.Resolve(path) {
			trust.View(func(step string) string {
				if there := view(step); there != step {
					g.diverted = append(g.diverted, trust.Fold(step))
				}
				return view(step)
			}).Resolve(path)
		}
	}
	return g
}

func (g guardedPaths) has(path string) bool {
	path = trust.Fold(path)
	return slices.Contains(g.diverted, path) || slices.ContainsFunc(g.targets, func(target string) bool {
		return strings.HasPrefix(path+"/", withSlash(target))
	})
}

// Ignored returns a function that gives the highest folder above a change that git ignores on a
// stage, or its own path if git ignores only that, or else "".
func Ignored(s *stage.Stage) func(stage.Change) string {
	t, start := tree{s.Workspace, s}, withSlash(s.Workspace)
	above, _ := (&selection{file: &file{tree: t}}).rulesAbove() // a file that cannot be read ignores nothing
	ignores := t.ignoresFrom(start, above)
	return func(c stage.Change) string {
		return strings.TrimPrefix(ignores.top(start+c.Path, c.New.Kind == stage.Folder || c.Old.Kind == stage.Folder), start)
	}
}

// IsSecret reports whether a file's lines are kept from a model.
func (o Options) IsSecret(name string, contents []byte) bool {
	return (trust.SecretName(name) || trust.HoldsPrivateKey(contents)) && !trust.Allowed(o.AllowSecrets, name)
}
