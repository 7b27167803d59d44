package interp

import "math/bits"

// execute runs the instructions after t.pc until the stack is empty. Errors leave
// it by panic.
//
// It handles only the common case of each instruction. Its gotos are for speed:
// every jump that the processor takes costs as much as an instruction's own work,
// and the switch's costs most, so some instructions look for their likely
// successor themselves. pc and fp pass through t around every Go call, or the
// compiler would save them at every instruction. Keep it below the size at which
// the compiler stops inlining (-gcflags=-m=2 would say "considered 'big'").
func (t *thread) execute() {
	pc, fp := t.pc, t.fp
	for {
		var (
			x, y  *Value // the operands
			f     Value  // the procedure to call, or the value to return
			holds bool   // a branch's test
		)
		switch pc = pc.next(); pc.op {
		case opMove:
			*fp.at(pc.a) = *fp.at(pc.b)
		case opConst:
			*fp.at(pc.a) = pc.k
		case opFree:
			*fp.at(pc.a) = fp.free(pc.b)
		case opGlobal:
			f = pc.k.cell().value
			goto defined
		case opUnbox:
			f = *fp.at(pc.b).boxed()
			goto defined
		case opFreeUnbox:
			f = *fp.free(pc.b).boxed()
			goto defined
		case opSetGlobal:
			if !pc.k.cell().plain {
				goto slow
			}
			pc.k.cell().value = *fp.at(pc.b)
		case opSetBox:
			*fp.at(pc.b).boxed() = *fp.at(pc.c)
		case opSetFreeBox:
			*fp.free(pc.b).boxed() = *fp.at(pc.c)
		case opJump:
			pc = pc.to
		case opLoop:
			goto loop
		case opTest:
			if fp.at(pc.b).isFalse() != pc.sense {
				pc = pc.to
			}
		case opCall:
			f = *fp.at(pc.b)
			goto call
		case opCallFree:
			f = fp.free(pc.b)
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
		// These only count what they allocate; the next poll looks at the total.
		case opCons:
			t.pc, t.fp, t.allocated, t.fuel = pc, fp, t.allocated+pairSize, t.fuel-1
			p := new(pair)
			pc, fp = t.pc, t.fp
			p.car, p.cdr = *fp.at(pc.b), *fp.at(pc.c)
			*fp.at(pc.a) = wrap(KindPair, p)
		case opBox:
			t.pc, t.fp, t.allocated, t.fuel = pc, fp, t.allocated+slotSize, t.fuel-1
			box := new(Value)
			pc, fp = t.pc, t.fp
			*box, *fp.at(pc.a) = *fp.at(pc.b), wrap(kindBox, box)
		case opClosure:
			t.pc, t.fp = pc, fp
			f = t.closure(as[function](pc.k), fp)
			pc, fp = t.pc, t.fp
			*fp.at(pc.a) = f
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
			if x = fp.at(pc.b); !x.is(KindPair) {
				goto slow
			}
			*fp.at(pc.a) = x.pair().car
		case opCdr:
			if x = fp.at(pc.b); !x.is(KindPair) {
				goto slow
			}
			*fp.at(pc.a) = x.pair().cdr
		case opCadr:
			if x = fp.at(pc.b); !x.is(KindPair) || !x.pair().cdr.is(KindPair) {
				goto slow
			}
			*fp.at(pc.a) = x.pair().cdr.pair().car
		case opCddr:
			if x = fp.at(pc.b); !x.is(KindPair) || !x.pair().cdr.is(KindPair) {
				goto slow
			}
			*fp.at(pc.a) = x.pair().cdr.pair().cdr
		case opSetCar:
			if x = fp.at(pc.b); !x.is(KindPair) {
				goto slow
			}
			x.pair().car = *fp.at(pc.c)
		case opSetCdr:
			if x = fp.at(pc.b); !x.is(KindPair) {
				goto slow
			}
			x.pair().cdr = *fp.at(pc.c)
		case opVectorRef:
			if x, y = fp.at(pc.b), fp.at(pc.c); !x.is(KindVector) || !y.isBelow(len(x.items())) {
				goto slow
			}
			*fp.at(pc.a) = x.items()[y.n]
		case opVectorRefK:
			if x = fp.at(pc.b); !x.is(KindVector) || !pc.k.isBelow(len(x.items())) {
				goto slow
			}
			*fp.at(pc.a) = x.items()[pc.k.n]
		case opVectorSet:
			if x, y = fp.at(pc.b), fp.at(pc.c); !x.is(KindVector) || !y.isBelow(len(x.items())) {
				goto slow
			}
			x.items()[y.n] = *fp.at(pc.a)
		case opVectorLength:
			if x = fp.at(pc.b); !x.is(KindVector) {
				goto slow
			}
			*fp.at(pc.a) = fixnum(len(x.items()))
		case opStringLength:
			if x = fp.at(pc.b); !x.is(KindString) || x.str().count < 0 {
				goto slow
			}
			*fp.at(pc.a) = Int(int64(x.str().count))
		case opStringRef:
			if x, y = fp.at(pc.b), fp.at(pc.c); !x.is(KindString) || !y.isInt() {
				goto slow
			}
			c := x.str().quickChar(y.n)
			if c < 0 {
				goto slow
			}
			*fp.at(pc.a) = char(c)
		case opCharCode:
			if x = fp.at(pc.b); !x.isChar() {
				goto slow
			}
			*fp.at(pc.a) = Int(x.n)
		case opByteRef:
			if x, y = fp.at(pc.b), fp.at(pc.c); !x.is(KindBytevector) || !y.isBelow(len(x.bytes())) {
				goto slow
			}
			*fp.at(pc.a) = Int(int64(x.bytes()[y.n]))
		case opField:
			if x = fp.at(pc.b); !x.isRecordOf(pc.k) {
				goto slow
			}
			*fp.at(pc.a) = x.record().fields[pc.c]
		case opSetField:
			if x = fp.at(pc.b); !x.isRecordOf(pc.k) {
				goto slow
			}
			x.record().fields[pc.c] = *fp.at(pc.a)
		case opCompare:
			y = fp.at(pc.c)
			goto compare
		case opCompareK:
			y = &pc.k
			goto compare
		case opEqv:
			y = fp.at(pc.c)
			goto same
		case opEqvK:
			y = &pc.k
			goto same
		case opCompareChars:
			y = fp.at(pc.c)
			goto compareChars
		case opCompareCharsK:
			y = &pc.k
			goto compareChars
		case opSign:
			if x = fp.at(pc.b); !x.isInt() {
				goto slow
			}
			holds = pc.accepts.holds(x.n >= 0, x.n > 0)
			goto branch
		case opParity:
			if x = fp.at(pc.b); !x.isInt() {
				goto slow
			}
			holds = x.n&1 == int64(pc.c)
			goto branch
		case opNot:
			holds = fp.at(pc.b).isFalse()
			goto branch
		case opIsKind:
			if fp.at(pc.b).is(Kind(pc.c)) == pc.sense {
				pc = pc.to
			}
		case opIsRecord:
			holds = fp.at(pc.b).isRecordOf(pc.k)
			goto branch
		default:
			goto slow
		}
		continue

	defined:
		if f.is(kindUndefined) {
			goto slow
		}
		*fp.at(pc.a) = f
		continue

	call:
		fp = fp.shift(int64(pc.a))
		*fp.at(returnRegister) = returnSlot(pc, int64(pc.a))
	enter:
		*fp.at(selfRegister) = f
		t.fuel--
		if f.is(kindClosure) {
			if fn := f.closure().fn; t.fuel >= 0 && fp.address()+uintptr(fn.size) < t.stackEnd {
				if fn.argc == pc.argc {
					pc = fn.entry
					goto test
				}
				if fn.required == int(pc.argc) { // and none for the rest argument
					*fp.at(firstArgument + register(pc.argc)*slotSize), pc = singleton(KindNil), fn.entry
					continue
				}
			}
		}
		t.pc, t.fp, t.argc, t.mark = pc, fp, int(pc.argc), t.allocated
		if !f.is(kindPrimitive) || t.fuel < 0 || !as[primitive](f).takes(t.argc) {
			t.dispatch()
			pc, fp = t.pc, t.fp
			continue
		}
		f = as[primitive](f).run(t, fp.arguments(t.argc))
		fp = t.fp
	leave:
		x = fp.at(returnRegister)
		pc, fp = x.caller(), fp.shift(-x.n)
		*x = f
		continue

	add:
		if x = fp.at(pc.b); bothInts(x, y) {
			sum := x.n + y.n
			if (sum^x.n)&(sum^y.n) < 0 {
				goto slow
			}
			*fp.at(pc.a) = Int(sum)
		} else if bothFloats(x, y) {
			*fp.at(pc.a) = flonum(floatAt(x) + floatAt(y))
		} else if a, b, ok := mixed(x, y); ok {
			*fp.at(pc.a) = flonum(a + b)
		} else {
			goto slow
		}
		if pc.next().op != opLoop {
			continue
		}
		pc = pc.next()
	loop:
		if t.fuel--; t.fuel < 0 {
			goto slow
		}
		pc = pc.to
	test: // loops and procedures mostly start with one
		switch pc.next().op {
		case opCompare:
			pc = pc.next()
			y = fp.at(pc.c)
		case opCompareK:
			pc = pc.next()
			y = &pc.k
		default:
			continue
		}
	compare:
		if x = fp.at(pc.b); bothInts(x, y) {
			if pc.accepts.holds(x.n >= y.n, x.n > y.n) == pc.sense {
				pc = pc.to
			}
			continue
		}
		if a, b := floatAt(x), floatAt(y); bothFloats(x, y) && (a < b || a >= b) {
			holds = pc.accepts.holds(a >= b, a > b)
			goto branch
		}
		goto slow

	subtract:
		if x = fp.at(pc.b); bothInts(x, y) {
			difference := x.n - y.n
			if (difference^x.n)&(x.n^y.n) < 0 {
				goto slow
			}
			*fp.at(pc.a) = Int(difference)
		} else if bothFloats(x, y) {
			*fp.at(pc.a) = flonum(floatAt(x) - floatAt(y))
		} else if a, b, ok := mixed(x, y); ok {
			*fp.at(pc.a) = flonum(a - b)
		} else {
			goto slow
		}
		continue

	multiply:
		if x = fp.at(pc.b); bothInts(x, y) {
			product, fits := multiplyInts(x.n, y.n)
			if !fits {
				goto slow
			}
			*fp.at(pc.a) = Int(product)
		} else if bothFloats(x, y) {
			*fp.at(pc.a) = flonum(floatAt(x) * floatAt(y))
		} else if a, b, ok := mixed(x, y); ok {
			*fp.at(pc.a) = flonum(a * b)
		} else {
			goto slow
		}
		continue

	divide:
		if x = fp.at(pc.b); bothFloats(x, y) {
			*fp.at(pc.a) = flonum(floatAt(x) / floatAt(y))
		} else if a, b, ok := mixed(x, y); ok {
			*fp.at(pc.a) = flonum(a / b)
		} else {
			goto slow
		}
		continue

	quotient:
		if x = fp.at(pc.b); bothInts(x, y) && y.n > 0 {
			*fp.at(pc.a) = Int(x.n / y.n)
			continue
		}
		goto slow

	remainder: // which is the modulo too, when nothing is negative
		if x = fp.at(pc.b); bothInts(x, y) && x.n >= 0 && y.n > 0 {
			*fp.at(pc.a) = Int(int64(uint64(x.n) % uint64(y.n)))
			continue
		}
		goto slow

	compareChars:
		if x = fp.at(pc.b); x.isChar() && y.isChar() {
			holds = pc.accepts.holds(x.n >= y.n, x.n > y.n)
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
		}
		continue

	slow:
		t.pc, t.fp = pc, fp
		t.slowStep()
		pc, fp = t.pc, t.fp
	}
}

func bothInts(x, y *Value) bool { return x.address()|y.address() == 0 }

func bothFloats(x, y *Value) bool { return x.isFloat() && y.p == x.p }

// mixed converts a float and an integer, in either order.
func mixed(x, y *Value) (a, b float64, ok bool) {
	if x.isInt() {
		return float64(x.n), floatAt(y), y.isFloat()
	}
	return floatAt(x), float64(y.n), x.isFloat() && y.isInt()
}

func multiplyInts(x, y int64) (product int64, fits bool) {
	high, low := bits.Mul64(uint64(x), uint64(y))
	return int64(low), int64(high)-x>>63&y-y>>63&x == int64(low)>>63
}
