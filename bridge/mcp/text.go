package mcp

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

// What a server says of its tools goes into prompts and onto terminals, so it is cut down to size.
const (
	maxName     = 64
	maxSentence = 160
	maxError    = 1000
)

// symbols returns a Scheme symbol for each name, no two of which fold to the same text. A name
// that is a symbol already keeps its spelling, whatever else is in the list.
func symbols(names []string, fold func(string) string) []string {
	out, taken := make([]string, len(names)), map[string]bool{}
	for i, name := range names {
		if name == symbol(name) && !taken[fold(name)] {
			out[i], taken[fold(name)] = name, true
		}
	}
	for i, name := range names {
		for n, candidate := 2, symbol(name); out[i] == ""; n++ {
			if !taken[fold(candidate)] {
				out[i], taken[fold(candidate)] = candidate, true
			}
			candidate = fmt.Sprint(symbol(name), "-", n)
		}
	}
	return out
}

func symbol(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	})
	runes := []rune(cmp.Or(strings.Join(words, "-"), "unnamed"))
	return string(runes[:min(len(runes), maxName)])
}

// sentence returns the first sentence of a description.
func sentence(description string) string {
	paragraph, _, _ := strings.Cut(printable(description), "\n\n")
	words := strings.Fields(paragraph)
	for i, word := range words {
		if strings.HasSuffix(word, ".") && strings.Count(word, ".") == 1 { // not "e.g."
			words = words[:i+1]
			break
		}
	}
	return clip(strings.Join(words, " "), maxSentence)
}

// brief makes a server's message one line without secrets.
func (s *Server) brief(message string) string {
	return clip(strings.Join(strings.Fields(printable(s.options.Secrets.Redact(message))), " "), maxError)
}

func clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-3]) + "..."
	}
	return text
}

// printable drops control codes and invisible characters.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			return r
		}
		return -1
	}, text)
}
