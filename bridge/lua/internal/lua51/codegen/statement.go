package codegen

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

func (f *function) block(body []ast.Stmt) {
	base := len(f.locals)
	f.statements(body)
	f.endScope(base)
}

func (f *function) statements(body []ast.Stmt) {
	for _, s := range body {
		line := f.enter(s)
		f.statement(s)
		f.free = len(f.locals)
		f.leave(line)
	}
}

func (f *function) statement(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.LocalAssignStmt:
		f.localStatement(s)
	case *ast.AssignStmt:
		f.assign(s.Lhs, s.Rhs)
	case *ast.FuncDefStmt:
		f.define(s)
	case *ast.FuncCallStmt:
		f.pushResults(s.Expr, 0)
	case *ast.DoBlockStmt:
		f.block(s.Stmts)
	case *ast.IfStmt:
		f.ifStatement(s)
	case *ast.ReturnStmt:
		f.returnStatement(s.Exprs)
	case *ast.WhileStmt:
		f.inLoop(func() { f.while(s) })
	case *ast.RepeatStmt:
		f.inLoop(func() { f.repeat(s) })
	case *ast.NumberForStmt:
		f.inLoop(func() { f.numericFor(s) })
	case *ast.GenericForStmt:
		f.inLoop(func() { f.genericFor(s) })
	case *ast.BreakStmt:
		if f.loop == nil {
			f.fail("no loop to break")
		}
		f.closeFrom(f.loop.base)
		f.loop.exits = append(f.loop.exits, f.jump())
	default:
		f.fail("Lua 5.1 has no goto or labels")
	}
}

func (f *function) localStatement(s *ast.LocalAssignStmt) {
	// "local function f" can see f and "local f = function" cannot. The parser tells them
	// apart only by giving the first a last line.
	if s.LastLine() != 0 {
		f.declare(s.Names...)
		f.compute(s.Exprs[0], f.reserve(1))
		return
	}
	f.pushExactly(s.Exprs, len(s.Names))
	f.declare(s.Names...)
}

// A place is the target of an assignment, with its table and key already evaluated.
type place struct {
	target         ast.Expr
	op, table, key int
}

// place evaluates a target. With private set, later assignments to locals cannot change it.
func (f *function) place(target ast.Expr, private bool) place {
	p := place{target: target}
	field, ok := target.(*ast.AttrGetExpr)
	if !ok {
		return p
	}
	table, key := f.register, f.operand
	if private {
		table, key = f.push, f.push
	}
	p.table = table(field.Object)
	if name, ok := field.Key.(*ast.StringExpr); ok {
		p.op, p.key = lua.OP_SETTABLEKS, f.nameOperand(name.Value)
	} else {
		p.op, p.key = lua.OP_SETTABLE, key(field.Key)
	}
	return p
}

func (f *function) store(p place, from int) {
	switch target := p.target.(type) {
	case *ast.AttrGetExpr:
		f.emit(p.op, p.table, p.key, from)
		f.describe(target.Object)
	case *ast.IdentExpr:
		switch kind, index := f.resolve(target.Value); kind {
		case isLocal:
			f.move(index, from)
		case isUpvalue:
			f.emit(lua.OP_SETUPVAL, from, index, 0)
		case isGlobal:
			f.emitWide(lua.OP_SETGLOBAL, from, f.name(target.Value))
		}
	}
}

func (f *function) assign(targets, values []ast.Expr) {
	if len(targets) == 1 && len(values) == 1 {
		if register, ok := f.localRegister(targets[0]); ok {
			f.compute(values[0], register)
			return
		}
		p := f.place(targets[0], false)
		f.store(p, f.register(values[0]))
		return
	}
	places := make([]place, len(targets))
	for i, target := range targets {
		places[i] = f.place(target, true)
	}
	first := f.pushExactly(values, len(targets))
	for i, p := range slices.Backward(places) {
		f.store(p, first+i)
	}
}

func (f *function) define(s *ast.FuncDefStmt) {
	target, params := s.Name.Func, s.Func.ParList.Names
	if target == nil {
		target = &ast.AttrGetExpr{Object: s.Name.Receiver, Key: &ast.StringExpr{Value: s.Name.Method}}
		params = append([]string{"self"}, params...)
	}
	p := f.place(target, false)
	register := f.reserve(1)
	f.closure(s.Func, params, register)
	f.store(p, register)
}

func (f *function) ifStatement(s *ast.IfStmt) {
	otherwise := f.jumpIf(s.Condition, false)
	f.block(s.Then)
	if len(s.Else) == 0 {
		f.land(otherwise...)
		return
	}
	end := f.jump()
	f.land(otherwise...)
	f.block(s.Else)
	f.land(end)
}

func (f *function) returnStatement(values []ast.Expr) {
	first := f.free
	if len(values) == 1 {
		if call, ok := values[0].(*ast.FuncCallExpr); ok && !call.AdjustRet {
			f.call(call, lua.OP_TAILCALL, lua.MultRet)
			f.emit(lua.OP_RETURN, first, 0, 0)
			return
		}
		if !isMultiple(values[0]) {
			f.emit(lua.OP_RETURN, f.register(values[0]), 2, 0)
			return
		}
	}
	f.emit(lua.OP_RETURN, first, f.pushAll(values)+1, 0)
}
