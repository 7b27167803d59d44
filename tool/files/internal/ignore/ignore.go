// Package ignore applies the rules of .gitignore files as git does.
package ignore

import (
	"slices"
	"strings"
)

// Rules are those of one ignore file, and of the files that it overrides. They never change, so
// goroutines may share them. Nil ignores nothing.
type Rules struct {
	outer  *Rules
	folder string
	rules  []rule
}

type rule struct {
	negated     bool
	foldersOnly bool
	anchored    bool    // it is matched against the path from the file's folder, not just the name
	last        byteSet // what a match can end in, which rules out most names at once
	parts       []part
}

// With adds the text of an ignore file that overrides r. folder is the start of every path that the
// file governs, with its final slash.
func (r *Rules) With(folder, text string) *Rules {
	var rules []rule
	for line := range strings.SplitSeq(strings.TrimPrefix(text, "\ufeff"), "\n") {
		if parsed, ok := parse(line); ok {
			rules = append(rules, parsed)
		}
	}
	if len(rules) == 0 {
		return r
	}
	slices.Reverse(rules) // the last that matches decides
	return &Rules{outer: r, folder: folder, rules: rules}
}

// Ignores reports whether the rules exclude the entry at path. They say nothing of what is in an
// excluded folder, which the caller does not enter.
func (r *Rules) Ignores(path string, isFolder bool) bool {
	name, last := path[strings.LastIndexByte(path, '/')+1:], path[len(path)-1]
	for ; r != nil; r = r.outer {
		for i := range r.rules {
			rule := &r.rules[i]
			if !rule.last.has(last) || rule.foldersOnly && !isFolder {
				continue
			}
			subject := name
			if rule.anchored {
				subject = path[len(r.folder):]
			}
			if matchPath(rule.parts, subject) {
				return !rule.negated
			}
		}
	}
	return false
}

// parse reads one line. A blank one, a comment and a malformed pattern give no rule.
func parse(line string) (r rule, ok bool) {
	if strings.HasPrefix(line, "#") {
		return r, false
	}
	line = trimSpaces(strings.TrimSuffix(line, "\r"))
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.foldersOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	if r.parts, ok = compile(strings.TrimPrefix(line, "/")); !ok {
		return r, false
	}
	atoms := r.parts[len(r.parts)-1].atoms
	r.last = atoms[len(atoms)-1].bytes
	return r, true
}

// trimSpaces drops the spaces at the end of line, but for one that a backslash keeps.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}
