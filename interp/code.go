package interp

// A frame is a return slot, the procedure, its arguments, then its locals. A
// call's result replaces the return slot.
const (
	returnRegister register = 0
	selfRegister   register = slotSize
	firstArgument  register = 2 * slotSize
)

// An instr is one decoded instruction. By convention a is the destination, b
// and c are the operands, and k stands in for c in the ops that end in K.
type instr struct {
	op      opcode
	accepts orders // that make a comparison true
	sense   bool   // a branch is taken when its test comes out as this
	argc    int16  // of a call; at most maxOperands
	a, b, c register
	k       Value
	to      *instr // the one before the target, since the machine steps and then runs
	origin  *origin
}

// An origin is what only errors and slow paths need to know of an instruction.
type origin struct {
	fn      *function
	at      position
	prim    Value    // the primitive that the instruction stands for
	swapped bool     // its operands are in the other order than the primitive's
	locals  []string // the names around a reference to a name that was not yet defined
}

type opcode uint8

const (
	opMove opcode = iota
	opConst
	opFree       // a = captured variable b
	opGlobal     // a = cell k
	opSetGlobal  // cell k = b, which must be defined
	opDefine     // cell k = b
	opBox        // a = a new box holding b
	opUnbox      // a = contents of b; k names the variable
	opFreeUnbox  // a = contents of captured variable b
	opSetBox     // contents of b = c
	opSetFreeBox // contents of captured variable b = c
	opClosure    // a = a closure over function k
	opRecapture  // closure b captures again, now that its siblings exist
	opJump       // to
	opLoop       // a jump that spends a step
	opTest       // branch on b being true
	opCall       // call b in the frame that starts at a
	opCallGlobal // likewise cell k
	opCallFree   // likewise captured variable b
	opTail       // call b in this frame
	opTailGlobal
	opReturn
	opReturnK
	opUnderflow // the stack is empty: go on with the frames in the heap

	// The rest stand for primitives, which they call for all but the common case.
	opAdd
	opAddK
	opSub
	opSubK
	opMul
	opMulK
	opDiv
	opDivK
	opQuotient
	opQuotientK
	opRemainder
	opRemainderK
	opModulo
	opModuloK
	opCons
	opCar
	opCdr
	opCadr
	opCddr
	opSetCar
	opSetCdr
	opVectorRef
	opVectorRefK
	opVectorSet // b[c] = a
	opVectorLength
	opStringLength
	opStringRef
	opCharCode
	opByteRef
	opField    // a = field c of b, a record of type k
	opSetField // field c of b = a

	// These branch.
	opCompare
	opCompareK
	opCompareChars
	opCompareCharsK
	opEqv
	opEqvK
	opSign   // compares b with zero
	opParity // on b's lowest bit being c
	opNot
	opIsKind   // of kind c
	opIsRecord // of type k
)

// A function is compiled code.
type function struct {
	entry *instr   // a blank one before the first
	argc  int16    // what a call must pass to skip the slow path; -1 with a rest argument
	size  register // of the frame
	// captures locates each captured variable in the frame that makes the
	// closure: a register, or ^i for that frame's own captured variable i.
	captures []register
	required int
	name     string
	code     []instr
	sites    []*site
	about    about
	builtin  bool // part of the prelude, and so shared by all interpreters
}

type closure struct {
	fn   *function
	free []Value
}

func (t *thread) closure(fn *function, maker frame) Value {
	t.allocated += closureSize + slotSize*int64(len(fn.captures))
	t.fuel -= 1 + int64(len(fn.captures))
	c, free := withSlots[closure](len(fn.captures))
	c.fn, c.free = fn, free
	c.capture(maker)
	return wrap(kindClosure, c)
}

func (c *closure) capture(maker frame) {
	for i, from := range c.fn.captures {
		if from >= 0 {
			c.free[i] = *maker.at(from)
		} else {
			c.free[i] = maker.free(^from)
		}
	}
}

// A primitive is a procedure written in Go. It reports an error by panicking
// with a *condition, and must not keep its arguments, which lie on the stack.
type primitive struct {
	name     string
	min, max int
	run      func(t *thread, a args) Value
	// control replaces run in one that goes on to another procedure. It sets up
	// that call in the current frame and returns how many arguments it has.
	control func(t *thread, a args) int
	inline  inlining
	holds   Value // what run keeps alive
}

const variadic = 1 << 30

// An inlining says which instruction can stand for a primitive.
type inlining struct {
	op       opcode // opMove if there is none
	operands int
	constant bool // op+1 takes its second operand from k
	mirrors  bool // the operands can be swapped, with accepts mirrored
	accepts  orders
	chains   bool // more operands fold from the left
	effect   bool // it has no result
	c        register
	k        Value
}

func (op opcode) branches() bool { return op >= opCompare }

func (op opcode) callsLocal() bool { return op == opCall || op == opCallFree || op == opTail }

// orders is a set of the ways in which two things can compare.
type orders uint8

const (
	less orders = 1 << iota
	level
	greater
)

func (o orders) holds(atLeast, above bool) bool { return o>>(bit(atLeast)+bit(above))&1 != 0 }

func (o orders) mirrored() orders { return o&level | o&less<<2 | o&greater>>2 }

func bit(b bool) (n uint8) {
	if b {
		n = 1
	}
	return n
}

func (p *primitive) takes(argc int) bool { return p.min <= argc && argc <= p.max }

func (f frame) free(i int32) Value { return f.at(selfRegister).closure().free[i] }

// isBelow reports whether v is an index of something so long.
func (v Value) isBelow(length int) bool { return v.isInt() && uint64(v.n) < uint64(length) }
