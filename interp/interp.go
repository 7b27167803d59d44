package interp

import (
	"context"
	"errors"
	"io"
	"slices"
)

// Options configure an interpreter. The zero value is ready to use.
type Options struct {
	// The standard ports. A nil Stdin is empty, and a nil writer discards.
	// Writes are not buffered.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Args is what command-line returns.
	Args   []string
	Limits Limits
	// OnLoad, if set, is told the path of each source file that is read.
	OnLoad func(path string)
	// OnUnbound, if set, is asked for the value of a top-level name that has none
	// when a program uses it, as a [Func] would be. Unspecified leaves it unbound.
	OnUnbound func(c *Call, name string) (Value, error)
}

// An Interp is a Scheme top level. Its methods may be called from any goroutine;
// evaluations take turns, except while one is in [Call.Wait]. So a native
// procedure that calls them outside Wait would wait for itself.
type Interp struct {
	options   Options
	sandboxed bool
	lock      chan struct{} // full while held

	env          *environment
	environments []*environment // env and the libraries'
	libraries    map[string]library
	hostNames    []Value // what Define has bound
	threads      []*thread
	memory       memoryUse
	ports        [3]Value
	files        map[*port]struct{} // open for output
	regexps      regexpCache
}

// New returns an interpreter for trusted code: it can use files, the clock, the
// environment's variables, eval, load and exit.
func New(options Options) *Interp {
	options.Limits = options.Limits.or(trustedLimits)
	in := &Interp{options: options, lock: make(chan struct{}, 1)}
	in.env = newEnvironment(in, true)
	in.environments = []*environment{in.env}
	return in
}

// NewSandbox returns an interpreter for code that is not trusted. It can reach
// nothing but what [Options] and [Interp.Define] give it, runs the same every
// time, and has [Limits] by default.
func NewSandbox(options Options) *Interp {
	options.Limits = options.Limits.or(sandboxLimits)
	in := New(options)
	in.sandboxed = true
	return in
}

func (in *Interp) unlock() { <-in.lock }

// run does one evaluation.
func (in *Interp) run(ctx context.Context, job func(*thread) Value) (Value, error) {
	select {
	case in.lock <- struct{}{}:
		defer in.unlock()
	case <-ctx.Done():
		return Unspecified, &Error{Message: ctx.Err().Error(), Raised: Unspecified, cause: ctx.Err()}
	}
	var parent *thread
	b := budget{Limits: in.options.Limits}
	switch scope := ctx.Value(scopeKey{}).(type) {
	case *spending:
		b = budget{scope.limits.or(b.Limits), scope}
	case *Call:
		if scope.in == in && scope.t != nil {
			parent, b = scope.t, scope.t.budget
		}
	}
	if b.spent == nil {
		b.spent = new(spending)
	}
	result, err := in.start(ctx, b, parent).do(job)
	if flushErr := in.flushFiles(); err == nil {
		err = flushErr
	}
	return result, err
}

// Eval evaluates the forms in source and returns the last one's value. If the
// source cannot be read, nothing runs. The error is an [*Error] or an [*ExitError].
func (in *Interp) Eval(ctx context.Context, source string) (Value, error) {
	return in.EvalSource(ctx, "", source)
}

// EvalSource is Eval with a file name, for errors and for include.
func (in *Interp) EvalSource(ctx context.Context, name, text string) (Value, error) {
	return in.run(ctx, func(t *thread) Value {
		x := &expander{t: t}
		return t.evalAll(x, x.read(&source{name, text}, false), in.env)
	})
}

// Load evaluates a file, which may be UTF-8 or, with a byte order mark, UTF-16.
func (in *Interp) Load(ctx context.Context, path string) (Value, error) {
	return in.run(ctx, func(t *thread) Value {
		x := &expander{t: t}
		return t.evalAll(x, x.read(t.readSource(path), false), in.env)
	})
}

// A Form is a datum to evaluate. One from [Read] knows where it stands in its text.
type Form struct {
	Datum  Value
	at     position
	places map[*pair]position
}

// EvalForm evaluates one form.
func (in *Interp) EvalForm(ctx context.Context, f Form) (Value, error) {
	return in.run(ctx, func(t *thread) Value {
		return t.evalAll(&expander{t: t, places: f.places}, []form{{f.Datum, f.at}}, in.env)
	})
}

// Call calls a procedure of this interpreter.
func (in *Interp) Call(ctx context.Context, procedure Value, arguments ...Value) (Value, error) {
	return in.run(ctx, func(t *thread) Value { return t.apply(procedure, arguments...) })
}

func (t *thread) evalAll(x *expander, forms []form, env *environment) Value {
	result := Unspecified
	for _, f := range forms {
		result = t.apply(x.compile(f, env))
	}
	return result
}

// compile returns a procedure that runs a top-level form.
func (x *expander) compile(f form, env *environment) Value {
	x.t.mark = x.t.allocated
	code := x.topLevel(f, env)
	if result := (&variable{}); f.at.source != nil {
		code = x.block(bind(result, code), x.use(result)) // no tail call, so that backtraces show the form
	}
	c := newCompiler(x, nil)
	c.once, c.at = true, f.at
	return wrap(kindClosure, &closure{fn: c.function(&node{name: "top level", kids: []*node{code}})})
}

// Define binds a name at top level. Libraries get such names from (import (host)).
func (in *Interp) Define(name string, v Value) {
	in.lock <- struct{}{}
	defer in.unlock()
	symbol := Symbol(name)
	in.env.variable(symbol).set(v)
	if !slices.Contains(in.hostNames, symbol) {
		in.hostNames = append(in.hostNames, symbol)
	}
}

// Lookup returns the value of a top-level variable.
func (in *Interp) Lookup(name string) (Value, bool) {
	in.lock <- struct{}{}
	defer in.unlock()
	if c := in.env.find(Symbol(name)); c != nil && c.value != undefined {
		return c.value, true
	}
	return Unspecified, false
}

// Bound reports whether a name is a top-level variable or syntax.
func (in *Interp) Bound(name string) bool {
	in.lock <- struct{}{}
	defer in.unlock()
	c := in.env.find(Symbol(name))
	return c != nil && (c.value != undefined || c.syntax != nil)
}

// Names returns every bound name, sorted.
func (in *Interp) Names() []string {
	in.lock <- struct{}{}
	defer in.unlock()
	return slices.Compact(slices.Sorted(slices.Values(in.env.names())))
}

// Close closes the files that programs left open for output. A sandbox has none.
func (in *Interp) Close() error {
	in.lock <- struct{}{}
	defer in.unlock()
	var errs []error
	for p := range in.files {
		errs = append(errs, in.closePort(p))
	}
	return errors.Join(errs...)
}

// Read returns the forms in a text. The error matches [ErrIncomplete] if more
// text could mend it.
func Read(name, text string) (forms []Form, err error) {
	x := &expander{t: unmetered()}
	defer x.t.recoverInto(&err)
	for _, f := range x.read(&source{name, text}, false) {
		forms = append(forms, Form{f.v, f.at, x.places})
	}
	return forms, nil
}
