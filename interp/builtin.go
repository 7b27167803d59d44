package interp

import (
	"embed"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// The builtins are primitives, special forms and the prelude, which is the part
// written in Scheme. They are made once a process and never change, so a new
// interpreter has nothing to set up. Names that start with % are the prelude's
// own.

//go:embed prelude/*.scm
var preludeFiles embed.FS

// A registry collects the builtins.
type registry struct {
	cells   map[string]*cell
	env     *environment
	trusted bool // of what is being added

	compiling sync.Mutex
	unready   []*pendingDefinition // begun since compiling was locked
}

var (
	baseOnce     sync.Once
	baseRegistry *registry
)

func base() *registry {
	baseOnce.Do(func() {
		r := &registry{cells: make(map[string]*cell, 700), env: newEnvironment(nil, false)}
		for _, add := range []func(*registry){
			addSpecialForms, addControl, addEquivalence, addNumbers, addMath, addLists, addVectors, addBytevectors,
			addChars, addStrings, addStringHelpers, addRegexps, addRecords, addTables, addPorts, addInput, addOutput,
			addFormat, addJSON, addCSV, addSort,
		} {
			add(r)
		}
		for _, file := range []string{"syntax", "control", "list", "collection"} {
			r.addPrelude(file)
		}
		r.trusted = true
		addSystem(r)
		r.addPrelude("system")
		baseRegistry = r
	})
	return baseRegistry
}

// define adds a builtin. Its name is not interned, which would slow every start.
func (r *registry) define(name string, v Value) *cell {
	c := &cell{value: v, name: wrap(KindSymbol, &name), trusted: r.trusted}
	r.cells[name] = c
	return c
}

// add defines a primitive under each of the space-separated names.
func (r *registry) add(names string, least, most int, run func(*thread, args) Value) {
	r.inline(names, least, most, inlining{}, run)
}

func (r *registry) inline(names string, least, most int, inline inlining, run func(*thread, args) Value) {
	for name := range strings.FieldsSeq(names) {
		r.define(name, wrap(kindPrimitive, &primitive{name: name, min: least, max: most, run: run, inline: inline}))
	}
}

func (r *registry) control(names string, least, most int, control func(*thread, args) int) {
	for name := range strings.FieldsSeq(names) {
		r.define(name, wrap(kindControl, &primitive{name: name, min: least, max: most, control: control}))
	}
}

func (r *registry) predicate(names string, holds func(Value) bool) {
	r.add(names, 1, 1, func(_ *thread, a args) Value { return Bool(holds(a[0])) })
}

func (r *registry) kindTest(names string, kind Kind) {
	r.inline(names, 1, 1, inlining{op: opIsKind, operands: 1, c: register(kind)},
		func(_ *thread, a args) Value { return Bool(a[0].is(kind)) })
}

// A pendingDefinition is a part of the prelude, compiled when first used.
type pendingDefinition struct {
	text  string
	begun bool
	ready atomic.Bool
}

// addPrelude notes a file's definitions, each of which starts a line.
func (r *registry) addPrelude(file string) {
	text, err := preludeFiles.ReadFile("prelude/" + file + ".scm")
	if err != nil {
		panic(err)
	}
	for _, definition := range strings.Split(string(text), "\n(define")[1:] {
		name := strings.TrimLeft(strings.TrimPrefix(definition, "-syntax"), " (")
		name = name[:strings.IndexAny(name, " )\n")]
		r.define(name, undefined).pending = &pendingDefinition{text: definition}
	}
}

// ready returns a builtin that is safe to use, or nil.
func (r *registry) ready(name string) *cell {
	c := r.cells[name]
	if c == nil || c.pending == nil || c.pending.ready.Load() {
		return c
	}
	r.compiling.Lock()
	defer r.compiling.Unlock()
	r.compile(c)
	for _, p := range r.unready {
		p.ready.Store(true)
	}
	r.unready = nil
	return c
}

// compile compiles a pending definition, and through the expander those it uses.
func (r *registry) compile(c *cell) *cell {
	if c == nil || c.pending == nil || c.pending.begun {
		return c
	}
	c.pending.begun, r.unready = true, append(r.unready, c.pending)
	x := &expander{t: unmetered(), prelude: true}
	datum, _ := newReader(x.t, &input{text: "(define" + c.pending.text}).read()
	parts := x.elements(form{v: datum}, 3, variadic)
	switch target := parts[1].v; {
	case parts[0].v == Symbol("define-syntax"):
		c.syntax = x.transformer(parts[2], &r.env.top)
	case target.is(KindSymbol):
		c.value = x.expand(parts[2], &r.env.top).cell.value // another name for a builtin
	default:
		x.procedure = c.name.symbolName()
		lambda := x.lambda(x.procedure, form{v: target.pair().cdr}, parts[2:], &r.env.top)
		c.value = wrap(kindClosure, &closure{fn: newCompiler(x, nil).function(lambda)})
	}
	return c
}

func builtin(name string) Value { return base().ready(name).value }

func isHidden(name string) bool { return strings.HasPrefix(name, "%") }

func (in *Interp) sees(name string, builtin *cell) bool {
	return !isHidden(name) && (!builtin.trusted || !in.sandboxed)
}

func (in *Interp) visibleBuiltin(name string) *cell {
	if c := base().cells[name]; c == nil || !in.sees(name, c) {
		return nil
	}
	return base().ready(name)
}

func (in *Interp) builtinNames() []string {
	var names []string
	for name, c := range base().cells {
		if in.sees(name, c) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
