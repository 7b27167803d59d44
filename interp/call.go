package interp

import (
	"fmt"
	"slices"
)

// dispatch calls the procedure in the current frame with its t.argc arguments,
// and leaves t.pc and t.fp where the machine should go on.
func (t *thread) dispatch() {
	for {
		t.mark = t.allocated
		t.work(1)
		f, a := *t.fp.at(selfRegister), t.fp.arguments(t.argc)
		switch f.kind() {
		case kindClosure:
			t.enter(f.closure().fn, a)
			return
		case kindPrimitive:
			t.leave(t.runPrimitive(as[primitive](f)))
			return
		case kindControl:
			p := as[primitive](f)
			t.begin(p)
			t.argc = p.control(t, a)
		case kindCaseLambda:
			*t.fp.at(selfRegister) = clauseFor(f.items(), len(a))
		case kindParameter:
			if len(a) > 0 {
				panic(arityError("parameter", len(a), 0, 0))
			}
			t.leave(t.parameterValue(as[parameter](f)))
			return
		case kindContinuation:
			if t.throw(f, t.values(a)) {
				return
			}
		case kindUndefined:
			*t.fp.at(selfRegister) = t.supply(t.pc)
		default:
			if t.pc != nil && t.pc.origin.fn.builtin && !isHidden(t.pc.origin.fn.name) {
				panic(wrongArgument{-1, f, "a procedure"}.condition(t.pc.origin.fn.name))
			}
			panic(failf("%s is %s, not a procedure, so it cannot be called", brief(f), f.Kind()))
		}
	}
}

func (t *thread) enter(fn *function, a args) {
	switch {
	case fn.argc >= 0 && len(a) != fn.required:
		panic(arityError(fn.name, len(a), fn.required, fn.required))
	case len(a) < fn.required:
		panic(arityError(fn.name, len(a), fn.required, variadic))
	}
	t.reserve(int(fn.size / slotSize))
	if fn.argc < 0 {
		rest := t.list(t.fp.arguments(t.argc)[fn.required:], Nil)
		t.fp.arguments(fn.required + 1)[fn.required] = rest
	}
	t.pc = fn.entry
}

func (t *thread) begin(p *primitive) {
	if !p.takes(t.argc) {
		panic(arityError(p.name, t.argc, p.min, p.max))
	}
	t.mark = t.allocated
}

func (t *thread) runPrimitive(p *primitive) Value {
	t.begin(p)
	return p.run(t, t.fp.arguments(t.argc))
}

// prepare turns the current frame into a call of f, and returns len(a).
func (t *thread) prepare(f Value, a ...Value) int {
	t.reserve(2 + len(a))
	*t.fp.at(selfRegister) = f
	return copy(t.fp.arguments(len(a)), a)
}

func clauseFor(clauses []Value, argc int) Value {
	for _, clause := range clauses {
		if fn := clause.closure().fn; argc == fn.required || fn.argc < 0 && argc > fn.required {
			return clause
		}
	}
	panic(failf("case-lambda: no clause takes %s", plural(argc, "argument")))
}

func arityError(name string, got, least, most int) *condition {
	want := fmt.Sprint(least)
	switch {
	case most == variadic:
		want = "at least " + want
	case most > least:
		want = fmt.Sprintf("%d to %d", least, most)
	}
	return failf("%s: got %s, want %s", name, plural(got, "argument"), want)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// values makes one value of any number.
func (t *thread) values(a []Value) Value {
	if len(a) == 1 {
		return a[0]
	}
	t.charge(vectorSize + slotSize*len(a))
	header, items := withSlots[[]Value](len(a))
	copy(items, a)
	*header = items
	return wrap(KindValues, header)
}

func (t *thread) twoValues(first, second Value) Value { return t.values([]Value{first, second}) }

type continuation struct {
	frames heapFrames
	extent *extent
	// owner is the callback that it was captured in. It is nil outside any, and
	// the continuation then ends with the top-level form that is running.
	owner *thread
}

func (t *thread) asOwner() *thread {
	if t.parent == nil {
		return nil
	}
	return t
}

// An escape carries a jump to a continuation out through a native procedure.
type escape struct{ k, result Value }

func (*escape) Error() string { return "a continuation left this call" }

// throw passes result to a continuation. If dynamic-wind has thunks to run
// first, it sets up the call that runs them instead, and returns false.
func (t *thread) throw(f, result Value) bool {
	k := as[continuation](f)
	extent := k.extent
	if k.owner != t.asOwner() {
		if !slices.Contains(t.ancestors(), k.owner) {
			panic(failf("this continuation was captured in a call from Go that has returned"))
		}
		extent = t.rootExtent
	}
	if extent.wind != t.extent.wind {
		t.argc = t.prepare(builtin("%throw"), extent.value(), f, result)
		return false
	}
	if k.owner != t.asOwner() {
		panic(halt{&escape{f, result}})
	}
	t.extent = extent
	t.resume(k.frames)
	t.leave(result)
	return true
}

func (t *thread) ancestors() (owners []*thread) {
	for a := t.parent; a != nil; a = a.parent {
		owners = append(owners, a.asOwner())
	}
	return owners
}
