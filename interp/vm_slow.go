package interp

// slowStep runs the current instruction in the cases that execute leaves out.
func (t *thread) slowStep() {
	pc, fp := t.pc, t.fp
	// What goes wrong is raised from a frame above this one.
	above := pc.origin.fn.size - spareSlots*slotSize
	t.fp, t.argc, t.mark = fp.shift(int64(above)), 0, t.allocated
	*t.fp.at(returnRegister) = returnSlot(pc, int64(above))
	next := pc
	switch pc.op {
	case opLoop:
		t.poll()
		next = pc.to
	case opGlobal:
		*fp.at(pc.a) = t.supply(pc)
	case opUnbox, opFreeUnbox:
		panic(failf("%s is used before its definition has run", pc.k))
	case opSetGlobal, opDefine:
		if pc.op == opSetGlobal && pc.k.cell().value == undefined {
			t.supply(pc) // only a name that has a value can be assigned
		}
		pc.k.cell().set(*fp.at(pc.b))
	case opRecapture:
		fp.at(pc.b).closure().capture(fp)
	default:
		switch result := t.runInlined(pc, fp); {
		case pc.op.branches():
			if result.Truthy() == pc.sense {
				next = pc.to
			}
		case !as[primitive](pc.origin.prim).inline.effect:
			*fp.at(pc.a) = result
		}
	}
	t.pc, t.fp = next, fp
}

// spareSlots end every frame, and hold the call that slowStep makes.
const spareSlots = 5

// runInlined calls the primitive that an instruction stands for.
func (t *thread) runInlined(pc *instr, fp frame) Value {
	p := as[primitive](pc.origin.prim)
	*t.fp.at(selfRegister), t.argc = pc.origin.prim, p.inline.operands
	a := t.fp.arguments(t.argc)
	a[0] = *fp.at(pc.b)
	switch {
	case len(a) == 1:
	case len(a) == 3:
		a[1], a[2] = *fp.at(pc.c), *fp.at(pc.a)
	case pc.op == opSetField:
		a[1] = *fp.at(pc.a)
	case pc.origin.swapped:
		a[0], a[1] = pc.k, a[0]
	case pc.op != p.inline.op:
		a[1] = pc.k
	default:
		a[1] = *fp.at(pc.c)
	}
	return t.runPrimitive(p)
}
