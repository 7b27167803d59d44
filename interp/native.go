package interp

import (
	"context"
	"fmt"
	"reflect"
	"slices"
)

// A Call is one call of a native procedure. It is valid until that returns.
type Call struct {
	Args []Value

	ctx context.Context
	in  *Interp
	t   *thread
}

// Func makes a procedure that takes any number of arguments. It runs holding the
// interpreter's lock, so it must call the interpreter's own methods, and do
// anything slow, only within [Call.Wait].
//
// An error that fn returns, or a panic, is raised in Scheme; see [Abort] for one
// that cannot be caught.
func Func(name string, fn func(*Call) (Value, error)) Value {
	return wrap(kindPrimitive, &primitive{name: name, max: variadic, run: func(t *thread, a args) Value {
		c := &Call{Args: slices.Clone(a), ctx: t.ctx, in: t.in, t: t}
		result, err := c.run(name, fn)
		t.poll() // nothing says how long it took
		t.check(err)
		t.adopt(result)
		return result
	}})
}

func (c *Call) run(name string, fn func(*Call) (Value, error)) (result Value, err error) {
	defer func() {
		c.t = nil
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s panicked: %v", name, cause)
		}
	}()
	return fn(c)
}

// supply binds the name that an instruction found unbound, if the host has a value for it.
func (t *thread) supply(pc *instr) Value {
	cell := pc.k.cell()
	if ask := t.in.options.OnUnbound; ask != nil && cell.home == t.in.env {
		name := cell.name.symbolName()
		if v := t.callBack(Func(name, func(c *Call) (Value, error) { return ask(c, name) })); v != Unspecified {
			cell.set(v)
			return v
		}
	}
	panic(t.unbound(pc))
}

// Context returns the evaluation's context.
func (c *Call) Context() context.Context { return context.WithValue(c.ctx, scopeKey{}, c) }

// Interp returns the interpreter that made the call.
func (c *Call) Interp() *Interp { return c.in }

// Wait runs block with the interpreter free for other goroutines and the time
// limit's clock stopped. Block must not read or change the interpreter's values.
func (c *Call) Wait(block func()) { c.t.wait(block) }

// Apply calls a procedure, outside Wait. Return its error as it is, so that a
// raise or a continuation carries on through the native procedure.
func (c *Call) Apply(procedure Value, arguments ...Value) (Value, error) {
	return c.t.nested(func(t *thread) Value { return t.apply(procedure, arguments...) })
}

// DefineFunc defines a procedure from an ordinary Go function, which may take a
// [context.Context] first and return an error last. Arguments are converted as
// by [Value.Decode] and the result as by [ValueOf]. The function runs within
// [Call.Wait].
func (in *Interp) DefineFunc(name string, function any) error {
	fn := reflect.ValueOf(function)
	if fn.Kind() != reflect.Func || fn.IsNil() {
		return fmt.Errorf("define %s: got %T, want a function", name, function)
	}
	g := goFunc{fn: fn, params: slices.Collect(fn.Type().Ins()), results: fn.Type().NumOut()}
	if g.takesContext = len(g.params) > 0 && g.params[0] == reflect.TypeFor[context.Context](); g.takesContext {
		g.params = g.params[1:]
	}
	if g.fails = g.results > 0 && fn.Type().Out(g.results-1) == reflect.TypeFor[error](); g.fails {
		g.results--
	}
	if g.results > 1 {
		return fmt.Errorf("define %s: %T returns more than a value and an error", name, function)
	}
	procedure := Func(name, func(c *Call) (Value, error) { return g.call(name, c) })
	p := as[primitive](procedure)
	if p.min = len(g.params); fn.Type().IsVariadic() {
		p.min--
		g.params[p.min] = g.params[p.min].Elem()
	} else {
		p.max = p.min
	}
	in.Define(name, procedure)
	return nil
}

type goFunc struct {
	fn                  reflect.Value
	params              []reflect.Type // without the context
	results             int            // without the error
	takesContext, fails bool
}

func (g goFunc) call(name string, c *Call) (Value, error) {
	var arguments, results []reflect.Value
	if g.takesContext {
		arguments = append(arguments, reflect.ValueOf(c.Context()))
	}
	for i, v := range c.Args {
		target := reflect.New(g.params[min(i, len(g.params)-1)])
		if err := v.Decode(target.Interface()); err != nil {
			return Unspecified, fmt.Errorf("%s: argument %d: %w", name, i+1, err)
		}
		arguments = append(arguments, target.Elem())
	}
	c.Wait(func() { results = g.fn.Call(arguments) })
	if g.fails {
		if err, failed := reflect.TypeAssert[error](results[g.results]); failed {
			return Unspecified, err
		}
	}
	if g.results == 0 {
		return Unspecified, nil
	}
	return ValueOf(results[0].Interface())
}
