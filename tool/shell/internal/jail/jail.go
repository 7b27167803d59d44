// Package jail runs a process that sees only what a list of rules lets it: under bubblewrap on
// Linux and sandbox-exec on macOS.
package jail

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Access is what a process may do with a path and all below it.
type Access int

// Of two rules for one path, the one whose access is listed later wins.
const (
	None    Access = iota // it does not exist
	Link                  // a symbolic link to Data
	Private               // an empty folder that is discarded afterwards
	Hidden                // a folder that can be neither read nor changed
	Read                  // the host's own
	Write                 // the host's own
	Frozen                // read-only inside a writable folder
	Pinned                // a link or a missing path that must stay so; only macOS can enforce this
	Blocked               // a file or socket that cannot be opened
	Given                 // a read-only file that holds Data; on Linux only
	Masked                // Given in place of a secret, and marked as such by the sticky bit
)

// A Rule gives access to a path, which is absolute and without links.
type Rule struct {
	Path       string
	Access     Access
	Data       string
	Executable bool // of a mask
}

// Rules may come in any order. The rule for the longest path applies.
type Rules []Rule

// Add adds a rule for each path.
func (r *Rules) Add(access Access, paths ...string) {
	for _, path := range paths {
		*r = append(*r, Rule{Path: path, Access: access})
	}
}

// At returns the rule that applies to path.
func (r Rules) At(path string) Rule {
	var found Rule
	for _, rule := range r {
		if Within(rule.Path, path) && compare(rule, found) >= 0 {
			found = rule
		}
	}
	return found
}

func compare(a, b Rule) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Access, b.Access))
}

// sorted returns one rule for each path, with a folder before what is in it.
func (r Rules) sorted() Rules {
	r = slices.SortedFunc(slices.Values(r), func(a, b Rule) int { return compare(b, a) })
	r = slices.CompactFunc(r, func(a, b Rule) bool { return a.Path == b.Path })
	slices.Reverse(r)
	return r
}

// ancestors lists the folders between root and the paths in it that have rules, deepest first.
// Renaming one would take such a path out from under its rule.
func (r Rules) ancestors(root string) []string {
	var folders []string
	for _, rule := range r {
		for dir := filepath.Dir(rule.Path); dir != root && Within(root, dir); dir = filepath.Dir(dir) {
			folders = append(folders, dir)
		}
	}
	slices.SortFunc(folders, func(a, b string) int { return strings.Compare(b, a) })
	return slices.Compact(folders)
}

// Within reports whether path is dir or lies in it. Both are clean.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// A Process is a program to run, and its bounds. When it ends, so does all that it started.
type Process struct {
	Args           []string // the first is an absolute path
	Env            []string
	Dir            string
	Stdout, Stderr io.Writer

	// Stage, if set, takes the writes to Dir: as the upper layer of an overlay that has Work, or else in Dir's place.
	Stage, Work string

	Rules        Rules
	Network      bool
	MaxMemory    int64 // in bytes
	MaxProcesses int
}

// onStage returns p as it runs where nothing can be mounted: in its stage, which takes the rules of Dir.
func (p *Process) onStage() *Process {
	if p.Stage == "" {
		return p
	}
	moved := *p
	moved.Dir, moved.Rules = p.Stage, slices.Clone(p.Rules)
	for i, rule := range p.Rules {
		if Within(p.Dir, rule.Path) {
			moved.Rules[i].Path = p.Stage + rule.Path[len(p.Dir):]
		}
	}
	return &moved
}

// grace is how long a process that is told to stop has to tidy up, as git does with its lock files.
const grace = 300 * time.Millisecond
