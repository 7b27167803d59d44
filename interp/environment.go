package interp

import (
	"slices"
	"weak"
)

// A cell is what a name means at top level: a variable, or syntax.
type cell struct {
	value Value
	plain bool // defined, and not inlined anywhere: an assignment is only a store
	name  Value
	// home is where it was defined. It is nil for a builtin, which all
	// interpreters share and nothing changes.
	home    *environment
	syntax  *syntax
	reliant []weak.Pointer[function] // code that assumes the value stays what it is
	trusted bool                     // a builtin that sandboxes lack
	copied  bool                     // an environment's own copy of a builtin, still unchanged
	pending *pendingDefinition
}

func (c *cell) set(v Value) {
	for _, pointer := range c.reliant {
		if fn := pointer.Value(); fn != nil {
			fn.revertSites(c)
		}
	}
	c.value, c.plain, c.reliant, c.copied = v, true, nil, false
}

// addReliant holds code weakly, or every eval would leak.
func (c *cell) addReliant(fn weak.Pointer[function]) {
	n := len(c.reliant)
	if n > 0 && c.reliant[n-1] == fn {
		return
	}
	if n == cap(c.reliant) {
		live := slices.DeleteFunc(c.reliant, func(p weak.Pointer[function]) bool { return p.Value() == nil })
		c.reliant = slices.Grow(live, len(live))
	}
	c.reliant, c.plain = append(c.reliant, fn), false
}

// An environment is a top level: an interpreter's own, or a library's.
type environment struct {
	in    *Interp         // nil for the builtins' own
	cells map[Value]*cell // by symbol, or by alias if a macro made the definition
	// open makes the builtins visible without import. A variable is copied in
	// when first mentioned, so that a later definition reaches earlier code.
	open bool
	top  scope
}

func newEnvironment(in *Interp, open bool) *environment {
	env := &environment{in: in, open: open}
	env.top.env = env
	return env
}

func (env *environment) value() Value { return wrap(kindEnvironment, env) }

func (env *environment) bind(name Value, c *cell) *cell {
	if env.cells == nil {
		env.cells = map[Value]*cell{}
	}
	env.cells[name] = c
	return c
}

// find returns the cell for a symbol, or nil, and changes nothing.
func (env *environment) find(name Value) *cell {
	if c := env.cells[name]; c != nil || !env.open {
		return c
	}
	return env.in.visibleBuiltin(name.symbolName())
}

// lookup returns the cell that code should use for a symbol.
func (env *environment) lookup(name Value) *cell {
	c := env.find(name)
	switch {
	case c == nil:
		return env.bind(name, &cell{value: undefined, name: name, home: env})
	case c.home == nil && c.syntax == nil:
		return env.copyIn(name, c)
	}
	return c
}

func (env *environment) copyIn(name Value, builtin *cell) *cell {
	return env.bind(name, &cell{value: builtin.value, name: Symbol(builtin.name.symbolName()), home: env, copied: true})
}

// variable returns the cell that a definition of the identifier fills.
func (env *environment) variable(id Value) *cell {
	c := env.cells[id]
	if c == nil && id.is(KindSymbol) {
		c = env.lookup(id)
	}
	if c == nil || c.home != env || c.syntax != nil {
		c = env.bind(id, &cell{value: undefined, name: bareName(id), home: env})
	}
	return c
}

// names lists what is bound: the environment's own names, then the builtins.
func (env *environment) names() []string {
	var own, builtins []string
	for name, c := range env.cells {
		if name.is(KindSymbol) && (c.syntax != nil || c.value != undefined) {
			own = append(own, name.symbolName())
		}
	}
	slices.Sort(own)
	if env.open {
		builtins = env.in.builtinNames()
	}
	return append(own, builtins...)
}

// A scope is what the names in one region of code mean.
type scope struct {
	parent *scope // nil at top level
	env    *environment
	names  map[Value]meaning
}

// A meaning is a local variable or a cell; local syntax has a cell too.
type meaning struct {
	local *variable
	cell  *cell
}

func (s *scope) child() *scope { return &scope{parent: s, env: s.env} }

func (s *scope) bind(id Value, m meaning) {
	if s.names == nil {
		s.names = map[Value]meaning{}
	}
	s.names[id] = m
}

// localNames returns some of the nearest, for "did you mean".
func (s *scope) localNames() (names []string) {
	const most = 32
	for i := 0; s != nil && i < most && len(names)+len(s.names) <= most; s, i = s.parent, i+1 {
		start := len(names)
		for id := range s.names {
			if id.is(KindSymbol) {
				names = append(names, id.symbolName())
			}
		}
		slices.Sort(names[start:])
	}
	return names
}

// An alias is an identifier that a macro inserted. It differs from every other
// identifier, and unless the expansion binds it, it means what its name meant
// where the macro was defined. That is all there is to hygiene.
type alias struct {
	name  Value
	scope *scope
}

func isIdentifier(v Value) bool { return v.is(KindSymbol) || v.is(kindAlias) }

func bareName(id Value) Value {
	for id.is(kindAlias) {
		id = as[alias](id).name
	}
	return id
}
