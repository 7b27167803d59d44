package grammar_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A matcher returns every place at which a match that starts at one of from can end.
type matcher func(text string, from []int) []int

// gbnf is a grammar's rules, read as strictly as a server reads them.
type gbnf map[string]matcher

func (g gbnf) matches(text string) bool { return slices.Contains(g["root"](text, []int{0}), len(text)) }

var token = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\[(?:[^\]\\]|\\.)*\]|\{[0-9,]+\}|[a-z0-9-]+|\S`)

type parser struct {
	t      *testing.T
	rules  gbnf
	tokens []string
	used   []string
}

func parse(t *testing.T, text string) gbnf {
	p := &parser{t: t, rules: gbnf{}}
	for line := range strings.Lines(text) {
		name, body, _ := strings.Cut(line, " ::= ")
		if p.rules[name] != nil {
			t.Fatalf("%s is defined twice", name)
		}
		p.tokens = append(token.FindAllString(body, -1), "\n")
		if p.rules[name] = p.alternatives(); len(p.tokens) != 1 {
			t.Fatalf("%s has a stray %s", name, p.tokens[0])
		}
	}
	for _, name := range p.used {
		if p.rules[name] == nil {
			t.Fatalf("%s is not defined", name)
		}
	}
	return p.rules
}

func (p *parser) take() (next string) {
	next, p.tokens = p.tokens[0], p.tokens[1:]
	return next
}

func (p *parser) alternatives() matcher {
	var parts []matcher
	for !slices.Contains([]string{"|", ")", "\n", ""}, p.tokens[0]) {
		parts = append(parts, p.repeated(p.primary()))
	}
	if len(parts) == 0 {
		p.t.Fatal("an alternative is empty")
	}
	rest := matcher(func(string, []int) []int { return nil })
	if p.tokens[0] == "|" {
		p.take()
		rest = p.alternatives()
	}
	return func(text string, from []int) []int {
		ends := from
		for i := 0; i < len(parts) && len(ends) > 0; i++ {
			ends = parts[i](text, ends)
		}
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(ends, rest(text, from)))))
	}
}

func (p *parser) primary() matcher {
	pattern := p.take()
	switch pattern[0] {
	case '(':
		defer p.take()
		return p.alternatives()
	case '"':
		literal, err := strconv.Unquote(pattern)
		if err != nil {
			p.t.Fatal(pattern, err)
		}
		pattern = regexp.QuoteMeta(literal)
	case '[':
	default:
		p.used = append(p.used, pattern)
		return func(text string, from []int) []int { return p.rules[pattern](text, from) }
	}
	anchored := regexp.MustCompile("^" + pattern)
	return func(text string, from []int) (ends []int) {
		for _, at := range from {
			if found := anchored.FindString(text[at:]); found != "" {
				ends = append(ends, at+len(found))
			}
		}
		return ends
	}
}

func (p *parser) repeated(once matcher) matcher {
	bounds := map[string]string{"?": "{0,1}", "*": "{0,999}", "+": "{1,999}"}[p.tokens[0]]
	if bounds == "" && p.tokens[0][0] != '{' {
		return once
	}
	if mark := p.take(); bounds == "" {
		bounds = mark
	}
	counts := strings.Split(strings.Trim(bounds, "{}"), ",")
	least, _ := strconv.Atoi(counts[0])
	most, _ := strconv.Atoi(counts[len(counts)-1])
	return func(text string, from []int) (ends []int) {
		for n := 0; n <= most && len(from) > 0; n, from = n+1, once(text, from) {
			if n >= least {
				ends = append(ends, from...)
			}
		}
		return ends
	}
}
