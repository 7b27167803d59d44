package main

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Common words, since copying nonsense would test a model's tokenizer. None is part of another.
var (
	nouns = strings.Fields(`acorn almond anchor badger bamboo banjo barley beaver birch bison cactus camel
		canyon carrot cedar cherry clover cobalt comet copper coral cotton coyote daisy dolphin dragon eagle
		falcon ferret garlic gecko ginger glacier granite harbor hazel heron honey island ivory jaguar jasmine
		kettle koala lagoon lantern lemon leopard lizard lobster lotus mango maple marble meadow melon meteor
		monkey nickel nutmeg olive onion orchid otter oyster panda parrot peach pebble pelican penguin pepper
		pigeon pirate planet pumpkin quartz rabbit radish raven rocket saddle salmon spider spruce squid
		tiger tomato trumpet tulip tunnel turtle velvet violin volcano walnut walrus willow wizard zebra`)
	people = strings.Fields(`Amara Boris Carmen Dmitri Elena Farid Greta Hassan Ingrid Jonas Keiko Lucia Marco
		Nadia Oscar Priya Quentin Rafael Sofia Tariq Ursula Victor Wendy Xavier Yusuf Zelda Bruno Clara Diego
		Felix Hannah Igor Julia Kevin Laura Miguel Nina Pablo Ruth Simon`)

	placeholder = regexp.MustCompile(`\{([a-zA-Z_]|s?\d(?:[+*]s?\d)*)\}`)
)

// A draw gives values to the placeholders of one instance. No two get the same.
type draw struct {
	rand   *rand.Rand
	values map[string]string // by placeholder
	all    []string
}

func (d *draw) fill(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(p string) string { return d.value(p[1 : len(p)-1]) })
}

func (d *draw) value(name string) string {
	if i := strings.IndexAny(name, "+*"); i >= 0 {
		a, b := d.number(name[:i]), d.number(name[i+1:])
		if name[i] == '*' {
			return strconv.Itoa(a * b)
		}
		return strconv.Itoa(a + b)
	}
	if value, ok := d.values[name]; ok && name != "_" {
		return value
	}
	for {
		if value := d.pick(name); !slices.Contains(d.all, value) {
			d.values[name], d.all = value, append(d.all, value)
			return value
		}
	}
}

func (d *draw) number(name string) int {
	n, _ := strconv.Atoi(d.value(name)) // the pattern lets only numbers into arithmetic
	return n
}

func (d *draw) pick(name string) string {
	switch first := rune(name[0]); {
	case len(name) > 1: // in these ranges, no sum or product equals a distractor
		return strconv.Itoa(21 + d.rand.IntN(20))
	case unicode.IsDigit(first):
		return strconv.Itoa(2000 + d.rand.IntN(8000))
	case unicode.IsUpper(first):
		return people[d.rand.IntN(len(people))]
	}
	return nouns[d.rand.IntN(len(nouns))]
}

// file fills in the text of a file, less the lines that omit picks.
func (d *draw) file(text string, omit func(string) bool) string {
	var b strings.Builder
	for group := range strings.SplitSeq(text, "\n") {
		var lines []string
		for _, line := range slices.DeleteFunc(strings.Split(group, "|"), omit) {
			times := 1
			if count, rest, ok := strings.Cut(line, "×"); ok {
				times, line = d.number(strings.Trim(count, "{}")), rest
			}
			lines = append(lines, slices.Repeat([]string{d.fill(line) + "\n"}, times)...)
		}
		d.rand.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		b.WriteString(strings.Join(lines, ""))
	}
	return b.String()
}
