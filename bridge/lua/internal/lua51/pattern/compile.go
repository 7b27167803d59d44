// Package pattern matches Lua 5.1 patterns.
package pattern

import (
	"errors"
	"strings"
)

const (
	maxCaptures = 32
	maxRepeats  = 1000 // the matcher recurses once for each
	maxLength   = 1 << 20
)

type kind uint8

const (
	single   kind = iota // one byte of a set
	optional             // ?
	longest              // *
	shortest             // -
	open                 // (
	closing              // )
	position             // ()
	again                // %1
	balanced             // %bxy
	frontier             // %f[set]
	atEnd                // $
	fault                // the rest is malformed
)

type item struct {
	set         set
	kind        kind
	capture     uint8
	left, right byte
}

// Pattern is a compiled pattern. It is safe for concurrent use.
type Pattern struct {
	items    []item
	anchored bool
	captures []kind // open while unfinished, then closing; or position
	err      error  // what the fault item reports
}

// Compile compiles a pattern. As in Lua, a malformed one fails only when a match gets that far.
func Compile(source string) *Pattern {
	p := &Pattern{}
	if len(source) > maxLength {
		p.err = errors.New("pattern too complex")
	}
	source, p.anchored = strings.CutPrefix(source, "^")
	for repeats := 0; source != "" && p.err == nil; {
		source, p.err = p.add(source)
		if p.err == nil && p.items[len(p.items)-1].repeats() {
			if repeats++; repeats > maxRepeats {
				p.err = errors.New("pattern too complex")
			}
		}
	}
	if p.err != nil {
		p.items = append(p.items, item{kind: fault})
	}
	return p
}

// Anchored reports whether the pattern begins with "^".
func (p *Pattern) Anchored() bool { return p.anchored }

func (it *item) repeats() bool {
	return it.kind == optional || it.kind == longest || it.kind == shortest
}

// add compiles the first item of source and returns the rest.
func (p *Pattern) add(source string) (string, error) {
	switch {
	case source == "$":
		p.items = append(p.items, item{kind: atEnd})
		return "", nil
	case strings.HasPrefix(source, "()"):
		return source[2:], p.addCapture(position)
	case source[0] == '(':
		return source[1:], p.addCapture(open)
	case source[0] == ')':
		return source[1:], p.closeCapture()
	case strings.HasPrefix(source, "%b"):
		if len(source) < 4 {
			return "", errors.New("unbalanced pattern")
		}
		p.items = append(p.items, item{kind: balanced, left: source[2], right: source[3]})
		return source[4:], nil
	case strings.HasPrefix(source, "%f"):
		if !strings.HasPrefix(source[2:], "[") {
			return "", errors.New("missing '[' after '%f' in pattern")
		}
		members, rest, err := readClass(source[2:])
		if err == nil {
			p.items = append(p.items, item{kind: frontier, set: members})
		}
		return rest, err
	case len(source) > 1 && source[0] == '%' && isDigit(source[1]):
		index := source[1] - '1'
		if int(index) >= len(p.captures) || p.captures[index] == open {
			return "", errors.New("invalid capture index")
		}
		p.items = append(p.items, item{kind: again, capture: index})
		return source[2:], nil
	}
	return p.addClass(source)
}

func (p *Pattern) addClass(source string) (string, error) {
	members, rest, err := readClass(source)
	if err != nil {
		return "", err
	}
	if rest == "" || !strings.ContainsAny(rest[:1], "?*+-") {
		p.items = append(p.items, item{kind: single, set: members})
		return rest, nil
	}
	repeat := longest
	switch rest[0] {
	case '?':
		repeat = optional
	case '-':
		repeat = shortest
	case '+':
		p.items = append(p.items, item{kind: single, set: members})
	}
	p.items = append(p.items, item{kind: repeat, set: members})
	return rest[1:], nil
}

func (p *Pattern) addCapture(k kind) error {
	if len(p.captures) == maxCaptures {
		return errors.New("too many captures")
	}
	p.items = append(p.items, item{kind: k, capture: uint8(len(p.captures))})
	p.captures = append(p.captures, k)
	return nil
}

func (p *Pattern) closeCapture() error {
	for i := len(p.captures) - 1; i >= 0; i-- {
		if p.captures[i] == open {
			p.captures[i] = closing
			p.items = append(p.items, item{kind: closing, capture: uint8(i)})
			return nil
		}
	}
	return errors.New("invalid pattern capture")
}
