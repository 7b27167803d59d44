// Package codegen turns gopher-lua's syntax tree into code for its virtual machine.
//
// It stands in for gopher-lua's own generator, which miscompiles assignments, logical operators,
// table constructors, break and generic for, and which cannot be told to leave an operator to us.
package codegen

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// Runtime supplies what the machine gets wrong. Generated code holds the functions as constants.
type Runtime struct {
	// Number reads a numeric literal.
	Number func(text string) (float64, bool)
	// Concat takes all the operands of a chain of "..". Length, Modulo and Power take their operator's.
	Concat, Length, Modulo, Power *lua.LFunction
	// ForRange takes a numeric loop's start, limit and step, and returns them as numbers.
	ForRange *lua.LFunction
	// Check is called now and then by every loop, and may raise an error to stop it.
	Check *lua.LFunction
}

// Error is a fault in the source.
type Error struct {
	Name    string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.Name, e.Line, e.Message) }

// Generate compiles a chunk.
//
// For error messages, a prototype's DbgCalls describes the operands of each instruction that can
// fail, in order: "local 'x'", "method 'find'", or Unnamed.
func Generate(name string, chunk []ast.Stmt, runtime *Runtime) (proto *lua.FunctionProto, err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *Error:
			err = fault
		default:
			panic(fault)
		}
	}()
	f := newFunction(&unit{name: name, runtime: runtime, line: 1}, nil)
	f.vararg = lua.VarArgIsVarArg
	f.statements(chunk)
	return f.finish(), nil
}

// Unnamed describes an operand that is not a variable or a field.
const Unnamed = "?"

// maxDepth bounds the generator's recursion. Each term of a long sum is a level.
const maxDepth = 5000

// unit is what the functions of one chunk share.
type unit struct {
	name    string
	runtime *Runtime
	line    int // given to the instructions being emitted
	depth   int
}

func (u *unit) fail(format string, args ...any) {
	panic(&Error{Name: u.name, Line: u.line, Message: fmt.Sprintf(format, args...)})
}

// enter descends into a node and returns the line to give to leave.
func (u *unit) enter(node ast.PositionHolder) int {
	outer := u.line
	if node.Line() > 0 {
		u.line = node.Line()
	}
	if u.depth++; u.depth > maxDepth {
		u.fail("chunk has too many syntax levels")
	}
	return outer
}

func (u *unit) leave(line int) {
	u.line = line
	u.depth--
}
