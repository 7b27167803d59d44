package linematch

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxNeedle bounds the work at each place where a needle may be.
const maxNeedle = 32

// A needle is text that every matching line holds. An empty one is found at once.
type needle struct {
	text   []byte
	folded bool // text is ASCII, and stands for either case
	enough bool // a line that holds it matches
	rare   int  // the index in text of the byte to look for
}

// needleOf picks the longest piece of text that a match cannot do without.
func needleOf(tree *syntax.Regexp) (needle, error) {
	var best needle
	for _, literal := range required(tree) {
		if slices.Contains(literal.Rune, '\n') {
			return best, ErrLineBreak
		}
		whole, folded := string(literal.Rune), literal.Flags&syntax.FoldCase != 0
		for piece := range strings.FieldsFuncSeq(whole, func(r rune) bool { return !searchable(r, folded) }) {
			if piece = piece[:min(len(piece), maxNeedle)]; len(piece) > len(best.text) {
				best = needle{text: []byte(piece), folded: folded, enough: literal == tree && piece == whole}
			}
		}
	}
	for i, b := range best.text {
		if best.frequency(b) < best.frequency(best.text[best.rare]) {
			best.rare = i
		}
	}
	return best, nil
}

// required lists the literals that are part of every match.
func required(tree *syntax.Regexp) []*syntax.Regexp {
	var literals []*syntax.Regexp
	switch tree.Op {
	case syntax.OpLiteral:
		literals = append(literals, tree)
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range tree.Sub {
			literals = append(literals, required(sub)...)
		}
	}
	return literals
}

// searchable reports whether comparing bytes finds all that r matches, and only that.
func searchable(r rune, folded bool) bool {
	if folded && (r >= utf8.RuneSelf || r == 'K' || r == 'S') { // the Kelvin sign and the long s
		return false
	}
	return r != '\r' && r != utf8.RuneError
}

// frequency ranks b by how common it is in code and English. A wrong guess only costs time.
func (n *needle) frequency(b byte) int {
	const rising = "zqjx0_k1wv-y/=,b.g()hmfpudclsronaite\t "
	if n.folded {
		b = byte(unicode.ToLower(rune(b)))
	}
	return strings.IndexByte(rising, b)
}

// index returns an offset in the first line of text that holds the needle, or -1.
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
		found := n.indexBy(other, text, from, to)
		if found >= 0 {
			to = found
		}
		if earlier := n.indexBy(b, text, from, to); earlier >= 0 {
			return earlier
		}
		if found >= 0 {
			return found
		}
	}
	return -1
}

// indexBy returns the first offset in text[from:to] at which b is the rare byte of the needle, or -1.
func (n *needle) indexBy(b byte, text []byte, from, to int) int {
	for ; ; from++ {
		i := bytes.IndexByte(text[from:to], b)
		if i < 0 {
			return -1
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
