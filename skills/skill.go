package skills

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/tool"
)

// A Skill is what a define-skill made. Its effect is [tool.Indirect] unless it is declared as a tool.
type Skill struct {
	*tool.Tool
	set       *Set
	procedure interp.Value
}

// grantable reports whether the skill is declared as a tool.
func (k *Skill) grantable() bool { return k.Effect != tool.Indirect }

// Call calls the skill through the funnel, under the scope of ctx.
func (k *Skill) Call(ctx context.Context, named map[string]any) (any, error) {
	return k.set.funnel.CallOwn(ctx, k.Tool, nil, named)
}

// register makes a new skill each time, as a define-skill inside a procedure can run again.
func (s *Set) register(declared *Skill, procedure interp.Value) error {
	description := *declared.Tool
	k := &Skill{Tool: &description, set: s, procedure: procedure}
	k.Run = k.run
	s.mu.Lock()
	defer s.mu.Unlock()
	if old, listed := s.defined[k.Name].listed(), k.listed(); old != nil || listed != nil {
		if err := s.funnel.Swap(old, listed); err != nil {
			return err
		}
	}
	s.defined[k.Name] = k
	return nil
}

// listed returns what the funnel holds of a skill, which may be nil.
func (k *Skill) listed() *tool.Tool {
	if k == nil || !k.grantable() {
		return nil
	}
	return k.Tool
}

// Find returns the skill of that name, or nil.
func (s *Set) Find(name string) *Skill {
	s.need(name)
	return s.registered(name)
}

func (s *Set) registered(name string) *Skill {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.defined[name]
}

// IsSkill reports whether a file has defined a skill of that name.
func (s *Set) IsSkill(name string) bool { return s.Find(name) != nil }

// Defined returns the skills that files have defined, by name.
func (s *Set) Defined() []*Skill {
	s.need("")
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.defined), func(a, b *Skill) int { return strings.Compare(a.Name, b.Name) })
}

// run serves a caller that is not this interpreter.
func (k *Skill) run(ctx context.Context, args tool.Args) (any, error) {
	var arguments []interp.Value
	for name, data := range args {
		value, err := interp.ValueOf(data)
		if err != nil {
			return nil, err
		}
		arguments = append(arguments, interp.Keyword(name), value)
	}
	if tool.ScopeOf(ctx).Subagent {
		ctx = interp.WithoutEval(ctx, fmt.Errorf("eval and load: %w", tool.ErrBarred))
	}
	var result any
	_, err := k.set.in.Call(ctx, interp.Func(k.Name, func(c *interp.Call) (interp.Value, error) {
		value, err := c.Apply(k.procedure, arguments...)
		if result = tool.None; err == nil && value != interp.Unspecified {
			result, err = value.Export() // while no other evaluation can change it
		}
		return interp.Unspecified, err
	}))
	if _, exit := errors.AsType[*interp.ExitError](err); exit {
		err = errors.New("the skill called exit") // a model's call must not end the process
	}
	if e, ok := errors.AsType[*interp.Error](err); ok {
		err = skillError{e}
	}
	return result, err
}

// A skillError leaves out the place in the skill's file, which is of no use to a model.
type skillError struct{ cause *interp.Error }

func (e skillError) Error() string { return e.cause.Message }
func (e skillError) Unwrap() error { return e.cause.Unwrap() }

// bind checks the arguments of a call, and returns them in order. Lists and tables are not copied.
func (k *Skill) bind(arguments, leftOut interp.Value) (interp.Value, error) {
	given, _ := arguments.List()
	positional, named, err := loop.Arguments(k.Tool, given)
	if err != nil {
		return interp.Unspecified, err
	}
	placed, err := tool.Place(k.Tool, positional, named)
	if err != nil {
		return interp.Unspecified, fmt.Errorf("%s: %w", k.Name, err)
	}
	values := make([]interp.Value, len(k.Params))
	for i, p := range k.Params {
		value, isGiven := placed[p.Name]
		switch {
		case !isGiven, p.Optional && !value.Truthy() && p.Type != tool.Boolean && p.Type != tool.Any:
			value = leftOut
		case p.Type == tool.Any, p.Type == tool.List && (value == interp.Nil || value.Kind() == interp.KindPair),
			p.Type == tool.Record && value.Kind() == interp.KindTable, p.Type == tool.String && value.Kind() == interp.KindString,
			p.Type == tool.Number && isNumber(value), p.Type == tool.Integer && value.Kind() == interp.KindBig:
		default:
			if value, err = k.convert(p, value); err != nil {
				return interp.Unspecified, fmt.Errorf("%s: %w", k.Name, err)
			}
		}
		values[i] = value
	}
	return interp.List(values...), nil
}

func isNumber(v interp.Value) bool {
	_, ok := v.Float()
	return ok
}

// convert takes what a tool would take for a parameter, such as "3" for an integer.
func (k *Skill) convert(p tool.Param, value interp.Value) (interp.Value, error) {
	data, err := value.Export()
	if err != nil {
		return value, fmt.Errorf("%s: %w", p.Name, err)
	}
	if data, err = k.Convert(p, data); err != nil {
		return value, err
	}
	return interp.ValueOf(data)
}
