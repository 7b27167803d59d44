package pattern

import (
	"errors"
	"strings"
)

// set is a set of bytes.
type set [4]uint64

func (s *set) has(c byte) bool { return s[c>>6]&(1<<(c&63)) != 0 }

func (s *set) addRange(low, high byte) {
	for c := int(low); c <= int(high); c++ {
		s[c>>6] |= 1 << (c & 63)
	}
}

func (s set) inverse() set { return set{^s[0], ^s[1], ^s[2], ^s[3]} }

func (s set) union(t set) set { return set{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]} }

// classRanges gives each class of the C locale as pairs of a first and a last byte.
var classRanges = [256]string{
	'a': "AZaz",
	'c': "\x00\x1f\x7f\x7f",
	'd': "09",
	'l': "az",
	'p': "!/:@[`{~",
	's': "\t\r  ",
	'u': "AZ",
	'w': "09AZaz",
	'x': "09AFaf",
	'z': "\x00\x00",
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// escaped returns what "%c" stands for.
func escaped(c byte) (s set) {
	const lowerCase = 'a' - 'A'
	if 'A' <= c && c <= 'Z' && classRanges[c+lowerCase] != "" {
		return escaped(c + lowerCase).inverse()
	}
	if classRanges[c] == "" {
		s.addRange(c, c)
	}
	for ranges := classRanges[c]; ranges != ""; ranges = ranges[2:] {
		s.addRange(ranges[0], ranges[1])
	}
	return s
}

// readClass reads a byte, ".", "%c" or "[...]" from the front of source.
func readClass(source string) (s set, rest string, err error) {
	switch source[0] {
	case '.':
		return s.inverse(), source[1:], nil
	case '%':
		if len(source) == 1 {
			return s, "", errors.New("malformed pattern (ends with '%')")
		}
		return escaped(source[1]), source[2:], nil
	case '[':
		return readBrackets(source[1:])
	}
	s.addRange(source[0], source[0])
	return s, source[1:], nil
}

func readBrackets(source string) (s set, rest string, err error) {
	source, negated := strings.CutPrefix(source, "^")
	end := 0
	for end < len(source) && (end == 0 || source[end] != ']') { // a leading "]" is a member
		if source[end] == '%' {
			end++
		}
		end++
	}
	if end >= len(source) {
		return s, "", errors.New("malformed pattern (missing ']')")
	}
	for i := 0; i < end; i++ {
		switch {
		case source[i] == '%':
			i++
			s = s.union(escaped(source[i]))
		case i+2 < end && source[i+1] == '-':
			s.addRange(source[i], source[i+2])
			i += 2
		default:
			s.addRange(source[i], source[i])
		}
	}
	if negated {
		s = s.inverse()
	}
	return s, source[end+1:], nil
}
