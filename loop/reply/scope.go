package reply

import "strings"

// Emit names the procedure with which a model gives its answer.
const Emit = "emit"

// A Tool is what repairs need to know about a granted tool.
type Tool struct {
	Name   string
	Params []string
	Writes bool
}

// A Scope tells what the names in a reply mean.
type Scope struct {
	Tools    []Tool
	Bound    func(name string) bool // a variable, procedure or syntax
	Variable func(name string) bool // bound to data
}

// Tool returns the tool, or emit, that name stands for. An unbound name may
// differ from it in case, separators or namespace: functions.read_file.
func (s Scope) Tool(name string) (Tool, bool) {
	found := Tool{}
	key := fold(name)
	if key == Emit {
		found.Name = Emit
	}
	for _, t := range s.Tools {
		if t.Name == name {
			return t, true
		}
		if fold(t.Name) == key {
			if found.Name != "" {
				return Tool{}, false // two readings
			}
			found = t
		}
	}
	if found.Name == "" || name != Emit && s.Bound(name) {
		return Tool{}, false
	}
	return found, true
}

// IsEmit reports whether f is a call of emit.
func (s Scope) IsEmit(f Form) bool {
	t, _ := s.Tool(f.Head())
	return t.Name == Emit
}

// IsTool reports whether name stands for a granted tool.
func (s Scope) IsTool(name string) bool {
	t, ok := s.Tool(name)
	return ok && t.Name != Emit
}

func (s Scope) callable(name string) bool {
	_, ok := s.Tool(name)
	return ok
}

func (s Scope) writes(name string) bool {
	t, _ := s.Tool(name)
	return t.Writes
}

var separators = strings.NewReplacer("-", "", "_", "")

func fold(name string) string {
	return separators.Replace(strings.ToLower(strings.TrimPrefix(name, "functions.")))
}
