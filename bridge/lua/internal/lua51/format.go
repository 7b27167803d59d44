package lua51

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// directive is one of C's conversions, such as "%-8.3f".
type directive struct {
	flags     string
	width     int
	precision int // negative if there is none
	verb      byte
}

func stringFormat(l *lua.LState) int {
	format := stringArg(l, 1)
	var out strings.Builder
	for arg := 1; ; {
		text, rest, found := strings.Cut(format, "%")
		out.WriteString(text)
		if !found {
			return returnString(l, out.String())
		}
		if format, found = strings.CutPrefix(rest, "%"); found {
			out.WriteByte('%')
			continue
		}
		if arg++; arg > l.GetTop() {
			badArg(l, arg, "no value")
		}
		var d directive
		d, format = readDirective(l, rest)
		out.WriteString(d.convert(l, arg))
		checkSize(l, out.Len())
	}
}

func readDirective(l *lua.LState, text string) (directive, string) {
	rest := strings.TrimLeft(text, "-+ #0")
	d := directive{flags: text[:len(text)-len(rest)], precision: -1}
	if len(d.flags) > 5 {
		fail(l, "invalid format (repeated flags)")
	}
	d.width, rest = readSize(l, rest)
	if after, ok := strings.CutPrefix(rest, "."); ok {
		d.precision, rest = readSize(l, after)
	}
	if rest == "" {
		fail(l, "invalid option '%%' to 'format'")
	}
	d.verb = rest[0]
	return d, rest[1:]
}

func readSize(l *lua.LState, text string) (size int, rest string) {
	rest = strings.TrimLeft(text, "0123456789")
	digits := text[:len(text)-len(rest)]
	if len(digits) > 2 {
		fail(l, "invalid format (width or precision too long)")
	}
	for _, digit := range digits {
		size = size*10 + int(digit-'0')
	}
	return size, rest
}

var quoter = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)

func (d directive) convert(l *lua.LState, arg int) string {
	switch d.verb {
	case 'c':
		return d.pad("", string([]byte{byte(intArg(l, arg))}), false)
	case 'd', 'i', 'o', 'u', 'x', 'X':
		return d.integer(numberArg(l, arg))
	case 'e', 'E', 'f', 'g', 'G':
		return d.float(numberArg(l, arg))
	case 'q':
		return `"` + quoter.Replace(stringArg(l, arg)) + `"`
	case 's':
		s := stringArg(l, arg)
		if d.precision >= 0 {
			s = s[:min(len(s), d.precision)]
		}
		return d.pad("", s, false)
	}
	fail(l, "invalid option '%%%c' to 'format'", d.verb)
	return ""
}

func (d directive) has(flag string) bool { return strings.Contains(d.flags, flag) }

// pad fills the width, counting bytes. Zeros, where they are allowed, go after the prefix.
func (d directive) pad(prefix, body string, zeros bool) string {
	gap := max(d.width-len(prefix)-len(body), 0)
	switch {
	case d.has("-"):
		return prefix + body + strings.Repeat(" ", gap)
	case zeros && d.has("0"):
		return prefix + strings.Repeat("0", gap) + body
	}
	return strings.Repeat(" ", gap) + prefix + body
}

func (d directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has("+"):
		return "+"
	case d.has(" "):
		return " "
	}
	return ""
}

func (d directive) integer(x float64) string {
	bits, prefix, base := uint64(1<<63), "", 10 // what x86-64 makes of a number that does not fit
	if math.Abs(x) < 1<<63 {
		bits = uint64(int64(x))
	}
	if d.verb == 'd' || d.verb == 'i' {
		if prefix = d.sign(int64(bits) < 0); prefix == "-" {
			bits = -bits
		}
	} else if x >= 1<<63 && x < 1<<64 {
		bits = uint64(x)
	}
	switch d.verb {
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; d.has("#") && bits != 0 {
			prefix = "0" + string(d.verb)
		}
	}
	digits := strconv.FormatUint(bits, base)
	if bits == 0 && d.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(d.precision-len(digits), 0)) + digits
	if d.verb == 'o' && d.has("#") && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return d.pad(prefix, d.inCase(digits), d.precision < 0)
}

func (d directive) float(x float64) string {
	sign, precision := d.sign(math.Signbit(x)), d.precision
	if precision < 0 {
		precision = 6
	}
	switch {
	case !isFinite(x):
		return d.pad(sign, d.inCase(nonFiniteName(x)), false)
	case d.has("#"):
		if d.verb == 'g' || d.verb == 'G' {
			precision = max(precision, 1)
		}
		return d.pad(sign, fmt.Sprintf("%#.*"+string(d.verb), precision, math.Abs(x)), true)
	}
	return d.pad(sign, strconv.FormatFloat(math.Abs(x), d.verb, precision, 64), true)
}

func (d directive) inCase(s string) string {
	if d.verb < 'a' {
		return strings.ToUpper(s)
	}
	return s
}
