package interp

import (
	_ "embed"
	"strings"
	"sync"
)

// Each line of the manual is "names : operands | text". The operands of a name
// that is never called are a dash.
//
//go:embed manual.txt
var manualText string

// A Doc says how a name is used.
type Doc struct {
	Name   string
	Usage  string // such as "(substring string [start] [end])"
	Text   string // a sentence, or "" if there is none
	Syntax bool
}

var manual = sync.OnceValue(func() map[string]Doc {
	docs := map[string]Doc{}
	for line := range strings.Lines(manualText) {
		names, entry, isEntry := strings.Cut(strings.TrimSpace(line), " : ")
		operands, text, _ := strings.Cut(entry, "| ")
		for name := range strings.FieldsSeq(names) {
			usage := "(" + strings.TrimSpace(name+" "+operands) + ")"
			if operands == "- " {
				usage = name
			}
			if isEntry {
				docs[name] = Doc{Name: name, Usage: usage, Text: text}
			}
		}
	}
	return docs
})

// Doc describes what a top-level name means now. A procedure that a program
// defined has its parameters, and as its text the string that its body starts with.
func (in *Interp) Doc(name string) (Doc, bool) {
	in.lock <- struct{}{}
	defer in.unlock()
	c := in.env.cells[Symbol(name)]
	if c == nil { // asking for the builtin itself would compile it
		if c = base().cells[name]; c == nil || !in.sees(name, c) {
			return Doc{}, false
		}
	}
	doc := Doc{Name: name, Usage: name}
	switch {
	case c.isBuiltin():
		doc = manual()[c.name.symbolName()]
		doc.Syntax = c.pending != nil && strings.HasPrefix(c.pending.text, "-syntax") || c.pending == nil && c.syntax != nil
		doc.Name, doc.Usage = name, strings.Replace(doc.Usage, doc.Name, name, 1)
	case c.syntax != nil:
		doc.Syntax, doc.Usage = true, strings.Replace(c.syntax.usage, "(_", "("+name, 1)
	case c.value == undefined:
		return Doc{}, false
	case c.value.is(kindClosure) && !c.value.closure().fn.builtin:
		about := c.value.closure().fn.about
		doc.Usage, doc.Text = Cons(Symbol(name), about.formals).elided(200), strings.Join(strings.Fields(about.text), " ")
	}
	return doc, true
}

// About returns the name of a procedure, and the string that its body starts with. Either may be "".
func (v Value) About() (name, text string) {
	switch {
	case v.is(kindClosure):
		return v.closure().fn.name, strings.Join(strings.Fields(v.closure().fn.about.text), " ")
	case v.is(kindPrimitive), v.is(kindControl):
		return as[primitive](v).name, ""
	}
	return "", ""
}

// NeedsArguments reports whether a procedure cannot be called without any.
func (v Value) NeedsArguments() bool {
	return v.is(kindClosure) && v.closure().fn.required > 0 || (v.is(kindPrimitive) || v.is(kindControl)) && as[primitive](v).min > 0
}

// about is what a procedure's source says of it.
type about struct {
	formals Value
	text    string
}

// aboutOf takes a string for documentation only if the body goes on after it.
func aboutOf(formals form, body []form) about {
	a := about{formals: formals.v}
	if len(body) > 1 {
		text, _ := body[0].v.Text()
		a.text = text
	}
	return a
}
