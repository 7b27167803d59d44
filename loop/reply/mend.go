package reply

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/tool"
)

// Mend returns the form that a step means, or why it must not run.
func Mend(step Step, scope Scope) (Form, error) {
	f := step.Form
	switch name := f.Defines(); {
	case step.Fault != nil:
		return f, step.Fault
	case step.Doubt != nil && f.Mentions(scope.writes):
		return f, step.Doubt
	case name != "" && scope.callable(name):
		return f, fmt.Errorf("%s is already provided. Call it without defining it", name)
	case scope.isEmit(f) && hasStrayQuotes(f, scope):
		first, last := strings.IndexByte(step.Source, '"'), strings.LastIndexByte(step.Source, '"')
		if first < last {
			return list(word(Emit), text(unescape(step.Source[first+1:last]))), nil
		}
	}
	m := mender{scope: scope, defines: f.Defines() != "", locals: map[string]bool{}}
	m.findLocals(f)
	return m.mend(f), nil
}

// hasStrayQuotes tells (emit "he said "no" twice") from (emit "Total: " n " files"):
// its words touch the quotes and name no variable.
func hasStrayQuotes(emit Form, scope Scope) bool {
	args := emit.Items[1:]
	if len(args) < 3 || args[0].Kind != String || args[len(args)-1].Kind != String {
		return false
	}
	words, touching := false, false
	for i, arg := range args {
		if arg.Kind == Word && scope.Variable(arg.Text) {
			return false
		}
		words = words || arg.Kind == Word
		touching = touching || i > 0 && arg.glued
	}
	return words && touching
}

// A mender repairs the calls inside one top-level form.
type mender struct {
	scope   Scope
	defines bool // it is a definition
	locals  map[string]bool
}

func (m mender) mend(f Form) Form {
	if f.Kind == Word {
		if t := m.scope.lookup(f.Text); t != nil {
			f.Text = t.Name
		}
	}
	if len(f.Items) == 0 || f.IsData() || f.Text == "`" {
		return f
	}
	f.Items = slices.Clone(f.Items)
	t := m.scope.lookup(f.Head())
	if t != nil {
		f.Items = append(f.Items[:1], m.order(t, f.Items[1:])...)
	}
	if t == emitTool && len(f.Items) == 3 && f.Items[1].Text == "answer" && m.isBareText(f.Items[1]) { // copied from its signature
		f.Items = slices.Delete(f.Items, 1, 2)
	}
	reads := t != nil && t != emitTool && t.Effect == tool.Read
	for i, item := range f.Items {
		if reads && i > 0 && m.isBareText(item) {
			f.Items[i] = text(item.Text)
		} else {
			f.Items[i] = m.mend(item)
		}
	}
	return f
}

// isBareText reports whether arg is a word that can be no variable, global or local.
func (m mender) isBareText(arg Form) bool {
	if arg.Kind != Word || m.locals[arg.Text] || m.scope.Variable(arg.Text) {
		return false
	}
	return !m.defines || strings.ContainsAny(arg.Text, "./") // else it may be defined later
}

// findLocals notes each word of f that stands other than in a call of a tool, and so may be bound there.
func (m mender) findLocals(f Form) {
	isCall := m.scope.callable(f.Head())
	for _, item := range f.Items {
		if item.Kind == Word && !isCall {
			m.locals[item.Text] = true
		} else if len(item.Items) > 0 {
			m.findLocals(item)
		}
	}
}

var argumentName = lazy(`^(?:#?:([\w-]+)|([\w-]+)[:=])$`)

// order puts named arguments (#:path, :path, path: or path=) in their places.
// Those that have none stay keywords, for the funnel to bind or refuse.
func (m mender) order(t *tool.Tool, args []Form) []Form {
	var positional, named []Form
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg.Kind != String && i+1 < len(args) {
			if name := argumentName.groups(arg.Text); name != nil && !m.scope.Bound(arg.Text) {
				named = append(named, keyword(name[1]+name[2]), args[i+1])
				i++
				continue
			}
		}
		positional = append(positional, arg)
	}
	placeOf := func(p tool.Param) int {
		for i := 0; i < len(named); i += 2 {
			if fold(named[i].Text) == fold("#:"+p.Name) {
				return i
			}
		}
		return -1
	}
	// The one argument of a tool that reads is its first, whatever it is called.
	if t.Effect == tool.Read && len(args) == 2 && len(named) == 2 &&
		!slices.ContainsFunc(t.Params, func(p tool.Param) bool { return placeOf(p) >= 0 }) {
		return args[1:]
	}
	if t == emitTool {
		return args
	}
	for len(positional) < len(t.Params) {
		i := placeOf(t.Params[len(positional)])
		if i < 0 {
			break
		}
		positional = append(positional, named[i+1])
		named = slices.Delete(named, i, i+2)
	}
	return append(positional, named...)
}
