package interp

import (
	"cmp"
	"math"
	"math/big"
)

// An exact number is a KindInt if it can be, else a KindBig if it is an integer,
// else a KindRatio. The latter two never change once made.

// An operation of math/big cannot be interrupted, so sizes are capped.
const (
	maxSandboxBits = 1 << 18 // some 79,000 digits
	maxTrustedBits = 1 << 26
)

func (v Value) isNumber() bool       { return v.isFloat() || v.isExact() }
func (v Value) isExact() bool        { return v.isExactInteger() || v.is(KindRatio) }
func (v Value) isExactInteger() bool { return v.isInt() || v.is(KindBig) }
func (v Value) isRational() bool     { return v.isExact() || v.isFloat() && isFinite(v.flonum()) }

func (v Value) isInteger() bool {
	return v.isExactInteger() || v.isFloat() && isFinite(v.flonum()) && v.flonum() == math.Trunc(v.flonum())
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

func numberBits(v Value) int {
	switch {
	case v.is(KindBig):
		return as[big.Int](v).BitLen()
	case v.is(KindRatio):
		return as[big.Rat](v).Num().BitLen() + as[big.Rat](v).Denom().BitLen()
	}
	return 64
}

func (t *thread) checkBits(bits float64) {
	limit := maxTrustedBits
	if t.in != nil && t.in.sandboxed {
		limit = maxSandboxBits
	}
	if bits > float64(limit) {
		panic(failf("number too large: an exact number may have at most %d bits", limit))
	}
}

func (t *thread) integer(n *big.Int) Value {
	if n.IsInt64() {
		return Int(n.Int64())
	}
	return t.keepNumber(wrap(KindBig, n))
}

func (t *thread) rational(r *big.Rat) Value {
	if r.IsInt() {
		return t.integer(r.Num())
	}
	return t.keepNumber(wrap(KindRatio, r))
}

func (t *thread) keepNumber(v Value) Value {
	t.checkBits(float64(numberBits(v)))
	t.charge(pairSize + numberBits(v)/8)
	return v
}

// productCost is the steps of an operation that is quadratic in its operands' size.
func productCost(x, y Value) int { return (numberBits(x)/64 + 1) * (numberBits(y)/64 + 1) / 8 }

func toBig(v Value) *big.Int {
	if v.isInt() {
		return big.NewInt(v.n)
	}
	return as[big.Int](v)
}

func toRat(v Value) *big.Rat {
	switch {
	case v.is(KindRatio):
		return as[big.Rat](v)
	case v.isFloat():
		return new(big.Rat).SetFloat64(v.flonum())
	}
	return new(big.Rat).SetInt(toBig(v))
}

func toFloat(v Value) (f float64) {
	switch {
	case v.isFloat():
		return v.flonum()
	case v.isInt():
		return float64(v.n)
	case v.is(KindBig):
		f, _ = toBig(v).Float64()
	default:
		f, _ = toRat(v).Float64()
	}
	return f
}

func (t *thread) exact(v Value) Value {
	if !v.isFloat() {
		return v
	}
	if f := v.flonum(); f == math.Trunc(f) && math.Abs(f) < 1<<62 {
		return Int(int64(f))
	}
	if !v.isRational() {
		panic(wrongArgument{0, v, "a finite number"})
	}
	return t.rational(toRat(v))
}

// sign is 0 for NaN too.
func sign(v Value) int {
	switch {
	case v.isInt():
		return cmp.Compare(v.n, 0)
	case v.is(KindBig):
		return toBig(v).Sign()
	case v.is(KindRatio):
		return toRat(v).Sign()
	case v.flonum() > 0:
		return 1
	case v.flonum() < 0:
		return -1
	}
	return 0
}

func (t *thread) add(x, y Value) Value {
	switch {
	case x.isInt() && y.isInt() && (x.n+y.n^x.n)&(x.n+y.n^y.n) >= 0:
		return Int(x.n + y.n)
	case x.isFloat() || y.isFloat():
		return flonum(toFloat(x) + toFloat(y))
	case x.isExactInteger() && y.isExactInteger():
		return t.integer(new(big.Int).Add(toBig(x), toBig(y)))
	}
	return t.fractions(x, y, (*big.Rat).Add)
}

func (t *thread) subtract(x, y Value) Value {
	switch {
	case x.isInt() && y.isInt() && (x.n-y.n^x.n)&(x.n^y.n) >= 0:
		return Int(x.n - y.n)
	case x.isFloat() || y.isFloat():
		return flonum(toFloat(x) - toFloat(y))
	case x.isExactInteger() && y.isExactInteger():
		return t.integer(new(big.Int).Sub(toBig(x), toBig(y)))
	}
	return t.fractions(x, y, (*big.Rat).Sub)
}

func (t *thread) negate(x Value) Value {
	if x.isFloat() {
		return flonum(-x.flonum())
	}
	return t.subtract(Int(0), x)
}

func (t *thread) abs(x Value) Value {
	if sign(x) < 0 || x.isFloat() && x.n < 0 {
		return t.negate(x)
	}
	return x
}

func (t *thread) multiply(x, y Value) Value {
	switch product, fits := multiplyInts(x.n, y.n); {
	case x.isInt() && y.isInt() && fits:
		return Int(product)
	case x.isFloat() || y.isFloat():
		return flonum(toFloat(x) * toFloat(y))
	case x.isExactInteger() && y.isExactInteger():
		t.checkBits(float64(numberBits(x) + numberBits(y) - 64))
		return t.integer(detach(t, productCost(x, y), func() *big.Int { return new(big.Int).Mul(toBig(x), toBig(y)) }))
	}
	return t.fractions(x, y, (*big.Rat).Mul)
}

const errDivision = complaint("division by zero")

func (t *thread) divide(x, y Value) Value {
	switch {
	case x.isFloat() || y.isFloat():
		return flonum(toFloat(x) / toFloat(y))
	case y == Int(0):
		panic(errDivision)
	case x.isInt() && y.isInt() && y.n > 0 && x.n%y.n == 0:
		return Int(x.n / y.n)
	}
	return t.fractions(x, y, (*big.Rat).Quo)
}

func (t *thread) fractions(x, y Value, op func(z, x, y *big.Rat) *big.Rat) Value {
	return t.rational(detach(t, 20+productCost(x, y)*8, func() *big.Rat { return op(new(big.Rat), toRat(x), toRat(y)) }))
}

// unordered is the result of comparing with NaN.
const unordered = 2

// compare is exact even between a float and an exact number.
func (t *thread) compare(x, y Value) int {
	isSmall := func(v Value) bool { return v.isFloat() || v.isInt() && -1<<53 < v.n && v.n < 1<<53 }
	switch {
	case x.isInt() && y.isInt():
		return cmp.Compare(x.n, y.n)
	case x.isFloat() && math.IsNaN(x.flonum()) || y.isFloat() && math.IsNaN(y.flonum()):
		return unordered
	case isSmall(x) && isSmall(y):
		return cmp.Compare(toFloat(x), toFloat(y))
	case !x.isRational():
		return sign(x)
	case !y.isRational():
		return -sign(y)
	case x.isExactInteger() && y.isExactInteger():
		t.scan(numberBits(x) / 8)
		return toBig(x).Cmp(toBig(y))
	}
	return detach(t, 10+productCost(x, y), func() int { return toRat(x).Cmp(toRat(y)) })
}

// divideIntegers rounds the quotient towards zero or, if floor is set, down.
func (t *thread) divideIntegers(x, y Value, floor bool) (quotient, remainder Value) {
	switch {
	case sign(y) == 0:
		panic(errDivision)
	case x.isFloat() || y.isFloat():
		quotient, remainder = t.divideIntegers(t.exact(x), t.exact(y), floor)
		return flonum(toFloat(quotient)), flonum(toFloat(remainder))
	case x.isInt() && y.isInt() && x.n != math.MinInt64:
		quotient, remainder = Int(x.n/y.n), Int(x.n%y.n)
	default:
		both := detach(t, 5+productCost(x, y), func() (both [2]*big.Int) {
			both[0], both[1] = new(big.Int).QuoRem(toBig(x), toBig(y), new(big.Int))
			return both
		})
		quotient, remainder = t.integer(both[0]), t.integer(both[1])
	}
	if floor && sign(remainder)*sign(y) < 0 {
		return t.subtract(quotient, Int(1)), t.add(remainder, y)
	}
	return quotient, remainder
}

func (t *thread) gcd(x, y Value) Value {
	switch {
	case x.isFloat() || y.isFloat():
		return flonum(toFloat(t.gcd(t.exact(x), t.exact(y))))
	case x.isInt() && y.isInt():
		for y.n != 0 {
			x.n, y.n = y.n, x.n%y.n
		}
		return t.abs(x)
	}
	return t.integer(detach(t, 20+productCost(x, y)*8, func() *big.Int { return new(big.Int).GCD(nil, nil, toBig(x), toBig(y)) }))
}

func (t *thread) power(x, y Value) Value {
	switch {
	case x.isFloat() || !y.isExactInteger():
		if sign(x) < 0 && y.isRational() && !y.isInteger() {
			panic(errComplex)
		}
		return Float(math.Pow(toFloat(x), toFloat(y)))
	case sign(y) < 0:
		return t.divide(Int(1), t.power(x, t.negate(y)))
	case x.is(KindRatio):
		return t.divide(t.power(t.integer(toRat(x).Num()), y), t.power(t.integer(toRat(x).Denom()), y))
	case y.is(KindBig) && x.isInt() && -1 <= x.n && x.n <= 1:
		y = Int(2 + int64(toBig(y).Bit(0)))
	}
	if magnitude := toBig(x).BitLen(); magnitude > 1 {
		t.checkBits(float64(magnitude-1) * toFloat(y))
	}
	result := Int(1)
	for n := y.n; n > 0; n >>= 1 {
		if n&1 == 1 {
			result = t.multiply(result, x)
		}
		if n > 1 {
			x = t.multiply(x, x)
		}
	}
	return result
}

const errComplex = complaint("the result is a complex number, which this Scheme does not have")

// integerRoot returns the floor of the square root.
func (t *thread) integerRoot(x Value) Value {
	if x.isInt() && x.n < 1<<52 {
		return Int(int64(math.Sqrt(float64(x.n))))
	}
	return t.integer(detach(t, 50+productCost(x, x)*8, func() *big.Int { return new(big.Int).Sqrt(toBig(x)) }))
}

func (t *thread) squareRoot(x Value) Value {
	switch {
	case sign(x) < 0:
		panic(errComplex)
	case x.is(KindRatio):
		return t.divide(t.squareRoot(t.integer(toRat(x).Num())), t.squareRoot(t.integer(toRat(x).Denom())))
	case x.isExact():
		root := t.integerRoot(x)
		if eqv(t.multiply(root, root), x) {
			return root
		}
		if !isFinite(toFloat(x)) {
			return flonum(toFloat(root))
		}
	}
	return flonum(math.Sqrt(toFloat(x)))
}
