package lua51

import (
	"math"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"
)

const radiansPerDegree = math.Pi / 180

func openMath(l *lua.LState) {
	library := newLibrary(l, "math", []builtin{
		{"abs", unary(math.Abs)},
		{"acos", unary(math.Acos)},
		{"asin", unary(math.Asin)},
		{"atan", unary(math.Atan)},
		{"atan2", binary(math.Atan2)},
		{"ceil", unary(math.Ceil)},
		{"cos", unary(math.Cos)},
		{"cosh", unary(math.Cosh)},
		{"deg", unary(func(x float64) float64 { return x / radiansPerDegree })},
		{"exp", unary(math.Exp)},
		{"floor", unary(math.Floor)},
		{"fmod", binary(math.Mod)},
		{"frexp", mathFrexp},
		{"ldexp", mathLdexp},
		{"log", unary(math.Log)},
		{"log10", unary(log10)},
		{"max", extreme(func(x, best float64) bool { return x > best })},
		{"min", extreme(func(x, best float64) bool { return x < best })},
		{"mod", binary(math.Mod)},
		{"modf", mathModf},
		{"pow", binary(power)},
		{"rad", unary(func(x float64) float64 { return x * radiansPerDegree })},
		{"random", mathRandom},
		{"randomseed", mathRandomseed},
		{"sin", unary(math.Sin)},
		{"sinh", unary(math.Sinh)},
		{"sqrt", unary(math.Sqrt)},
		{"tan", unary(math.Tan)},
		{"tanh", unary(math.Tanh)},
	})
	library.RawSetString("huge", lua.LNumber(math.Inf(1)))
	library.RawSetString("pi", lua.LNumber(math.Pi))
}

func unary(f func(float64) float64) lua.LGFunction {
	return func(l *lua.LState) int { return results(l, lua.LNumber(f(numberArg(l, 1)))) }
}

func binary(f func(x, y float64) float64) lua.LGFunction {
	return func(l *lua.LState) int { return results(l, lua.LNumber(f(numberArg(l, 1), numberArg(l, 2)))) }
}

func extreme(beats func(x, best float64) bool) lua.LGFunction {
	return func(l *lua.LState) int {
		best := numberArg(l, 1)
		for i := 2; i <= l.GetTop(); i++ {
			if x := numberArg(l, i); beats(x, best) {
				best = x
			}
		}
		return results(l, lua.LNumber(best))
	}
}

// log10 is exact for powers of ten, where math.Log10 can fall just short and spoil a count of digits.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); power(10, whole) == x {
		return whole
	}
	return y
}

func mathFrexp(l *lua.LState) int {
	fraction, exponent := math.Frexp(numberArg(l, 1))
	return results(l, lua.LNumber(fraction), lua.LNumber(exponent))
}

func mathLdexp(l *lua.LState) int {
	return results(l, lua.LNumber(math.Ldexp(numberArg(l, 1), intArg(l, 2))))
}

func mathModf(l *lua.LState) int {
	x := numberArg(l, 1)
	whole, fraction := math.Modf(x)
	if math.IsInf(x, 0) {
		fraction = math.Copysign(0, x)
	}
	return results(l, lua.LNumber(whole), lua.LNumber(fraction))
}

// mathRandom draws from the state's own source, so one plugin's seed does not steer another's.
func mathRandom(l *lua.LState) int {
	s := sharedBy(l)
	if s.random == nil {
		s.random = rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	}
	low, count := 1, l.GetTop()
	switch count {
	case 0:
		return results(l, lua.LNumber(s.random.Float64()))
	case 1:
	case 2:
		low = intArg(l, 1)
	default:
		fail(l, "wrong number of arguments")
	}
	high := intArg(l, count)
	if high < low {
		badArg(l, count, "interval is empty")
	}
	return results(l, lua.LNumber(low+s.random.IntN(high-low+1)))
}

func mathRandomseed(l *lua.LState) int {
	sharedBy(l).random = rand.New(rand.NewPCG(uint64(intArg(l, 1)), 0))
	return 0
}
