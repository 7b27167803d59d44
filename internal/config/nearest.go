package config

import (
	"slices"
	"strings"
)

// Misspelt returns the known name that name is a slip of the hand for, or "". Letter case and
// separators do not count.
func Misspelt(name string, known []string) string {
	typed := letters(name)
	best, least := "", min(len(typed)/4, 3)+1
	for _, candidate := range known {
		if d := distance(typed, letters(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// Nearest is [Misspelt] that also takes a shortened name, such as max_tokens for
// max_output_tokens. It suits a hint, where a wrong guess costs little.
func Nearest(name string, known []string) string {
	best, typed := Misspelt(name, known), letters(name)
	if best != "" || len(typed) < 3 {
		return best
	}
	for _, candidate := range known {
		// If insertions alone make the distance, the candidate has all the letters in order.
		whole := letters(candidate)
		if distance(typed, whole) == len(whole)-len(typed) && (best == "" || len(candidate) < len(best)) {
			best = candidate
		}
	}
	return best
}

func letters(name string) []rune {
	return slices.DeleteFunc([]rune(strings.ToLower(name)), func(r rune) bool { return strings.ContainsRune("_-. ", r) })
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			change := last[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
