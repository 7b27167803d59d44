package linematch

import (
	"context"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

const (
	// cacheBytes is about how much an automaton remembers before it starts afresh.
	cacheBytes = 4 << 20
	// edge stands for the character before a line, and the one after it.
	edge = -1
)

// An automaton runs a program on all its paths at once. It works out each step when it is first
// needed, and from then on looks it up.
type automaton struct {
	ctx     context.Context
	program *syntax.Prog
	start   *state
	states  map[string]*state
	size    int
	seen    []bool
	// The two states in which the rest of the line makes no difference.
	matched, failed *state
}

// A state is where a search stands between two characters.
type state struct {
	ascii   [utf8.RuneSelf]*state
	others  map[rune]*state
	atEnd   *state
	waiting []uint32 // the instructions that the last character led to
	last    rune     // edge, or a character that is as much part of a word as the last one
}

func newAutomaton(ctx context.Context, program *syntax.Prog) *automaton {
	a := &automaton{ctx: ctx, program: program, seen: make([]bool, len(program.Inst)), matched: &state{}, failed: &state{}}
	a.forget()
	return a
}

func (a *automaton) forget() {
	a.start, a.states, a.size = &state{last: edge}, map[string]*state{}, 0
}

func (a *automaton) matches(line []byte) bool {
	s := a.start
	for i := 0; i < len(line); {
		// The final states have no steps, so this loop need not test for them.
		if b := line[i]; b < utf8.RuneSelf && s.ascii[b] != nil {
			s, i = s.ascii[b], i+1
			continue
		}
		if s == a.matched || s == a.failed {
			break
		}
		r, width := utf8.DecodeRune(line[i:])
		s, i = a.follow(s, r), i+width
	}
	if s != a.matched && s != a.failed {
		if s.atEnd == nil {
			s.atEnd = a.step(s, edge)
		}
		s = s.atEnd
	}
	return s == a.matched
}

// follow takes the step from s on r, and remembers it.
func (a *automaton) follow(s *state, r rune) *state {
	if r < utf8.RuneSelf {
		s.ascii[r] = a.step(s, r)
		return s.ascii[r]
	}
	next := s.others[r]
	if next == nil {
		if s.others == nil {
			s.others = map[rune]*state{}
		}
		next = a.step(s, r)
		s.others[r] = next
		a.size += 32
	}
	return next
}

func (a *automaton) step(s *state, r rune) *state {
	if a.ctx.Err() != nil {
		return a.failed
	}
	clear(a.seen)
	here := syntax.EmptyOpContext(s.last, r)
	var waiting []uint32
	// A match may begin anywhere, so the program's start is always among the paths.
	for stack := append([]uint32{uint32(a.program.Start)}, s.waiting...); len(stack) > 0; {
		pc := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if a.seen[pc] {
			continue
		}
		a.seen[pc] = true
		switch inst := &a.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return a.matched
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^here == 0 {
				stack = append(stack, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				waiting = append(waiting, inst.Out)
			}
		}
	}
	if r == edge || len(waiting) == 0 && a.program.StartCond()&syntax.EmptyBeginText != 0 {
		return a.failed
	}
	slices.Sort(waiting)
	return a.stateOf(slices.Compact(waiting), syntax.IsWordChar(r))
}

func (a *automaton) stateOf(waiting []uint32, inWord bool) *state {
	key := []byte{' '}
	if inWord {
		key[0] = 'w'
	}
	for _, pc := range waiting {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	if a.size > cacheBytes {
		a.forget()
	}
	s := a.states[string(key)]
	if s == nil {
		s = &state{waiting: waiting, last: rune(key[0])}
		a.states[string(key)] = s
		a.size += 8 * (len(s.ascii) + len(waiting))
	}
	return s
}
