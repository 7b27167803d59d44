package interp

import "slices"

// A stack starts small and doubles up to maxStackSlots. After that, and on
// call/cc, its frames move to the heap, from where they return one at a time.
const (
	firstStackSlots = 48
	maxStackSlots   = 1 << 16
	maxDepthSlots   = 1 << 25 // 512 MB, some ten million calls
)

// A segment is a run of frames that nothing changes any more.
type segment struct {
	slots []Value
	below heapFrames
	depth int // slots below it
}

// heapFrames are the frames under a stack: segment.slots[:top], and all below.
type heapFrames struct {
	segment *segment // nil if there are none
	top     int
	link    Value // the return slot of the frame that stood at top
}

func (h heapFrames) depth() int {
	if h.segment == nil {
		return 0
	}
	return h.segment.depth + h.top
}

// pop returns the topmost frame's slots and the frames under it.
func (h heapFrames) pop() (slots []Value, rest heapFrames) {
	base := h.top - int(h.link.n/slotSize)
	slots = h.segment.slots[base:h.top]
	if base == 0 {
		return slots, h.segment.below
	}
	return slots, heapFrames{h.segment, base, h.segment.slots[base]}
}

// The frame at the bottom of a stack returns to opUnderflow.
var (
	bottomCode = [2]instr{1: {op: opUnderflow}}
	bottomLink = returnSlot(&bottomCode[0], 0)
)

func (t *thread) setStack(stack []Value, base int) {
	t.stack, t.fp = stack, frameAt(&stack[base])
	t.stackEnd = frameAt(&stack[len(stack)-1]).address()
}

// base is the index of the current frame.
func (t *thread) base() int {
	return int((t.fp.address() - frameAt(&t.stack[0]).address()) / slotSize)
}

// reserve makes room for the current frame to have this many slots. It may move
// the frame, of which it keeps the procedure and t.argc arguments.
func (t *thread) reserve(slots int) {
	base, old := t.base(), t.stack
	if base+slots < len(old) {
		return
	}
	if t.below.depth()+base > maxDepthSlots {
		panic(halt{errDepth})
	}
	live := base + 2 + t.argc
	if base == 0 || len(old) < maxStackSlots {
		stack := t.slots(max(2*len(old), base+slots+1))
		copy(stack, old[:live])
		t.setStack(stack, base)
		return
	}
	stack := t.slots(max(maxStackSlots, slots+1))
	copy(stack, old[base:live])
	t.spill(old[:base], old[base], stack)
}

// spill makes frames the top of the heap's, and stack the stack.
func (t *thread) spill(frames []Value, link Value, stack []Value) {
	t.below = heapFrames{&segment{frames, t.below, t.below.depth()}, len(frames), link}
	stack[0] = bottomLink
	t.setStack(stack, 0)
}

// capture moves every frame under the current one to the heap.
func (t *thread) capture() heapFrames {
	if base := t.base(); base > 0 {
		t.charge(segmentSize + base*slotSize)
		frames, link := slices.Clone(t.stack[:base]), t.stack[base]
		copy(t.stack, t.stack[base:base+2+t.argc])
		t.spill(frames, link, t.stack)
	}
	return t.below
}

// underflow returns the value in the bottom slot to the topmost frame in the
// heap, and reports whether there was one.
func (t *thread) underflow() bool {
	if t.below.segment == nil {
		return false
	}
	result, call := t.stack[0], t.below.link.caller()
	slots, rest := t.below.pop()
	if need := int(call.origin.fn.size / slotSize); need >= len(t.stack) {
		t.setStack(make([]Value, need+1), 0) // the frame was made on another thread
	}
	t.stack[0] = bottomLink
	copy(t.stack[1:], slots[1:])
	t.stack[len(slots)] = result
	t.below, t.pc, t.fp = rest, call, frameAt(&t.stack[0])
	t.fuel--
	return true
}

// leave returns from the current frame.
func (t *thread) leave(result Value) {
	slot := t.fp.at(returnRegister)
	t.pc, t.fp = slot.caller(), t.fp.shift(-slot.n)
	*slot = result
}

// resume abandons the stack for frames, leaving an empty frame that returns to them.
func (t *thread) resume(frames heapFrames) {
	t.below, t.stack[0], t.argc = frames, bottomLink, 0
	t.fp = frameAt(&t.stack[0])
}

// depth identifies the current frame for as long as it has not returned.
func (t *thread) depth() int { return t.below.depth() + t.base() }

// unwind abandons every frame above the one at depth.
func (t *thread) unwind(depth int) {
	for t.depth() > depth {
		t.fuel--
		if t.base() > 0 {
			t.fp = t.fp.shift(-t.fp.at(returnRegister).n)
		} else {
			_, rest := t.below.pop()
			t.resume(rest)
		}
	}
	t.argc = 0
}

// callers yields the calls that are waiting for a result, innermost first.
func (t *thread) callers(yield func(*instr) bool) {
	for base := t.base(); base > 0; base -= int(t.stack[base].n / slotSize) {
		if !yield(t.stack[base].caller()) {
			return
		}
	}
	for frames := t.below; frames.segment != nil && yield(frames.link.caller()); {
		_, frames = frames.pop()
	}
}
