package lua51

import (
	"runtime"
	"runtime/metrics"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxString = 64 << 20
	maxSource = 16 << 20

	// A call takes a register for itself and one for each local and pending value.
	mainRegisters      = 1 << 16
	coroutineRegisters = 1 << 12
	minRegisters       = 1 << 10

	// maxNesting bounds the builtins that are calling Lua at once. With the registers, it keeps
	// the Go stack below its fatal limit.
	maxNesting = 200

	// A builtin looks at the deadline once in this many steps.
	checkEvery = 1 << 12
	// Making a string of this size looks at the heap.
	largeString = 64 << 10
)

// maxHeap is the live heap, of the whole process, past which loops and large strings fail.
var maxHeap uint64 = 2 << 30

func init() {
	// gopher-lua stores t[n] by filling an array up to n: a gigabyte for one key, by default.
	// Keys from this one up go in the hash part, where length and itemAt find them.
	lua.MaxArrayIndex = 1 << 20
}

func checkDeadline(l *lua.LState) {
	if err := contextOf(l).Err(); err != nil {
		l.RaiseError("%v", err)
	}
}

// liveHeap is the size of the heap after the last collection.
func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func checkHeap(l *lua.LState) {
	if liveHeap() <= maxHeap {
		return
	}
	runtime.GC() // the figure may count what a failed call has since let go
	if liveHeap() > maxHeap {
		fail(l, "not enough memory")
	}
}

// checkLoop stops a loop that fills memory. The heap is looked at on few of the calls, since that takes a lock.
func checkLoop(l *lua.LState) int {
	s := sharedBy(l)
	if s.loopChecks++; s.loopChecks%16 == 0 {
		checkHeap(l)
	}
	return 0
}

// checkProgress is for loops that the machine cannot interrupt.
func checkProgress(l *lua.LState, step int) {
	if step%checkEvery == checkEvery-1 {
		checkDeadline(l)
	}
}

// checkSize guards a string that is still growing.
func checkSize(l *lua.LState, size int) {
	if size > maxString {
		fail(l, "not enough memory: a string may have at most %d MiB", maxString>>20)
	}
}

// returnString ends a function that has made a new string.
func returnString(l *lua.LState, s string) int {
	if len(s) >= largeString {
		checkSize(l, len(s))
		checkHeap(l)
	}
	return results(l, lua.LString(s))
}
