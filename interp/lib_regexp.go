package interp

import (
	"io"
	"regexp"
	resyntax "regexp/syntax"
	"strings"
	"unicode/utf8"
)

const (
	maxPatternSize = 20_000  // instructions
	quickMatchCost = 200_000 // text times pattern, up to which a search is not interrupted
)

// A pattern is a regular expression that can be searched under limits.
type pattern struct {
	re   *regexp.Regexp
	size int
	// resumed is set if re looks at the character before it. It matches that
	// character, then re as group 1, so a search can start in mid-text.
	resumed *regexp.Regexp
}

type regexpCache map[string]*pattern

func (t *thread) pattern(a args) *pattern {
	text := a.text(0)
	if p := t.in.regexps[text]; p != nil {
		return p
	}
	if len(text) > maxPatternSize {
		panic(a.wrong(0, "a shorter pattern"))
	}
	t.work(100 + 10*len(text))
	tree, err := resyntax.Parse(text, resyntax.Perl)
	if err != nil {
		panic(complainf("%.200s", err))
	}
	size, looksBack := measurePattern(tree)
	if size > maxPatternSize {
		panic(a.wrong(0, "a pattern that repeats less"))
	}
	t.work(10 * size)
	p := &pattern{size: size}
	if p.re, err = regexp.Compile(text); err == nil && looksBack {
		p.resumed, err = regexp.Compile(`(?s:.)(` + tree.String() + `)`)
	}
	if err != nil {
		panic(complainf("%.200s", err))
	}
	if len(t.in.regexps)%32 == 0 {
		t.in.regexps = regexpCache{}
	}
	if size < maxPatternSize/10 { // the cache is not charged for
		t.in.regexps[text] = p
	}
	return p
}

func measurePattern(tree *resyntax.Regexp) (size int, looksBack bool) {
	size = 1
	switch tree.Op {
	case resyntax.OpLiteral:
		size = len(tree.Rune)
	case resyntax.OpCharClass:
		size += len(tree.Rune) / 64
	case resyntax.OpBeginLine, resyntax.OpBeginText, resyntax.OpWordBoundary, resyntax.OpNoWordBoundary:
		looksBack = true
	}
	for _, sub := range tree.Sub {
		n, looks := measurePattern(sub)
		size, looksBack = size+n*max(1, tree.Min, tree.Max), looksBack || looks
	}
	return size, looksBack
}

// find returns the bounds of the first match from pos on, and of its groups.
func (p *pattern) find(t *thread, text string, pos int) []int {
	re := p.re
	if prefix, _ := re.LiteralPrefix(); prefix != "" {
		skip := t.index(text[pos:], prefix)
		if pos += skip; skip < 0 {
			return nil
		}
	}
	if p.resumed != nil && pos > 0 {
		_, size := utf8.DecodeLastRuneInString(text[:pos])
		re, pos = p.resumed, pos-size
	}
	var bounds []int
	if cost := (len(text) - pos) * p.size; cost < quickMatchCost {
		t.work(10 + cost/64)
		bounds = re.FindStringSubmatchIndex(text[pos:])
	} else {
		bounds = re.FindReaderSubmatchIndex(&meteredRunes{t, text[pos:], p.size/4 + 1})
	}
	if re != p.re && bounds != nil {
		bounds = bounds[2:]
	}
	for i := range bounds {
		if bounds[i] >= 0 {
			bounds[i] += pos
		}
	}
	return bounds
}

type meteredRunes struct {
	t    *thread
	text string
	cost int
}

func (m *meteredRunes) ReadRune() (rune, int, error) {
	if m.text == "" {
		return 0, 0, io.EOF
	}
	m.t.work(m.cost)
	c, size := utf8.DecodeRuneInString(m.text)
	m.text = m.text[size:]
	return c, size, nil
}

// matches yields each match, leaving out an empty one that touches the last.
func (p *pattern) matches(t *thread, text string) func(func([]int) bool) {
	return func(yield func([]int) bool) {
		for pos, last := 0, -1; pos <= len(text); {
			m := p.find(t, text, pos)
			if m == nil || m[1] != last && !yield(m) {
				return
			}
			if pos, last = m[1], m[1]; m[0] == m[1] {
				_, size := utf8.DecodeRuneInString(text[pos:])
				pos += max(size, 1)
			}
		}
	}
}

func (t *thread) groups(text string, m []int) Value {
	var list listBuilder
	for ; len(m) > 0; m = m[2:] {
		if m[0] < 0 {
			list.add(t, Bool(false))
		} else {
			list.add(t, t.piece(text[m[0]:m[1]]))
		}
	}
	return list.end(Nil)
}

func addRegexps(r *registry) {
	r.add("regexp-quote", 1, 1, func(t *thread, a args) Value { return t.string(regexp.QuoteMeta(a.text(0))) })
	r.add("regexp-match?", 2, 2, func(t *thread, a args) Value { return Bool(t.pattern(a).find(t, a.text(1), 0) != nil) })
	r.add("regexp-match", 2, 2, func(t *thread, a args) Value {
		if m := t.pattern(a).find(t, a.text(1), 0); m != nil {
			return t.groups(a.text(1), m)
		}
		return Bool(false)
	})
	r.add("regexp-match-all", 2, 2, func(t *thread, a args) Value {
		var list listBuilder
		for m := range t.pattern(a).matches(t, a.text(1)) {
			if len(m) == 2 {
				list.add(t, t.piece(a.text(1)[m[0]:m[1]]))
			} else {
				list.add(t, t.groups(a.text(1), m))
			}
		}
		return list.end(Nil)
	})
	r.add("regexp-split", 2, 2, func(t *thread, a args) Value {
		var list listBuilder
		text, start := a.text(1), 0
		for m := range t.pattern(a).matches(t, text) {
			if m[1] > 0 && m[0] < len(text) {
				list.add(t, t.piece(text[start:m[0]]))
				start = m[1]
			}
		}
		list.add(t, t.piece(text[start:]))
		return list.end(Nil)
	})
	r.add("regexp-replace", 3, 3, func(t *thread, a args) Value { return t.replaceMatches(a, false) })
	r.add("regexp-replace-all", 3, 3, func(t *thread, a args) Value { return t.replaceMatches(a, true) })
}

func (t *thread) replaceMatches(a args, all bool) Value {
	p, text, template := t.pattern(a), a.text(1), a.text(2)
	result, start := textBuilder{t: t}, 0
	for m := range p.matches(t, text) {
		result.add(text[start:m[0]])
		result.expand(template, text, m)
		if start = m[1]; !all {
			break
		}
	}
	result.add(text[start:])
	return result.value()
}

// expand adds a template in which $0 to $9 stand for a match and its groups, and $$ for $.
func (b *textBuilder) expand(template, text string, m []int) {
	for {
		before, after, found := strings.Cut(template, "$")
		if b.add(before); !found {
			return
		}
		if template = strings.TrimPrefix(after, "$"); after == "" || !isDigit(after[0]) {
			b.add("$")
			continue
		}
		group := int(after[0] - '0')
		if template = after[1:]; 2*group >= len(m) {
			panic(complainf("the pattern has no group %d; write $$ for a dollar sign", group))
		}
		if m[2*group] >= 0 {
			b.add(text[m[2*group]:m[2*group+1]])
		}
	}
}
