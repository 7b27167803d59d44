package pattern

import (
	"context"
	"errors"
	"strings"
)

// checkEvery is how many steps pass between looks at the context.
const checkEvery = 1 << 14

const noMatch = -1

// Span is a part of the subject, in byte offsets.
type Span struct{ Start, End int }

// Matcher finds a pattern in one subject.
type Matcher struct {
	// Span is the last match.
	Span

	pattern *Pattern
	subject string
	// A pattern has no alternatives, so a match sets every capture and backtracking undoes none.
	captures [maxCaptures]Span
	steps    int
	err      error
}

// Matcher returns a matcher for the subject.
func (p *Pattern) Matcher(subject string) Matcher { return Matcher{pattern: p, subject: subject} }

// Find looks for the first match at or after offset from. It gives up when ctx ends.
func (m *Matcher) Find(ctx context.Context, from int) (bool, error) {
	m.err = nil
	for start := from; start <= len(m.subject); start++ {
		if end := m.match(ctx, m.pattern.items, start); end != noMatch {
			m.Span = Span{start, end}
			return true, nil
		}
		if m.pattern.anchored || m.err != nil {
			break
		}
	}
	return false, m.err
}

// Captures returns the number of captures in the pattern.
func (m *Matcher) Captures() int { return len(m.pattern.captures) }

// Capture returns a capture of the last match, counting from 0, and whether it is a position.
// Without captures, the whole match stands in for the first.
func (m *Matcher) Capture(i int) (span Span, isPosition bool, err error) {
	switch {
	case i == 0 && m.Captures() == 0:
		return m.Span, false, nil
	case i >= m.Captures():
		return span, false, errors.New("invalid capture index")
	case m.pattern.captures[i] == open:
		return span, false, errors.New("unfinished capture")
	}
	return m.captures[i], m.pattern.captures[i] == position, nil
}

// match returns the offset at which items end when they start at offset at.
func (m *Matcher) match(ctx context.Context, items []item, at int) int {
	if m.steps += len(items); m.steps >= checkEvery {
		if m.steps, m.err = 0, ctx.Err(); m.err != nil {
			return noMatch
		}
	}
	for i := 0; i < len(items) && at != noMatch; i++ {
		switch it := &items[i]; it.kind {
		case single:
			if !m.isIn(&it.set, at) {
				return noMatch
			}
			at++
		case optional:
			return m.matchLongest(ctx, &it.set, items[i+1:], at, at+1)
		case longest:
			return m.matchLongest(ctx, &it.set, items[i+1:], at, len(m.subject))
		case shortest:
			return m.matchShortest(ctx, &it.set, items[i+1:], at)
		case open, position:
			m.captures[it.capture].Start = at
		case closing:
			m.captures[it.capture].End = at
		case again:
			at = m.matchAgain(it.capture, at)
		case balanced:
			at = m.matchBalanced(it.left, it.right, at)
		case frontier:
			if it.set.has(m.byteAt(at-1)) || !it.set.has(m.byteAt(at)) {
				return noMatch
			}
		case atEnd:
			if at != len(m.subject) {
				return noMatch
			}
		case fault:
			m.err = m.pattern.err
			return noMatch
		}
	}
	return at
}

func (m *Matcher) isIn(s *set, at int) bool { return at < len(m.subject) && s.has(m.subject[at]) }

// byteAt takes the subject to have a zero on either side.
func (m *Matcher) byteAt(at int) byte {
	if at < 0 || at >= len(m.subject) {
		return 0
	}
	return m.subject[at]
}

func (m *Matcher) matchLongest(ctx context.Context, s *set, rest []item, from, limit int) int {
	at := from
	for at < limit && m.isIn(s, at) {
		at++
	}
	m.steps += at - from
	for ; at >= from && m.err == nil; at-- {
		if end := m.match(ctx, rest, at); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (m *Matcher) matchShortest(ctx context.Context, s *set, rest []item, at int) int {
	for ; ; at++ {
		if end := m.match(ctx, rest, at); end != noMatch || m.err != nil || !m.isIn(s, at) {
			return end
		}
	}
}

func (m *Matcher) matchAgain(capture uint8, at int) int {
	if m.pattern.captures[capture] == position {
		return noMatch
	}
	text := m.subject[m.captures[capture].Start:m.captures[capture].End]
	if m.steps += len(text); !strings.HasPrefix(m.subject[at:], text) {
		return noMatch
	}
	return at + len(text)
}

func (m *Matcher) matchBalanced(left, right byte, at int) int {
	if at == len(m.subject) || m.subject[at] != left {
		return noMatch
	}
	for depth, i := 1, at+1; i < len(m.subject); i++ {
		m.steps++
		switch m.subject[i] {
		case right:
			if depth--; depth == 0 {
				return i + 1
			}
		case left:
			depth++
		}
	}
	return noMatch
}
