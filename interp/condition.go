package interp

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// A condition is an error object, as error-object? sees it.
type condition struct {
	message   string
	irritants Value
	class     conditionClass
	cause     error    // if it came from Go
	unbound   string   // the name, if it is about an unbound variable
	from      *instr   // what was running
	at        position // of the fault, if that lies in source text instead
}

type conditionClass uint8

const (
	generalError conditionClass = iota
	readError
	fileError
)

func failf(format string, a ...any) *condition {
	return &condition{message: fmt.Sprintf(format, a...), irritants: Nil}
}

func failAt(at position, format string, a ...any) *condition {
	c := failf(format, a...)
	c.at = at
	return c
}

func failWith(err error) *condition {
	c := &condition{message: err.Error(), irritants: Nil, cause: err}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		c.class = fileError
	}
	return c
}

// Err returns the Go error that an error object stands for, or nil.
func (v Value) Err() error {
	if !v.is(KindError) {
		return nil
	}
	return as[condition](v).cause
}

// text is the message followed by the irritants.
func (c *condition) text() string {
	text := c.message
	if c.irritants.is(KindPair) {
		irritants, whole := c.irritants.Write(1000)
		if whole {
			irritants = strings.TrimSuffix(irritants, ")")
		} else {
			irritants += "..."
		}
		text += " " + irritants[1:]
	}
	return text
}

// Besides a *condition, a primitive may panic with one of these.
type (
	// A wrongArgument and a complaint get the primitive's name put before them.
	wrongArgument struct {
		index int // -1 if the value is not itself an argument
		got   Value
		want  string
	}
	// A wrongKind is a wrongArgument that is cheap enough to inline.
	wrongKind struct {
		index int
		got   Value
		want  Kind
	}
	complaint string
	// A raised raises any value.
	raised struct{ value Value }
)

func complainf(format string, a ...any) complaint { return complaint(fmt.Sprintf(format, a...)) }

// conditionFor makes a Scheme error of whatever a primitive panicked with.
func (t *thread) conditionFor(cause any) *condition {
	var c *condition
	switch cause := cause.(type) {
	case *condition:
		c = cause
	case wrongKind:
		return t.conditionFor(wrongArgument{cause.index, cause.got, cause.want.wanted()})
	case wrongArgument:
		name, direct := t.primitiveName()
		if !direct {
			cause.index = -1
		}
		c = cause.condition(name)
	case complaint:
		name, _ := t.primitiveName()
		c = failf("%s: %s", name, cause)
	default:
		c = failf("internal error: %v", cause)
	}
	if c.from == nil {
		c.from = t.pc
	}
	t.allocated += int64(conditionSize + len(c.message))
	return c
}

func (w wrongArgument) condition(name string) *condition {
	if w.index >= 0 {
		name += fmt.Sprintf(": argument %d", w.index+1)
	}
	return failf("%s: got %s, want %s", name, brief(w.got), w.want)
}

// primitiveName names the primitive that failed or, if it ran as a part of a
// procedure of the prelude, that procedure.
func (t *thread) primitiveName() (name string, direct bool) {
	if t.stack == nil {
		return "interp", true
	}
	if f := *t.fp.at(selfRegister); f.is(kindPrimitive) || f.is(kindControl) {
		name = as[primitive](f).name
	}
	if t.pc == nil || t.pc.op.callsLocal() {
		return name, true
	}
	direct = true
	for call := range t.activations(t.pc) {
		// A procedure that was only passed to a builtin is no part of it.
		if !call.origin.fn.builtin || call.op.callsLocal() {
			break
		}
		name, direct = call.origin.fn.name, false
	}
	return name, direct
}

// activations yields the instruction that was running, then its callers. It
// leaves out the prelude's inner workings, and the raising of the error itself.
func (t *thread) activations(from *instr) func(func(*instr) bool) {
	shown := func(call *instr) bool {
		fn := call.origin.fn
		return !fn.builtin || !isHidden(fn.name) && !strings.HasPrefix(fn.name, "raise")
	}
	return func(yield func(*instr) bool) {
		if from != nil && from.origin != nil && shown(from) && !yield(from) {
			return
		}
		for call := range t.callers {
			if shown(call) {
				if call != from && !yield(call) {
					return
				}
				from = nil
			}
		}
	}
}

// unbound is the error of an instruction that refers to a name with no value.
func (t *thread) unbound(pc *instr) *condition {
	cell := pc.k.cell()
	name := cell.name.symbolName()
	c := failf("unbound variable %s", brief(cell.name))
	c.unbound = name
	if cell.home == nil {
		return c
	}
	if isComplexLiteral(name) {
		c.message = "this Scheme has no complex numbers, such as " + brief(cell.name)
	} else if known := base().cells[name]; known != nil && known.trusted && t.in.sandboxed {
		c.message += ": it is not available in a sandbox"
	} else if near := t.nearest(name, slices.Concat(pc.origin.locals, cell.home.names())); near != "" {
		c.message += "; did you mean " + near + "?"
	}
	return c
}

// nearest returns the first of the closest candidates, if any is close enough
// to be a slip.
func (t *thread) nearest(name string, candidates []string) string {
	normal := func(s string) string { return strings.ReplaceAll(strings.ToLower(s), "_", "-") }
	best, least := "", min(len(name)/3, 3)+1
	for _, candidate := range candidates {
		t.work(1)
		if gap := len(name) - len(candidate); len(name) > 64 || max(gap, -gap) >= least || candidate == name {
			continue
		}
		t.work(len(name))
		if d := editDistance(normal(name), normal(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// editDistance counts a swap of neighbours as one edit.
func editDistance(a, b string) int {
	before, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		before, above, row = above, row, before
		row[0] = i + 1
		for j := range len(b) {
			cost := 1
			if a[i] == b[j] {
				cost = 0
			}
			row[j+1] = min(row[j]+1, above[j+1]+1, above[j]+cost)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
