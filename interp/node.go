package interp

// A node is an expression after expansion, with its names resolved.
type node struct {
	kind     nodeKind
	at       position
	kids     []*node
	value    Value       // of a constant
	variable *variable   // read, set or bound
	cell     *cell       // read, set or defined
	vars     []*variable // a lambda's parameters, or what a fix binds
	rest     bool        // the last parameter takes a list
	name     string      // of a lambda
	about    about       // likewise
	locals   []string    // the names around a reference to a cell with no value yet
}

type nodeKind uint8

const (
	nodeConst nodeKind = iota
	nodeLocal
	nodeGlobal
	nodeSetLocal
	nodeSetGlobal
	nodeDefine
	nodeIf
	nodeAnd
	nodeOr
	nodeLambda
	nodeCall  // the operator, then the operands
	nodeBlock // kids in order; those below bind until its end
	nodeBind  // a variable to its kid
	nodeFix   // vars to lambdas that may refer to each other
	nodeLoop  // a fix of one lambda that is only ever jumped to
)

// A variable is a local variable.
type variable struct {
	name Value
	uses int
	// boxed puts it in the heap, because it is assigned. Closures and
	// continuations copy frames, and the copies must agree.
	boxed    bool
	firstUse int // on the expander's clock; 0 until then

	owner    *compiler
	register register
	loop     *loop // if it names one
}

func constant(v Value) *node { return &node{kind: nodeConst, value: v} }

func branch(test, then, otherwise *node) *node {
	return &node{kind: nodeIf, kids: []*node{test, then, otherwise}}
}

func bind(v *variable, value *node) *node {
	return &node{kind: nodeBind, variable: v, kids: []*node{value}}
}

func call(at position, kids ...*node) *node { return &node{kind: nodeCall, at: at, kids: kids} }

// block sequences steps. If it ends by entering a local procedure that can be a
// loop, it makes it one.
func (x *expander) block(steps ...*node) *node {
	switch len(steps) {
	case 0:
		return constant(Unspecified)
	case 1:
		return steps[0]
	}
	last := steps[len(steps)-1]
	for _, fix := range steps {
		if fix.kind != nodeFix || len(fix.vars) != 1 || fix.kids[0].rest {
			continue
		}
		v, lambda := fix.vars[0], fix.kids[0]
		if !v.boxed && x.tailCalls(last, v, len(lambda.vars))+x.tailCalls(lambda.kids[0], v, len(lambda.vars)) == v.uses {
			fix.kind = nodeLoop
		}
	}
	return &node{kind: nodeBlock, kids: steps}
}

// tailCalls counts the calls of v with argc arguments in n's tail positions.
func (x *expander) tailCalls(n *node, v *variable, argc int) (count int) {
	x.t.work(1)
	switch n.kind {
	case nodeCall:
		if n.kids[0].kind == nodeLocal && n.kids[0].variable == v && len(n.kids) == argc+1 {
			return 1
		}
	case nodeIf:
		return x.tailCalls(n.kids[1], v, argc) + x.tailCalls(n.kids[2], v, argc)
	case nodeAnd, nodeOr, nodeBlock:
		for _, step := range n.kids {
			if x.t.work(1); step.kind == nodeLoop {
				count += x.tailCalls(step.kids[0].kids[0], v, argc)
			}
		}
		count += x.tailCalls(n.kids[len(n.kids)-1], v, argc)
	}
	return count
}
