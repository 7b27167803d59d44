package ignore

import (
	"slices"
	"strings"
)

// Git's patterns are not those of a glob library: they work on bytes, have POSIX classes, and have
// no braces.

// A part matches one name in a path or, if it is **, any number of them.
type part struct {
	atoms []atom
	deep  bool
}

// An atom matches one byte of its set or, if it is a star, any run of bytes.
type atom struct {
	bytes byteSet
	star  bool
}

type byteSet [4]uint64

var anyByte = byteSet{}.inverse()

func (s *byteSet) has(b byte) bool { return s[b/64]>>(b%64)&1 != 0 }

func (s *byteSet) add(low, high byte) {
	for b := int(low); b <= int(high); b++ {
		s[b/64] |= 1 << (b % 64)
	}
}

func (s byteSet) inverse() byteSet { return byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

// compile reports false for a pattern that can match nothing. The last part is never deep.
func compile(pattern string) ([]part, bool) {
	var parts []part
	var atoms []atom
	endPart := func() {
		deep := len(atoms) > 1 && !slices.ContainsFunc(atoms, func(a atom) bool { return !a.star })
		parts, atoms = append(parts, part{atoms: atoms, deep: deep}), nil
	}
	for pattern != "" {
		var a atom
		rest, ok := pattern[1:], true
		switch pattern[0] {
		case '*', '?':
			a = atom{bytes: anyByte, star: pattern[0] == '*'}
		case '[':
			a.bytes, rest, ok = bracket(rest)
		default:
			var b byte
			if b, rest, ok = literal(pattern); b == '/' {
				endPart()
				pattern = rest
				continue
			}
			a.bytes.add(b, b)
		}
		if !ok {
			return nil, false
		}
		atoms, pattern = append(atoms, a), rest
	}
	if len(atoms) == 0 {
		return nil, false
	}
	endPart()
	if last := parts[len(parts)-1]; last.deep { // "a/**" is what is in a, without a itself
		parts = append(parts, part{atoms: last.atoms})
	}
	return parts, true
}

// literal reads one byte, which a backslash may precede.
func literal(pattern string) (b byte, rest string, ok bool) {
	if pattern = strings.TrimPrefix(pattern, `\`); pattern == "" {
		return 0, "", false
	}
	return pattern[0], pattern[1:], true
}

// bracket reads what follows a "[".
func bracket(pattern string) (set byteSet, rest string, ok bool) {
	negated := strings.HasPrefix(pattern, "!") || strings.HasPrefix(pattern, "^")
	if negated {
		pattern = pattern[1:]
	}
	for first := true; first || !strings.HasPrefix(pattern, "]"); first = false {
		if item, after, closed := strings.Cut(pattern, "]"); closed && len(item) > 2 &&
			strings.HasPrefix(item, "[:") && strings.HasSuffix(item, ":") {
			ranges := class(item[2 : len(item)-1])
			if ranges == "" {
				return set, "", false
			}
			for i := 0; i < len(ranges); i += 2 {
				set.add(ranges[i], ranges[i+1])
			}
			pattern = after
			continue
		}
		var low, high byte
		if low, pattern, ok = literal(pattern); !ok {
			return set, "", false
		}
		set.add(low, low)
		if len(pattern) > 1 && pattern[0] == '-' && pattern[1] != ']' {
			high, pattern, _ = literal(pattern[1:]) // at the end, the next turn fails
			set.add(low, high)
		}
	}
	if negated {
		set = set.inverse()
	}
	return set, pattern[1:], true
}

// class returns the first and last byte of each range in a POSIX class, or "" if there is none.
func class(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~", "punct": "!/:@[`{~",
		"space": "\t\n\r\r  ", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
}

// matchPath and matchName retry only their latest wildcard, so no pattern takes exponential time.
func matchPath(parts []part, path string) bool {
	next, retry, retryPath := 0, -1, ""
	for path != "" {
		name, rest, _ := strings.Cut(path, "/")
		switch {
		case next < len(parts) && parts[next].deep:
			next++
			retry, retryPath = next, path
		case next < len(parts) && matchName(parts[next].atoms, name):
			next, path = next+1, rest
		case retry >= 0:
			_, retryPath, _ = strings.Cut(retryPath, "/")
			next, path = retry, retryPath
		default:
			return false
		}
	}
	return next == len(parts)
}

func matchName(atoms []atom, name string) bool {
	next, retry, retryName := 0, -1, ""
	for name != "" {
		switch {
		case next < len(atoms) && atoms[next].star:
			next++
			retry, retryName = next, name
		case next < len(atoms) && atoms[next].bytes.has(name[0]):
			next, name = next+1, name[1:]
		case retry >= 0:
			retryName = retryName[1:]
			next, name = retry, retryName
		default:
			return false
		}
	}
	for next < len(atoms) && atoms[next].star {
		next++
	}
	return next == len(atoms)
}
