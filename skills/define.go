package skills

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/tool"
)

const (
	defineSkill = "define-skill"
	skillUsage  = `(define-skill (name argument ...) "description" [#:tool 'read] body ...)`
	typeNames   = "string, integer, number, boolean, list, table or any"
)

var types = map[string]tool.Type{
	"string": tool.String, "integer": tool.Integer, "number": tool.Number, "boolean": tool.Boolean,
	"list": tool.List, "table": tool.Record, "any": tool.Any,
}

// expand rewrites a define-skill as
//
//	(begin (define (name . given) (apply (lambda (a b) (let* ((b default if left out)) body ...)) (bind given)))
//	       (register name))
//
// so that a skill is an ordinary procedure, with tail calls and continuations.
func (s *Set) expand(operands []interp.Value) (interp.Value, error) {
	var head []interp.Value
	if len(operands) > 2 {
		head, _ = operands[0].List()
	}
	if len(head) == 0 || head[0].Kind() != interp.KindSymbol {
		return interp.Unspecified, errors.New("write " + skillUsage)
	}
	skill := &Skill{set: s, Tool: &tool.Tool{Effect: tool.Indirect, Timeout: -1, Cooperative: true}}
	skill.Name, _ = head[0].Name()
	body, err := skill.declare(operands[1:])
	if err != nil {
		return interp.Unspecified, fmt.Errorf("%s: %w", skill.Name, err)
	}
	sym, list, leftOut := interp.Symbol, interp.List, interp.Func("left out", nil)
	var names, defaults []interp.Value
	for _, argument := range head[1:] {
		fallback, err := skill.addParam(argument)
		if err != nil {
			return interp.Unspecified, fmt.Errorf("%s: %w", skill.Name, err)
		}
		name := sym(skill.Params[len(names)].Name)
		if names = append(names, name); fallback != nil {
			defaults = append(defaults, list(name, list(sym("if"), list(sym("eq?"), name, leftOut), fallback[0], name)))
		}
	}
	skill.Run = skill.run
	if err := skill.Validate(); err != nil {
		return interp.Unspecified, fmt.Errorf("%s: %w", skill.Name, err)
	}
	given := sym("skill arguments")
	bind := interp.Func(skill.Name, func(c *interp.Call) (interp.Value, error) { return skill.bind(c.Args[0], leftOut) })
	register := interp.Func(defineSkill, func(c *interp.Call) (interp.Value, error) { return interp.Unspecified, s.register(skill, c.Args[0]) })
	work := list(sym("lambda"), list(names...), list(append([]interp.Value{sym("let*"), list(defaults...)}, body...)...))
	return list(sym("begin"),
		list(sym("define"), interp.Cons(head[0], given), list(sym("apply"), work, list(bind, given))),
		list(register, head[0])), nil
}

// declare reads the description and #:tool, and returns the body.
func (k *Skill) declare(forms []interp.Value) (body []interp.Value, _ error) {
	text, _ := forms[0].Text()
	k.Description, body = strings.Join(strings.Fields(text), " "), forms[1:]
	_, isTool := k.set.funnel.Lookup(k.Name)
	switch earlier := k.set.registered(k.Name); {
	case k.Description == "":
		return nil, errors.New("a description must follow the arguments, for the model that will choose it")
	case isNative(k.Name):
		return nil, errors.New("that is one of errand's own names; choose another")
	case (isTool || k.set.funnel.IsFixed(k.Name)) && (earlier == nil || !earlier.grantable()):
		return nil, errors.New("a tool has that name; choose another")
	case body[0].Kind() != interp.KindKeyword:
		return body, nil
	case body[0] != interp.Keyword("tool") || len(body) < 3:
		return nil, errors.New("write " + skillUsage)
	}
	switch effect := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(body[1].String(), "'"), "(quote "), ")"); effect {
	case "#f":
		return body[2:], nil
	case "read":
		k.Effect = tool.Read
	case "write", "#t":
		k.Effect = tool.Write
	default:
		return nil, fmt.Errorf("#:tool takes 'read or 'write, not %s", effect)
	}
	return body[2:], tool.CheckName(k.Name)
}

// addParam reads name, (name type), (name default) or (name type default). It returns the default's code, if there is one.
func (k *Skill) addParam(argument interp.Value) (fallback []interp.Value, _ error) {
	parts, isList := argument.List()
	if !isList {
		parts = []interp.Value{argument}
	}
	if len(parts) == 0 || len(parts) > 3 || parts[0].Kind() != interp.KindSymbol {
		return nil, fmt.Errorf("%s is no argument; write name, (name type) or (name type default)", argument)
	}
	var p tool.Param
	p.Name, _ = parts[0].Name()
	var facts []string
	if fallback = parts[1:]; len(parts) == 3 || len(parts) == 2 && parts[1].Kind() == interp.KindSymbol {
		name := parts[1].String()
		kind, known := types[name]
		if p.Type = kind; !known {
			return nil, fmt.Errorf("%s has the unknown type %s; use %s", p.Name, name, typeNames)
		}
		if fallback = parts[2:]; p.Type != tool.Any && p.Type != tool.String {
			facts = append(facts, name)
		}
	}
	if p.Optional = len(fallback) > 0; !p.Optional {
		fallback = nil
	} else if fallback[0].Truthy() {
		facts = append(facts, "default "+fallback[0].String())
	}
	p.Description = strings.Join(facts, ", ")
	k.Params = append(slices.Clip(k.Params), p)
	return fallback, nil
}
