// Package interp is a Scheme for Go programs to embed: all of R7RS-small but
// complex numbers, with SRFI 1, SRFI 69, regular expressions, JSON and CSV.
//
// [New] makes an interpreter for code that you trust, and [NewSandbox] one for
// code that you do not. Either takes about a microsecond. Interpreters share no
// mutable state, so they run in parallel, and nothing that a program does can
// panic the host or overflow its stack.
//
//   - Evaluate with [Interp.Eval], [Interp.Load] or [Interp.EvalForm]. Each stops
//     when its context is done or it passes its [Limits].
//   - Give Scheme a Go function with [Interp.DefineFunc], or with [Func] to work
//     on values directly.
//   - Call a Scheme procedure with [Interp.Lookup] and [Interp.Call].
//   - Convert data with [ValueOf], [Value.Export] and [Value.Decode].
//
// Source goes through the reader (read.go), the expander (expand.go) and the
// compiler (compile.go) to a register machine (vm.go). The builtins are the
// lib_*.go files and, for whatever calls a procedure, prelude/.
package interp
