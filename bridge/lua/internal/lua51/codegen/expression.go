package codegen

import (
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// push evaluates e into a new register.
func (f *function) push(e ast.Expr) int {
	f.compute(e, f.free)
	return f.reserve(1)
}

// register returns a register that holds e: a local's own, or else a new one.
func (f *function) register(e ast.Expr) int {
	if register, ok := f.localRegister(e); ok {
		return register
	}
	return f.push(e)
}

// operand is like register, but may return a constant.
func (f *function) operand(e ast.Expr) int {
	if value, ok := f.literal(e); ok {
		if index := f.constant(value); index < constantBit {
			return constantBit | index
		}
	}
	return f.register(e)
}

func (f *function) localRegister(e ast.Expr) (int, bool) {
	variable, ok := e.(*ast.IdentExpr)
	if !ok {
		return 0, false
	}
	kind, index := f.resolve(variable.Value)
	return index, kind == isLocal
}

func (f *function) literal(e ast.Expr) (lua.LValue, bool) {
	switch e := e.(type) {
	case *ast.NilExpr:
		return lua.LNil, true
	case *ast.TrueExpr:
		return lua.LTrue, true
	case *ast.FalseExpr:
		return lua.LFalse, true
	case *ast.StringExpr:
		return lua.LString(e.Value), true
	}
	return f.number(e)
}

// number reads a numeric literal, with or without a minus sign.
func (f *function) number(e ast.Expr) (lua.LNumber, bool) {
	sign := 1.0
	if minus, ok := e.(*ast.UnaryMinusOpExpr); ok {
		sign, e = -1, minus.Expr
	}
	literal, ok := e.(*ast.NumberExpr)
	if !ok {
		return 0, false
	}
	n, ok := f.runtime.Number(literal.Value)
	if !ok {
		f.fail("malformed number near '%s'", literal.Value)
	}
	return lua.LNumber(sign * n), true
}

// compute evaluates e into register to, which is a local's or the first free one.
// A local is written last, since e may read it.
func (f *function) compute(e ast.Expr, to int) {
	defer f.leave(f.enter(e))
	if value, ok := f.literal(e); ok {
		f.emitWide(lua.OP_LOADK, to, f.constant(value))
		return
	}
	scratch := f.free
	switch e := e.(type) {
	case *ast.IdentExpr:
		f.variable(e.Value, to)
	case *ast.AttrGetExpr:
		table := f.register(e.Object)
		if name, ok := e.Key.(*ast.StringExpr); ok {
			f.emit(lua.OP_GETTABLEKS, to, table, f.nameOperand(name.Value))
		} else {
			f.emit(lua.OP_GETTABLE, to, table, f.operand(e.Key))
		}
		f.describe(e.Object)
	case *ast.FunctionExpr:
		f.closure(e, e.ParList.Names, to)
	case *ast.ArithmeticOpExpr:
		f.arithmetic(e, to)
	case *ast.UnaryMinusOpExpr:
		f.emit(lua.OP_UNM, to, f.register(e.Expr), 0)
		f.describe(e.Expr)
	case *ast.UnaryNotOpExpr:
		f.emit(lua.OP_NOT, to, f.register(e.Expr), 0)
	case *ast.UnaryLenOpExpr:
		f.move(to, f.callRuntime(f.runtime.Length, []ast.Expr{e.Expr}, 1))
	case *ast.StringConcatOpExpr:
		f.move(to, f.callRuntime(f.runtime.Concat, concatOperands(e), 1))
	case *ast.RelationalOpExpr:
		holds := f.jumpIf(e, true)
		f.emit(lua.OP_LOADBOOL, to, 0, 1)
		f.land(holds...)
		f.emit(lua.OP_LOADBOOL, to, 1, 0)
	case *ast.LogicalOpExpr:
		f.emit(lua.OP_TEST, f.push(e.Lhs), 0, bit(e.Operator == "or"))
		decided := f.jump()
		f.free = scratch
		f.push(e.Rhs)
		f.land(decided)
		f.move(to, scratch)
	case *ast.TableExpr:
		f.move(to, f.table(e.Fields))
	default:
		f.pushResults(e, 1)
		f.move(to, scratch)
	}
	f.free = scratch
}

func (f *function) variable(name string, to int) {
	switch kind, index := f.resolve(name); kind {
	case isLocal:
		f.move(to, index)
	case isUpvalue:
		f.emit(lua.OP_GETUPVAL, to, index, 0)
	case isGlobal:
		f.emitWide(lua.OP_GETGLOBAL, to, f.name(name))
	}
}

func (f *function) arithmetic(e *ast.ArithmeticOpExpr, to int) {
	var op int
	switch e.Operator {
	case "%":
		f.move(to, f.callRuntime(f.runtime.Modulo, []ast.Expr{e.Lhs, e.Rhs}, 1))
		return
	case "^":
		f.move(to, f.callRuntime(f.runtime.Power, []ast.Expr{e.Lhs, e.Rhs}, 1))
		return
	case "+":
		op = lua.OP_ADD
	case "-":
		op = lua.OP_SUB
	case "*":
		op = lua.OP_MUL
	case "/":
		op = lua.OP_DIV
	}
	f.emit(op, to, f.operand(e.Lhs), f.operand(e.Rhs))
	f.describe(e.Lhs, e.Rhs)
}

func concatOperands(e *ast.StringConcatOpExpr) []ast.Expr {
	operands := []ast.Expr{e.Lhs}
	for {
		rest, ok := e.Rhs.(*ast.StringConcatOpExpr)
		if !ok {
			return append(operands, e.Rhs)
		}
		operands, e = append(operands, rest.Lhs), rest
	}
}

// jumpIf returns the jumps that are taken when e's truth is the one given.
func (f *function) jumpIf(e ast.Expr, truth bool) []int {
	defer f.leave(f.enter(e))
	scratch := f.free
	switch e := e.(type) {
	case *ast.UnaryNotOpExpr:
		return f.jumpIf(e.Expr, !truth)
	case *ast.LogicalOpExpr:
		if (e.Operator == "or") == truth {
			return append(f.jumpIf(e.Lhs, truth), f.jumpIf(e.Rhs, truth)...)
		}
		decided := f.jumpIf(e.Lhs, !truth)
		jumps := f.jumpIf(e.Rhs, truth)
		f.land(decided...)
		return jumps
	case *ast.RelationalOpExpr:
		f.compare(e.Operator, f.operand(e.Lhs), f.operand(e.Rhs), truth)
	default:
		f.emit(lua.OP_TEST, f.register(e), 0, bit(truth))
	}
	f.free = scratch
	return []int{f.jump()}
}

func (f *function) compare(operator string, left, right int, truth bool) {
	switch operator {
	case "==":
		f.emit(lua.OP_EQ, bit(truth), left, right)
	case "~=":
		f.emit(lua.OP_EQ, bit(!truth), left, right)
	case "<":
		f.emit(lua.OP_LT, bit(truth), left, right)
	case ">":
		f.emit(lua.OP_LT, bit(truth), right, left)
	case "<=":
		f.emit(lua.OP_LE, bit(truth), left, right)
	case ">=":
		f.emit(lua.OP_LE, bit(truth), right, left)
	}
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

// table builds a table in a new register. Items without keys are stored in batches.
func (f *function) table(fields []*ast.Field) int {
	table, items := f.reserve(1), 0
	for _, field := range fields {
		items += bit(field.Key == nil)
	}
	f.emit(lua.OP_NEWTABLE, table, min(items, maxOperand), min(len(fields)-items, maxOperand))

	batch := 0
	flush := func(count int) {
		if batch++; batch <= maxOperand {
			f.emit(lua.OP_SETLIST, table, count, batch)
		} else {
			f.emit(lua.OP_SETLIST, table, count, 0)
			f.emitWord(uint32(batch))
		}
		f.free = table + 1
	}
	for i, field := range fields {
		pending := f.free - table - 1
		if pending == lua.FieldsPerFlush {
			flush(pending)
		}
		switch {
		case field.Key != nil:
			scratch := f.free
			f.emit(lua.OP_SETTABLE, table, f.operand(field.Key), f.operand(field.Value))
			f.free = scratch
		case i == len(fields)-1 && isMultiple(field.Value):
			f.pushResults(field.Value, lua.MultRet)
			flush(0)
		default:
			f.push(field.Value)
		}
	}
	if pending := f.free - table - 1; pending > 0 {
		flush(pending)
	}
	return table
}
