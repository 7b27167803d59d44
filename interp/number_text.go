package interp

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

func (t *thread) formatNumber(v Value, radix int) string {
	switch {
	case v.isInt():
		return strconv.FormatInt(v.n, radix)
	case v.is(KindBig):
		return detach(t, 20+productCost(v, v), func() string { return toBig(v).Text(radix) })
	case v.is(KindRatio):
		return t.formatNumber(t.integer(toRat(v).Num()), radix) + "/" + t.formatNumber(t.integer(toRat(v).Denom()), radix)
	case radix != 10 && v.isRational():
		return "#i" + t.formatNumber(t.exact(v), radix)
	}
	t.work(8)
	return formatFloat(v.flonum())
}

// formatFloat gives the shortest text that reads back as f.
func formatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "+nan.0"
	case math.IsInf(f, 1):
		return "+inf.0"
	case math.IsInf(f, -1):
		return "-inf.0"
	case size >= 1e21 || size < 1e-7 && f != 0:
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
		if !strings.Contains(digits, ".") {
			digits += ".0"
		}
		return digits + "e" + strings.Replace(exponent, "-0", "-", 1)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', -1, 64) + ".0"
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

func (t *thread) parseNumber(text string, radix int) (Value, bool) {
	if text == "" || radix == 10 && !isDigit(text[0]) && strings.IndexByte("+-.#", text[0]) < 0 {
		return Value{}, false
	}
	if len(text) < 19 && radix == 10 && allDigits(text) {
		n, _ := strconv.Atoi(text)
		return fixnum(n), true
	}
	t.scan(len(text))
	var exactness, base byte
	for len(text) > 2 && text[0] == '#' {
		switch letter := text[1] | 0x20; {
		case (letter == 'e' || letter == 'i') && exactness == 0:
			exactness = letter
		case strings.IndexByte("bodx", letter) >= 0 && base == 0:
			base, radix = letter, [...]int{2, 8, 10, 16}[strings.IndexByte("bodx", letter)]
		default:
			return Value{}, false
		}
		text = text[2:]
	}
	v, ok := t.parseReal(text, radix, exactness == 'e')
	if ok && exactness == 'i' {
		if v = flonum(toFloat(v)); text[0] == '-' {
			v = flonum(math.Copysign(v.flonum(), -1))
		}
	}
	return v, ok
}

func (t *thread) parseReal(text string, radix int, exact bool) (Value, bool) {
	if v, ok := t.parseInteger(text, radix); ok {
		return v, true
	}
	if above, below, found := strings.Cut(text, "/"); found {
		numerator, ok := t.parseInteger(above, radix)
		denominator, okToo := t.parseInteger(below, radix)
		if !ok || !okToo || denominator == Int(0) || below[0] == '+' || below[0] == '-' {
			return Value{}, false
		}
		return t.divide(numerator, denominator), true
	}
	switch strings.ToLower(text[:min(len(text), 7)]) {
	case "+inf.0":
		return flonum(math.Inf(1)), !exact
	case "-inf.0":
		return flonum(math.Inf(-1)), !exact
	case "+nan.0", "-nan.0":
		return flonum(math.NaN()), !exact
	}
	if radix != 10 {
		return Value{}, false
	}
	return t.parseDecimal(text, exact)
}

func (t *thread) parseInteger(text string, radix int) (Value, bool) {
	digits := trimSign(text)
	for i := range len(digits) {
		if c := digits[i]; digitValue(c) >= radix {
			return Value{}, false
		}
	}
	if digits == "" {
		return Value{}, false
	}
	if n, err := strconv.ParseInt(text, radix, 64); err == nil {
		return Int(n), true
	}
	t.checkBits(float64(len(digits)-1) * math.Log2(float64(radix)))
	return t.integer(detach(t, len(digits)*len(digits)/1000, func() *big.Int {
		n, _ := new(big.Int).SetString(text, radix)
		return n
	})), true
}

// isComplexLiteral recognises the likes of 1+2i. They read as symbols, so that
// a file which holds one still loads, and only evaluating it fails.
func isComplexLiteral(token string) bool {
	if len(token) > 2 && token[0] == '#' && strings.IndexByte("bodxei", token[1]|0x20) >= 0 {
		token = token[2:]
	}
	return strings.HasSuffix(token, "i") && strings.ContainsAny(token, "+-") && looksNumeric(token)
}

func digitValue(c byte) int {
	switch {
	case isDigit(c):
		return int(c - '0')
	case 'a' <= c|0x20 && c|0x20 <= 'z':
		return int(c|0x20-'a') + 10
	}
	return math.MaxInt
}

func trimSign(text string) string {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		return text[1:]
	}
	return text
}

func allDigits(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return true
}

func (t *thread) parseDecimal(text string, exact bool) (Value, bool) {
	mantissa, exponent := text, "0"
	if i := strings.IndexAny(text, "eEsSfFdDlL"); i >= 0 {
		mantissa, exponent = text[:i], text[i+1:]
		text = mantissa + "e" + exponent
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	if trimSign(whole) == "" && fraction == "" || trimSign(exponent) == "" ||
		!allDigits(trimSign(whole)) || !allDigits(fraction) || !allDigits(trimSign(exponent)) {
		return Value{}, false
	}
	if !exact {
		t.work(8)
		f, _ := strconv.ParseFloat(text, 64) // out of range gives an infinity
		return flonum(f), true
	}
	digits, _ := t.parseInteger(whole+fraction, 10)
	scale, _ := t.parseInteger(exponent, 10)
	return t.multiply(digits, t.power(Int(10), t.subtract(scale, fixnum(len(fraction))))), true
}
