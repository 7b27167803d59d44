package main

import (
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/errand/errand/tool"
)

// An instance is a template with its values drawn.
type instance struct {
	id, kind, level string
	goal            string
	tools           []string
	plugins         []*tool.Tool
	tables          files // the plugins', by their names
	before, after   files // the workspace
	solution        []string
	want            []string // what a right answer holds
	fair            []string // what it may also hold: the goal's values, and those on the way to it
	drawn           []string // every value, of which the rest are distractors
}

// generate gives the same instance for the same arguments, whatever else is in the run.
func (h half) generate(t template, seed uint64, round int) instance {
	in := instance{
		id: fmt.Sprintf("%s/%d", t.name, round), kind: t.kind, level: t.level(),
		tools: strings.Fields(t.tools), plugins: h.plugins, tables: files{}, before: files{},
	}
	hash := fnv.New64a()
	hash.Write([]byte(h.name + in.id))
	d := &draw{rand: rand.New(rand.NewPCG(seed, hash.Sum64())), values: map[string]string{}}
	omit := func(text string) bool { return t.kind == "absent" && strings.Contains(text, t.lacks) }

	in.goal = d.fill(t.goal)
	for _, path := range slices.Sorted(maps.Keys(t.files)) {
		if name, ok := strings.CutPrefix(path, "@"); ok {
			in.tables[name] = d.file(t.files[path], omit)
		} else if !omit(path) {
			in.before[d.fill(path)] = d.file(t.files[path], omit)
		}
	}
	for _, name := range []string{"{_}.md", "{_}.cfg", "{_}.tmp"} {
		if len(in.before) < 3 {
			in.before[d.fill(name)] = d.fill("{_}\n")
		}
	}
	in.after = maps.Clone(in.before)
	for _, e := range t.edits {
		if path := d.fill(e.path); e.old == "" {
			in.after[path] += d.fill(e.new) + "\n"
		} else {
			in.after[path] = strings.Replace(in.after[path], d.fill(e.old), d.fill(e.new), 1)
		}
	}
	for _, call := range t.solution {
		in.solution = append(in.solution, d.fill(call))
	}
	if t.kind != "absent" {
		in.want = words(d.fill(t.want))
	}

	operands := d.fill(strings.NewReplacer("+", "} {", "*", "} {").Replace(t.want))
	in.fair = words(in.goal + " " + strings.Join(in.solution, " ") + " " + operands + " " + d.fill(t.via))
	for path, text := range in.before {
		if holdsAny(words(text), in.want) { // an answer may name its source
			in.fair = append(in.fair, words(path)...)
		}
	}
	in.drawn = words(strings.Join(d.all, " "))
	return in
}
