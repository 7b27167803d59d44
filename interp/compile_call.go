package interp

import "slices"

func (c *compiler) call(n *node, dst register) {
	operator, operands := n.kids[0], n.kids[1:]
	switch {
	case operator.kind == nodeLocal && operator.variable.loop != nil:
		c.assign(loopTargets(operator.variable.loop), operands)
		c.emitJump(instr{op: opLoop}, &operator.variable.loop.start)
	case c.inlineValue(n, dst):
	case dst == toCaller && !c.keepsFrame(operator):
		c.tailCall(operator, operands)
	default:
		c.plainCall(n, dst)
	}
}

// keepsFrame reports whether a builtin is better not called as a tail call: the
// caller's frame then gives errors their position.
func (c *compiler) keepsFrame(operator *node) bool {
	if c.x.prelude || operator.kind != nodeGlobal || !operator.cell.isBuiltin() {
		return false
	}
	f := operator.cell.value
	return f.is(kindClosure) && !tailCallers[f.closure().fn.name]
}

// tailCallers are the parts of the prelude that must not grow the stack.
var tailCallers = map[string]bool{"call-with-values": true, "force": true, "any": true, "every": true, "%guard": true}

func (c *cell) isBuiltin() bool { return c.home == nil || c.copied }

func (c *compiler) plainCall(n *node, dst register) {
	operator, operands := n.kids[0], n.kids[1:]
	base := dst
	if dst < firstArgument || dst != c.top-slotSize {
		base = c.temporary()
	}
	i := instr{op: opCall, a: base, b: c.temporary(), argc: int16(len(operands))}
	if r, ok := c.home(operator); ok {
		i.b = r
	} else if r < 0 {
		i.op, i.b = opCallFree, ^r
	} else if operator.kind != nodeGlobal {
		c.expr(operator, i.b)
	}
	tree := &siteTree{cell: operator.cell}
	for _, operand := range operands {
		r := c.temporary()
		c.expr(operand, r)
		tree.operands = append(tree.operands, &siteTree{register: r})
	}
	start := len(c.code)
	c.emitCall(i, operator)
	c.deliver(base, dst)
	if dst == toCaller {
		c.noteSite(start, tree, dst, nil, false)
	}
}

// emitCall emits i, or the op after it if the operator is a global.
func (c *compiler) emitCall(i instr, operator *node) {
	if operator.kind != nodeGlobal {
		c.emit(i)
		return
	}
	i.op, i.k = i.op+1, wrap(kindCell, operator.cell)
	c.emit(i).locals = operator.locals
}

func (c *compiler) tailCall(operator *node, operands []*node) {
	targets := make([]register, len(operands))
	for i := range targets {
		targets[i] = firstArgument + register(i)*slotSize
	}
	i := instr{op: opTail, b: selfRegister, argc: int16(len(operands))}
	if r, ok := c.home(operator); ok && !slices.Contains(targets, r) {
		i.b = r
	} else if operator.kind != nodeGlobal {
		targets, operands = append(targets, selfRegister), append(slices.Clip(operands), operator)
	}
	c.assign(targets, operands)
	c.emitCall(i, operator)
}

func loopTargets(l *loop) []register {
	targets := make([]register, len(l.lambda.vars))
	for i, v := range l.lambda.vars {
		targets[i] = v.register
	}
	return targets
}

// A transfer copies a register to another, once every new value has been computed.
type transfer struct{ from, to register }

// assign gives registers new values, as if all at once. A value goes straight to
// its register unless the old one is still needed.
func (c *compiler) assign(targets []register, values []*node) {
	top := c.top
	for _, target := range targets {
		c.reach(target + slotSize)
	}
	var moves []transfer
	var steps []int
	for i, value := range values {
		if r, ok := c.home(value); ok && r != targets[i] {
			c.x.t.work(len(moves))
			moves = append(moves, transfer{r, targets[i]})
		}
	}
	for i, value := range values {
		if _, ok := c.home(value); ok {
			continue
		}
		if c.isStep(value, targets[i]) {
			steps = append(steps, i)
			continue
		}
		budget, r := 400, targets[i]
		if c.x.t.work(len(moves)); readsFrom(moves, r) || c.reads(values[i+1:], r, &budget) {
			r = c.temporary()
			moves = append(moves, transfer{r, targets[i]})
		}
		c.expr(value, r)
	}
	for len(moves) > 0 {
		i := slices.IndexFunc(moves, func(m transfer) bool { c.x.t.work(len(moves)); return !readsFrom(moves, m.to) })
		if i < 0 { // only cycles are left
			saved := c.temporary()
			c.deliver(moves[0].from, saved)
			moves[0].from = saved
			continue
		}
		c.deliver(moves[i].from, moves[i].to)
		moves = slices.Delete(moves, i, i+1)
	}
	for _, i := range steps {
		c.expr(values[i], targets[i])
	}
	c.top = top
}

// isStep reports whether n only adds a constant to what is in r. That can wait
// until nothing needs the old value.
func (c *compiler) isStep(n *node, r register) bool {
	if in := c.inlining(n); in == nil || in.op != opAdd && in.op != opSub || len(n.kids) != 3 {
		return false
	}
	from, ok := c.home(n.kids[1])
	return ok && from == r && n.kids[2].kind == nodeConst
}

func readsFrom(moves []transfer, r register) bool {
	return slices.ContainsFunc(moves, func(m transfer) bool { return m.from == r })
}

// reads reports whether the nodes may use a register. It says yes when it has
// looked at more nodes than its budget.
func (c *compiler) reads(nodes []*node, r register, budget *int) bool {
	for _, n := range nodes {
		c.x.t.work(1)
		if *budget--; *budget < 0 || c.reads(n.kids, r, budget) {
			return true
		}
		if v := n.variable; v != nil && v.owner != nil && max(c.locate(v), selfRegister) == r {
			return true
		}
	}
	return false
}
