package interp

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
)

func addNumbers(r *registry) {
	r.predicate("number? complex? real?", Value.isNumber)
	r.predicate("rational?", Value.isRational)
	r.predicate("integer?", Value.isInteger)
	r.predicate("exact-integer?", Value.isExactInteger)
	r.predicate("exact-rational?", Value.isExact)
	r.predicate("exact-nonnegative-integer?", func(v Value) bool { return v.isExactInteger() && sign(v) >= 0 })
	test := func(names string, inline inlining, holds func(Value) bool) {
		r.inline(names, 1, 1, inline, func(_ *thread, a args) Value { return Bool(holds(a.number(0))) })
	}
	isNaN := func(v Value) bool { return v.isFloat() && math.IsNaN(v.flonum()) }
	test("exact?", inlining{}, Value.isExact)
	test("inexact?", inlining{}, Value.isFloat)
	test("nan?", inlining{}, isNaN)
	test("finite?", inlining{}, Value.isRational)
	test("infinite?", inlining{}, func(v Value) bool { return !v.isRational() && !isNaN(v) })
	test("zero?", inlining{op: opSign, operands: 1, accepts: level}, func(v Value) bool { return sign(v) == 0 && !isNaN(v) })
	test("positive?", inlining{op: opSign, operands: 1, accepts: greater}, func(v Value) bool { return sign(v) > 0 })
	test("negative?", inlining{op: opSign, operands: 1, accepts: less}, func(v Value) bool { return sign(v) < 0 })
	r.inline("odd?", 1, 1, inlining{op: opParity, operands: 1, c: 1}, func(_ *thread, a args) Value { return Bool(isOdd(a.integer(0))) })
	r.inline("even?", 1, 1, inlining{op: opParity, operands: 1}, func(_ *thread, a args) Value { return Bool(!isOdd(a.integer(0))) })

	addArithmetic(r)
	addDivision(r)
	addRounding(r)
	addBitwise(r)

	r.add("number->string", 1, 2, func(t *thread, a args) Value {
		if a[0].isInt() {
			var digits [65]byte
			return t.piece(textOf(strconv.AppendInt(digits[:0], a[0].n, a.radix(1))))
		}
		return t.string(t.formatNumber(a.number(0), a.radix(1)))
	})
	r.add("string->number", 1, 2, func(t *thread, a args) Value {
		if v, ok := t.parseNumber(a.text(0), a.radix(1)); ok {
			return v
		}
		return Bool(false)
	})
}

func (a args) radix(i int) int {
	if i < len(a) {
		return a.between(i, 2, 36)
	}
	return 10
}

func isOdd(v Value) bool {
	switch {
	case v.isInt():
		return v.n&1 == 1
	case v.isFloat():
		return math.Mod(v.flonum(), 2) != 0
	}
	return toBig(v).Bit(0) == 1
}

// fold makes an operator of any number of arguments. One argument is combined with the unit.
func fold(unit Value, check func(args, int) Value, op func(*thread, Value, Value) Value) func(*thread, args) Value {
	return func(t *thread, a args) Value {
		switch len(a) {
		case 0:
			return unit
		case 1:
			return op(t, unit, check(a, 0))
		}
		result := check(a, 0)
		for i := 1; i < len(a); i++ {
			t.work(1)
			t.mark = t.allocated // earlier results are garbage
			result = op(t, result, check(a, i))
		}
		return result
	}
}

// orderings adds the five comparisons, named around their signs. Each holds if
// it does between every argument and the next. An instruction may stand for them.
func (r *registry) orderings(prefix, suffix string, op opcode, compare func(t *thread, a args, i, j int) int) {
	for sign, accepts := range map[string]orders{"=": level, "<": less, ">": greater, "<=": less | level, ">=": greater | level} {
		inline := binary(op, true)
		inline.accepts = accepts
		r.inline(prefix+sign+suffix, 1, variadic, inline, func(t *thread, a args) Value {
			holds := true
			for i := range max(len(a)-1, 1) {
				order := compare(t, a, i, min(i+1, len(a)-1))
				holds = holds && (len(a) == 1 || order != unordered && accepts.holds(order >= 0, order > 0))
			}
			return Bool(holds)
		})
	}
}

// binary describes an instruction with two operands and a K form.
func binary(op opcode, mirrors bool) inlining {
	return inlining{op: op, mirrors: mirrors, operands: 2, constant: true, chains: op >= opAdd && op <= opDiv}
}

func addArithmetic(r *registry) {
	r.inline("+", 0, variadic, binary(opAdd, true), fold(Int(0), args.number, (*thread).add))
	r.inline("*", 0, variadic, binary(opMul, true), fold(Int(1), args.number, (*thread).multiply))
	r.inline("/", 1, variadic, binary(opDiv, false), fold(Int(1), args.number, (*thread).divide))
	subtract := fold(Int(0), args.number, (*thread).subtract)
	r.inline("-", 1, variadic, binary(opSub, false), func(t *thread, a args) Value {
		if len(a) == 1 {
			return t.negate(a.number(0))
		}
		return subtract(t, a)
	})
	r.orderings("", "", opCompare, func(t *thread, a args, i, j int) int { return t.compare(a.number(i), a.number(j)) })
	r.add("max", 1, variadic, extreme(1))
	r.add("min", 1, variadic, extreme(-1))
	r.add("abs magnitude", 1, 1, func(t *thread, a args) Value { return t.abs(a.number(0)) })
	r.add("square", 1, 1, func(t *thread, a args) Value { return t.multiply(a.number(0), a[0]) })
	r.add("add1 1+", 1, 1, func(t *thread, a args) Value { return t.add(a.number(0), Int(1)) })
	r.add("sub1 1-", 1, 1, func(t *thread, a args) Value { return t.subtract(a.number(0), Int(1)) })
	r.add("expt", 2, 2, func(t *thread, a args) Value { return t.power(a.number(0), a.number(1)) })
	r.add("exact inexact->exact", 1, 1, func(t *thread, a args) Value { return t.exact(a.number(0)) })
	r.add("inexact exact->inexact", 1, 1, func(_ *thread, a args) Value { return flonum(a.float(0)) })
	r.add("real-part", 1, 1, func(_ *thread, a args) Value { return a.number(0) })
	r.add("imag-part", 1, 1, func(_ *thread, a args) Value { a.number(0); return Int(0) })
}

func extreme(wins int) func(*thread, args) Value {
	return func(t *thread, a args) Value {
		if len(a) == 2 && bothInts(&a[0], &a[1]) {
			return a[bit(cmp.Compare(a[1].n, a[0].n) == wins)]
		}
		best, inexact := a.number(0), false
		for i := range a {
			switch t.compare(a.number(i), best) {
			case wins:
				best = a[i]
			case unordered:
				best = flonum(math.NaN())
			}
			inexact = inexact || a[i].isFloat()
		}
		if inexact {
			return flonum(toFloat(best))
		}
		return best
	}
}

func addDivision(r *registry) {
	add := func(names string, inline inlining, floor bool, pick func(t *thread, quotient, remainder Value) Value) {
		r.inline(names, 2, 2, inline, func(t *thread, a args) Value {
			quotient, remainder := t.divideIntegers(a.integer(0), a.integer(1), floor)
			return pick(t, quotient, remainder)
		})
	}
	quotient := func(_ *thread, quotient, _ Value) Value { return quotient }
	remainder := func(_ *thread, _, remainder Value) Value { return remainder }
	add("quotient truncate-quotient", binary(opQuotient, false), false, quotient)
	add("remainder truncate-remainder", binary(opRemainder, false), false, remainder)
	add("floor-quotient", inlining{}, true, quotient)
	add("modulo floor-remainder", binary(opModulo, false), true, remainder)
	add("truncate/", inlining{}, false, (*thread).twoValues)
	add("floor/", inlining{}, true, (*thread).twoValues)
	r.add("gcd", 0, variadic, fold(Int(0), args.integer, (*thread).gcd))
	r.add("lcm", 0, variadic, fold(Int(1), args.integer, func(t *thread, x, y Value) Value {
		if sign(x) == 0 || sign(y) == 0 {
			return t.abs(t.multiply(x, y))
		}
		return t.abs(t.multiply(t.divide(x, t.gcd(x, y)), y))
	}))
	ratioPart := func(name string, pick func(*big.Rat) *big.Int) {
		r.add(name, 1, 1, func(t *thread, a args) Value {
			v := t.integer(pick(toRat(a.satisfying(0, Value.isRational, "a finite number"))))
			if a[0].isFloat() {
				return flonum(toFloat(v))
			}
			return v
		})
	}
	ratioPart("numerator", (*big.Rat).Num)
	ratioPart("denominator", (*big.Rat).Denom)
}

func addRounding(r *registry) {
	// A fraction lies between its floor and the next integer; up chooses.
	add := func(name string, round func(float64) float64, up func(t *thread, v, floor Value) bool) {
		r.add(name, 1, 1, func(t *thread, a args) Value {
			v := a.number(0)
			if v.isFloat() {
				return flonum(round(v.flonum()))
			} else if !v.is(KindRatio) {
				return v
			}
			floor, _ := t.divideIntegers(t.integer(toRat(v).Num()), t.integer(toRat(v).Denom()), true)
			if up(t, v, floor) {
				return t.add(floor, Int(1))
			}
			return floor
		})
	}
	add("floor", math.Floor, func(*thread, Value, Value) bool { return false })
	add("ceiling", math.Ceil, func(*thread, Value, Value) bool { return true })
	add("truncate", math.Trunc, func(_ *thread, v, _ Value) bool { return sign(v) < 0 })
	add("round", math.RoundToEven, func(t *thread, v, floor Value) bool {
		order := t.compare(t.subtract(v, floor), flonum(0.5))
		return order > 0 || order == 0 && isOdd(floor)
	})
}

func addBitwise(r *registry) {
	check := func(a args, i int) Value { return a.satisfying(i, Value.isExactInteger, "an exact integer") }
	add := func(name string, unit int64, small func(x, y int64) int64, large func(z, x, y *big.Int) *big.Int) {
		r.add(name, 0, variadic, fold(Int(unit), check, func(t *thread, x, y Value) Value {
			if x.isInt() && y.isInt() {
				return Int(small(x.n, y.n))
			}
			return t.integer(large(new(big.Int), toBig(x), toBig(y)))
		}))
	}
	add("bitwise-and", -1, func(x, y int64) int64 { return x & y }, (*big.Int).And)
	add("bitwise-ior", 0, func(x, y int64) int64 { return x | y }, (*big.Int).Or)
	add("bitwise-xor", 0, func(x, y int64) int64 { return x ^ y }, (*big.Int).Xor)
	r.add("bitwise-not", 1, 1, func(t *thread, a args) Value { return t.subtract(Int(-1), check(a, 0)) })
	r.add("arithmetic-shift", 2, 2, func(t *thread, a args) Value {
		v, by := check(a, 0), a.between(1, -math.MaxInt32, math.MaxInt32)
		switch {
		case v.isInt() && by <= 0:
			return Int(v.n >> -by)
		case by <= 0:
			return t.integer(new(big.Int).Rsh(toBig(v), uint(-by)))
		case v.isInt() && v.n<<by>>by == v.n:
			return Int(v.n << by)
		}
		t.checkBits(float64(by))
		return t.integer(new(big.Int).Lsh(toBig(v), uint(by)))
	})
}

func addMath(r *registry) {
	add := func(name string, fn func(float64) float64) {
		r.add(name, 1, 1, func(_ *thread, a args) Value { return realResult(fn(a.float(0)), a.float(0)) })
	}
	add("exp", math.Exp)
	add("asin", math.Asin)
	add("acos", math.Acos)
	for name, fn := range map[string]func(float64) float64{"sin": math.Sin, "cos": math.Cos, "tan": math.Tan} {
		r.add(name, 1, 1, func(_ *thread, a args) Value { return Float(fn(a.float(0))) })
	}
	r.add("atan", 1, 2, func(_ *thread, a args) Value {
		if len(a) == 2 {
			return Float(math.Atan2(a.float(0), a.float(1)))
		}
		return Float(math.Atan(a.float(0)))
	})
	r.add("log", 1, 2, func(_ *thread, a args) Value {
		if len(a) == 1 {
			return Float(logarithm(a.number(0)))
		}
		result := logarithm(a.number(0)) / logarithm(a.number(1))
		if whole := math.Round(result); math.Pow(a.float(1), whole) == a.float(0) && math.Abs(whole-result) < 1e-9 {
			return Float(whole) // (log 1000 10) is 3, not just under it
		}
		return Float(result)
	})
	r.add("sqrt", 1, 1, func(t *thread, a args) Value { return t.squareRoot(a.number(0)) })
	r.add("exact-integer-sqrt", 1, 1, func(t *thread, a args) Value {
		if !a[0].isExactInteger() || sign(a[0]) < 0 {
			panic(a.wrong(0, "an exact integer that is not negative"))
		}
		root := t.integerRoot(a[0])
		return t.twoValues(root, t.subtract(a[0], t.multiply(root, root)))
	})
}

func realResult(result, argument float64) Value {
	if math.IsNaN(result) && !math.IsNaN(argument) {
		panic(errComplex)
	}
	return Float(result)
}

func logarithm(v Value) float64 {
	if sign(v) < 0 {
		panic(errComplex)
	}
	if surplus := numberBits(v) - 1000; v.is(KindBig) && surplus > 0 { // too large for a float
		top, _ := new(big.Int).Rsh(toBig(v), uint(surplus)).Float64()
		return math.Log(top) + float64(surplus)*math.Ln2
	}
	return math.Log(toFloat(v))
}
