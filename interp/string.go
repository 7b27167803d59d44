package interp

import (
	"strings"
	"unicode/utf8"
)

// A str is a Scheme string. It is kept as the bytes it came as, so that text
// crosses to and from Go unchanged and uncopied. Indexing text that is not
// ASCII, or changing any, adds an array of characters.
type str struct {
	utf8    string
	index   *charIndex
	count   int32 // of characters; -1 until someone asks
	stale   bool  // chars has changed since utf8 was made
	literal bool
}

// A charIndex is what only some strings need.
type charIndex struct {
	chars []rune
	// The last answer of offset.
	char, offset int
}

// maxStringBytes keeps a count within 32 bits.
const (
	maxStringBytes = 1<<31 - 1
	errLongString  = complaint("a string may hold at most 2 GB")
)

// String returns a new Scheme string.
func String(text string) Value { return wrap(KindString, &str{utf8: text, count: -1}) }

func (t *thread) string(text string) Value {
	t.chargeText(len(text))
	return String(text)
}

func (t *thread) chargeText(bytes int) {
	if t.charge(stringSize + bytes); bytes > maxStringBytes {
		panic(errLongString)
	}
}

// newString returns a string of size bytes, which the caller must fill in at
// once. A short one takes a single allocation.
func (t *thread) newString(size int) (Value, []byte) {
	t.chargeText(size)
	var s *str
	var bytes []byte
	switch {
	case size <= 16:
		o := new(inline[str, [16]byte])
		s, bytes = &o.header, o.slots[:size]
	case size <= 48:
		o := new(inline[str, [48]byte])
		s, bytes = &o.header, o.slots[:size]
	default:
		s, bytes = new(str), make([]byte, size)
	}
	s.utf8, s.count = textOf(bytes), -1
	return wrap(KindString, s), bytes
}

// piece makes a string of a part of another. It copies, or a small piece would
// keep the whole alive without being charged for it.
func (t *thread) piece(text string) Value {
	v, bytes := t.newString(len(text))
	copy(bytes, text)
	return v
}

func (t *thread) pieces(texts func(func(string) bool)) Value {
	var list listBuilder
	for text := range texts {
		list.add(t, t.piece(text))
	}
	return list.end(Nil)
}

func (t *thread) symbol(name string) Value {
	t.charge(symbolSize + len(name))
	return Symbol(name)
}

func (s *str) text() string {
	if s.stale {
		s.utf8, s.stale, s.index.char, s.index.offset = string(s.index.chars), false, 0, 0
	}
	return s.utf8
}

func (s *str) length() int {
	if s.count < 0 {
		s.count = int32(utf8.RuneCountInString(s.utf8))
	}
	return int(s.count)
}

// freeze makes s a constant. If it is ASCII, nothing writes to it from now on.
func (s *str) freeze() {
	s.literal = true
	s.length()
}

// flat reports whether character i is byte i of s.utf8.
func (s *str) flat() bool { return s.index == nil && s.length() == len(s.utf8) }

func (t *thread) chars(s *str) []rune {
	if s.index == nil {
		t.chargeEach(s.length(), 4)
		chars := make([]rune, 0, s.length())
		for _, c := range s.utf8 {
			chars = append(chars, c)
			t.work(1)
		}
		s.index = &charIndex{chars: chars}
	}
	return s.index.chars
}

func (t *thread) charAt(s *str, i int) rune {
	if s.flat() && s.utf8[i] < utf8.RuneSelf {
		return rune(s.utf8[i])
	}
	return t.chars(s)[i]
}

// slice returns characters start to end, perhaps sharing memory with s.
func (t *thread) slice(s *str, start, end int) string {
	t.scan(end - start)
	switch {
	case start == 0 && end == s.length():
		return s.text()
	case s.flat():
		return s.utf8[start:end]
	}
	return string(t.chars(s)[start:end])
}

// offset returns the byte at which character i starts. It goes on from its last
// answer, which keeps a series of searches linear.
func (t *thread) offset(s *str, i int) int {
	if text := s.text(); i == 0 || s.length() == len(text) {
		return i
	}
	t.chars(s)
	last := s.index
	if last.char > i {
		last.char, last.offset = 0, 0
	}
	for last.char < i {
		t.work(1)
		_, size := utf8.DecodeRuneInString(s.utf8[last.offset:])
		last.char, last.offset = last.char+1, last.offset+size
	}
	return last.offset
}

// charBoundary returns the start of the character that byte i is in.
func charBoundary(text string, i int) int {
	for least := max(0, i-utf8.UTFMax+1); i > least && !utf8.RuneStart(text[i]); {
		i--
	}
	return i
}

// A textBuilder makes a string under the thread's limits.
type textBuilder struct {
	t    *thread
	text strings.Builder
}

func (b *textBuilder) add(text string) {
	b.t.charge(len(text))
	b.text.WriteString(text)
}

func (b *textBuilder) addChar(c rune) {
	n, _ := b.text.WriteRune(c)
	b.t.charge(n)
}

func (b *textBuilder) repeat(text string, n int) {
	b.t.chargeEach(max(n, 0), len(text))
	b.text.WriteString(strings.Repeat(text, max(n, 0)))
}

func (b *textBuilder) value() Value {
	if b.t.charge(stringSize); b.text.Len() > maxStringBytes {
		panic(errLongString)
	}
	return String(b.text.String())
}

// quickChar returns character i, or -1 if that takes any work.
func (s *str) quickChar(i int64) rune {
	if s.index != nil {
		if chars := s.index.chars; uint64(i) < uint64(len(chars)) {
			return chars[i]
		}
	} else if int(s.count) == len(s.utf8) && uint64(i) < uint64(len(s.utf8)) {
		return rune(int8(s.utf8[i])) // a byte that is not ASCII comes out negative
	}
	return -1
}
