package lua51

import (
	"errors"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const whiteSpace = " \t\n\v\f\r"

// toString converts a string or a number.
func toString(value lua.LValue) (string, bool) {
	switch value := value.(type) {
	case lua.LString:
		return string(value), true
	case lua.LNumber:
		return formatNumber(float64(value)), true
	}
	return "", false
}

// toNumber converts a number or a string that spells one.
func toNumber(value lua.LValue) (float64, bool) {
	switch value := value.(type) {
	case lua.LNumber:
		return float64(value), true
	case lua.LString:
		return parseNumber(string(value))
	}
	return 0, false
}

// formatNumber is C's "%.14g".
func formatNumber(x float64) string {
	switch {
	case x != 0 && math.Abs(x) < 1e14 && x == math.Trunc(x):
		return strconv.FormatInt(int64(x), 10)
	case isFinite(x):
		return strconv.FormatFloat(x, 'g', 14, 64)
	case math.Signbit(x):
		return "-" + nonFiniteName(x)
	}
	return nonFiniteName(x)
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func nonFiniteName(x float64) string {
	if math.IsNaN(x) {
		return "nan"
	}
	return "inf"
}

// parseNumber reads a decimal or hexadecimal number. A leading zero does not mean octal.
func parseNumber(text string) (float64, bool) {
	text = strings.Trim(text, whiteSpace)
	if strings.Contains(text, "_") {
		return 0, false
	}
	if strings.ContainsAny(text, "xX") && !strings.ContainsAny(text, "pP") {
		text += "p0" // Go insists on an exponent
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil || errors.Is(err, strconv.ErrRange)
}

// parseInteger reads an unsigned number in a base. A minus sign wraps it around 2^64, as in C.
func parseInteger(text string, base int) (float64, bool) {
	text, negative := strings.CutPrefix(strings.Trim(text, whiteSpace), "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	if base == 16 {
		text = strings.TrimPrefix(strings.ToLower(text), "0x")
	}
	n, err := strconv.ParseUint(text, base, 64)
	if negative && err == nil {
		n = -n
	}
	return float64(n), err == nil || errors.Is(err, strconv.ErrRange)
}

// modulo rounds its product before subtracting: the conversion stops the compiler from fusing the two.
func modulo(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) }

// power rounds whole powers correctly, as C does. math.Pow can be many units off in the last place.
func power(x, y float64) float64 {
	rough := math.Pow(x, y)
	if size := math.Abs(rough); y != math.Trunc(y) || math.Abs(y) > 1<<30 || !(size > 1e-290 && size < 1e290) {
		return rough
	}
	result, square := wide{high: 1}, wide{high: x}
	for n := int(math.Abs(y)); n > 0; n >>= 1 {
		if n&1 == 1 {
			result = result.times(square)
		}
		square = square.times(square)
	}
	if y >= 0 {
		return result.high
	}
	inverse := 1 / result.high
	return inverse + inverse*(math.FMA(-inverse, result.high, 1)-inverse*result.low)
}

// wide is a number with twice the precision of a float64: the sum of its parts.
type wide struct{ high, low float64 }

func (a wide) times(b wide) wide {
	product := float64(a.high * b.high)
	rest := math.FMA(a.high, b.high, -product) + a.high*b.low + a.low*b.high
	high := product + rest
	return wide{high, rest - (high - product)}
}
