package codegen

import (
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// isMultiple reports whether e gives any number of values at the end of a list.
func isMultiple(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	}
	return false
}

// pushResults evaluates a call or "..." into n new registers. With lua.MultRet it reserves none,
// and the next instruction must take the values.
func (f *function) pushResults(e ast.Expr, n int) {
	defer f.leave(f.enter(e))
	if call, ok := e.(*ast.FuncCallExpr); ok {
		f.call(call, lua.OP_CALL, n)
		return
	}
	if f.vararg == 0 {
		f.fail("cannot use '...' outside a vararg function")
	}
	f.vararg &^= lua.VarArgNeedsArg
	f.emit(lua.OP_VARARG, f.reserve(max(n, 0)), n+1, 0)
}

// pushAll evaluates a list into new registers, and returns its length or lua.MultRet.
func (f *function) pushAll(list []ast.Expr) int {
	for i, e := range list {
		if i == len(list)-1 && isMultiple(e) {
			f.pushResults(e, lua.MultRet)
			return lua.MultRet
		}
		f.push(e)
	}
	return len(list)
}

// pushExactly evaluates a list, cut or padded to n values, and returns the first one's register.
func (f *function) pushExactly(list []ast.Expr, n int) int {
	first := f.free
	for i, e := range list {
		if i == len(list)-1 && isMultiple(e) {
			f.pushResults(e, max(n-i, 0))
		} else {
			f.push(e)
		}
	}
	if missing := first + n - f.free; missing > 0 {
		f.emit(lua.OP_LOADNIL, f.reserve(missing), first+n-1, 0)
	}
	f.free = first + n
	return first
}

func (f *function) call(e *ast.FuncCallExpr, op, results int) {
	base := f.free
	var callee string
	if e.Func != nil {
		f.push(e.Func)
		callee = f.description(e.Func)
	} else {
		f.emit(lua.OP_SELF, base, f.register(e.Receiver), f.nameOperand(e.Method))
		f.describe(e.Receiver)
		f.free = base
		f.reserve(2)
		callee = "method '" + e.Method + "'"
	}
	size := 0
	if f.pushAll(e.Args) != lua.MultRet {
		size = f.free - base
	}
	f.emit(op, base, size, results+1)
	f.describeAs(callee)
	f.free = base
	f.reserve(max(results, 0))
}

// callRuntime calls one of the Runtime's functions, and returns the register of its first result.
func (f *function) callRuntime(fn *lua.LFunction, operands []ast.Expr, results int) int {
	base := f.pushConstant(fn)
	for _, e := range operands {
		f.push(e)
	}
	f.emit(lua.OP_CALL, base, len(operands)+1, results+1)
	f.describe(operands...)
	f.free = base
	return f.reserve(results)
}
