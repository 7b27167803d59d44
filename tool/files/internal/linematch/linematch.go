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
)

// ErrLineBreak refuses a pattern that no line can match.
var ErrLineBreak = errors.New("has a line break, but lines are matched one at a time; search for one line")

// A Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	program *syntax.Prog
	needle  needle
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
	needle, err := needleOf(tree)
	return &Pattern{program: program, needle: needle}, err
}

// A Matcher searches for a pattern, and gets faster as it does. It is for one goroutine at a time.
type Matcher struct {
	needle    *needle
	automaton *automaton
}

// Matcher returns a matcher that finds nothing more once ctx has ended.
func (p *Pattern) Matcher(ctx context.Context) *Matcher {
	return &Matcher{needle: &p.needle, automaton: newAutomaton(ctx, p.program)}
}

// Lines yields each line of text that matches, after its offset. A line ends in LF or CRLF, which
// is no part of it.
func (m *Matcher) Lines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for next := 0; next < len(text); {
			found := m.needle.index(text[next:])
			if found < 0 {
				return
			}
			start := next + bytes.LastIndexByte(text[next:next+found], '\n') + 1
			end := len(text)
			if i := bytes.IndexByte(text[next+found:], '\n'); i >= 0 {
				end = next + found + i
			}
			line := bytes.TrimSuffix(text[start:end], []byte("\r"))
			if (m.needle.enough || m.automaton.matches(line)) && !yield(start, line) {
				return
			}
			next = end + 1
		}
	}
}
