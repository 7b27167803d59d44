package swarm

import (
	"context"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/tool/files"
	"github.com/errand/errand/tool/stage"
)

// findIgnored goes by the workspace's own rules, and by those that a new folder brings for itself, as a tool's cache does.
func (m *merge) findIgnored() {
	if len(m.writers) == 0 {
		return
	}
	ownRules := slices.DeleteFunc(slices.Clone(m.changes), func(c stage.Change) bool {
		folder := m.writers[filepath.Dir(c.Path)]
		return filepath.Base(c.Path) != ".gitignore" || folder == nil || folder[0].Old.Kind != stage.None
	})
	topOf := files.Ignored(stage.New(m.workspace, nil, ownRules))
	m.ignored = map[string]string{}
	for path, writes := range m.writers {
		if top := topOf(writes[0].Change); top != "" {
			m.ignored[path] = top
		}
	}
	for i, c := range m.changes {
		m.changes[i].Ignored = m.ignored[c.Path] != ""
	}
}

// dropScratch gives up, whole, each folder or file that is at fault and is only what a build leaves.
// Else no two lanes could both build or test.
func (m *merge) dropScratch() {
	scratch := map[string]bool{}
	for _, f := range m.faults {
		if top := m.ignored[f.path]; top != "" && !slices.Contains(m.dropped, top) {
			scratch[top] = true
		}
	}
	if len(scratch) == 0 {
		return
	}
	for _, path := range m.work() {
		delete(scratch, m.ignored[path])
	}
	m.changes = slices.DeleteFunc(m.changes, func(c stage.Change) bool { return scratch[m.ignored[c.Path]] })
	m.faults = slices.DeleteFunc(m.faults, func(f fault) bool { return scratch[m.ignored[f.path]] })
	m.dropped = slices.Sorted(slices.Values(slices.AppendSeq(m.dropped, maps.Keys(scratch))))
}

// work lists the ignored paths that are no scratch: those that git tracks all the same, that a file tool wrote, or that a file was moved to.
func (m *merge) work() (paths []string) {
	removed := map[string]bool{}
	for _, c := range m.changes {
		if !c.Ignored && c.Old.Kind == stage.File && c.New.Kind != stage.File {
			removed[c.Old.Sum] = true
		}
	}
	for path := range m.ignored {
		if slices.ContainsFunc(m.writers[path], func(w write) bool { return w.ByTool || removed[w.New.Sum] }) {
			paths = append(paths, path)
		}
	}
	// With no monitor, this runs none of the repository's programs. Without git or a repository, nothing is tracked.
	tracked, _ := exec.CommandContext(context.Background(), "git", "-C", m.workspace, "-c", "core.fsmonitor=", "ls-files", "-z").Output()
	return append(paths, strings.Split(string(tracked), "\x00")...)
}
