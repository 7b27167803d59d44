package interp

import "math/bits"

// execute runs instructions until the stack is empty. Errors leave it by panic.
//
// It handles only the common case of each instruction. Keep it below the size
// at which the Go compiler stops inlining into a function (-gcflags=-m=2 says
// "considered 'big'").
func (t *thread) execute() { //nolint:gocyclo,funlen,maintidx // one switch is what makes it fast
	pc, fp := t.pc, t.fp
	for {
		var (
			y     *Value // the second operand
			f     Value  // the procedure to call, or the value to return
			holds bool   // a branch's test
		)
		switch pc.op {
		case opMove:
			*fp.at(pc.a) = *fp.at(pc.b)
		case opConst:
			*fp.at(pc.a) = pc.k
		case opFree:
			*fp.at(pc.a) = fp.at(selfRegister).closure().free[pc.b]
		case opGlobal:
			f = pc.k.cell().value
			goto defined
		case opUnbox:
			f = *fp.at(pc.b).boxed()
			goto defined
		case opFreeUnbox:
			f = *fp.at(selfRegister).closure().free[pc.b].boxed()
			goto defined
		case opSetGlobal:
			c := pc.k.cell()
			if !c.plain {
				goto slow
			}
			c.value = *fp.at(pc.b)
		case opSetBox:
			*fp.at(pc.b).boxed() = *fp.at(pc.c)
		case opJump:
			pc = pc.to
			continue
		case opLoop:
			if t.fuel--; t.fuel < 0 {
				goto slow
			}
			pc = pc.to
			continue
		case opTest:
			holds = !fp.at(pc.b).isFalse()
			goto branch
		case opCall:
			f = *fp.at(pc.b)
			goto call
		case opCallGlobal:
			f = pc.k.cell().value
			goto call
		case opTail:
			f = *fp.at(pc.b)
			goto enter
		case opTailGlobal:
			f = pc.k.cell().value
			goto enter
		case opReturn:
			f = *fp.at(pc.b)
			goto leave
		case opReturnK:
			f = pc.k
			goto leave
		case opUnderflow:
			if !t.underflow() {
				return
			}
			pc, fp = t.pc, t.fp
			continue
		case opCons, opBox, opClosure:
			t.fp, t.pc = fp, pc
			t.allocate(pc, fp)
			pc, fp = t.pc, t.fp
		case opAdd:
			y = fp.at(pc.c)
			goto add
		case opAddK:
			y = &pc.k
			goto add
		case opSub:
			y = fp.at(pc.c)
			goto subtract
		case opSubK:
			y = &pc.k
			goto subtract
		case opMul:
			y = fp.at(pc.c)
			goto multiply
		case opMulK:
			y = &pc.k
			goto multiply
		case opDiv:
			y = fp.at(pc.c)
			goto divide
		case opDivK:
			y = &pc.k
			goto divide
		case opQuotient:
			y = fp.at(pc.c)
			goto quotient
		case opQuotientK:
			y = &pc.k
			goto quotient
		case opRemainder, opModulo:
			y = fp.at(pc.c)
			goto remainder
		case opRemainderK, opModuloK:
			y = &pc.k
			goto remainder
		case opCar:
			x := fp.at(pc.b)
			if !x.is(KindPair) {
				goto slow
			}
			*fp.at(pc.a) = x.pair().car
		case opCdr:
			x := fp.at(pc.b)
			if !x.is(KindPair) {
				goto slow
			}
			*fp.at(pc.a) = x.pair().cdr
		case opCadr:
			x := fp.at(pc.b)
			if !x.is(KindPair) || !x.pair().cdr.is(KindPair) {
				goto slow
			}
			*fp.at(pc.a) = x.pair().cdr.pair().car
		case opCddr:
			x := fp.at(pc.b)
			if !x.is(KindPair) || !x.pair().cdr.is(KindPair) {
				goto slow
			}
			*fp.at(pc.a) = x.pair().cdr.pair().cdr
		case opSetCar:
			x := fp.at(pc.b)
			if !x.is(KindPair) {
				goto slow
			}
			x.pair().car = *fp.at(pc.c)
		case opSetCdr:
			x := fp.at(pc.b)
			if !x.is(KindPair) {
				goto slow
			}
			x.pair().cdr = *fp.at(pc.c)
		case opVectorRef:
			y = fp.at(pc.c)
			goto index
		case opVectorRefK:
			y = &pc.k
			goto index
		case opVectorSet:
			x, i := fp.at(pc.b), fp.at(pc.c)
			if !x.is(KindVector) || !i.isInt() || uint64(i.n) >= uint64(len(x.items())) {
				goto slow
			}
			x.items()[i.n] = *fp.at(pc.a)
		case opVectorLength:
			x := fp.at(pc.b)
			if !x.is(KindVector) {
				goto slow
			}
			*fp.at(pc.a) = fixnum(len(x.items()))
		case opStringRef:
			x, i := fp.at(pc.b), fp.at(pc.c)
			if !x.is(KindString) || !i.isInt() {
				goto slow
			}
			c := x.str().quickChar(i.n)
			if c < 0 {
				goto slow
			}
			*fp.at(pc.a) = Char(c)
		case opByteRef:
			x, i := fp.at(pc.b), fp.at(pc.c)
			if !x.is(KindBytevector) || !i.isInt() || uint64(i.n) >= uint64(len(x.bytes())) {
				goto slow
			}
			*fp.at(pc.a) = Int(int64(x.bytes()[i.n]))
		case opField:
			x := fp.at(pc.b)
			if !x.isRecordOf(pc.k) {
				goto slow
			}
			*fp.at(pc.a) = x.record().fields[pc.c]
		case opSetField:
			x := fp.at(pc.b)
			if !x.isRecordOf(pc.k) {
				goto slow
			}
			x.record().fields[pc.c] = *fp.at(pc.a)
		case opLess:
			y = fp.at(pc.c)
			goto less
		case opLessK:
			y = &pc.k
			goto less
		case opGreater:
			y = fp.at(pc.c)
			goto greater
		case opGreaterK:
			y = &pc.k
			goto greater
		case opLessEqual:
			y = fp.at(pc.c)
			goto lessEqual
		case opLessEqualK:
			y = &pc.k
			goto lessEqual
		case opGreaterEqual:
			y = fp.at(pc.c)
			goto greaterEqual
		case opGreaterEqualK:
			y = &pc.k
			goto greaterEqual
		case opNumberEqual:
			y = fp.at(pc.c)
			goto numberEqual
		case opNumberEqualK:
			y = &pc.k
			goto numberEqual
		case opEqv:
			y = fp.at(pc.c)
			goto same
		case opEqvK:
			y = &pc.k
			goto same
		case opCharEqual:
			y = fp.at(pc.c)
			goto charEqual
		case opCharEqualK:
			y = &pc.k
			goto charEqual
		case opZero:
			x := fp.at(pc.b)
			if !x.isInt() {
				goto slow
			}
			holds = x.n == 0
			goto branch
		case opNot:
			holds = fp.at(pc.b).isFalse()
			goto branch
		case opIsKind:
			holds = fp.at(pc.b).is(Kind(pc.c))
			goto branch
		case opIsRecord:
			holds = fp.at(pc.b).isRecordOf(pc.k)
			goto branch
		default:
			goto slow
		}
		pc = pc.next()
		continue

	defined:
		if f.is(kindUndefined) {
			goto slow
		}
		*fp.at(pc.a) = f
		pc = pc.next()
		continue

	call:
		fp = fp.shift(int64(pc.a))
		*fp.at(returnRegister) = returnSlot(pc, int64(pc.a))
	enter:
		*fp.at(selfRegister) = f
		t.fuel--
		if f.is(kindClosure) {
			if fn := f.closure().fn; fn.argc == pc.argc && t.fuel >= 0 && fp.address()+uintptr(fn.size) < t.stackEnd {
				pc = fn.entry
				continue
			}
		}
		t.pc, t.fp, t.argc = pc, fp, int(pc.argc)
		if !f.is(kindPrimitive) || t.fuel < 0 {
			t.dispatch()
			pc, fp = t.pc, t.fp
			continue
		}
		f = t.runPrimitive(as[primitive](f))
		fp = t.fp
	leave:
		{
			slot := fp.at(returnRegister)
			pc, fp = slot.caller().next(), fp.shift(-slot.n)
			*slot = f
		}
		continue

	add:
		if x := fp.at(pc.b); x.isInt() && y.isInt() {
			sum := x.n + y.n
			if (sum^x.n)&(sum^y.n) < 0 {
				goto slow
			}
			*fp.at(pc.a) = Int(sum)
		} else if x.isFloat() && y.isFloat() {
			*fp.at(pc.a) = flonum(x.flonum() + y.flonum())
		} else {
			goto slow
		}
		pc = pc.next()
		continue

	subtract:
		if x := fp.at(pc.b); x.isInt() && y.isInt() {
			difference := x.n - y.n
			if (difference^x.n)&(x.n^y.n) < 0 {
				goto slow
			}
			*fp.at(pc.a) = Int(difference)
		} else if x.isFloat() && y.isFloat() {
			*fp.at(pc.a) = flonum(x.flonum() - y.flonum())
		} else {
			goto slow
		}
		pc = pc.next()
		continue

	multiply:
		if x := fp.at(pc.b); x.isInt() && y.isInt() {
			product, fits := multiplyInts(x.n, y.n)
			if !fits {
				goto slow
			}
			*fp.at(pc.a) = Int(product)
		} else if x.isFloat() && y.isFloat() {
			*fp.at(pc.a) = flonum(x.flonum() * y.flonum())
		} else {
			goto slow
		}
		pc = pc.next()
		continue

	divide:
		if x := fp.at(pc.b); x.isFloat() && y.isFloat() {
			*fp.at(pc.a) = flonum(x.flonum() / y.flonum())
			pc = pc.next()
			continue
		}
		goto slow

	quotient:
		if x := fp.at(pc.b); x.isInt() && y.isInt() && y.n > 0 {
			*fp.at(pc.a) = Int(x.n / y.n)
			pc = pc.next()
			continue
		}
		goto slow

	remainder: // which is the modulo too, when nothing is negative
		if x := fp.at(pc.b); x.isInt() && y.isInt() && x.n >= 0 && y.n > 0 {
			*fp.at(pc.a) = Int(int64(uint64(x.n) % uint64(y.n)))
			pc = pc.next()
			continue
		}
		goto slow

	index:
		if x := fp.at(pc.b); x.is(KindVector) && y.isInt() && uint64(y.n) < uint64(len(x.items())) {
			*fp.at(pc.a) = x.items()[y.n]
			pc = pc.next()
			continue
		}
		goto slow

	less:
		if x := fp.at(pc.b); x.isInt() && y.isInt() {
			holds = x.n < y.n
		} else if x.isFloat() && y.isFloat() {
			holds = x.flonum() < y.flonum()
		} else {
			goto slow
		}
		goto branch

	greater:
		if x := fp.at(pc.b); x.isInt() && y.isInt() {
			holds = x.n > y.n
		} else if x.isFloat() && y.isFloat() {
			holds = x.flonum() > y.flonum()
		} else {
			goto slow
		}
		goto branch

	lessEqual:
		if x := fp.at(pc.b); x.isInt() && y.isInt() {
			holds = x.n <= y.n
		} else if x.isFloat() && y.isFloat() {
			holds = x.flonum() <= y.flonum()
		} else {
			goto slow
		}
		goto branch

	greaterEqual:
		if x := fp.at(pc.b); x.isInt() && y.isInt() {
			holds = x.n >= y.n
		} else if x.isFloat() && y.isFloat() {
			holds = x.flonum() >= y.flonum()
		} else {
			goto slow
		}
		goto branch

	numberEqual:
		if x := fp.at(pc.b); x.isInt() && y.isInt() {
			holds = x.n == y.n
		} else if x.isFloat() && y.isFloat() {
			holds = x.flonum() == y.flonum()
		} else {
			goto slow
		}
		goto branch

	charEqual:
		if x := fp.at(pc.b); x.isChar() && y.isChar() {
			holds = x.n == y.n
			goto branch
		}
		goto slow

	same:
		holds = *fp.at(pc.b) == *y
		if !holds && (y.is(KindBig) || y.is(KindRatio) || y.isFloat()) {
			goto slow
		}
	branch:
		if holds == pc.sense {
			pc = pc.to
		} else {
			pc = pc.next()
		}
		continue

	slow:
		t.pc, t.fp = pc, fp
		t.slowStep()
		pc, fp = t.pc, t.fp
	}
}

func multiplyInts(x, y int64) (product int64, fits bool) {
	high, low := bits.Mul64(uint64(x), uint64(y))
	return int64(low), int64(high)-x>>63&y-y>>63&x == int64(low)>>63
}

// allocate runs the instructions that make an object. They only count their
// bytes; the next poll looks at the total.
func (t *thread) allocate(pc *instr, fp frame) {
	switch pc.op {
	case opCons:
		t.allocated += pairSize
		*fp.at(pc.a) = Cons(*fp.at(pc.b), *fp.at(pc.c))
	case opBox:
		t.allocated += slotSize
		box := *fp.at(pc.b)
		*fp.at(pc.a) = wrap(kindBox, &box)
	default:
		fn := as[function](pc.k)
		t.allocated += closureSize + slotSize*int64(len(fn.captures))
		*fp.at(pc.a) = newClosure(fn, fp)
	}
	t.fuel--
}

// slowStep runs the current instruction in the cases that execute leaves out.
func (t *thread) slowStep() {
	pc, fp := t.pc, t.fp
	// What goes wrong is raised from a frame above this one.
	above := pc.origin.fn.size - spareSlots*slotSize
	t.fp, t.argc, t.mark = fp.shift(int64(above)), 0, t.allocated
	*t.fp.at(returnRegister) = returnSlot(pc, int64(above))
	next := pc.next()
	switch pc.op {
	case opLoop:
		t.poll()
		next = pc.to
	case opGlobal:
		panic(t.unbound(pc))
	case opUnbox, opFreeUnbox:
		panic(failf("%s is used before its definition has run", pc.k))
	case opSetGlobal, opDefine:
		if pc.op == opSetGlobal && pc.k.cell().value == undefined {
			panic(t.unbound(pc))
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
