package interp

import "slices"

// rules are a macro made with syntax-rules.
type rules struct {
	scope    *scope
	literals []Value
	ellipsis Value // #f for the usual one
	clauses  []rule
}

type rule struct{ pattern, template *shape }

// A shape is a pattern or a template, taken apart once.
type shape struct {
	kind  shapeKind
	v     Value    // a datum or an identifier
	slot  int      // of a variable
	items []*shape // of a list or a vector
	tail  *shape   // of a list
	dots  int      // ellipses after it
	slots []int    // the variables within it
}

type shapeKind uint8

const (
	shapeDatum shapeKind = iota
	shapeIdentifier
	shapeVariable
	shapeAnything
	shapeList
	shapeVector
)

// A match is what a pattern variable stands for: a form, or under an ellipsis a
// match for each repeat.
type match struct {
	form
	repeats []match
	many    bool
}

// transformer reads a (syntax-rules …) form, or the name of other syntax.
func (x *expander) transformer(f form, s *scope) *syntax {
	if isIdentifier(f.v) {
		if c := x.resolve(f.v, s).cell; c != nil && c.syntax != nil {
			return c.syntax
		}
	}
	parts := x.elements(f, 2, variadic)
	if !x.means(parts[0].v, s, "syntax-rules") {
		panic(x.malformed(f))
	}
	r := &rules{scope: s, ellipsis: Bool(false)}
	if isIdentifier(parts[1].v) {
		r.ellipsis, parts = parts[1].v, x.elements(f, 3, variadic)[1:]
	}
	for _, literal := range x.elements(parts[1], 0, 1000) {
		r.literals = append(r.literals, x.identifier(literal))
	}
	syn := &syntax{rules: r, definition: f.v, usage: "it as one of its rules says"}
	for i, clause := range parts[2:] {
		sides := x.elements(clause, 2, 2)
		if !sides[0].v.is(KindPair) {
			panic(x.malformed(sides[0]))
		}
		if i == 0 {
			syn.usage = brief(sides[0].v)
		}
		p := &shapeParser{x: x, rules: r, slots: map[Value]int{}, inPattern: true}
		pattern := p.parse(sides[0].rest(), 0)
		p.inPattern = false
		r.clauses = append(r.clauses, rule{pattern, p.parse(sides[1], 0)})
		syn.size += p.size
	}
	return syn
}

type shapeParser struct {
	x *expander
	*rules
	slots     map[Value]int
	depths    []int // of each variable, in ellipses
	inPattern bool
	size      int
	escaped   bool // within (... template)
}

func (p *shapeParser) isEllipsis(v Value) bool {
	if p.escaped || !isIdentifier(v) || slices.Contains(p.literals, v) {
		return false
	}
	return v == p.ellipsis || p.ellipsis.isFalse() && bareName(v).symbolName() == "..."
}

func (p *shapeParser) parse(f form, depth int) *shape {
	p.x.descend(f)
	p.size += nodeSize
	defer func() { p.x.depth-- }()
	switch {
	case p.isEllipsis(f.v):
		panic(failAt(f.at, "syntax-rules: an ellipsis must follow what it repeats"))
	case isIdentifier(f.v):
		return p.identifier(f, depth)
	case f.v.is(KindVector):
		s := p.list(form{p.x.t.list(f.v.items(), Nil), f.at}, depth)
		s.kind = shapeVector
		return s
	case !f.v.is(KindPair):
		return &shape{v: f.v}
	case !p.inPattern && p.isEllipsis(f.v.pair().car):
		p.escaped = true
		defer func() { p.escaped = false }()
		return p.parse(p.x.elements(f, 2, 2)[1], depth)
	}
	return p.list(f, depth)
}

func (p *shapeParser) identifier(f form, depth int) *shape {
	slot, known := p.slots[f.v]
	switch {
	case p.inPattern && slices.Contains(p.literals, f.v), !p.inPattern && !known:
		return &shape{kind: shapeIdentifier, v: f.v}
	case p.inPattern && bareName(f.v).symbolName() == "_":
		return &shape{kind: shapeAnything}
	case p.inPattern && known:
		panic(failAt(f.at, "syntax-rules: %s stands twice in one pattern", brief(f.v)))
	case p.inPattern:
		slot = len(p.depths)
		p.slots[f.v], p.depths = slot, append(p.depths, depth)
	case p.depths[slot] > depth:
		panic(failAt(f.at, "syntax-rules: %s needs an ellipsis here, as in the pattern", brief(f.v)))
	}
	return &shape{kind: shapeVariable, slot: slot, slots: []int{slot}}
}

func (p *shapeParser) list(f form, depth int) *shape {
	items, end := p.x.split(f)
	s, repeats := &shape{kind: shapeList}, 0
	for i := 0; i < len(items); i++ {
		item, dots := items[i], 0
		for ; i+1 < len(items) && p.isEllipsis(items[i+1].v); i++ {
			dots++
		}
		part := p.parse(item, depth+dots)
		part.dots = dots
		if repeats += dots; p.inPattern && repeats > 1 {
			panic(failAt(item.at, "syntax-rules: a list in a pattern may have one ellipsis"))
		}
		if !p.inPattern && dots > 0 && !slices.ContainsFunc(part.slots, func(slot int) bool { return p.depths[slot] >= dots }) {
			panic(failAt(item.at, "syntax-rules: nothing in %s repeats in the pattern", brief(item.v)))
		}
		p.x.t.charge(8 * len(part.slots))
		p.size += 8 * len(part.slots)
		s.items, s.slots = append(s.items, part), append(s.slots, part.slots...)
	}
	s.tail = p.parse(end, depth)
	s.slots = append(s.slots, s.tail.slots...)
	return s
}

// A transcription is one use of a macro.
type transcription struct {
	x *expander
	*rules
	use     *scope
	at      position
	matches []match // by slot
	aliases map[Value]Value
}

// transcribe rewrites f by the first rule that matches it.
func (x *expander) transcribe(r *rules, f form, s *scope) form {
	m := &transcription{x: x, rules: r, use: s, at: f.at, aliases: map[Value]Value{}}
	for _, clause := range r.clauses {
		x.t.work(len(clause.pattern.slots) + 1)
		if m.matches = make([]match, len(clause.pattern.slots)); m.match(clause.pattern, f.rest()) {
			return m.fill(clause.template)
		}
	}
	x.within = usage{f, x.syntaxOf(f, s)}
	panic(x.malformed(f))
}

func (m *transcription) match(p *shape, f form) bool {
	m.x.t.work(2)
	switch p.kind {
	case shapeVariable:
		m.matches[p.slot] = match{form: f}
	case shapeDatum:
		return m.x.t.equal(p.v, f.v)
	case shapeIdentifier:
		return isIdentifier(f.v) && sameMeaning(m.x.resolve(f.v, m.use), m.x.resolve(p.v, m.scope))
	case shapeVector:
		return f.v.is(KindVector) && m.matchList(p, form{m.x.t.list(f.v.items(), Nil), f.at})
	case shapeList:
		return m.matchList(p, f)
	}
	return true
}

// sameMeaning takes top-level variables of one name to be the same, since each
// environment has its own copy of a builtin and its own cell for an unbound name.
func sameMeaning(a, b meaning) bool {
	return a == b || a.cell != nil && b.cell != nil && a.cell.name.symbolName() == b.cell.name.symbolName()
}

func (m *transcription) matchList(p *shape, f form) bool {
	for i, item := range p.items {
		if item.dots == 0 {
			if !f.v.is(KindPair) || !m.match(item, m.x.first(f)) {
				return false
			}
			f = f.rest()
			continue
		}
		n, end := m.x.t.spine(f.v)
		if n -= len(p.items) - i - 1; n < 0 || end.is(KindPair) {
			return false
		}
		repeats := make([][]match, len(item.slots))
		for ; n > 0; n, f = n-1, f.rest() {
			if !m.match(item, m.x.first(f)) {
				return false
			}
			for j, slot := range item.slots {
				m.x.t.work(2)
				repeats[j] = append(repeats[j], m.matches[slot])
			}
		}
		for j, slot := range item.slots {
			m.matches[slot] = match{repeats: repeats[j], many: true}
		}
	}
	return m.match(p.tail, f)
}

func (m *transcription) fill(s *shape) form {
	x := m.x
	switch s.kind {
	case shapeVariable:
		return m.matches[s.slot].form
	case shapeIdentifier:
		if _, ok := m.aliases[s.v]; !ok {
			x.t.charge(pairSize)
			m.aliases[s.v] = wrap(kindAlias, &alias{s.v, m.scope})
		}
		return form{m.aliases[s.v], m.at}
	case shapeDatum:
		return form{s.v, m.at}
	}
	var items []form
	for _, item := range s.items {
		items = m.repeat(items, item, item.dots)
	}
	list := m.fill(s.tail).v
	for _, item := range slices.Backward(items) {
		if list = x.t.cons(item.v, list); item.at != m.at && x.places != nil {
			x.places[list.pair()] = item.at
		}
	}
	if s.kind == shapeVector {
		list = x.t.vector(firstItems(list, len(items)))
	}
	return form{list, m.at}
}

// repeat adds to items what s gives under so many ellipses.
func (m *transcription) repeat(items []form, s *shape, dots int) []form {
	m.x.t.charge(pairSize)
	if dots == 0 {
		return append(items, m.fill(s))
	}
	outer, n := slices.Clone(m.matches), -1
	for _, slot := range s.slots {
		if outer[slot].many && (n < 0 || len(outer[slot].repeats) < n) {
			n = len(outer[slot].repeats)
		}
	}
	m.x.t.work(len(outer))
	for i := range n {
		for _, slot := range s.slots {
			if m.x.t.work(1); outer[slot].many {
				m.matches[slot] = outer[slot].repeats[i]
			}
		}
		items = m.repeat(items, s, dots-1)
	}
	copy(m.matches, outer)
	return items
}
