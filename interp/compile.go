package interp

import "slices"

// A compiler makes the code of one function.
type compiler struct {
	x       *expander
	parent  *compiler
	fn      *function
	self    *variable   // what the function is bound to, if that never changes
	free    []*variable // captured, in order
	index   map[*variable]int32
	hoisted map[*variable]register // captured, and copied to a register for a loop

	code    []instr
	origins []origin
	jumps   []jump
	sites   []pendingSite
	top     register // the first unused one
	at      position // of what is being compiled
	once    bool     // the code being compiled runs at most once, so inlining would not pay
	dead    bool     // nothing reaches the next instruction
}

// Besides a register, a value can go to one of these.
const (
	toCaller  register = -1
	toNowhere register = -2
)

// A label is the index of an instruction, once it is placed.
type label struct {
	index int
	used  bool
}

type jump struct {
	from int
	to   *label
}

// A loop is a local procedure whose calls are jumps.
type loop struct {
	lambda *node
	start  label
}

func newCompiler(x *expander, parent *compiler) *compiler {
	return &compiler{x: x, parent: parent, top: firstArgument}
}

func (c *compiler) function(lambda *node) *function {
	c.fn = &function{name: lambda.name, about: lambda.about, required: len(lambda.vars), argc: int16(len(lambda.vars)), builtin: c.x.prelude, size: c.top}
	if lambda.rest {
		c.fn.required, c.fn.argc = c.fn.required-1, -1
	}
	switch {
	case c.x.prelude:
		c.fn.name = c.x.procedure
	case c.fn.name == "":
		c.fn.name = "lambda"
	}
	if c.parent != nil {
		c.at = c.parent.at
	}
	c.code, c.origins = make([]instr, 1, 8), append(make([]origin, 0, 8), origin{fn: c.fn})
	for _, v := range lambda.vars {
		c.place(v)
	}
	c.boxAll(lambda.vars)
	c.expr(lambda.kids[0], toCaller)
	return c.link()
}

// link fixes the code's addresses.
func (c *compiler) link() *function {
	c.code = append(c.code, instr{op: opReturnK, k: Unspecified}) // so that every instruction has a next
	c.origins = append(c.origins, origin{fn: c.fn})
	fn := c.fn
	fn.code, fn.size = c.code, fn.size+spareSlots*slotSize
	fn.entry = &fn.code[0]
	for i := range fn.code {
		fn.code[i].origin = &c.origins[i]
	}
	for _, j := range c.jumps {
		fn.code[j.from].to = &fn.code[j.to.index-1]
	}
	c.linkSites()
	return fn
}

func (c *compiler) emit(i instr) *origin {
	c.x.t.charge(instrSize)
	c.code, c.origins = append(c.code, i), append(c.origins, origin{fn: c.fn, at: c.at})
	c.dead = i.op == opJump || i.op == opLoop || i.op >= opTail && i.op <= opReturnK
	return &c.origins[len(c.origins)-1]
}

func (c *compiler) emitJump(i instr, to *label) *origin {
	c.jumps, to.used = append(c.jumps, jump{len(c.code), to}), true
	return c.emit(i)
}

func (c *compiler) jump(to *label) {
	if !c.dead {
		c.emitJump(instr{op: opJump}, to)
	}
}

func (c *compiler) mark(l *label) {
	l.index, c.dead = len(c.code), c.dead && !l.used
}

func (c *compiler) temporary() register {
	c.reach(c.top + slotSize)
	return c.top - slotSize
}

// reach takes every register below top.
func (c *compiler) reach(top register) {
	if c.top = max(c.top, top); c.top > maxStackSlots*slotSize*16 {
		panic(failAt(c.at, "this procedure has too many variables"))
	}
	c.fn.size = max(c.fn.size, c.top)
}

func (c *compiler) place(v *variable) { v.owner, v.register = c, c.temporary() }

func (c *compiler) boxAll(vars []*variable) {
	for _, v := range vars {
		if v.boxed {
			c.emit(instr{op: opBox, a: v.register, b: v.register})
		}
	}
}

// locate returns a variable's register, or ^i if it is captured variable i.
func (c *compiler) locate(v *variable) register {
	if r, ok := c.hoisted[v]; ok {
		return r
	}
	switch {
	case v.owner == c:
		return v.register
	case v == c.self:
		return selfRegister
	}
	i, ok := c.index[v]
	if !ok {
		if c.index == nil {
			c.index = map[*variable]int32{}
		}
		c.x.t.charge(slotSize)
		i = int32(len(c.free))
		c.index[v], c.free = i, append(c.free, v)
	}
	return ^i
}

// home returns the register that already holds n's value, if one does, or else
// ^i if n is captured variable i.
func (c *compiler) home(n *node) (register, bool) {
	if n.kind != nodeLocal || n.variable.boxed {
		return 0, false
	}
	r := c.locate(n.variable)
	return r, r >= 0
}

// operand returns a register with n's value. The caller releases it.
func (c *compiler) operand(n *node) register {
	r, ok := c.home(n)
	if !ok {
		r = c.temporary()
		c.expr(n, r)
	}
	return r
}

// deliver sends the value in a register to dst.
func (c *compiler) deliver(r, dst register) {
	switch dst {
	case toCaller:
		c.emit(instr{op: opReturn, b: r})
	case toNowhere, r:
	default:
		c.emit(instr{op: opMove, a: dst, b: r})
	}
}

func (c *compiler) constant(v Value, dst register) {
	switch dst {
	case toCaller:
		c.emit(instr{op: opReturnK, k: v})
	case toNowhere:
	default:
		c.emit(instr{op: opConst, a: dst, k: v})
	}
}

// produce emits an instruction whose result goes to dst.
func (c *compiler) produce(i instr, dst register) *origin {
	if i.a = dst; dst < 0 {
		i.a = c.temporary()
	}
	at := len(c.origins)
	c.emit(i)
	c.deliver(i.a, dst)
	return &c.origins[at]
}

// expr compiles n so that its value goes to dst. It writes dst only after its
// last read of a variable, so dst may be a variable that n uses.
func (c *compiler) expr(n *node, dst register) {
	top, at := c.top, c.at
	if n.at.source != nil {
		c.at = n.at
	}
	switch n.kind {
	case nodeConst:
		c.constant(n.value, dst)
	case nodeLocal:
		c.local(n.variable, dst)
	case nodeGlobal:
		c.produce(instr{op: opGlobal, k: wrap(kindCell, n.cell)}, dst).locals = n.locals
	case nodeSetLocal:
		i := instr{op: opSetBox, c: c.operand(n.kids[0]), b: c.locate(n.variable)}
		if i.b < 0 {
			i.op, i.b = opSetFreeBox, ^i.b
		}
		c.emit(i)
		c.constant(Unspecified, dst)
	case nodeSetGlobal, nodeDefine:
		i := instr{op: opSetGlobal, b: c.operand(n.kids[0]), k: wrap(kindCell, n.cell)}
		if n.kind == nodeDefine {
			i.op = opDefine
		}
		c.emit(i).locals = n.locals
		c.constant(Unspecified, dst)
	case nodeIf:
		var otherwise, end label
		c.branch(n.kids[0], false, &otherwise)
		c.expr(n.kids[1], dst)
		if dst != toNowhere || n.kids[2].kind != nodeConst {
			c.jump(&end)
		}
		c.mark(&otherwise)
		c.expr(n.kids[2], dst)
		c.mark(&end)
	case nodeAnd:
		c.and(n.kids, dst)
	case nodeOr:
		c.or(n.kids, dst)
	case nodeLambda:
		c.closure(n, nil, dst)
	case nodeCall:
		c.call(n, dst)
	default:
		c.block(n.kids, dst)
	}
	c.top, c.at = top, at
}

func (c *compiler) local(v *variable, dst register) {
	switch r := c.locate(v); {
	case r >= 0 && v.boxed:
		c.produce(instr{op: opUnbox, b: r, k: v.name}, dst)
	case r >= 0:
		c.deliver(r, dst)
	case v.boxed:
		c.produce(instr{op: opFreeUnbox, b: ^r, k: v.name}, dst)
	default:
		c.produce(instr{op: opFree, b: ^r}, dst)
	}
}

func (c *compiler) and(kids []*node, dst register) {
	var failed, end label
	for _, kid := range kids[:len(kids)-1] {
		c.branch(kid, false, &failed)
	}
	c.expr(kids[len(kids)-1], dst)
	if dst != toNowhere {
		c.jump(&end)
	}
	c.mark(&failed)
	c.constant(Bool(false), dst)
	c.mark(&end)
}

func (c *compiler) or(kids []*node, dst register) {
	var end label
	for _, kid := range kids[:len(kids)-1] {
		if dst == toNowhere {
			c.branch(kid, true, &end)
			continue
		}
		var next label
		top, r := c.top, c.operand(kid)
		c.emitJump(instr{op: opTest, b: r}, &next)
		c.deliver(r, dst)
		c.jump(&end)
		c.mark(&next)
		c.top = top
	}
	c.expr(kids[len(kids)-1], dst)
	c.mark(&end)
}

// branch compiles a jump that is taken if n's truth is sense.
func (c *compiler) branch(n *node, sense bool, to *label) {
	top := c.top
	switch {
	case n.kind == nodeConst:
		if n.value.Truthy() == sense {
			c.jump(to)
		}
	case n.kind == nodeAnd || n.kind == nodeOr:
		// A false kid settles an and, and a true one an or.
		settles, settled := n.kind == nodeOr, to
		var past label
		if settles != sense {
			settled = &past
		}
		for _, kid := range n.kids[:len(n.kids)-1] {
			c.branch(kid, settles, settled)
		}
		c.branch(n.kids[len(n.kids)-1], sense, to)
		c.mark(&past)
	case !c.inlineBranch(n, sense, to):
		c.emitJump(instr{op: opTest, b: c.operand(n), sense: sense}, to)
	}
	c.top = top
}

func (c *compiler) closure(lambda *node, self *variable, dst register) *compiler {
	inner := newCompiler(c.x, c)
	inner.self = self
	fn := inner.function(lambda)
	for _, v := range inner.free {
		fn.captures = append(fn.captures, c.locate(v))
	}
	if len(fn.captures) == 0 {
		c.constant(wrap(kindClosure, &closure{fn: fn}), dst)
	} else {
		c.produce(instr{op: opClosure, k: wrap(kindCode, fn)}, dst)
	}
	return inner
}

func (c *compiler) block(steps []*node, dst register) {
	var loops []*loop
	var hoisted []*variable
	for _, step := range steps[:len(steps)-1] {
		switch step.kind {
		case nodeBind:
			c.place(step.variable)
			c.expr(step.kids[0], step.variable.register)
			c.boxAll([]*variable{step.variable})
		case nodeFix:
			c.fix(step)
		case nodeLoop:
			l, budget := &loop{lambda: step.kids[0]}, 300
			hoisted = c.hoist(l.lambda.kids, hoisted, &budget)
			for _, v := range l.lambda.vars {
				c.place(v)
			}
			step.vars[0].loop, loops = l, append(loops, l)
		default:
			c.expr(step, toNowhere)
		}
	}
	var end label
	last := steps[len(steps)-1]
	if len(loops) > 0 && last.kind == nodeCall && last.kids[0].variable != nil && last.kids[0].variable.loop == loops[0] {
		c.assign(loopTargets(loops[0]), last.kids[1:]) // and fall into it
	} else {
		c.expr(last, dst)
		if len(loops) > 0 {
			c.jump(&end)
		}
	}
	for i, l := range loops {
		if i > 0 {
			c.jump(&end)
		}
		l.start.used = true
		c.mark(&l.start)
		c.boxAll(l.lambda.vars)
		once := c.once
		c.once = false
		c.expr(l.lambda.kids[0], dst)
		c.once = once
	}
	c.mark(&end)
	for _, v := range hoisted {
		delete(c.hoisted, v)
	}
}

// hoist copies the captured variables that a loop reads to registers, and adds them to done.
func (c *compiler) hoist(nodes []*node, done []*variable, budget *int) []*variable {
	for _, n := range nodes {
		if *budget--; *budget < 0 || n.kind == nodeLambda {
			continue
		}
		if v := n.variable; n.kind == nodeLocal && v.owner != nil && !v.boxed && c.locate(v) < 0 {
			if c.hoisted == nil {
				c.hoisted = map[*variable]register{}
			}
			c.emit(instr{op: opFree, a: c.top, b: ^c.locate(v)})
			c.hoisted[v], done = c.temporary(), append(done, v)
		}
		done = c.hoist(n.kids, done, budget)
	}
	return done
}

// fix makes closures in order, then has those that need a later one capture again.
func (c *compiler) fix(n *node) {
	for _, v := range n.vars {
		c.place(v)
	}
	var early []*variable
	for i, v := range n.vars {
		inner := c.closure(n.kids[i], v, v.register)
		if slices.ContainsFunc(inner.free, func(w *variable) bool { return w.owner == c && w.register > v.register }) {
			early = append(early, v)
		}
	}
	for _, v := range early {
		c.emit(instr{op: opRecapture, b: v.register})
	}
}
