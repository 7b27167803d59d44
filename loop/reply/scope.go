package reply

import (
	"strings"

	"github.com/errand/errand/tool"
)

// Emit names the procedure with which a model gives its answer.
const Emit = "emit"

var emitTool = &tool.Tool{Name: Emit, Effect: tool.Read}

// A Scope tells what the names in a reply mean.
type Scope struct {
	Tools    []*tool.Tool           // those granted
	Bound    func(name string) bool // a variable, procedure or syntax
	Variable func(name string) bool // bound to data
}

// lookup returns the tool, or emit, that name stands for, or nil. An unbound
// name may differ from it in case, separators or namespace: functions.read_file.
func (s Scope) lookup(name string) *tool.Tool {
	if name == Emit {
		return emitTool
	}
	var alike []*tool.Tool
	key := fold(name)
	if key == Emit {
		alike = append(alike, emitTool)
	}
	for _, t := range s.Tools {
		if t.Name == name {
			return t
		}
		if fold(t.Name) == key {
			alike = append(alike, t)
		}
	}
	if len(alike) != 1 || s.Bound(name) {
		return nil
	}
	return alike[0]
}

// IsTool reports whether name stands for a granted tool.
func (s Scope) IsTool(name string) bool {
	t := s.lookup(name)
	return t != nil && t != emitTool
}

func (s Scope) isEmit(f Form) bool { return s.lookup(f.Head()) == emitTool }

func (s Scope) callable(name string) bool { return s.lookup(name) != nil }

func (s Scope) writes(name string) bool {
	t := s.lookup(name)
	return t != nil && t.Effect != tool.Read
}

var separators = strings.NewReplacer("-", "", "_", "")

func fold(name string) string {
	return separators.Replace(strings.ToLower(strings.TrimPrefix(name, "functions.")))
}
