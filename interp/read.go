package interp

import "strings"

// A reader parses data. It keeps its own stack, so nesting costs no Go stack.
type reader struct {
	t  *thread
	in *input
	// For source text: where things stand.
	source *source
	places map[*pair]position
	start  int // of the datum that was read last

	open    []opening
	labels  map[string]*Value
	forward bool // a label was used inside its own datum
}

// An opening is a datum that has begun and not ended.
type opening struct {
	kind   openingKind
	start  int
	closer byte
	items  listBuilder
	dot    dotState
	prefix Value  // quote and the like
	label  *Value // what #n= names
}

type openingKind uint8

const (
	openList openingKind = iota
	openVector
	openBytevector
	openPrefix
	openLabel
	openComment
)

type dotState uint8

const (
	noDot dotState = iota
	afterDot
	afterTail
)

func newReader(t *thread, in *input) *reader { return &reader{t: t, in: in} }

// read returns the forms of a source, and notes where their parts stand.
func (x *expander) read(src *source, foldCase bool) (forms []form) {
	if x.places == nil {
		x.places = map[*pair]position{}
	}
	r := &reader{t: x.t, in: &input{text: src.text, foldCase: foldCase}, source: src, places: x.places}
	for {
		x.t.mark = x.t.allocated
		v, ok := r.read()
		if !ok {
			return forms
		}
		forms = append(forms, form{v, position{src, r.start}})
	}
}

func (r *reader) fail(offset int, format string, a ...any) *condition {
	c := failAt(position{r.source, offset}, format, a...)
	c.class = readError
	return c
}

func (r *reader) unfinished(offset int, what string) *condition {
	c := r.fail(offset, "the text ends inside this %s", what)
	c.cause = ErrIncomplete
	return c
}

// read returns the next datum, or false at the end of the input.
func (r *reader) read() (Value, bool) {
	r.labels, r.forward = nil, false
	for {
		if r.skipBlanks(); !r.t.has(r.in, 1) {
			if len(r.open) == 0 {
				return eof, false
			}
			top := r.open[len(r.open)-1]
			if top.kind > openBytevector {
				panic(r.unfinished(top.start, "form"))
			}
			panic(r.unfinished(top.start, "list: a "+string(top.closer)+" is missing"))
		}
		r.start = r.in.pos
		v, complete := r.next()
		for complete && len(r.open) > 0 {
			v, complete = r.add(v)
		}
		if complete {
			r.resolveLabels(&v)
			return v, true
		}
	}
}

func (r *reader) push(o opening, width int) (Value, bool) {
	r.t.charge(objectSize)
	o.start = r.in.pos
	r.open = append(r.open, o)
	r.in.pos += width
	return Value{}, false
}

// next reads a token, and returns the datum if that completes one.
func (r *reader) next() (Value, bool) {
	switch c := r.peek(0); c {
	case '(':
		return r.push(opening{closer: ')'}, 1)
	case '[':
		return r.push(opening{closer: ']'}, 1)
	case ')', ']':
		return r.close(c), true
	case '\'':
		return r.push(opening{kind: openPrefix, prefix: Symbol("quote")}, 1)
	case '`':
		return r.push(opening{kind: openPrefix, prefix: Symbol("quasiquote")}, 1)
	case ',':
		if r.peek(1) == '@' {
			return r.push(opening{kind: openPrefix, prefix: Symbol("unquote-splicing")}, 2)
		}
		return r.push(opening{kind: openPrefix, prefix: Symbol("unquote")}, 1)
	case '"':
		v := String(r.quoted('"', "string"))
		if r.source != nil || r.t.in == nil {
			v.str().freeze()
		}
		return v, true
	case '|':
		return r.t.symbol(r.quoted('|', "symbol")), true
	case '#':
		return r.hash()
	}
	token := r.token()
	if token != "." {
		return r.atom(token), true
	}
	if len(r.open) > 0 {
		if top := &r.open[len(r.open)-1]; top.kind == openList && top.items.last != nil && top.dot == noDot {
			top.dot = afterDot
			return Value{}, false
		}
	}
	panic(r.fail(r.start, "a dot belongs before the last item of a list"))
}

// hash reads what starts with #.
func (r *reader) hash() (Value, bool) {
	switch c := r.peek(1); {
	case c == '(':
		return r.push(opening{kind: openVector, closer: ')'}, 2)
	case c|0x20 == 'u' && r.peek(2) == '8' && r.peek(3) == '(':
		return r.push(opening{kind: openBytevector, closer: ')'}, 4)
	case c == ';':
		return r.push(opening{kind: openComment}, 2)
	case c == '\\':
		return r.char(), true
	case isDigit(c):
		return r.label()
	}
	token := r.token()
	switch strings.ToLower(token) {
	case "#t", "#true":
		return Bool(true), true
	case "#f", "#false":
		return Bool(false), true
	case "#!fold-case", "#!no-fold-case":
		r.in.foldCase = len(token) == len("#!fold-case")
		return Value{}, false
	}
	if name, ok := strings.CutPrefix(token, "#:"); ok {
		if name == "" && r.peek(0) == '|' {
			name = r.quoted('|', "keyword")
		}
		r.t.charge(symbolSize + len(name))
		return Keyword(name), true
	}
	if v, ok := r.t.parseNumber(token, 10); ok {
		return v, true
	}
	if isComplexLiteral(token) {
		return r.t.symbol(token), true
	}
	panic(r.fail(r.start, "%.40q is not anything that starts with #", token))
}

func (r *reader) label() (Value, bool) {
	end := 1
	for isDigit(r.peek(end)) && end < 20 {
		end++
	}
	mark := r.peek(end)
	name := r.in.text[r.start+1 : r.start+end]
	if mark == '=' {
		if r.labels == nil {
			r.labels = map[string]*Value{}
		}
		r.labels[name] = new(undefined)
		return r.push(opening{kind: openLabel, label: r.labels[name]}, end+1)
	}
	place := r.labels[name]
	if mark != '#' || place == nil {
		panic(r.fail(r.start, "#%s refers to no label; write #%s= before a datum and #%s# to use it", name, name, name))
	}
	if r.in.pos += end + 1; *place == undefined {
		r.forward = true
		return wrap(kindBox, place), true
	}
	return *place, true
}

func (r *reader) resolveLabels(v *Value) {
	if r.forward {
		r.t.eachPlace(*v, func(place *Value) {
			for place.is(kindBox) {
				*place = *place.boxed()
			}
		})
	}
}

// add gives a datum to the innermost opening, and returns that if it is now complete.
func (r *reader) add(v Value) (Value, bool) {
	top := &r.open[len(r.open)-1]
	switch {
	case top.kind == openComment:
		r.open = r.open[:len(r.open)-1]
		return Value{}, false
	case top.kind == openPrefix:
		v = r.t.cons(v, Nil)
		r.note(v.pair())
		v = r.t.cons(top.prefix, v)
	case top.kind == openLabel && v == wrap(kindBox, top.label):
		panic(r.fail(top.start, "a label cannot stand for only itself"))
	case top.kind == openLabel:
		*top.label = v
	case top.dot == afterTail:
		panic(r.fail(r.start, "only one item may follow a dot"))
	case top.dot == afterDot:
		top.items.last.cdr, top.dot = v, afterTail
		return Value{}, false
	case top.kind == openBytevector && (!v.isInt() || uint64(v.n) > 255):
		panic(r.fail(r.start, "a bytevector holds integers from 0 to 255"))
	default:
		top.items.add(r.t, v)
		r.note(top.items.last)
		return Value{}, false
	}
	r.pop()
	return v, true
}

func (r *reader) note(p *pair) {
	if r.places != nil {
		r.t.work(2)
		r.places[p] = position{r.source, r.start}
	}
}

func (r *reader) pop() opening {
	top := r.open[len(r.open)-1]
	r.open, r.start = r.open[:len(r.open)-1], top.start
	r.t.mark += objectSize // no longer held
	return top
}

func (r *reader) close(closer byte) Value {
	at := r.in.pos
	if r.in.pos++; len(r.open) == 0 {
		panic(r.fail(at, "this %c closes nothing", closer))
	}
	top := r.pop()
	switch {
	case top.kind > openBytevector || top.dot == afterDot:
		panic(r.fail(at, "a datum is missing before this %c", closer))
	case top.closer != closer:
		panic(r.fail(at, "got %c, want %c", closer, top.closer))
	case top.dot == afterTail:
		return top.items.head
	case top.kind == openList:
		return top.items.end(Nil)
	}
	items, _ := r.t.asArray(top.items.end(Nil))
	if top.kind == openVector {
		return r.t.vector(items)
	}
	return r.t.bytevectorOf(items)
}
