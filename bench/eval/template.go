package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/tool"
)

var (
	kinds  = []string{"lookup", "find", "count", "edit", "command", "plugin", "absent"}
	levels = []string{"easy", "medium", "hard"}
)

// A template describes a task. Its texts hold placeholders, which each instance draws afresh:
//
//	{a} a word    {A} a person    {1} a number of four digits    {s1} one of two digits
//	{_} a word that nothing refers to    {s1+s2} a sum    {s1*s2} a product
//
// In a file, the lines between | are shuffled, and "{s1}×line" stands for so many lines.
type template struct {
	name, kind string
	tools      string // separated by spaces
	goal       string
	files      files
	solution   []string // the calls that solve it, whose number sets the level
	want       string   // the values that a right answer holds
	via        string   // values on the way to it that it may mention, beside those in the solution
	edits      []edit   // the only changes that a right run makes
	// lacks gives the template a twin of the kind "absent", with the same goal and tools but
	// without the files and lines that hold this text.
	lacks string
}

// files holds texts by path. The path "@NAME" holds the plugin NAME's table, as lines of key=value.
type files map[string]string

// An edit replaces old in a file. With no old it adds a line, and makes the file if need be.
type edit struct{ path, old, new string }

func (t template) level() string { return levels[min(len(t.solution), len(levels))-1] }

// A half is a set of templates, with the plugins that they use.
type half struct {
	name    string
	rows    map[string][]template // by kind
	plugins []*tool.Tool
}

var halves = []half{tuning, published}

// templates returns the rows and their absent twins, named and in the order of the kinds.
func (h half) templates() []template {
	var all, twins []template
	for _, kind := range kinds {
		rows := h.rows[kind]
		if kind == "absent" {
			rows = twins
		}
		for i, t := range rows {
			t.kind, t.name = kind, fmt.Sprintf("%s-%d", kind, i+1)
			if t.lacks != "" && kind != "absent" {
				twins = append(twins, t)
			}
			all = append(all, t)
		}
	}
	return all
}

// instances spreads count instances evenly over the templates. Those with the same tools follow
// each other, so that a server with one slot can reuse the start of the prompt.
func (h half) instances(templates []template, count int, seed uint64) []instance {
	// Stepping through the templates mixes kinds and levels in a round that is cut short.
	const step = 11
	var order []template
	for start := range step {
		for i := start; i < len(templates); i += step {
			order = append(order, templates[i])
		}
	}
	all := make([]instance, count)
	for i := range all {
		all[i] = h.generate(order[i%len(order)], seed, i/len(order)+1)
	}
	slices.SortStableFunc(all, func(a, b instance) int {
		return cmp.Compare(strings.Join(a.tools, " "), strings.Join(b.tools, " "))
	})
	return all
}

// plugin describes a tool that looks its arguments up in a table.
func plugin(name, description string, params ...string) *tool.Tool {
	t := &tool.Tool{Name: name, Description: description}
	for _, param := range params {
		t.Params = append(t.Params, tool.Param{Name: param, Type: tool.String})
	}
	return t
}
