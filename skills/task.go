package skills

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/tool/stage"
)

// A parameter says how one of delegate's arguments sets the task.
type parameter struct {
	name string
	want string
	set  func(c *interp.Call, task *run.Task, v interp.Value) error // errType if v is not what it wants
}

var errType = errors.New("wrong type")

// positional is how many of the parameters need no keyword.
const positional = 4

var parameters = []parameter{
	{"goal", "a string", setGoal},
	{"tools", `a string such as "read-file,write-file" or a list of names`, setTools},
	{"persona", "a name", setText(func(t *run.Task) *string { return &t.Persona })},
	{"turns", "a whole number", setTurns},
	{"input", "plain data", setInput},
	{"with", "an association list or a hash table", setWith},
	{"returns", "a JSON schema or a predicate", setReturns},
	{"hard", "#t or #f", setHard},
	{"key", "a string", setText(func(t *run.Task) *string { return &t.Key })},
	{"name", "a name", setText(func(t *run.Task) *string { return &t.Name })},
	{"label", "a string", setText(func(t *run.Task) *string { return &t.Label })},
	{"model", "a name", setText(func(t *run.Task) *string { return &t.Model })},
	{"thinking", "a level", setText(func(t *run.Task) *string { return &t.Thinking })},
	{"context", "isolated or fork", setContext},
	{"cleanup", "keep or delete", setCleanup},
	{"detached", "#t or #f", setDetached},
}

// taskOf reads arguments given by position or by keyword. #f stands for a default.
func taskOf(c *interp.Call, args []interp.Value) (run.Task, error) {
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
		} else if next++; at == positional {
			return task, misuse("too many arguments")
		}
		p := parameters[at]
		if given[at] {
			return task, misuse("%s is given twice", p.name)
		}
		given[at] = true
		if !args[i].Truthy() {
			continue
		}
		if err := p.set(c, &task, args[i]); errors.Is(err, errType) {
			return task, misuse("%s must be %s, not %s", p.name, p.want, args[i].Kind())
		} else if err != nil {
			return task, fmt.Errorf("#:%s: %w", p.name, err)
		}
	}
	if !given[0] {
		return task, misuse("the goal is missing")
	}
	return task, nil
}

func misuse(format string, args ...any) error {
	return errors.New(fmt.Sprintf(format, args...) + "; call (delegate goal [tools] [persona] [turns]), or use #:tools, #:persona, #:turns, #:input, #:with, #:returns and the others that (doc 'spawn) lists")
}

func typed(ok bool) error {
	if !ok {
		return errType
	}
	return nil
}

func setGoal(_ *interp.Call, task *run.Task, v interp.Value) error {
	goal, ok := v.Text()
	task.Goal = goal
	return typed(ok)
}

func setTools(_ *interp.Call, task *run.Task, v interp.Value) error {
	items, isList := v.List()
	if text, _ := v.Text(); isList || text == "[]" {
		task.Tools = []string{}
	} else {
		items = []interp.Value{v}
	}
	for _, item := range items {
		names, ok := nameOf(item)
		if !ok {
			return errType
		}
		// A model may write them as JSON.
		task.Tools = append(task.Tools, strings.FieldsFunc(names, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,[]"`, r) })...)
	}
	return nil
}

func setText(field func(*run.Task) *string) func(*interp.Call, *run.Task, interp.Value) error {
	return func(_ *interp.Call, task *run.Task, v interp.Value) error {
		text, ok := nameOf(v)
		*field(task) = text
		return typed(ok)
	}
}

func setContext(c *interp.Call, task *run.Task, v interp.Value) error {
	mode, _ := nameOf(v)
	if mode != "fork" {
		return typed(mode == "isolated")
	}
	var known bool
	if task.Context, known = loop.TranscriptOf(c.Context()); !known {
		return errors.New("only a model has a transcript to fork; give the subagent what it needs with #:input")
	}
	return nil
}

func setCleanup(_ *interp.Call, task *run.Task, v interp.Value) error {
	mode, _ := nameOf(v)
	task.Cleanup = mode == "delete" || v == interp.Bool(true)
	return typed(task.Cleanup || mode == "keep")
}

func setDetached(_ *interp.Call, task *run.Task, v interp.Value) error {
	task.Detached = true
	return typed(v.Kind() == interp.KindBool)
}

func setTurns(_ *interp.Call, task *run.Task, v interp.Value) error {
	turns, ok := v.Float()
	if text, isText := v.Text(); isText { // OmegaClaw passes every argument as text
		if text = strings.TrimSpace(text); text == "" {
			return nil
		}
		var err error
		turns, err = strconv.ParseFloat(text, 64)
		ok = err == nil
	}
	task.Turns = int(max(1, min(turns, math.MaxInt32)))
	return typed(ok && turns == math.Trunc(turns))
}

func setHard(_ *interp.Call, task *run.Task, v interp.Value) error {
	task.Hard = true
	return typed(v.Kind() == interp.KindBool)
}

func setInput(_ *interp.Call, task *run.Task, v interp.Value) error {
	text, err := v.MarshalJSON()
	task.Input = json.RawMessage(text)
	return err
}

// setWith copies the values now, while no other evaluation can change them.
func setWith(_ *interp.Call, task *run.Task, v interp.Value) error {
	entries, ok := v.Entries()
	task.With = make(map[string]any, len(entries))
	for _, entry := range entries {
		name, _ := nameOf(entry[0])
		value, err := entry[1].Copy()
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		task.With[name] = value
	}
	return typed(ok)
}

func setReturns(c *interp.Call, task *run.Task, v interp.Value) (err error) {
	if v.Kind() == interp.KindProcedure {
		task.Returns = predicate(c, v)
		return nil
	}
	text, isText := v.Text()
	schema := []byte(text)
	if _, isTable := v.Entries(); !isText && (!isTable || v == interp.Nil) {
		return errType
	} else if !isText {
		if schema, err = v.MarshalJSON(); err != nil {
			return err
		}
	}
	task.Returns, err = loop.SchemaContract(schema)
	return err
}

// predicate accepts the answers for which a procedure of the caller's is true. The message of an
// error that it raises goes to the subagent.
func predicate(c *interp.Call, procedure interp.Value) *loop.Contract {
	in, caller := c.Interp(), context.WithoutCancel(c.Context()) // a spawned run outlasts the call
	rule := "The answer must pass a check."
	if name, text := procedure.About(); text != "" {
		rule = "The answer must be this: " + text
	} else if name != "" {
		rule = "The answer must satisfy " + name
	}
	return &loop.Contract{Description: rule, Check: func(during context.Context, a loop.Answer) error {
		ctx, cancel := context.WithCancel(stage.With(caller, stage.Of(during))) // it runs as its author, but no longer than the run
		defer cancel()
		defer context.AfterFunc(during, cancel)()
		argument, err := a.Datum.Copy() // it may keep or change what it is given
		if err != nil {
			return err
		}
		verdict, err := in.Call(ctx, procedure, argument)
		if e, ok := errors.AsType[*interp.Error](err); ok {
			return errors.New(e.Message)
		} else if err == nil && !verdict.Truthy() {
			return errors.New("it does not pass. " + rule)
		}
		return err
	}}
}

// nameOf returns the text of a string or symbol.
func nameOf(v interp.Value) (string, bool) {
	if v.Kind() == interp.KindSymbol {
		return v.Name()
	}
	text, ok := v.Text()
	return strings.TrimSpace(text), ok
}
