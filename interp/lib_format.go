package interp

import (
	"math"
	"strconv"
	"strings"
)

func addFormat(r *registry) {
	r.add("format", 1, variadic, func(t *thread, a args) Value {
		switch {
		case a[0].is(KindString):
			return t.format(a, 0)
		case len(a) == 1:
			panic(a.wrong(0, "a string"))
		case a[0].isFalse():
			return t.format(a, 1)
		case a[0].is(KindBool):
			return t.put(t.output(nil, 0), t.format(a, 1).str().text())
		}
		return t.put(t.output(a, 0), t.format(a, 1).str().text())
	})
}

// A directive is ~[width][,decimals]letter.
type directive struct {
	width, decimals int // -1 if absent
	letter          byte
}

// format fills the template at a[at] with the arguments after it.
func (t *thread) format(a args, at int) Value {
	text, template, next := textBuilder{t: t}, a.text(at), at+1
	for {
		before, after, found := strings.Cut(template, "~")
		if text.add(before); !found {
			break
		}
		var d directive
		switch d, template = parseDirective(after); {
		case d.letter == '%' || d.letter == 'n':
			text.add("\n")
		case d.letter == '~':
			text.add("~")
		case strings.IndexByte("asdxobf", d.letter) < 0:
			panic(complainf("%.12q starts no directive; use ~a ~s ~d ~x ~o ~b ~,2f ~%% or ~~", "~"+after))
		case next == len(a):
			panic(complaint("the template has more directives than there are arguments"))
		default:
			text.pad(t.formatOne(d, a, next), d.width, ' ', d.letter != 'a' && d.letter != 's')
			next++
		}
	}
	if next < len(a) {
		panic(complainf("the template has no directive for %s; write ~a where it goes", brief(a[next])))
	}
	return text.value()
}

func parseDirective(text string) (d directive, rest string) {
	number := func() int {
		after := strings.TrimLeft(text, "0123456789")
		n, err := strconv.ParseUint(text[:len(text)-len(after)], 10, 16)
		if err != nil {
			return -1
		}
		text = after
		return int(n)
	}
	if d.width, d.decimals = number(), -1; strings.HasPrefix(text, ",") {
		text = text[1:]
		d.decimals = number()
	}
	if text == "" {
		return d, ""
	}
	d.letter = text[0] | 0x20
	return d, text[1:]
}

func (t *thread) formatOne(d directive, a args, i int) string {
	switch d.letter {
	case 'a', 's':
		text := textBuilder{t: t}
		if d.letter == 'a' {
			text.show(a[i], styleDisplay)
		} else {
			text.show(a[i], styleWrite)
		}
		return text.text.String()
	case 'f':
		switch {
		case d.decimals < 0 || !isFinite(a.float(i)) && a[i].isFloat():
			return formatFloat(a.float(i))
		case a[i].isFloat():
			return strconv.FormatFloat(a.float(i), 'f', d.decimals, 64)
		}
		v := a[i]
		return detach(t, productCost(v, v)+int(math.Pow(float64(d.decimals), 1.5)), func() string { return toRat(v).FloatString(d.decimals) })
	}
	return t.formatNumber(a.number(i), [...]int{2, 8, 10, 16}[strings.IndexByte("bodx", d.letter)])
}
