package interp

// A body is a sequence of definitions and expressions, local or at top level.
// All its names are declared before any of its code is expanded, so that the
// code can refer forward.
type body struct {
	x     *expander
	scope *scope
	steps []step
}

// A step is a definition or an expression that has yet to be expanded.
type step struct {
	within usage
	meaning
	expand func() *node
}

func (b *body) atTopLevel() bool { return b.scope.parent == nil }

func (b *body) scan(f form) {
	x := b.x
	x.descend(f)
	switch syn := x.syntaxOf(f, b.scope); {
	case syn != nil && syn.rules != nil:
		b.scan(x.transcribe(syn.rules, f, b.scope))
	case syn != nil && syn.rewrite != nil:
		b.scan(x.rewritten(syn, f))
	case syn != nil && syn.definer != nil:
		outer := x.within
		x.within = usage{f, syn}
		syn.definer(b, f)
		x.within = outer
	default:
		b.steps = append(b.steps, step{expand: func() *node { return x.expand(f, b.scope) }})
	}
	x.depth--
}

func (b *body) scanAll(forms []form) {
	for _, f := range forms {
		b.scan(f)
	}
}

// define declares a name, and notes how to expand its value.
func (b *body) define(name form, value func() *node) {
	x, id := b.x, b.x.identifier(name)
	s := step{within: x.within, expand: func() *node { return named(value(), bareName(id)) }}
	switch earlier := b.scope.names[id].local; {
	case b.atTopLevel():
		s.cell = b.scope.env.variable(id)
	case earlier != nil: // defining it again assigns it
		earlier.boxed = true
		s.expand = func() *node { return &node{kind: nodeSetLocal, variable: earlier, kids: []*node{value()}} }
	default:
		delete(b.scope.names, id)
		s.local = x.declare(name, b.scope)
	}
	b.steps = append(b.steps, s)
}

func defineVariable(b *body, f form) {
	x := b.x
	parts := x.elements(f, 2, variadic)
	target, forms := parts[1], parts[2:]
	switch {
	case target.v.is(KindPair):
		b.defineProcedure(target, forms, func(s *scope) *node { return x.body(forms, s) })
	case len(forms) == 0:
		b.define(target, func() *node { return constant(Unspecified) })
	case len(forms) == 1:
		b.define(target, func() *node { return x.expand(forms[0], b.scope) })
	default:
		panic(x.malformed(f))
	}
}

// defineProcedure takes (name . formals), where name may be such a form again.
func (b *body) defineProcedure(head form, forms []form, body func(*scope) *node) {
	x, name := b.x, b.x.first(head)
	lambda := func(s *scope) *node {
		x.descend(head)
		defer func() { x.depth-- }()
		n := x.lambdaWith(brief(name.v), head.rest(), s, body)
		n.about = aboutOf(head.rest(), forms)
		return n
	}
	if name.v.is(KindPair) {
		x.descend(head)
		b.defineProcedure(name, forms, lambda)
		x.depth--
		return
	}
	b.define(name, func() *node { return lambda(b.scope) })
}

func defineSyntax(b *body, f form) {
	parts := b.x.elements(f, 3, 3)
	id := b.x.identifier(parts[1])
	c := &cell{value: undefined, name: bareName(id), home: b.scope.env, syntax: b.x.transformer(parts[2], b.scope)}
	if b.atTopLevel() {
		b.scope.env.bind(id, c)
	} else {
		b.scope.bind(id, meaning{cell: c})
	}
}

// body expands the forms of a lambda or a let.
func (x *expander) body(forms []form, s *scope) *node {
	if len(forms) == 0 {
		panic(x.malformed(x.within.form))
	}
	b := &body{x: x, scope: s.child()}
	b.scanAll(forms)
	return b.finish()
}

// topLevel expands one form of a program.
func (x *expander) topLevel(f form, env *environment) *node {
	b := &body{x: x, scope: &env.top}
	b.scan(f)
	return b.finish()
}

// finish expands the steps. Neighbouring procedures are bound together. Any
// other variable that is used before its turn gets a box up front.
func (b *body) finish() *node {
	x := b.x
	values, ends := make([]*node, len(b.steps)), make([]int, len(b.steps))
	outer := x.within
	for i, s := range b.steps {
		x.within = s.within
		values[i], ends[i] = s.expand(), x.clock
	}
	x.within = outer

	var boxes, steps []*node
	start, group := -1, (*node)(nil) // the clock before this step, or before its group
	for i, s := range b.steps {
		v, value := s.local, values[i]
		isProcedure := v != nil && value.kind == nodeLambda
		if i > 0 && (!isProcedure || group == nil) {
			start = ends[i-1]
		}
		if !isProcedure {
			start, group = ends[i], nil
		}
		switch {
		case s.cell != nil:
			steps = append(steps, &node{kind: nodeDefine, cell: s.cell, kids: []*node{value}})
		case v == nil:
			steps = append(steps, value)
		case v.firstUse > 0 && v.firstUse <= start || v.boxed:
			v.boxed, group = true, nil
			boxes = append(boxes, bind(v, constant(undefined)))
			steps = append(steps, &node{kind: nodeSetLocal, variable: v, kids: []*node{value}})
		case !isProcedure:
			steps = append(steps, bind(v, value))
		default:
			if group == nil {
				group = &node{kind: nodeFix}
				steps = append(steps, group)
			}
			group.vars, group.kids = append(group.vars, v), append(group.kids, value)
		}
	}
	if n := len(b.steps); n > 0 && b.steps[n-1].local != nil {
		steps = append(steps, constant(Unspecified))
	}
	return x.block(append(boxes, steps...)...)
}
