package interp

import (
	"cmp"
	"context"
	"slices"
)

// ReadFile returns the forms that [Interp.Load] would evaluate.
func (in *Interp) ReadFile(ctx context.Context, path string) (forms []Form, _ error) {
	_, err := in.run(ctx, func(t *thread) Value {
		x := &expander{t: t}
		for _, f := range x.read(t.readSource(path), false) {
			forms = append(forms, Form{f.v, f.at, x.places})
		}
		return Unspecified
	})
	return forms, err
}

// Position returns where the form starts.
func (f Form) Position() Position { return f.at.resolve() }

// Compile returns a procedure of no arguments that evaluates a form. It fails for bad syntax.
// Macros, imports and libraries take effect at once.
func (in *Interp) Compile(ctx context.Context, f Form) (Value, error) {
	return in.run(ctx, func(t *thread) Value {
		return (&expander{t: t, places: f.places}).compile(form{f.Datum, f.at}, in.env)
	})
}

// Undefined returns the error that each use of an undefined name would raise, in the order of the
// source. It looks into the top-level procedures, also those of libraries, and into the compiled
// forms, whose definitions count even if they have not run. It does not ask [Options.OnUnbound].
func (in *Interp) Undefined(ctx context.Context, compiled ...Value) (faults []*Error, _ error) {
	_, err := in.run(ctx, func(t *thread) Value {
		s := survey{seen: map[*function]bool{}, defined: map[*cell]bool{}}
		for _, procedure := range compiled {
			s.visit(procedure)
		}
		for _, env := range in.environments {
			for _, c := range env.cells {
				s.visit(c.value)
			}
		}
		for _, use := range s.uses {
			if !s.defined[use.k.cell()] {
				c := t.unbound(use)
				faults = append(faults, &Error{Message: c.message, Unbound: c.unbound, Position: use.origin.at.resolve(), Raised: Unspecified})
			}
		}
		return Unspecified
	})
	slices.SortFunc(faults, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Unbound, b.Unbound))
	})
	// A macro may have put one use in several places.
	return slices.CompactFunc(faults, func(a, b *Error) bool { return a.Position == b.Position && a.Unbound == b.Unbound }), err
}

// A survey gathers what code does with the cells that have no value.
type survey struct {
	seen    map[*function]bool
	defined map[*cell]bool
	uses    []*instr
}

func (s *survey) visit(v Value) {
	var fn *function
	if v.is(kindClosure) {
		fn = v.closure().fn
	} else if v.is(kindCode) {
		fn = as[function](v)
	}
	if fn == nil || fn.builtin || s.seen[fn] {
		return
	}
	s.seen[fn] = true
	for i := range fn.code {
		switch pc := &fn.code[i]; {
		case !pc.k.is(kindCell):
			s.visit(pc.k)
		case pc.op == opDefine:
			s.defined[pc.k.cell()] = true
		case pc.k.cell().value == undefined:
			s.uses = append(s.uses, pc)
		}
	}
}
