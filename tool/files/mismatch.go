package files

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxQuoted is the most of a file that an error quotes. Lines are quoted whole or not at all, since
// half of a secret could not be redacted.
const maxQuoted = 200

// severalMatches names the first few places where text has old.
func severalMatches(text, old string) error {
	const most = 5
	var places []string
	for from := 0; ; from++ {
		i := strings.Index(text[from:], old)
		if i < 0 {
			break
		}
		if len(places) == most {
			places = append(places, "...")
			break
		}
		from += i
		places = append(places, strconv.Itoa(1+strings.Count(text[:from], "\n")))
	}
	return fmt.Errorf("has several matches for old (lines %s); add the text around one of them to both old and new", strings.Join(places, ", "))
}

// noMatch says that text lacks old, and what was probably meant.
func noMatch(text, old, replacement string) error {
	lines := strings.Split(text, "\n")
	var squeezed strings.Builder
	ends := make([]int, len(lines)) // of each line, in squeezed
	for i, line := range lines {
		squeezed.WriteString(squeeze(line))
		ends[i] = squeezed.Len()
	}
	// find returns the first and last line of what is like part, if just one place is.
	find := func(part string) (first, last int, ok bool) {
		part = squeeze(part)
		at := strings.Index(squeezed.String(), part)
		if part == "" || at < 0 || strings.Contains(squeezed.String()[at+1:], part) {
			return 0, 0, false
		}
		first, _ = slices.BinarySearch(ends, at+1)
		last, _ = slices.BinarySearch(ends, at+len(part))
		return first, last, true
	}

	if first, last, ok := find(old); ok {
		return nearMiss("only spaces or capitals differ", lines, first, last)
	}
	if at := strings.Index(text, replacement); replacement != "" && at >= 0 && !strings.Contains(text[at+1:], replacement) {
		return fmt.Errorf("has no match for old, but line %d has new; the change may be made already", 1+strings.Count(text[:at], "\n"))
	}
	opening, rest, _ := strings.Cut(strings.TrimSpace(old), "\n")
	if first, _, ok := find(opening); ok {
		return nearMiss("only its first line is there", lines, first, min(first+1+strings.Count(rest, "\n"), len(lines)-1))
	}
	return errors.New("has no match for old; read the file, and copy old from it exactly")
}

func squeeze(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), "")) }

func nearMiss(how string, lines []string, first, last int) error {
	there := strings.Join(lines[first:last+1], "\n")
	if len(there) > maxQuoted {
		return fmt.Errorf("has no match for old: %s; read lines %d to %d, and copy old exactly", how, first+1, last+1)
	}
	return fmt.Errorf("has no match for old: %s; copy old exactly from line %d: %q", how, first+1, there)
}
