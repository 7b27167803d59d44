// Package linematch finds the lines of a text that match a regular expression.
//
// It accepts what package regexp does. Since it need not say where in a line a match is, it can use
// an automaton that takes one step a character, and skip lines that lack a literal part.
package linematch

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"regexp/syntax"
	"slices"
)

var errLineBreak = errors.New("it has a line break, but lines are matched one at a time; search for one line")

// A Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	program *syntax.Prog
	needles []needle
	plain   bool // a line that holds the needle matches
}

// Compile reads an expression in RE2 syntax.
func Compile(expression string, ignoreCase bool) (*Pattern, error) {
	flags := syntax.Perl
	if ignoreCase {
		flags |= syntax.FoldCase
	}
	tree, err := syntax.Parse(expression, flags)
	if err != nil {
		return nil, err
	}
	tree = tree.Simplify()
	program, err := syntax.Compile(tree)
	if err != nil {
		return nil, err
	}
	if needsLineBreak(tree) {
		return nil, errLineBreak
	}
	needles := needlesOf(tree)
	return &Pattern{program: program, needles: needles, plain: tree.Op == syntax.OpLiteral && needles[0].whole}, nil
}

func needsLineBreak(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpLiteral:
		return slices.Contains(tree.Rune, '\n')
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(tree.Sub, needsLineBreak)
	}
	return false
}

// A Matcher searches for a pattern, and gets faster as it does. It is for one goroutine at a time.
type Matcher struct {
	pattern   *Pattern
	automaton *automaton
}

// Matcher returns a matcher that finds nothing more once ctx has ended.
func (p *Pattern) Matcher(ctx context.Context) *Matcher {
	return &Matcher{pattern: p, automaton: newAutomaton(ctx, p.program)}
}

// Lines yields each line of text that matches, after its offset. A line ends in LF or CRLF, which
// is no part of it.
func (m *Matcher) Lines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var ahead [maxNeedles]int // where each needle is next, if that is past the last line
		for next := 0; next < len(text); {
			found := len(text)
			for i := range m.pattern.needles {
				if ahead[i] <= next {
					ahead[i] = next + m.pattern.needles[i].index(text[next:])
				}
				found = min(found, ahead[i])
			}
			if found == len(text) {
				return
			}
			start, end := next+bytes.LastIndexByte(text[next:found], '\n')+1, len(text)
			if i := bytes.IndexByte(text[found:], '\n'); i >= 0 {
				end = found + i
			}
			line := bytes.TrimSuffix(text[start:end], []byte("\r"))
			if (m.pattern.plain || m.automaton.matches(line)) && !yield(start, line) {
				return
			}
			next = end + 1
		}
	}
}
