package skills

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop/run"
)

// A parameter says how one of delegate's arguments sets the task.
type parameter struct {
	name string
	want string
	set  func(task *run.Task, v interp.Value) (ok bool)
}

var parameters = []parameter{
	{"goal", "a string", setGoal},
	{"tools", `a string such as "read-file,write-file" or a list of names`, setTools},
	{"persona", "a name", setPersona},
	{"turns", "a whole number", setTurns},
}

// taskOf reads arguments given by position or by keyword. #f stands for a default.
func taskOf(args []interp.Value) (run.Task, error) {
	var task run.Task
	given := make([]bool, len(parameters))
	next := 0
	for i := 0; i < len(args); i++ {
		at := next
		if args[i].Kind() == interp.KindKeyword {
			name, _ := args[i].Name()
			if at = slices.IndexFunc(parameters, func(p parameter) bool { return p.name == name }); at < 0 {
				return task, misuse("unknown keyword #:%s", name)
			}
			if i++; i == len(args) {
				return task, misuse("#:%s needs a value", name)
			}
		} else if next++; at == len(parameters) {
			return task, misuse("too many arguments")
		}
		p := parameters[at]
		if given[at] {
			return task, misuse("%s is given twice", p.name)
		}
		given[at] = true
		if args[i].Truthy() && !p.set(&task, args[i]) {
			return task, misuse("%s must be %s, not %s", p.name, p.want, args[i].Kind())
		}
	}
	if !given[0] {
		return task, misuse("the goal is missing")
	}
	return task, nil
}

func misuse(format string, args ...any) error {
	return errors.New(fmt.Sprintf(format, args...) + "; call (delegate goal [tools] [persona] [turns]), or use #:tools, #:persona and #:turns")
}

func setGoal(task *run.Task, v interp.Value) (ok bool) {
	task.Goal, ok = v.Text()
	return ok
}

func setTools(task *run.Task, v interp.Value) bool {
	items, isList := v.List()
	if isList {
		task.Tools = []string{}
	} else {
		items = []interp.Value{v}
	}
	for _, item := range items {
		names, ok := nameOf(item)
		if !ok {
			return false
		}
		task.Tools = append(task.Tools, strings.Fields(strings.ReplaceAll(names, ",", " "))...)
	}
	return true
}

func setPersona(task *run.Task, v interp.Value) (ok bool) {
	task.Persona, ok = nameOf(v)
	return ok
}

func setTurns(task *run.Task, v interp.Value) bool {
	turns, ok := v.Float()
	if text, isText := v.Text(); isText { // OmegaClaw passes every argument as text
		if text = strings.TrimSpace(text); text == "" {
			return true
		}
		var err error
		turns, err = strconv.ParseFloat(text, 64)
		ok = err == nil
	}
	if !ok || turns != math.Trunc(turns) {
		return false
	}
	task.Turns = int(max(1, min(turns, math.MaxInt32)))
	return true
}

// nameOf returns the text of a string or symbol.
func nameOf(v interp.Value) (string, bool) {
	if v.Kind() == interp.KindSymbol {
		return v.Name()
	}
	text, ok := v.Text()
	return strings.TrimSpace(text), ok
}
