package mcpserver

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// maxName leaves room for Claude Code's mcp__errand__ in the 64 characters that model APIs take.
const maxName = 64 - len("mcp__errand__")

// portable returns a distinct name that clients accept for each of names, and none that is reserved.
// A name that needs no change keeps it, whatever the others become.
func portable(names []string, reserved ...string) []string {
	result := make([]string, len(names))
	taken := func(name string) bool { return slices.Contains(result, name) || slices.Contains(reserved, name) }
	for i, name := range names {
		if respell(name) == name && !taken(name) {
			result[i] = name
		}
	}
	for i, name := range names {
		if result[i] != "" {
			continue
		}
		stem := respell(name)
		name = stem
		for n := 2; taken(name); n++ {
			suffix := "-" + strconv.Itoa(n)
			name = clip(stem, maxName-len(suffix)) + suffix
		}
		result[i] = name
	}
	return result
}

func respell(name string) string {
	name = strings.NewReplacer("->", "-to-", "?", "-p", "!", "").Replace(name)
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
	return clip(cmp.Or(strings.TrimLeft(name, "-"), "_"), maxName)
}

func clip(ascii string, length int) string { return ascii[:min(len(ascii), length)] }
