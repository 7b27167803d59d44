package linematch

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxNeedle bounds the work at each place where a needle may be.
	maxNeedle = 32
	// Each needle costs a pass over the text, so with more than maxNeedles the automaton is faster.
	maxNeedles = 4
)

// A needle is text that is quick to find. An empty one is found at once.
type needle struct {
	text   []byte
	folded bool // text is ASCII, and stands for either case
	whole  bool // it is all of its literal
	rare   int  // the index in text of the byte to look for
}

// needlesOf returns at least one needle. Every match of tree holds one of them.
func needlesOf(tree *syntax.Regexp) []needle {
	best := []needle{{}}
	switch tree.Op {
	case syntax.OpLiteral:
		best[0] = needleOf(string(tree.Rune), tree.Flags&syntax.FoldCase != 0)
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range tree.Sub {
			if needles := needlesOf(sub); shortest(needles) > shortest(best) {
				best = needles
			}
		}
	case syntax.OpAlternate:
		var all []needle
		for _, sub := range tree.Sub {
			all = append(all, needlesOf(sub)...)
		}
		if len(all) <= maxNeedles && shortest(all) > 0 {
			best = all
		}
	}
	return best
}

func shortest(needles []needle) int {
	return len(slices.MinFunc(needles, func(a, b needle) int { return len(a.text) - len(b.text) }).text)
}

// needleOf takes the longest part of a literal that can be searched for.
func needleOf(literal string, folded bool) needle {
	var n needle
	for piece := range strings.FieldsFuncSeq(literal, func(r rune) bool { return !searchable(r, folded) }) {
		if piece = piece[:min(len(piece), maxNeedle)]; len(piece) > len(n.text) {
			n = needle{text: []byte(piece), folded: folded, whole: piece == literal}
		}
	}
	for i, b := range n.text {
		if n.frequency(b) < n.frequency(n.text[n.rare]) {
			n.rare = i
		}
	}
	return n
}

// searchable reports whether comparing bytes finds all that r matches, and only that.
func searchable(r rune, folded bool) bool {
	if folded && (r >= utf8.RuneSelf || r == 'K' || r == 'S') { // the Kelvin sign and the long s
		return false
	}
	return r != '\r' && r != '\n' && r != utf8.RuneError
}

// frequency ranks b by how common it is in code and English. A wrong guess only costs time.
func (n *needle) frequency(b byte) int {
	const rising = "zqjx0_k1wv-y/=,b.g()hmfpudclsronaite\t "
	if n.folded {
		b = byte(unicode.ToLower(rune(b)))
	}
	return strings.IndexByte(rising, b)
}

// index returns an offset in the first line of text that holds the needle, or len(text).
func (n *needle) index(text []byte) int {
	if len(n.text) == 0 {
		return 0
	}
	b := n.text[n.rare]
	other := b
	if n.folded {
		other = byte(unicode.ToLower(rune(b))) // the parser keeps folded letters as capitals
	}
	if other == b {
		return n.indexBy(b, text, 0, len(text))
	}
	// A window at a time, or a case that is absent would be sought to the end at every call.
	const window = 2048
	for from := 0; from < len(text); from += window {
		to := min(from+window, len(text))
		if found := n.indexBy(b, text, from, n.indexBy(other, text, from, to)); found < to {
			return found
		}
	}
	return len(text)
}

// indexBy returns the first offset in text[from:to] at which b is the rare byte of the needle, or to.
func (n *needle) indexBy(b byte, text []byte, from, to int) int {
	for ; ; from++ {
		i := bytes.IndexByte(text[from:to], b)
		if i < 0 {
			return to
		}
		from += i
		start := from - n.rare
		if start < 0 || start+len(n.text) > len(text) {
			continue
		}
		here := text[start : start+len(n.text)]
		if here[0]|0x20 == n.text[0]|0x20 && (bytes.Equal(here, n.text) || n.folded && bytes.EqualFold(here, n.text)) {
			return from
		}
	}
}
