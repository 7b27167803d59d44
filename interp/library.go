package interp

import (
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A library maps the names that it exports to their cells. It is nil while its
// definition is running.
type library map[string]*cell

func importLibraries(b *body, f form) {
	for _, set := range b.x.elements(f, 1, variadic)[1:] {
		b.x.importInto(b.scope.env, form{b.x.strip(set), set.at})
	}
}

func (x *expander) importInto(env *environment, set form) {
	if name := brief(set.v); env.open && (x.t.in.hasStandardLibrary(name) || name == hostLibrary) {
		return // it is all visible already
	}
	for name, c := range x.importSet(set) {
		x.t.charge(objectSize)
		if c.home == nil && c.syntax == nil {
			env.copyIn(Symbol(name), c)
		} else {
			env.bind(Symbol(name), c)
		}
	}
}

func (x *expander) importSet(set form) library {
	x.descend(set)
	defer func() { x.depth-- }()
	parts := x.elements(set, 1, variadic)
	if len(parts) < 2 || !parts[1].v.is(KindPair) {
		return x.library(set)
	}
	from, result := x.importSet(parts[1]), library{}
	x.t.work(8 * len(from))
	take := func(name form) (string, *cell) {
		text := x.identifier(name).symbolName()
		if from[text] == nil {
			panic(failAt(name.at, "import: %s does not export %s", brief(parts[1].v), text))
		}
		return text, from[text]
	}
	switch parts[0].v {
	case Symbol("only"):
		for _, item := range parts[2:] {
			name, c := take(item)
			result[name] = c
		}
	case Symbol("except"):
		result = maps.Clone(from)
		for _, item := range parts[2:] {
			name, _ := take(item)
			delete(result, name)
		}
	case Symbol("prefix"):
		prefix := x.identifier(x.elements(set, 3, 3)[2]).symbolName()
		for name, c := range from {
			x.t.charge(len(prefix) + len(name))
			result[prefix+name] = c
		}
	case Symbol("rename"):
		kept := maps.Clone(from)
		for _, item := range parts[2:] {
			names := x.elements(item, 2, 2)
			name, c := take(names[0])
			delete(kept, name)
			result[x.identifier(names[1]).symbolName()] = c
		}
		maps.Copy(kept, result)
		result = kept
	default:
		panic(x.malformed(set))
	}
	return result
}

const hostLibrary = "(host)"

func (x *expander) libraryName(f form) string {
	for _, part := range x.elements(f, 1, 100) {
		if !isIdentifier(part.v) && !part.v.isInt() {
			panic(x.malformed(f))
		}
	}
	return f.v.elided(1000)
}

func (x *expander) library(f form) library {
	in, name := x.t.in, x.libraryName(f)
	if _, known := in.libraries[name]; !known {
		switch path := x.libraryFile(f); {
		case name == hostLibrary:
			exports := library{}
			for _, symbol := range in.hostNames {
				exports[symbol.symbolName()] = in.env.cells[symbol]
			}
			return exports
		case in.hasStandardLibrary(name):
			x.t.work(5000)
			return in.standardLibrary(name)
		case standardLibraries[name] != "":
			panic(failAt(f.at, "import: %s is not available in a sandbox", name))
		case path != "":
			x.run(x.read(x.t.readSource(path), false), newEnvironment(in, true))
		}
	}
	exports, known := in.libraries[name]
	if !known {
		panic(failAt(f.at, "import: there is no library %s", name))
	} else if exports == nil {
		panic(failAt(f.at, "import: library %s imports itself", name))
	}
	return exports
}

// libraryFile finds (a b) as a/b.sld, beside the importing file or in a folder
// above it that the name leads to.
func (x *expander) libraryFile(name form) string {
	if x.t.in.sandboxed || name.at.source == nil {
		return ""
	}
	var parts []string
	for _, part := range x.elements(name, 1, variadic) {
		text, _ := part.v.Display(255)
		parts = append(parts, text)
	}
	for root := filepath.Dir(name.at.source.name); ; root = filepath.Dir(root) {
		if path := filepath.Join(root, filepath.Join(parts...)+".sld"); exists(path) {
			return path
		}
		if !slices.Contains(parts, filepath.Base(root)) || root == filepath.Dir(root) {
			return ""
		}
	}
}

// run evaluates forms in the midst of an expansion.
func (x *expander) run(forms []form, env *environment) {
	_, err := x.t.nested(func(t *thread) Value { return t.evalAll(&expander{t: t, places: x.places}, forms, env) })
	x.t.check(err)
}

func defineLibrary(b *body, f form) {
	x, in := b.x, b.x.t.in
	parts := x.elements(f, 2, variadic)
	name := x.libraryName(parts[1])
	if in.libraries == nil {
		in.libraries = map[string]library{}
	}
	d := &libraryDefinition{x: x, env: newEnvironment(in, false)}
	in.environments, in.libraries[name] = append(in.environments, d.env), nil
	defer func() {
		if in.libraries[name] == nil {
			delete(in.libraries, name)
		}
	}()
	for _, declaration := range parts[2:] {
		d.declare(form{x.strip(declaration), declaration.at})
	}
	exports := library{}
	for _, spec := range d.exports {
		inner, outer := spec, spec
		if spec.v.is(KindPair) {
			names := x.elements(spec, 3, 3)
			inner, outer = names[1], names[2]
		}
		c := d.env.cells[x.identifier(inner)]
		if c == nil || c.syntax == nil && c.value == undefined {
			panic(failAt(inner.at, "library %s exports %s but does not define it", name, inner.v))
		}
		exports[x.identifier(outer).symbolName()] = c
	}
	in.libraries[name] = exports
}

type libraryDefinition struct {
	x       *expander
	env     *environment
	exports []form
}

func (d *libraryDefinition) declare(f form) {
	x := d.x
	x.descend(f)
	parts := x.elements(f, 1, variadic)
	var more []form
	switch head := x.identifier(parts[0]).symbolName(); head {
	case "export":
		d.exports = append(d.exports, parts[1:]...)
	case "import":
		for _, set := range parts[1:] {
			x.importInto(d.env, set)
		}
	case "begin":
		x.run(parts[1:], d.env)
	case "include", "include-ci":
		x.run(x.include(f, head == "include-ci"), d.env)
	case "include-library-declarations":
		more = x.include(f, false)
	case "cond-expand":
		more = x.condExpand(f)
	default:
		panic(x.malformed(f))
	}
	for _, declaration := range more {
		d.declare(declaration)
	}
	x.depth--
}

// features leaves out the platform in a sandbox, which runs the same everywhere.
func (in *Interp) features() []string {
	features := strings.Fields("r7rs errand exact-closed ratios ieee-float full-unicode srfi-1 srfi-8 srfi-69")
	if !in.sandboxed {
		features = append(features, runtime.GOOS, runtime.GOARCH)
	}
	return features
}

// condExpand returns the forms of the first clause whose requirement is met.
func (x *expander) condExpand(f form) []form {
	for _, clause := range x.elements(f, 1, variadic)[1:] {
		if parts := x.elements(clause, 1, variadic); x.meets(parts[0]) {
			return parts[1:]
		}
	}
	return nil
}

func (x *expander) meets(f form) bool {
	x.descend(f)
	defer func() { x.depth-- }()
	if isIdentifier(f.v) {
		name := bareName(f.v).symbolName()
		return name == "else" || slices.Contains(x.t.in.features(), name)
	}
	parts := x.elements(f, 1, variadic)
	switch bareName(x.identifier(parts[0])).symbolName() {
	case "and":
		return !slices.ContainsFunc(parts[1:], func(f form) bool { return !x.meets(f) })
	case "or":
		return slices.ContainsFunc(parts[1:], x.meets)
	case "not":
		return !x.meets(x.elements(f, 2, 2)[1])
	case "library":
		operand := x.elements(f, 2, 2)[1]
		name := x.libraryName(operand)
		return x.t.in.libraries[name] != nil || x.t.in.hasStandardLibrary(name) || name == hostLibrary || x.libraryFile(operand) != ""
	}
	panic(x.malformed(f))
}
