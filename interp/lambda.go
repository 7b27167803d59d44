package interp

import (
	"slices"
	"strings"
)

func (x *expander) lambda(name string, formals form, body []form, s *scope) *node {
	n := x.lambdaWith(name, formals, s, func(s *scope) *node { return x.body(body, s) })
	n.about = aboutOf(formals, body)
	return n
}

func (x *expander) lambdaWith(name string, formals form, s *scope, body func(*scope) *node) *node {
	items, end := x.split(formals)
	if len(items) > maxOperands {
		panic(x.malformed(formals))
	}
	required := slices.IndexFunc(items, func(f form) bool { return !isIdentifier(f.v) })
	if required < 0 {
		required = len(items)
	}
	n, inner := &node{kind: nodeLambda, name: name, at: formals.at}, s.child()
	for _, item := range items[:required] {
		n.vars = append(n.vars, x.declare(item, inner))
	}
	var steps []*node
	switch {
	case required < len(items):
		rest := &variable{}
		n.vars, n.rest = append(n.vars, rest), true
		steps = x.bindOptions(name, x.options(items[required:], end), rest, inner)
	case end.v != Nil:
		n.vars, n.rest = append(n.vars, x.declare(end, inner)), true
	}
	n.kids = []*node{x.block(append(steps, body(inner))...)}
	return n
}

// An option is a parameter after the required ones.
type option struct {
	name     form
	fallback []form // none or one
	key      Value  // a keyword, #f for an optional parameter, or #t for the rest
}

// options reads "#:optional a (b 1) #:key (c 2) #:rest r". A parameter with a
// default is optional without the marker, and "#:c (d 2)" names its own keyword.
func (x *expander) options(items []form, end form) (options []option) {
	mode, ownKey := "optional", Bool(false)
	for _, item := range items {
		if item.v.is(KindKeyword) {
			if name := item.v.symbolName(); name == "optional" || name == "key" || name == "rest" {
				mode = name
			} else {
				ownKey = item.v
			}
			continue
		}
		o := option{name: item, key: Bool(mode == "rest")}
		if item.v.is(KindPair) {
			parts := x.elements(item, 2, 2)
			o.name, o.fallback = parts[0], parts[1:]
		}
		if ownKey.Truthy() {
			o.key, ownKey = ownKey, Bool(false)
		} else if mode == "key" {
			o.key = Keyword(bareName(x.identifier(o.name)).symbolName())
		}
		options = append(options, o)
	}
	if end.v != Nil {
		options = append(options, option{name: end, key: Bool(true)})
	}
	return options
}

// bindOptions sorts the rest argument into a vector, and binds each option from it.
func (x *expander) bindOptions(name string, options []option, rest *variable, s *scope) []*node {
	if name == "" {
		name = "lambda"
	}
	keys := make([]Value, len(options))
	for i, o := range options {
		keys[i] = o.key
	}
	given := &variable{}
	steps := []*node{bind(given,
		x.callBuiltin("%sort-options", x.within.at, constant(Symbol(name)), constant(Vector(keys...)), x.use(rest)))}
	for i, o := range options {
		fallback, value := constant(Bool(false)), &variable{}
		if o.fallback != nil {
			fallback = x.expand(o.fallback[0], s)
		}
		steps = append(steps, bind(x.declare(o.name, s), x.block(
			bind(value, x.callBuiltin("vector-ref", o.name.at, x.use(given), constant(fixnum(i)))),
			branch(x.callBuiltin("eq?", o.name.at, x.use(value), constant(undefined)), fallback, x.use(value)))))
	}
	return steps
}

// sortOptions takes a procedure's name, its options' keys and its surplus
// arguments, and returns a vector with each option's argument, or undefined.
func sortOptions(t *thread, a args) Value {
	name, keys, rest := a[0].symbolName(), a[1].items(), a[2]
	given := t.slots(len(keys))
	takesKeys := slices.ContainsFunc(keys, func(key Value) bool { return key.is(KindKeyword) })
	takesRest := false
	for i, key := range keys {
		given[i] = undefined
		switch {
		case key == Bool(true):
			given[i], takesRest = rest, true
		case key.isFalse() && rest.is(KindPair) && (!takesKeys || !rest.pair().car.is(KindKeyword)):
			given[i], rest = rest.pair().car, rest.pair().cdr
		}
	}
	for rest.is(KindPair) {
		t.work(len(keys))
		key := rest.pair().car
		rest = rest.pair().cdr
		switch i := slices.Index(keys, key); {
		case key.is(KindKeyword) && i >= 0 && rest.is(KindPair):
			given[i], rest = rest.pair().car, rest.pair().cdr
		case key.is(KindKeyword) && i >= 0:
			panic(failf("%s: %s has no value after it", name, key))
		case takesRest:
		case takesKeys:
			panic(failf("%s: got %s, want one of %s", name, brief(key), keywordList(keys)))
		default:
			panic(failf("%s: got too many arguments, from %s on", name, brief(key)))
		}
	}
	return Vector(given...)
}

func keywordList(keys []Value) string {
	var names []string
	for _, key := range keys {
		if key.is(KindKeyword) {
			names = append(names, key.String())
		}
	}
	return strings.Join(names, " ")
}
