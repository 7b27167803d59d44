package codegen

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// turnsPerCheck is how often a loop calls Runtime.Check. The machine counts this high without allocating.
const turnsPerCheck = 127

type loop struct {
	countdown int // the register of the turns left until the next check
	base      int // the register of its first local
	exits     []int
}

func (f *function) inLoop(compile func()) {
	outer := f.loop
	countdown := f.pushConstant(lua.LNumber(turnsPerCheck))
	f.declare("")
	f.loop = &loop{countdown: countdown, base: countdown + 1}
	compile()
	f.land(f.loop.exits...)
	f.locals = f.locals[:countdown]
	f.loop = outer
}

// countTurn begins a loop's body.
func (f *function) countTurn() {
	countdown, scratch := f.loop.countdown, f.free
	f.emit(lua.OP_SUB, countdown, countdown, f.operand(&ast.NumberExpr{Value: "1"}))
	f.compare("==", countdown, f.operand(&ast.NumberExpr{Value: "0"}), false)
	skip := f.jump()
	f.callRuntime(f.runtime.Check, nil, 0)
	f.emitWide(lua.OP_LOADK, countdown, f.constant(lua.LNumber(turnsPerCheck)))
	f.land(skip)
	f.free = scratch
}

func (f *function) while(s *ast.WhileStmt) {
	start := len(f.code)
	f.loop.exits = f.jumpIf(s.Condition, false)
	f.countTurn()
	f.block(s.Stmts)
	f.aim(start, f.jump())
}

// repeat closes the body's locals on both ways out of the condition, which can see them.
func (f *function) repeat(s *ast.RepeatStmt) {
	start := len(f.code)
	f.countTurn()
	f.statements(s.Stmts)
	done := f.jumpIf(s.Condition, true)
	f.closeFrom(f.loop.base)
	f.aim(start, f.jump())
	f.land(done...)
	f.closeFrom(f.loop.base)
}

func (f *function) numericFor(s *ast.NumberForStmt) {
	step := s.Step
	if step == nil {
		step = &ast.NumberExpr{Value: "1"}
	}
	base, bounds := f.free, []ast.Expr{s.Init, s.Limit, step}
	if slices.ContainsFunc(bounds, func(e ast.Expr) bool { _, ok := f.number(e); return !ok }) {
		f.callRuntime(f.runtime.ForRange, bounds, len(bounds))
	} else {
		f.pushAll(bounds)
	}
	prepare := f.emit(lua.OP_FORPREP, base, 0, 0)
	f.forBody([]string{s.Name}, s.Stmts)
	f.land(prepare)
	f.aim(prepare+1, f.emit(lua.OP_FORLOOP, base, 0, 0))
}

func (f *function) genericFor(s *ast.GenericForStmt) {
	base := f.pushExactly(s.Exprs, 3)
	prepare := f.jump()
	f.forBody(s.Names, s.Stmts)
	f.land(prepare)
	f.emit(lua.OP_TFORLOOP, base, 0, len(s.Names))
	f.aim(prepare+1, f.jump())
}

// forBody follows the three hidden registers that control a for loop.
func (f *function) forBody(names []string, body []ast.Stmt) {
	f.declare("", "", "")
	base := f.reserve(len(names))
	f.declare(names...)
	f.countTurn()
	f.statements(body)
	f.endScope(base)
}
