package swarm

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/tool/stage"
)

// A merge is the changes of several lanes as one, and what speaks against it.
type merge struct {
	*swarm
	changes []stage.Change // in order
	writers map[string][]write
	faults  []fault
	ignored map[string]string // for each path that git ignores, the highest that it does
	dropped []string
}

// A write is one lane's change of a path.
type write struct {
	stage.Change
	lane *lane
}

// A fault is a path that cannot be merged.
type fault struct {
	code  Code
	path  string
	lanes []*lane // in order
}

// merge combines lanes, which are in order.
func (s *swarm) merge(lanes []*lane) *merge {
	m := &merge{swarm: s, writers: map[string][]write{}}
	for _, l := range lanes {
		for _, c := range l.changes {
			m.writers[c.Path] = append(m.writers[c.Path], write{c, l})
		}
		for _, path := range l.trespasses() {
			m.faults = append(m.faults, fault{OutsideWriteSet, path, []*lane{l}})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(m.writers)) {
		writes := m.writers[path]
		c := writes[len(writes)-1].Change
		c.Old, c.Stale = writes[0].Old, writes[0].Stale
		c.ByTool = slices.ContainsFunc(writes, func(w write) bool { return w.ByTool })
		if c.Old != c.New {
			m.changes = append(m.changes, c)
		}
		m.findOverlaps(path)
	}
	m.findIgnored()
	m.dropScratch()
	return m
}

// trespasses lists the lane's changes outside its write set. A folder that comes or goes with its contents is judged by those.
func (l *lane) trespasses() (paths []string) {
	parents := map[string]bool{}
	for _, c := range l.changes {
		parents[filepath.Dir(c.Path)] = true
	}
	for _, c := range l.changes {
		follows := parents[c.Path] && (c.Old.Kind == stage.None || c.New.Kind == stage.None)
		if l.Mode != Mutation || !follows && !covers(l.globs, c.Path) {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

// findOverlaps finds the unordered lanes that changed a path, or of which one removed a folder above it.
func (m *merge) findOverlaps(path string) {
	collide := func(a, b write) {
		if a.lane != b.lane && !a.lane.ancestors[b.lane] && !b.lane.ancestors[a.lane] {
			if slices.Index(m.lanes, a.lane) > slices.Index(m.lanes, b.lane) {
				a, b = b, a
			}
			m.faults = append(m.faults, fault{Overlap, path, []*lane{a.lane, b.lane}})
		}
	}
	makesFolder := func(w write) bool { return w.Old.Kind == stage.None && w.New.Kind == stage.Folder }
	for i, w := range m.writers[path] {
		for _, other := range m.writers[path][:i] {
			if !makesFolder(w) || !makesFolder(other) {
				collide(other, w)
			}
		}
		for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
			for _, other := range m.writers[dir] {
				if other.New.Kind != stage.Folder && !slices.ContainsFunc(m.writers[path], func(own write) bool { return own.lane == other.lane }) {
					collide(other, w)
				}
			}
		}
	}
}

// compare holds the merge against the workspace as it is now, and returns its commit.
func (m *merge) compare() (*stage.Commit, error) {
	if len(m.changes) == 0 {
		return &stage.Commit{Workspace: m.workspace}, nil
	}
	for {
		m.faults = slices.DeleteFunc(m.faults, func(f fault) bool { return f.code == Protected || f.code == ChangedMeanwhile })
		commit, changed, err := stage.NewCommit(m.workspace, m.changes)
		if err != nil {
			return nil, err
		}
		checked := slices.Clip(m.changes)
		for _, path := range changed {
			if m.writers[path] == nil { // it is in a folder that is removed
				checked = append(checked, stage.Change{Path: path, Old: stage.State{Kind: stage.File}})
			}
		}
		forbidden := m.Files.Forbidden(stage.New(m.workspace, nil, m.changes), checked)
		m.blame(Protected, forbidden)
		m.blame(ChangedMeanwhile, slices.DeleteFunc(changed, func(path string) bool { return slices.Contains(forbidden, path) }))
		before := len(m.dropped)
		if m.dropScratch(); len(m.dropped) == before {
			return commit, nil
		}
	}
}

func (m *merge) blame(code Code, paths []string) {
	for _, path := range paths {
		f, place := fault{code: code, path: path}, path
		for place != "." && m.writers[place] == nil {
			place = filepath.Dir(place)
		}
		for _, w := range m.writers[place] {
			f.lanes = append(f.lanes, w.lane)
		}
		m.faults = append(m.faults, f)
	}
}

// report puts a merge in the receipt, with one finding for all the paths that have the same fault.
func (a *attempt) report(m *merge) {
	a.receipt.Dropped, a.receipt.Files = m.dropped, nil
	for _, c := range m.changes {
		a.receipt.Files = append(a.receipt.Files, fileOf(c))
	}
	var findings []Finding
	places := map[string]int{}
	for _, f := range m.faults {
		names := namesOf(f.lanes)
		key := fmt.Sprintf("%s %q", f.code, names)
		if _, known := places[key]; !known {
			places[key], findings = len(findings), append(findings, Finding{Code: f.code, Lanes: names})
		}
		finding := &findings[places[key]]
		if last := len(finding.Paths) - 1; last < 0 || !store.Within(finding.Paths[last], f.path) {
			finding.Paths = append(finding.Paths, f.path)
		}
	}
	for _, f := range findings[:min(len(findings), maxLanes)] {
		f.Message = fmt.Sprintf(messages[f.Code], strings.Join(f.Lanes, " and "), some(f.Paths))
		a.refuse(f)
	}
}

// some names the first few of many.
func some(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
