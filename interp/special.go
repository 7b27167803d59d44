package interp

import (
	"slices"
	"strings"
)

func (r *registry) syntax(names string, syn syntax) {
	for name := range strings.FieldsSeq(names) {
		own := syn
		if syn.special != nil || syn.definer != nil {
			own.usage = "(" + name + " " + syn.usage + ")"
		}
		r.define(name, undefined).syntax = &own
	}
}

// splicing makes a form that stands for a sequence of others.
func splicing(usage string, forms func(*expander, form, *scope) []form) syntax {
	return syntax{
		usage:   usage,
		definer: func(b *body, f form) { b.scanAll(forms(b.x, f, b.scope)) },
		special: func(x *expander, f form, s *scope) *node { return x.sequence(forms(x, f, s), s) },
	}
}

func addSpecialForms(r *registry) {
	const bindings = "((name value) ...) body ..."
	r.syntax("quote", syntax{usage: "datum", special: func(x *expander, f form, _ *scope) *node {
		return x.quoted(x.elements(f, 2, 2)[1])
	}})
	r.syntax("quasiquote", syntax{usage: "template", special: func(x *expander, f form, s *scope) *node {
		return x.quasiquote(x.elements(f, 2, 2)[1], s, 1)
	}})
	r.syntax("lambda lambda* λ", syntax{usage: "(name ...) body ...", special: func(x *expander, f form, s *scope) *node {
		parts := x.elements(f, 3, variadic)
		return x.lambda("", parts[1], parts[2:], s)
	}})
	r.syntax("if", syntax{usage: "test then [else]", special: expandIf})
	r.syntax("set!", syntax{usage: "name value", special: expandSet})
	r.syntax("and", syntax{usage: "test ...", special: connective(nodeAnd)})
	r.syntax("or", syntax{usage: "test ...", special: connective(nodeOr)})
	r.syntax("cond", syntax{usage: "(test body ...) ... (else body ...)", special: func(x *expander, f form, s *scope) *node {
		return x.cond(x.elements(f, 1, variadic)[1:], s)
	}})
	r.syntax("let", syntax{usage: "[name] " + bindings, special: expandLet})
	r.syntax("let*", syntax{usage: bindings, special: expandLetStar})
	r.syntax("letrec letrec*", syntax{usage: bindings, special: expandLetrec})
	r.syntax("receive", syntax{usage: "(name ...) producer body ...", special: expandReceive})
	r.syntax("let-syntax", syntax{usage: "((name rules) ...) body ...", special: localSyntax(false)})
	r.syntax("letrec-syntax", syntax{usage: "((name rules) ...) body ...", special: localSyntax(true)})
	r.syntax("syntax-error", syntax{usage: `"message" form ...`, special: func(x *expander, f form, _ *scope) *node {
		message, _ := x.elements(f, 2, variadic)[1].v.Display(1000)
		panic(&condition{message: message, irritants: x.strip(f.rest().rest()), at: f.at})
	}})
	r.syntax("define define*", syntax{usage: "name value) or (define (name parameter ...) body ...", definer: defineVariable})
	r.syntax("define-syntax", syntax{usage: "name (syntax-rules (literal ...) (pattern template) ...)", definer: defineSyntax})
	r.syntax("begin", splicing("form ...", func(x *expander, f form, _ *scope) []form { return x.elements(f, 1, variadic)[1:] }))
	r.syntax("cond-expand", splicing("(requirement form ...) ...", func(x *expander, f form, _ *scope) []form { return x.condExpand(f) }))
	r.syntax("import", syntax{usage: "(scheme base) ...", definer: importLibraries})
	r.syntax("define-library", syntax{usage: "(name ...) (export name ...) (import library ...) (begin form ...)", definer: defineLibrary})
	r.syntax("else =>", syntax{usage: "a clause of cond, case or guard"})
	r.syntax("unquote unquote-splicing", syntax{usage: "a quasiquote; arguments take no commas between them"})
	r.syntax("syntax-rules ... _", syntax{usage: "(define-syntax name (syntax-rules (literal ...) (pattern template) ...))"})
	r.add("features", 0, 0, func(t *thread, _ args) Value {
		var list listBuilder
		for _, feature := range t.in.features() {
			list.add(t, Symbol(feature))
		}
		return list.end(Nil)
	})
	r.add("%receive", 3, 3, receive)
	r.add("%sort-options", 3, 3, sortOptions)
}

// sequence expands the forms of a branch. As a kindness they may define names,
// which last until the branch ends.
func (x *expander) sequence(forms []form, s *scope) *node {
	switch len(forms) {
	case 0:
		return constant(Unspecified)
	case 1:
		return x.expand(forms[0], s)
	}
	return x.body(forms, s)
}

func expandIf(x *expander, f form, s *scope) *node {
	kids := x.expandAll(x.elements(f, 3, 4)[1:], s)
	return &node{kind: nodeIf, kids: append(kids, constant(Unspecified))[:3]}
}

func expandSet(x *expander, f form, s *scope) *node {
	parts := x.elements(f, 3, 3)
	x.identifier(parts[1])
	n := x.reference(parts[1], s)
	switch {
	case n.kind == nodeLocal:
		n.kind, n.variable.boxed = nodeSetLocal, true
	case n.cell.home == nil || parts[1].v.is(KindSymbol) && n.cell.home != s.env:
		panic(failAt(n.at, "set!: %s is imported, and only its library can assign it", brief(parts[1].v)))
	default:
		n.kind = nodeSetGlobal
	}
	n.kids = []*node{x.expand(parts[2], s)}
	return n
}

func connective(kind nodeKind) func(*expander, form, *scope) *node {
	return func(x *expander, f form, s *scope) *node {
		if kids := x.expandAll(x.elements(f, 1, variadic)[1:], s); len(kids) > 0 {
			return &node{kind: kind, kids: kids}
		}
		return constant(Bool(kind == nodeAnd))
	}
}

func (x *expander) cond(clauses []form, s *scope) *node {
	if len(clauses) == 0 {
		return constant(Unspecified)
	}
	x.descend(clauses[0])
	defer func() { x.depth-- }()
	parts := x.elements(clauses[0], 1, variadic)
	if x.means(parts[0].v, s, "else") {
		if len(clauses) > 1 {
			panic(failAt(clauses[1].at, "cond: no clause may follow else"))
		}
		return x.sequence(parts[1:], s)
	}
	test := x.expand(parts[0], s)
	switch {
	case len(parts) == 1:
		return &node{kind: nodeOr, kids: []*node{test, x.cond(clauses[1:], s)}}
	case len(parts) == 3 && x.means(parts[1].v, s, "=>"):
		v := &variable{}
		pass := call(parts[2].at, x.expand(parts[2], s), x.use(v))
		return x.block(bind(v, test), branch(x.use(v), pass, x.cond(clauses[1:], s)))
	}
	return branch(test, x.sequence(parts[1:], s), x.cond(clauses[1:], s))
}

// bindings splits ((name value) ...).
func (x *expander) bindings(f form) (names, values []form) {
	for _, binding := range x.elements(f, 0, maxOperands) {
		parts := x.elements(binding, 2, 2)
		x.identifier(parts[0])
		names, values = append(names, parts[0]), append(values, parts[1])
	}
	return names, values
}

func (x *expander) declareAll(names []form, s *scope) []*variable {
	vars := make([]*variable, len(names))
	for i, name := range names {
		vars[i] = x.declare(name, s)
	}
	return vars
}

func expandLet(x *expander, f form, s *scope) *node {
	parts := x.elements(f, 3, variadic)
	if isIdentifier(parts[1].v) {
		return x.namedLet(f, parts[1], parts[2], parts[3:], s)
	}
	names, values := x.bindings(parts[1])
	inner := s.child()
	return x.let(x.declareAll(names, inner), x.expandAll(values, s), x.body(parts[2:], inner))
}

func (x *expander) namedLet(f, name, bindings form, body []form, s *scope) *node {
	names, values := x.bindings(bindings)
	operands := x.expandAll(values, s)
	around := s.child()
	v, inner := x.declare(name, around), around.child()
	lambda := &node{kind: nodeLambda, vars: x.declareAll(names, inner), kids: []*node{x.body(body, inner)}}
	lambda.about.formals = Nil
	for _, name := range slices.Backward(names) {
		lambda.about.formals = x.t.cons(name.v, lambda.about.formals)
	}
	start := call(f.at, append([]*node{x.use(v)}, operands...)...)
	if named(lambda, v.name); v.boxed {
		return x.block(bind(v, constant(undefined)), &node{kind: nodeSetLocal, variable: v, kids: []*node{lambda}}, start)
	}
	return x.block(&node{kind: nodeFix, vars: []*variable{v}, kids: []*node{lambda}}, start)
}

func expandLetStar(x *expander, f form, s *scope) *node {
	parts := x.elements(f, 3, variadic)
	names, forms := x.bindings(parts[1])
	var steps []*node
	for i, name := range names {
		value := x.expand(forms[i], s)
		s = s.child()
		v := x.declare(name, s)
		steps = append(steps, bind(v, named(value, v.name)))
	}
	return x.block(append(steps, x.body(parts[2:], s))...)
}

func expandLetrec(x *expander, f form, s *scope) *node {
	parts := x.elements(f, 3, variadic)
	names, values := x.bindings(parts[1])
	b := &body{x: x, scope: s.child()}
	for i, name := range names {
		b.define(name, func() *node { return x.expand(values[i], b.scope) })
	}
	b.steps = append(b.steps, step{within: x.within, expand: func() *node { return x.body(parts[2:], b.scope) }})
	return b.finish()
}

// expandReceive binds names to the parts of several values, with no closure.
func expandReceive(x *expander, f form, s *scope) *node {
	parts := x.elements(f, 4, variadic)
	names, rest := x.split(parts[1])
	count := constant(fixnum(len(names)))
	if rest.v != Nil {
		names = append(names, rest)
	}
	all, inner := &variable{}, s.child()
	steps := []*node{bind(all, x.callBuiltin("%receive", f.at, x.expand(parts[2], s), count, constant(Bool(rest.v != Nil))))}
	for i, v := range x.declareAll(names, inner) {
		steps = append(steps, bind(v, x.callBuiltin("vector-ref", f.at, x.use(all), constant(fixnum(i)))))
	}
	return x.block(append(steps, x.body(parts[3:], inner))...)
}

// receive takes some values, how many are wanted, and whether a list of the rest
// is too. It returns them as a vector, which no program gets to see.
func receive(t *thread, a args) Value {
	values, want, rest := a[:1], int(a[1].n), a[2].Truthy()
	if a[0].is(KindValues) {
		values = a[0].items()
	}
	switch {
	case len(values) < want || len(values) > want && !rest:
		panic(failf("got %s where %d can be received", plural(len(values), "value"), want))
	case rest:
		return t.vector(append(slices.Clone(values[:want]), t.list(values[want:], Nil)))
	case a[0].is(KindValues):
		return wrap(KindVector, as[[]Value](a[0]))
	}
	return t.vector(values)
}

func localSyntax(recursive bool) func(*expander, form, *scope) *node {
	return func(x *expander, f form, s *scope) *node {
		parts := x.elements(f, 3, variadic)
		names, specs := x.bindings(parts[1])
		inner := s.child()
		if recursive {
			s = inner
		}
		for i, name := range names {
			inner.bind(name.v, meaning{cell: &cell{name: bareName(name.v), syntax: x.transformer(specs[i], s)}})
		}
		return x.body(parts[2:], inner)
	}
}

// quasiquote expands a template that is level quasiquotes deep.
func (x *expander) quasiquote(f form, s *scope, level int) *node {
	x.descend(f)
	defer func() { x.depth-- }()
	if f.v.is(KindVector) {
		return x.callBuiltin("list->vector", f.at, x.quasiquote(form{x.t.list(f.v.items(), Nil), f.at}, s, level))
	}
	if !f.v.is(KindPair) {
		return x.quoted(f)
	}
	switch mark := x.quoteMark(f, s); {
	case mark == "unquote" && level == 1:
		return x.expand(x.first(f.rest()), s)
	case mark == "unquote-splicing" && level == 1:
		panic(failAt(f.at, ",@ belongs inside a list"))
	case mark == "quasiquote":
		level++
	case mark != "":
		level--
	}
	// Each run of plain items is one call of list, so a long template is not deep.
	var parts, run []*node
	flush := func() {
		if len(run) > 0 {
			parts, run = append(parts, x.callBuiltin("list", f.at, run...)), nil
		}
	}
	items, _ := x.split(f)
	for i, item := range items {
		if i > 0 && x.quoteMark(f, s) != "" {
			break // (a . ,b)
		}
		if level == 1 && x.quoteMark(item, s) == "unquote-splicing" {
			flush()
			parts = append(parts, x.expand(x.first(item.rest()), s))
		} else if run = append(run, x.quasiquote(item, s, level)); len(run) == 1000 {
			flush()
		}
		f = f.rest()
	}
	if f.v == Nil && parts == nil {
		return x.callBuiltin("list", f.at, run...)
	}
	if flush(); f.v != Nil {
		parts = append(parts, x.quasiquote(f, s, level))
	}
	if len(parts) > maxOperands {
		panic(x.malformed(f))
	}
	return x.callBuiltin("append", f.at, parts...)
}

// quoteMark returns the head of a form such as (unquote x), or "".
func (x *expander) quoteMark(f form, s *scope) string {
	if !f.v.is(KindPair) || !f.rest().v.is(KindPair) || f.rest().rest().v != Nil {
		return ""
	}
	for _, mark := range []string{"unquote", "unquote-splicing", "quasiquote"} {
		if head := f.v.pair().car; isIdentifier(head) && bareName(head).symbolName() == mark && x.means(head, s, mark) {
			return mark
		}
	}
	return ""
}
