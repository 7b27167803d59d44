package interp

// inlining returns how a call can be done by instructions, or nil.
func (c *compiler) inlining(n *node) *inlining {
	if c.once || n.kind != nodeCall || n.kids[0].kind != nodeGlobal || !n.kids[0].cell.value.is(kindPrimitive) {
		return nil
	}
	in, argc := &as[primitive](n.kids[0].cell.value).inline, len(n.kids)-1
	if in.op == opMove || argc != in.operands && (!in.chains || argc < in.operands) {
		return nil
	}
	return in
}

// A primitiveCall is an inlined call whose operands have been computed.
type primitiveCall struct {
	*inlining
	prim Value // kept, since the cell may change
	tree *siteTree
	at   position
}

// operands computes those of an inlined call, leaving a constant where the
// instruction can hold it.
func (c *compiler) operands(n *node, in *inlining) primitiveCall {
	p := primitiveCall{in, n.kids[0].cell.value, &siteTree{cell: n.kids[0].cell}, n.at}
	for i, operand := range n.kids[1:] {
		mirrors := i == 0 && in.mirrors && n.kids[2].kind != nodeConst
		if operand.kind == nodeConst && in.constant && (i > 0 || mirrors) {
			p.tree.operands = append(p.tree.operands, &siteTree{constant: true, value: operand.value})
		} else {
			p.tree.operands = append(p.tree.operands, &siteTree{register: c.operand(operand)})
		}
	}
	return p
}

// instruction makes the instruction for the operands, all but its destination.
func (p primitiveCall) instruction(operands []*siteTree) (i instr, swapped bool) {
	i = instr{op: p.op, accepts: p.accepts, b: operands[0].register, c: p.c, k: p.k}
	switch {
	case len(operands) == 1:
	case p.op == opSetField:
		i.a = operands[1].register
	case len(operands) == 3:
		i.c, i.a = operands[1].register, operands[2].register
	case operands[0].constant:
		i.op, i.accepts, i.b, i.k, swapped = p.op+1, p.accepts.mirrored(), operands[1].register, operands[0].value, true
	case operands[1].constant:
		i.op, i.k = p.op+1, operands[1].value
	default:
		i.c = operands[1].register
	}
	return i, swapped
}

func (p primitiveCall) describe(o *origin, swapped bool) {
	o.prim, o.swapped = p.prim, swapped
	if p.at.source != nil {
		o.at = p.at
	}
}

func (c *compiler) test(p primitiveCall, sense bool, to *label) {
	i, swapped := p.instruction(p.tree.operands)
	i.sense = sense
	p.describe(c.emitJump(i, to), swapped)
}

func (c *compiler) inlineValue(n *node, dst register) bool {
	in := c.inlining(n)
	if in == nil {
		return false
	}
	p := c.operands(n, in)
	start, operands := len(c.code), p.tree.operands
	switch {
	case in.op.branches():
		var failed, end label
		c.test(p, false, &failed)
		c.constant(Bool(true), dst)
		c.jump(&end)
		c.mark(&failed)
		c.constant(Bool(false), dst)
		c.mark(&end)
	case in.effect:
		i, _ := p.instruction(operands)
		p.describe(c.emit(i), false)
		c.constant(Unspecified, dst)
	default:
		sofar := operands[:in.operands]
		for _, next := range operands[in.operands:] {
			i, swapped := p.instruction(sofar)
			sofar = []*siteTree{{register: c.temporary()}, next}
			p.describe(c.produce(i, sofar[0].register), swapped)
		}
		i, swapped := p.instruction(sofar)
		p.describe(c.produce(i, dst), swapped)
	}
	c.noteSite(start, p.tree, dst, nil, false)
	return true
}

func (c *compiler) inlineBranch(n *node, sense bool, to *label) bool {
	in := c.inlining(n)
	if in == nil || !in.op.branches() {
		return false
	}
	var tree *siteTree
	if inner := c.inlining(n.kids[1]); in.op == opNot && inner != nil && inner.op.branches() {
		p := c.operands(n.kids[1], inner)
		c.test(p, !sense, to)
		tree = &siteTree{cell: n.kids[0].cell, operands: []*siteTree{p.tree}}
	} else {
		p := c.operands(n, in)
		c.test(p, sense, to)
		tree = p.tree
	}
	c.noteSite(len(c.code)-1, tree, toNowhere, to, sense)
	return true
}
