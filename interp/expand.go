package interp

import (
	"fmt"
	"slices"
)

// An expander turns forms into nodes.
type expander struct {
	t *thread
	// places holds where the car of each pair stands in the source.
	places map[*pair]position
	within usage
	depth  int
	clock  int // counts uses of local variables
	// prelude is set while compiling the builtin called procedure.
	prelude   bool
	procedure string
}

const (
	maxFormDepth = 10_000
	maxOperands  = 30_000
	nodeSize     = 160
)

// A form is a datum that is code, and where it stands.
type form struct {
	v  Value
	at position
}

// A syntax is a special form or a macro.
type syntax struct {
	usage   string // how it is written, for errors
	special func(x *expander, f form, s *scope) *node
	// definer replaces special in a form that belongs in a body or at top level.
	definer func(b *body, f form)
	// rewrite is set in a macro that the host wrote in Go.
	rewrite func(operands []Value) (Value, error)

	rules      *rules
	definition Value
	size       int // of the rules, in bytes
}

// first returns the car of f, which is a pair.
func (x *expander) first(f form) form {
	if at, ok := x.places[f.v.pair()]; ok {
		f.at = at
	}
	return form{f.v.pair().car, f.at}
}

func (f form) rest() form { return form{f.v.pair().cdr, f.at} }

// split returns the forms in a list and what ends it.
func (x *expander) split(f form) (items []form, end form) {
	n, last := x.t.spine(f.v)
	if last.is(KindPair) {
		panic(failAt(f.at, "this code is a circular list"))
	}
	x.t.work(4 * n)
	items = make([]form, n)
	for i := range items {
		items[i], f = x.first(f), f.rest()
	}
	return items, f
}

// A usage is a special form that is being expanded.
type usage struct {
	form
	syntax *syntax
}

// malformed is the error for a part that the innermost special form cannot take.
func (x *expander) malformed(part form) *condition {
	return failAt(part.at, "%s: bad syntax in %s; write %s", brief(x.within.v.pair().car), brief(part.v), x.within.syntax.usage)
}

// elements returns the forms in a proper list of least to most.
func (x *expander) elements(f form, least, most int) []form {
	items, end := x.split(f)
	if end.v != Nil || len(items) < least || len(items) > most {
		panic(x.malformed(f))
	}
	return items
}

func (x *expander) identifier(f form) Value {
	if !isIdentifier(f.v) {
		panic(x.malformed(f))
	}
	return f.v
}

// descend counts a level of nesting until the caller's x.depth--.
func (x *expander) descend(f form) {
	x.t.charge(nodeSize)
	if x.depth++; x.depth > maxFormDepth {
		panic(failAt(f.at, "code is nested more than %d deep; does a macro expand for ever?", maxFormDepth))
	}
}

func (x *expander) resolve(id Value, s *scope) meaning {
	for {
		for inner := s; inner != nil; inner = inner.parent {
			if m, ok := inner.names[id]; ok {
				return m
			}
			x.t.work(1)
		}
		if !id.is(kindAlias) {
			break
		}
		if c := s.env.cells[id]; c != nil {
			return meaning{cell: c}
		}
		id, s = as[alias](id).name, as[alias](id).scope
	}
	if s.env.in != nil {
		return meaning{cell: s.env.lookup(id)}
	}
	if c := x.builtin(id.symbolName()); c != nil {
		return meaning{cell: c}
	}
	return meaning{cell: &cell{value: undefined, name: id}}
}

func (x *expander) builtin(name string) *cell {
	if x.prelude {
		return base().compile(base().cells[name])
	}
	return base().ready(name)
}

func (x *expander) callBuiltin(name string, at position, operands ...*node) *node {
	return call(at, append([]*node{{kind: nodeGlobal, cell: x.builtin(name), at: at}}, operands...)...)
}

// means reports whether v is an identifier for the top-level name, such as else.
func (x *expander) means(v Value, s *scope, name string) bool {
	if !isIdentifier(v) {
		return false
	}
	c := x.resolve(v, s).cell
	return c != nil && c.name.symbolName() == name
}

// syntaxOf returns the syntax that f is a use of, or nil.
func (x *expander) syntaxOf(f form, s *scope) *syntax {
	if !f.v.is(KindPair) || !isIdentifier(f.v.pair().car) {
		return nil
	}
	if c := x.resolve(f.v.pair().car, s).cell; c != nil {
		return c.syntax
	}
	return nil
}

func (x *expander) expand(f form, s *scope) *node {
	x.descend(f)
	n := x.expandForm(f, s)
	x.depth--
	return n
}

func (x *expander) expandForm(f form, s *scope) *node {
	switch syn := x.syntaxOf(f, s); {
	case syn == nil:
	case syn.rules != nil:
		return x.expand(x.transcribe(syn.rules, f, s), s)
	case syn.rewrite != nil:
		return x.expand(x.rewritten(syn, f), s)
	case syn.special != nil:
		return x.special(syn, f, s)
	default:
		panic(failAt(f.at, "%s is not allowed here: it belongs %s", brief(f.v.pair().car), syn.belongs()))
	}
	switch {
	case isIdentifier(f.v):
		return x.reference(f, s)
	case f.v.is(KindPair):
		return x.application(f, s)
	case f.v == Nil:
		panic(failAt(f.at, "() is not an expression; write '() for the empty list"))
	}
	return x.quoted(f)
}

func (syn *syntax) belongs() string {
	if syn.definer != nil {
		return "at top level or in a body, not inside an expression"
	}
	return "in " + syn.usage
}

func (x *expander) special(syn *syntax, f form, s *scope) *node {
	outer := x.within
	x.within = usage{f, syn}
	n := syn.special(x, f, s)
	x.within = outer
	return n
}

func (x *expander) expandAll(forms []form, s *scope) []*node {
	nodes := make([]*node, len(forms))
	for i, f := range forms {
		nodes[i] = x.expand(f, s)
	}
	return nodes
}

func (x *expander) use(v *variable) *node {
	x.clock++
	if v.uses++; v.firstUse == 0 {
		v.firstUse = x.clock
	}
	return &node{kind: nodeLocal, variable: v}
}

func (x *expander) reference(f form, s *scope) *node {
	m := x.resolve(f.v, s)
	if m.local != nil {
		n := x.use(m.local)
		n.at = f.at
		return n
	}
	if m.cell.syntax != nil {
		panic(failAt(f.at, "%s is syntax, not a value; write %s", brief(f.v), m.cell.syntax.usage))
	}
	n := &node{kind: nodeGlobal, cell: m.cell, at: f.at}
	if m.cell.value == undefined {
		n.locals = s.localNames()
	}
	return n
}

func (x *expander) application(f form, s *scope) *node {
	items, end := x.split(f)
	switch {
	case end.v != Nil:
		panic(failAt(f.at, "a call cannot have a dot: %s", brief(f.v)))
	case len(items) > maxOperands:
		panic(failAt(f.at, "a call may have at most %d operands; use apply", maxOperands))
	}
	kids := x.expandAll(items, s)
	if op := kids[0]; op.kind == nodeLambda && !op.rest && len(op.vars) == len(kids)-1 {
		return x.let(op.vars, kids[1:], op.kids[0])
	}
	return call(f.at, kids...)
}

// let binds variables at once. A box is made only after the last value has been
// computed, since re-entering that computation must make a new one.
func (x *expander) let(vars []*variable, values []*node, body *node) *node {
	var steps, boxes []*node
	for i, v := range vars {
		value := named(values[i], v.name)
		if v.boxed && slices.ContainsFunc(values[i+1:], func(n *node) bool { x.t.work(1); return n.kind != nodeConst }) {
			held := &variable{}
			v, boxes = held, append(boxes, bind(v, x.use(held)))
		}
		steps = append(steps, bind(v, value))
	}
	return x.block(slices.Concat(steps, boxes, []*node{body})...)
}

// named gives a lambda the name that it is bound to.
func named(n *node, name Value) *node {
	if n.kind == nodeLambda && n.name == "" && name.is(KindSymbol) {
		n.name = name.symbolName()
	}
	return n
}

// declare makes a local variable in s.
func (x *expander) declare(f form, s *scope) *variable {
	id := x.identifier(f)
	if _, taken := s.names[id]; taken {
		panic(failAt(f.at, "%s is bound twice", brief(id)))
	}
	x.t.charge(nodeSize)
	v := &variable{name: bareName(id)}
	s.bind(id, meaning{local: v})
	return v
}

// quoted returns the constant that f spells.
func (x *expander) quoted(f form) *node {
	v := x.strip(f)
	if x.prelude && isCompound(v) {
		panic(fmt.Sprintf("%s holds a constant that a program could change", x.procedure))
	}
	return constant(v)
}

// strip returns a datum with each alias replaced by its name.
func (x *expander) strip(f form) Value {
	found := f.v.is(kindAlias)
	x.t.eachPlace(f.v, func(place *Value) { found = found || place.is(kindAlias) })
	if !found {
		return f.v
	}
	copies := map[Value]Value{}
	var todo []Value
	replace := func(place *Value) {
		v := bareName(*place)
		if v.is(KindPair) || v.is(KindVector) {
			if _, ok := copies[v]; !ok {
				copies[v] = x.t.shallowCopy(v)
				todo = append(todo, copies[v])
			}
			v = copies[v]
		}
		*place = v
	}
	for replace(&f.v); len(todo) > 0; {
		v := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		for i := 0; child(v, i) != nil; i++ {
			x.t.work(8)
			replace(child(v, i))
		}
	}
	return f.v
}

func (t *thread) shallowCopy(v Value) Value {
	if v.is(KindPair) {
		return t.cons(v.pair().car, v.pair().cdr)
	}
	return t.vector(v.items())
}
