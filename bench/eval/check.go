package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	wordPattern = regexp.MustCompile(`[a-z]+|\d+`)
	// The same number may be written as 4,821 or 4821.0.
	thousands, decimals = regexp.MustCompile(`\b(\d),(\d{3})\b`), regexp.MustCompile(`(\d)\.0+\b`)
	// The persona asks for NOT FOUND, but other plain ways to say it count too.
	absence = regexp.MustCompile(`(?i)(not|n't|cannot)[ _-](be )?(found|find|there|exist|present|listed|contain|available)|\bno (such|match|files?\b|entry|record)`)
)

func words(text string) []string {
	text = decimals.ReplaceAllString(thousands.ReplaceAllString(text, "$1$2"), "$1")
	return wordPattern.FindAllString(strings.ToLower(text), -1)
}

func holdsAny(words, wanted []string) bool {
	return slices.ContainsFunc(wanted, func(w string) bool { return slices.Contains(words, w) })
}

// check returns why a run that claims success is wrong, or nil. It is given the answer, the
// workspace as the run left it, and whether a tool looked at anything.
func (in instance) check(answer string, left files, looked bool) error {
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(in.after)), slices.Sorted(maps.Keys(left))) {
		want, wanted := in.after[path]
		got, there := left[path]
		if wanted != there || strings.TrimRight(got, "\n") != strings.TrimRight(want, "\n") {
			return fmt.Errorf("%s holds %q, want %q", path, got, want)
		}
	}
	switch absent := absence.MatchString(answer); {
	case in.kind == "edit":
		return nil
	case !looked:
		return fmt.Errorf("answered without looking; want %s", in.expected())
	case absent != (in.kind == "absent"):
		return fmt.Errorf("want %s", in.expected())
	}
	said := words(answer)
	for _, w := range in.want {
		if !slices.Contains(said, w) {
			return fmt.Errorf("want %s", in.expected())
		}
	}
	if i := slices.IndexFunc(said, in.distracts); i >= 0 {
		return fmt.Errorf("want %s without %s", in.expected(), said[i])
	}
	return nil
}

func (in instance) distracts(word string) bool {
	switch {
	case slices.Contains(in.want, word), slices.Contains(in.fair, word):
		return false
	case in.kind == "count": // it may name what it counted, but give no second total
		return unicode.IsDigit(rune(word[0]))
	case in.kind == "absent" && slices.Contains(nouns, word): // it may say where it looked
		return false
	}
	return slices.Contains(in.drawn, word)
}

func (in instance) expected() string {
	if in.kind == "absent" {
		return notFound
	}
	return strings.Join(in.want, " ")
}
