package codegen

import (
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// Limits of the instruction format, but for maxNames: gopher-lua takes quadratic time to record them.
const (
	maxRegisters = 250
	maxUpvalues  = 255
	maxNames     = 10000
	maxOperand   = 1<<9 - 1
	maxWide      = 1<<18 - 1
	maxJump      = maxWide >> 1
	constantBit  = 1 << 8 // marks an operand as a constant's index, not a register
)

// A local lives in the register that has its index.
type local struct {
	name     string
	captured bool
}

// An upvalue is a local, or else an upvalue, of the enclosing function.
type upvalue struct {
	name    string
	index   int
	isLocal bool
}

// function is a function being compiled.
type function struct {
	*unit
	parent *function
	vararg uint8

	code     []uint32
	lines    []int
	operands []lua.DbgCall
	children []*lua.FunctionProto

	constants     []lua.LValue
	constantIndex map[any]int
	names         []string // of globals, fields and methods: the machine keeps them apart from constants
	nameIndex     map[string]int

	locals   []local
	upvalues []upvalue
	loop     *loop
	free     int // the first register not in use
	used     int
}

func newFunction(u *unit, parent *function) *function {
	return &function{unit: u, parent: parent, constantIndex: map[any]int{}, nameIndex: map[string]int{}}
}

func (f *function) finish() *lua.FunctionProto {
	f.emit(lua.OP_RETURN, 0, 1, 0)

	// Only lua.Compile can fill a prototype's table of names, so it is given a chunk that mentions them in order.
	mentions := make([]ast.Stmt, len(f.names))
	for i, name := range f.names {
		mentions[i] = &ast.AssignStmt{Lhs: []ast.Expr{&ast.IdentExpr{Value: name}}}
	}
	proto, err := lua.Compile(mentions, f.unit.name)
	if err != nil {
		f.fail("%v", err)
	}
	proto.Code, proto.DbgSourcePositions, proto.DbgCalls = f.code, f.lines, f.operands
	proto.Constants, proto.FunctionPrototypes = f.constants, f.children
	proto.IsVarArg = f.vararg
	proto.NumUsedRegisters = uint8(f.used + 1) // a tail call drops the last one
	proto.NumUpvalues = uint8(len(f.upvalues))
	for _, up := range f.upvalues {
		proto.DbgUpvalues = append(proto.DbgUpvalues, up.name)
	}
	return proto
}

// closure compiles a nested function into register to.
func (f *function) closure(e *ast.FunctionExpr, params []string, to int) {
	child := newFunction(f.unit, f)
	child.reserve(len(params))
	child.declare(params...)
	if e.ParList.HasVargs {
		child.vararg = lua.VarArgIsVarArg | lua.VarArgHasArg | lua.VarArgNeedsArg
		child.reserve(1)
		child.declare("arg")
	}
	child.statements(e.Stmts)
	proto := child.finish()
	proto.NumParameters = uint8(len(params))
	proto.LineDefined, proto.LastLineDefined = e.Line(), e.LastLine()

	f.emitWide(lua.OP_CLOSURE, to, len(f.children))
	f.children = append(f.children, proto)
	for _, up := range child.upvalues {
		if up.isLocal {
			f.emit(lua.OP_MOVE, 0, up.index, 0)
		} else {
			f.emit(lua.OP_GETUPVAL, 0, up.index, 0)
		}
	}
}

func (f *function) emitWord(word uint32) int {
	f.code = append(f.code, word)
	f.lines = append(f.lines, f.line)
	return len(f.code) - 1
}

func (f *function) emit(op, a, b, c int) int {
	return f.emitWord(uint32(op)<<26 | uint32(a<<18|c<<9|b))
}

func (f *function) emitWide(op, a, wide int) {
	if wide > maxWide {
		f.fail("function has too many constants")
	}
	f.emit(op, a, wide, 0)
}

// describe records the operands of the last instruction.
func (f *function) describe(operands ...ast.Expr) {
	for _, e := range operands {
		f.describeAs(f.description(e))
	}
}

func (f *function) describeAs(description string) {
	f.operands = append(f.operands, lua.DbgCall{Name: description, Pc: len(f.code) - 1})
}

func (f *function) description(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.IdentExpr:
		kind, _ := f.resolve(e.Value)
		return string(kind) + " '" + e.Value + "'"
	case *ast.AttrGetExpr:
		if key, ok := e.Key.(*ast.StringExpr); ok {
			return "field '" + key.Value + "'"
		}
		return "field '?'"
	}
	return Unnamed
}

// jump emits a jump that has no target yet.
func (f *function) jump() int { return f.emit(lua.OP_JMP, 0, 0, 0) }

func (f *function) aim(target int, jumps ...int) {
	for _, pc := range jumps {
		offset := target - pc - 1
		if offset < -maxJump || offset > maxJump {
			f.fail("control structure too long")
		}
		f.code[pc] |= uint32(offset + maxJump)
	}
}

// land aims jumps at the next instruction.
func (f *function) land(jumps ...int) { f.aim(len(f.code), jumps...) }

func (f *function) move(to, from int) {
	if to != from {
		f.emit(lua.OP_MOVE, to, from, 0)
	}
}

// reserve takes n registers and returns the first.
func (f *function) reserve(n int) int {
	f.free += n
	if f.free > maxRegisters {
		f.fail("function or expression too complex")
	}
	f.used = max(f.used, f.free)
	return f.free - n
}

func (f *function) constant(value lua.LValue) int {
	var key any = value
	if n, ok := value.(lua.LNumber); ok {
		key = math.Float64bits(float64(n)) // 0 and -0 are equal, but not the same
	}
	index, ok := f.constantIndex[key]
	if !ok {
		index = len(f.constants)
		f.constants, f.constantIndex[key] = append(f.constants, value), index
	}
	return index
}

func (f *function) pushConstant(value lua.LValue) int {
	f.emitWide(lua.OP_LOADK, f.free, f.constant(value))
	return f.reserve(1)
}

func (f *function) name(name string) int {
	index, ok := f.nameIndex[name]
	if !ok {
		if index = len(f.names); index == maxNames {
			f.fail("function uses too many global variables")
		}
		f.names, f.nameIndex[name] = append(f.names, name), index
	}
	return index
}

// nameOperand returns an operand for a field's or method's name.
func (f *function) nameOperand(name string) int {
	index, known := f.nameIndex[name]
	if known && index < constantBit || len(f.names) < constantBit {
		return constantBit | f.name(name)
	}
	return f.pushConstant(lua.LString(name))
}

// declare names the registers that follow the last local.
func (f *function) declare(names ...string) {
	for _, name := range names {
		f.locals = append(f.locals, local{name: name})
	}
}

type variableKind string

const (
	isLocal   variableKind = "local"
	isUpvalue variableKind = "upvalue"
	isGlobal  variableKind = "global"
)

// resolve finds a variable. The index is a local's register or an upvalue's number.
func (f *function) resolve(name string) (variableKind, int) {
	for i, l := range slices.Backward(f.locals) {
		if l.name == name {
			return isLocal, i
		}
	}
	if i := slices.IndexFunc(f.upvalues, func(up upvalue) bool { return up.name == name }); i >= 0 {
		return isUpvalue, i
	}
	if f.parent == nil {
		return isGlobal, 0
	}
	kind, index := f.parent.resolve(name)
	if kind == isGlobal {
		return isGlobal, 0
	}
	if kind == isLocal {
		f.parent.locals[index].captured = true
	}
	if len(f.upvalues) == maxUpvalues {
		f.fail("function has more than %d upvalues", maxUpvalues)
	}
	f.upvalues = append(f.upvalues, upvalue{name: name, index: index, isLocal: kind == isLocal})
	return isUpvalue, len(f.upvalues) - 1
}

// closeFrom detaches closures from the locals in register base and above.
func (f *function) closeFrom(base int) {
	if slices.ContainsFunc(f.locals[base:], func(l local) bool { return l.captured }) {
		f.emit(lua.OP_CLOSE, base, 0, 0)
	}
}

// endScope ends the life of the locals in register base and above.
func (f *function) endScope(base int) {
	f.closeFrom(base)
	f.locals, f.free = f.locals[:base], base
}
