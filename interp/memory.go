package interp

import "fmt"

// What objects cost in bytes, without their slots and text.
const (
	pairSize      = 32
	stringSize    = 32
	symbolSize    = 96 // with its entry among all names
	vectorSize    = 24
	closureSize   = 32
	recordSize    = 32
	tableSize     = 96
	extentSize    = 64
	segmentSize   = 64
	conditionSize = 128
	objectSize    = 96 // any of the rarer kinds
	instrSize     = 128
)

// memoryUse tracks an interpreter's share of Go's heap. Allocations are only
// added up; when they could have passed the limit, what is reachable is measured.
type memoryUse struct {
	live      int64 // at the last measurement
	allocated int64 // since then
}

// headroom is the bytes that may be allocated before the next measurement. It
// is at least a share of what is live, or a program near its limit would spend
// all its time being measured.
func (m memoryUse) headroom(limit int64) int64 {
	if m.live > limit {
		return 256<<10 - m.allocated // enough to let go of something
	}
	return max(limit-m.live, m.live/4) - m.allocated
}

// measureMemory halts the thread if its interpreter holds more than the limit.
func (t *thread) measureMemory() {
	c := census{t: t}
	for _, env := range t.in.environments {
		c.add(env.value())
	}
	c.add(t.in.ports[:]...)
	for _, other := range t.in.threads {
		c.addThread(other)
	}
	c.run()
	live := c.bytes - t.mark // what the running primitive has made so far is not reachable yet
	t.in.memory = memoryUse{live: live}
	if limit := t.budget.Memory; live > limit {
		panic(halt{fmt.Errorf("%w (%.4g MB)", ErrMemory, float64(limit)/(1<<20))})
	}
}

// A census adds up the sizes of reachable objects.
type census struct {
	t     *thread
	seen  objectSet
	todo  []Value
	bytes int64
	steps int
}

func (c *census) add(values ...Value) {
	for _, v := range values {
		if c.steps++; c.steps%(4*pollInterval) == 0 {
			c.t.account()
			c.t.checkClock()
		}
		if k := v.kind(); k > KindChar && (k < KindBool || k > KindEOF) && k != kindUndefined && c.seen.add(v) {
			c.todo = append(c.todo, v)
		}
	}
}

func (c *census) addThread(t *thread) {
	top := min(t.base()+2+t.argc, len(t.stack))
	if t == c.t {
		clear(t.stack[min(top+spareSlots, len(t.stack)):]) // so that Go does not keep it alive either
	}
	c.bytes += int64(len(t.stack) * slotSize)
	c.add(t.stack[:top]...)
	c.add(t.extent.value())
	c.addFrames(t.below)
}

func (c *census) addFrames(frames heapFrames) {
	if frames.segment != nil {
		c.add(wrap(kindSegment, frames.segment))
	}
}

func (c *census) run() {
	for len(c.todo) > 0 {
		v := c.todo[len(c.todo)-1]
		c.todo = c.todo[:len(c.todo)-1]
		c.bytes += int64(c.visit(v))
	}
}

// visit queues what v refers to and returns its own size.
func (c *census) visit(v Value) int {
	switch v.kind() {
	case KindPair, kindPromise:
		c.add(v.pair().cdr, v.pair().car)
		return pairSize
	case KindString:
		s := v.str()
		if s.index != nil {
			return stringSize + len(s.utf8) + 4*len(s.index.chars)
		}
		return stringSize + len(s.utf8)
	case KindSymbol, KindKeyword:
		return symbolSize + len(v.symbolName())
	case KindBig, KindRatio:
		return pairSize + numberBits(v)/8
	case KindBytevector:
		return vectorSize + len(v.bytes())
	case KindVector, KindValues, kindCaseLambda:
		return vectorSize + c.slots(v.items())
	case KindRecord:
		c.add(wrap(kindRecordType, v.record().of))
		return recordSize + c.slots(v.record().fields)
	case kindClosure:
		c.add(wrap(kindCode, v.closure().fn))
		return closureSize + c.slots(v.closure().free)
	case kindBox:
		c.add(*v.boxed())
		return slotSize
	case kindSegment:
		s := as[segment](v)
		c.addFrames(s.below)
		return segmentSize + c.slots(s.slots)
	case KindTable:
		h := as[table](v)
		for key, value := range h.all {
			c.add(key, value)
		}
		c.add(h.sameProc, h.hashProc)
		return tableSize + entrySize*cap(h.entries)
	}
	return objectSize + c.visitRare(v)
}

func (c *census) slots(values []Value) int {
	c.add(values...)
	return slotSize * len(values)
}

func (c *census) visitRare(v Value) int {
	switch v.kind() {
	case KindPort:
		return as[port](v).size()
	case KindError:
		c.add(as[condition](v).irritants)
		return len(as[condition](v).message)
	case kindPrimitive:
		c.add(as[primitive](v).holds)
	case kindContinuation:
		c.add(as[continuation](v).extent.value())
		c.addFrames(as[continuation](v).frames)
	case kindExtent:
		e := as[extent](v)
		if c.add(e.wind, e.parameters, e.handler); e.outside != nil {
			c.add(e.outside.value())
		}
	case kindParameter:
		c.add(as[parameter](v).value, as[parameter](v).convert)
	case kindRecordType:
		return c.slots(as[recordType](v).fields)
	case kindAlias:
		c.add(as[alias](v).name)
	case kindCode:
		if fn := as[function](v); !fn.builtin {
			c.add(fn.about.formals)
			for i := range fn.code {
				c.add(fn.code[i].k)
			}
			return len(fn.about.text) + instrSize*(len(fn.code)+len(fn.sites))
		}
	case kindCell:
		if cell := v.cell(); cell.home != nil {
			c.add(cell.name, cell.value)
			if cell.syntax != nil {
				c.add(cell.syntax.definition)
				return cell.syntax.size
			}
		}
	case kindEnvironment:
		for name, cell := range as[environment](v).cells {
			c.add(name, wrap(kindCell, cell))
		}
	}
	return 0
}

// adopt charges for a value that Go code made. The value may be an old one, so
// this only brings the next measurement closer.
func (t *thread) adopt(v Value) {
	if v.kind() <= KindChar || t.budget.Memory < 0 {
		return
	}
	c := census{t: t}
	if isCompound(v) {
		c.add(v)
		c.run()
	} else if v.is(KindString) || v.is(KindBytevector) {
		c.bytes = int64(c.visit(v))
	}
	t.allocated += c.bytes
	t.mark = t.allocated
	t.fuel -= c.bytes >> 5
}
