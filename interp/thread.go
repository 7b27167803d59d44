package interp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"
)

// A thread is one evaluation, with a Scheme stack of its own. It holds its
// interpreter's lock except while a native procedure waits.
type thread struct {
	fuel      int64 // steps until the next poll
	stackEnd  uintptr
	pc        *instr
	fp        frame
	argc      int   // of the call in the current frame
	allocated int64 // bytes, since the last poll
	mark      int64 // allocated when the running primitive began

	stack              []Value
	below              heapFrames
	extent, rootExtent *extent

	in      *Interp // nil outside an interpreter, where nothing is limited
	ctx     context.Context
	budget  budget
	granted int64     // fuel at the last poll
	since   time.Time // when the clock last started
	parent  *thread   // the one whose native procedure called back
	nesting int       // Go frames under this point that a program can pile up
}

// maxNesting bounds callbacks within callbacks, and so Go's stack.
const maxNesting = 200

// unmetered returns a thread for work on data that belongs to no evaluation.
func unmetered() *thread { return &thread{fuel: math.MaxInt64} }

// A halt, as a panic, ends a thread without giving the program a say.
type halt struct{ err error }

// start makes a thread. The caller holds the lock.
func (in *Interp) start(ctx context.Context, budget budget, parent *thread) *thread {
	t := &thread{in: in, ctx: ctx, budget: budget, parent: parent, since: time.Now()}
	parameters := Nil
	if parent != nil {
		parameters, t.nesting = parent.extent.parameters, parent.nesting+1
	}
	t.rootExtent = &extent{Bool(false), parameters, handlers{handler: Bool(false), depth: -1}}
	t.extent = t.rootExtent
	t.setStack(make([]Value, firstStackSlots), 0)
	t.resume(heapFrames{})
	t.refuel()
	in.threads = append(in.threads, t)
	return t
}

func (t *thread) finish() {
	t.account()
	for i, other := range t.in.threads {
		if other == t {
			last := len(t.in.threads) - 1
			t.in.threads[i], t.in.threads[last] = t.in.threads[last], nil
			t.in.threads = t.in.threads[:last]
			break
		}
	}
	t.stack, t.fp, t.below = nil, frame{}, heapFrames{} // a continuation may keep t
}

// do runs job as the thread's whole life, and turns its panics into an error.
func (t *thread) do(job func(*thread) Value) (result Value, err error) {
	defer t.finish()
	defer func() {
		if cause := recover(); cause != nil {
			result, err = Unspecified, t.failure(cause)
		}
	}()
	if t.nesting > maxNesting {
		panic(errNesting())
	}
	t.poll()
	return job(t), nil
}

func errNesting() *condition {
	return failf("calls between Scheme and Go are nested more than %d deep", maxNesting)
}

// nest counts a level of Go recursion, and returns what ends it.
func (t *thread) nest() func() {
	if t.nesting >= maxNesting {
		panic(errNesting())
	}
	t.nesting++
	return func() { t.nesting-- }
}

// apply calls f on the thread's stack, which must be idle.
func (t *thread) apply(f Value, a ...Value) Value {
	t.resume(heapFrames{})
	t.argc = t.prepare(f, a...)
	for !t.attempt() { //nolint:revive // each attempt does the work
	}
	result := t.stack[0]
	clear(t.stack)
	t.resume(heapFrames{})
	t.pc = nil
	return result
}

// attempt makes the call in the current frame and runs to the end. If a
// primitive fails, it sets up the call that raises the error and returns false.
func (t *thread) attempt() (done bool) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case halt:
			panic(cause)
		case *escape:
			t.argc = t.prepare(cause.k, cause.result)
		case *ExitError:
			t.argc = t.prepare(builtin("%exit"), fixnum(cause.Code))
		case raised:
			t.argc = t.prepare(builtin("raise"), cause.value)
		default:
			t.work(100) // what a panic costs
			t.argc = t.prepare(builtin("raise"), wrap(KindError, t.conditionFor(cause)))
		}
	}()
	t.dispatch()
	t.execute()
	return true
}

// nested runs job on a thread of its own, under the lock that t holds.
func (t *thread) nested(job func(*thread) Value) (Value, error) {
	t.account()
	defer t.refuel()
	return t.in.start(t.ctx, t.budget, t).do(job)
}

// callBack calls a procedure from within a primitive.
func (t *thread) callBack(f Value, a ...Value) Value {
	if f.is(kindPrimitive) && as[primitive](f).takes(len(a)) {
		defer t.nest()()
		return as[primitive](f).run(t, a)
	}
	result, err := t.nested(func(t *thread) Value { return t.apply(f, a...) })
	t.check(err)
	return result
}

// check carries on, in t, an error from a nested thread or from Go.
func (t *thread) check(err error) {
	if err == nil {
		return
	}
	if jump, ok := errors.AsType[*escape](err); ok {
		panic(jump)
	}
	if exit, ok := errors.AsType[*ExitError](err); ok && exit.from == t.in {
		panic(exit)
	}
	if stop, ok := errors.AsType[aborted](err); ok {
		panic(halt{stop})
	}
	t.poll()                                         // if the error is a limit or a cancellation, it applies here too
	if e, ok := err.(*Error); ok && e.from == t.in { //nolint:errorlint // a wrapped one has a new message
		if e.fatal {
			panic(halt{e})
		}
		panic(raised{e.Raised})
	}
	panic(failWith(err))
}

// wait runs block without the lock, and off the clock.
func (t *thread) wait(block func()) {
	t.account()
	t.in.unlock()
	defer func() {
		t.in.lock <- struct{}{}
		t.refuel()
	}()
	block()
}

// detach runs work that cannot be interrupted. If it may be long, it runs on
// another goroutine, which a cancellation or the time limit leaves behind; so it
// must only read data that never changes.
func detach[T any](t *thread, steps int, job func() T) T {
	t.work(steps)
	if steps < 20*pollInterval || t.in == nil {
		return job()
	}
	var result T
	done := make(chan any, 1)
	go func() {
		defer func() { done <- recover() }()
		result = job()
	}()
	for tick := time.Tick(time.Millisecond); ; {
		select {
		case cause := <-done:
			if cause != nil {
				panic(complaint(fmt.Sprint(cause)))
			}
			return result
		case <-tick:
			t.poll()
		}
	}
}
