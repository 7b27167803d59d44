package reply

import (
	"fmt"
	"slices"
	"strings"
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
	case scope.IsEmit(f) && hasStrayQuotes(f, scope):
		first, last := strings.IndexByte(step.Source, '"'), strings.LastIndexByte(step.Source, '"')
		if first < last {
			return list(word(Emit), text(unescape(step.Source[first+1:last]))), nil
		}
	}
	return mender{scope, f}.mend(f)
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
	scope Scope
	top   Form
}

func (m mender) mend(f Form) (Form, error) {
	if f.Kind == Word {
		if t, ok := m.scope.Tool(f.Text); ok {
			return word(t.Name), nil
		}
	}
	if f.IsData() || f.Text == "`" {
		return f, nil
	}
	t, isCall := m.scope.Tool(f.Head())
	f.Items = slices.Clone(f.Items)
	if isCall {
		args, err := order(t, f.Items[1:], m.scope)
		if err != nil {
			return f, err
		}
		f.Items = append(f.Items[:1], args...)
	}
	for i, item := range f.Items {
		if isCall && i > 0 && t.Name != Emit && !t.Writes && m.isBareText(item) {
			f.Items[i] = text(item.Text)
			continue
		}
		var err error
		if f.Items[i], err = m.mend(item); err != nil {
			return f, err
		}
	}
	return f, nil
}

// isBareText reports whether arg is a word that can be no variable, global or local.
func (m mender) isBareText(arg Form) bool {
	if arg.Kind != Word || m.scope.Variable(arg.Text) {
		return false
	}
	if m.top.Defines() != "" && !strings.ContainsAny(arg.Text, "./") {
		return false // it may be defined later
	}
	return !m.mayBind(m.top, arg.Text)
}

// mayBind reports whether name stands in f other than as an argument of a tool.
func (m mender) mayBind(f Form, name string) bool {
	isCall := m.scope.callable(f.Head())
	return slices.ContainsFunc(f.Items, func(item Form) bool {
		return item.Kind == Word && item.Text == name && !isCall || m.mayBind(item, name)
	})
}

var argumentName = lazy(`^(?:#?:([\w-]+)|([\w-]+)[:=])$`)

// order puts named arguments (#:path, :path, path: or path=) in the tool's order.
func order(t Tool, args []Form, scope Scope) ([]Form, error) {
	var ordered []Form
	var names []string
	values := map[string]Form{}
	for i := 0; i < len(args); i++ {
		m := argumentName.groups(args[i].Text)
		if m == nil || args[i].Kind == String || i+1 == len(args) || scope.Bound(args[i].Text) {
			if len(names) > 0 && t.Name != Emit {
				return nil, usage(t, "a named argument is followed by one without a name")
			}
			ordered = append(ordered, args[i])
			continue
		}
		name := fold(m[1] + m[2])
		if slices.Contains(names, name) {
			return nil, usage(t, name+" is given twice")
		}
		names, values[name] = append(names, name), args[i+1]
		i++
	}
	if t.Name == Emit {
		if len(names) == 1 && len(ordered) == 0 {
			return []Form{values[names[0]]}, nil
		}
		if len(names) > 1 {
			return nil, usage(Tool{Name: Emit, Params: []string{"answer"}}, "it takes one value")
		}
		return args, nil
	}
	// The one argument of a tool that reads is its first, whatever it is called.
	if !t.Writes && len(args) == 2 && len(names) == 1 && !slices.ContainsFunc(t.Params, func(p string) bool { return fold(p) == names[0] }) {
		return args[1:], nil
	}
	for _, param := range t.Params[min(len(ordered), len(t.Params)):] {
		if len(values) == 0 {
			break
		}
		value, ok := values[fold(param)]
		if !ok {
			return nil, usage(t, param+" is missing")
		}
		ordered = append(ordered, value)
		delete(values, fold(param))
	}
	if len(values) > 0 {
		return nil, usage(t, "it has an argument too many")
	}
	return ordered, nil
}

func usage(t Tool, problem string) error {
	return fmt.Errorf("%s did not run: %s. Write (%s)", t.Name, problem, strings.Join(append([]string{t.Name}, t.Params...), " "))
}
