package interp

import "weak"

// A site is a stretch of code that assumes what some cells hold. When one of
// them changes, the site's first instruction becomes a jump to ordinary calls.
// No frame can be waiting in the middle of a site, so that is always safe.
type site struct {
	tree        *siteTree
	start, last *instr
	top         register // the first that is free at the site
	dst         register
	target      *instr // of a branch
	sense       bool
	reverted    bool
}

// A siteTree is a call of a cell, or an operand that is ready.
type siteTree struct {
	cell     *cell
	operands []*siteTree
	register register
	constant bool
	value    Value
}

type pendingSite struct {
	*site
	startIndex, nextIndex int
	to                    *label
}

func (c *compiler) noteSite(start int, tree *siteTree, dst register, to *label, sense bool) {
	if c.x.prelude {
		return // the builtins' own cells never change
	}
	c.fn.size = max(c.fn.size, c.top+tree.slots()*slotSize)
	c.sites = append(c.sites, pendingSite{&site{tree: tree, top: c.top, dst: dst, sense: sense}, start, len(c.code), to})
}

// slots is how many the calls need.
func (tree *siteTree) slots() register {
	if tree.cell == nil {
		return 1
	}
	n := register(2)
	for _, operand := range tree.operands {
		n += operand.slots()
	}
	return n
}

func (c *compiler) linkSites() {
	if len(c.sites) == 0 {
		return
	}
	fn, pointer := c.fn, weak.Make(c.fn)
	for _, p := range c.sites {
		p.start, p.last = &fn.code[p.startIndex], &fn.code[p.nextIndex-1]
		if p.to != nil {
			p.target = &fn.code[p.to.index-1]
		}
		fn.sites = append(fn.sites, p.site)
		for cell := range p.tree.cells {
			if cell.home != nil {
				cell.addReliant(pointer)
			}
		}
	}
}

// cells yields those that the tree calls. Only a not holds a call within it.
func (tree *siteTree) cells(yield func(*cell) bool) {
	if yield(tree.cell) && len(tree.operands) == 1 && tree.operands[0].cell != nil {
		yield(tree.operands[0].cell)
	}
}

func (fn *function) revertSites(changed *cell) {
	for _, s := range fn.sites {
		for cell := range s.tree.cells {
			if cell == changed && !s.reverted {
				s.revert()
			}
		}
	}
}

func (s *site) revert() {
	code := s.tree.calls(make([]instr, 1), s.top)
	switch {
	case s.target != nil:
		code = append(code, instr{op: opTest, b: s.top, sense: s.sense, to: s.target})
	case s.dst == toCaller:
		call := code[len(code)-1]
		code = code[:len(code)-1]
		for r := firstArgument; r < firstArgument+register(call.argc)*slotSize; r += slotSize {
			code = append(code, instr{op: opMove, a: r, b: s.top + r})
		}
		call.op = opTailGlobal
		code = append(code, call)
	case s.dst != toNowhere:
		code = append(code, instr{op: opMove, a: s.dst, b: s.top})
	}
	code = append(code, instr{op: opJump, to: s.last})
	for i := range code {
		code[i].origin = s.start.origin
	}
	*s.start, s.reverted = instr{op: opJump, to: &code[0], origin: s.start.origin}, true
}

// calls adds the code that leaves the tree's value in base.
func (tree *siteTree) calls(code []instr, base register) []instr {
	switch {
	case tree.constant:
		return append(code, instr{op: opConst, a: base, k: tree.value})
	case tree.cell == nil:
		return append(code, instr{op: opMove, a: base, b: tree.register})
	}
	for i, operand := range tree.operands {
		code = operand.calls(code, base+firstArgument+register(i)*slotSize)
	}
	return append(code, instr{op: opCallGlobal, a: base, argc: int16(len(tree.operands)), k: wrap(kindCell, tree.cell)})
}
