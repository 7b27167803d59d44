package reply

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// A Call is a native tool call.
type Call struct {
	Name      string
	Arguments string // JSON
}

var (
	errBadJSON = errors.New(`this call is not valid JSON, so it did not run. Write it as (name "argument" ...)`)
	errOpenTag = errors.New(`this call is cut off, so it did not run. Write it as (name "argument" ...)`)
)

var (
	jsonStart     = lazy(`^(?:\[\s*)?\{\s*["']`)
	jsonName      = lazy(`^[\[{\s]*["'](?:name|tool|function)["']\s*:\s*["']([\w.-]+)`)
	namedJSON     = lazy(`^([\w.-]+)\[ARGS\]`)
	functionOpen  = lazy(`^<(?:function=|(?:function|invoke) name=)"?([\w.-]+)"?>\s*`)
	functionClose = lazy(`^\s*</(?:function|invoke)>`)
	// One line break on each side of a value belongs to the format.
	parameter = lazy(`^(?s)\s*<parameter(?:=| name=)"?([\w-]+)"?>\n?(.*?)\n?</parameter>`)
	callName  = lazy(`^[A-Za-z][\w.-]*$`)
)

// addNative puts native calls before the content's emit, which cannot have
// seen their results. A call that the content repeats runs once.
func (s *scanner) addNative(calls []Call) {
	var native []Step
	for _, c := range calls {
		native = append(native, callStep(c.Name, json.RawMessage(c.Arguments)))
	}
	s.steps = slices.DeleteFunc(s.steps, func(step Step) bool {
		return slices.ContainsFunc(native, func(n Step) bool { return s.sameCall(step, n) })
	})
	at := slices.IndexFunc(s.steps, func(step Step) bool { return s.scope.isEmit(step.Form) })
	if at < 0 {
		at = len(s.steps)
	}
	s.steps = slices.Insert(s.steps, at, native...)
}

func (s *scanner) sameCall(a, b Step) bool {
	f, errA := Mend(a, s.scope)
	g, errB := Mend(b, s.scope)
	return errA == nil && errB == nil && f.String() == g.String()
}

// jsonCall holds the names under which models write a call.
type jsonCall struct {
	Name, Tool, Action          string
	Function                    json.RawMessage // a name, or a call
	Arguments, Parameters, Args json.RawMessage
	Input                       json.RawMessage
	ActionInput                 json.RawMessage   `json:"action_input"`
	ToolCalls                   []json.RawMessage `json:"tool_calls"`
}

// jsonCalls takes calls written as JSON, and passes over any other JSON.
func (s *scanner) jsonCalls() bool {
	if m := namedJSON.groups(s.rest()); m != nil {
		s.pos += len(m[0])
		s.callWithJSON(m[1])
		return true
	}
	if !jsonStart.matches(s.rest()) {
		return false
	}
	value, end, ok := s.readJSON()
	if !ok {
		m := jsonName.groups(s.rest())
		if m == nil || !s.scope.callable(m[1]) {
			return false
		}
		s.addBroken(m[1], errBadJSON)
		return true
	}
	steps := s.stepsOf(value, 0)
	if len(steps) == 0 {
		s.prose()
		s.pos = end
	}
	for _, step := range steps {
		s.add(step, end)
	}
	return true
}

func (s *scanner) readJSON() (value json.RawMessage, end int, ok bool) {
	s.reads++
	decoder := json.NewDecoder(strings.NewReader(s.rest()))
	err := decoder.Decode(&value)
	return value, s.pos + int(decoder.InputOffset()), err == nil
}

// addBroken ends the reply with a call whose end is unknown: what follows may be its text.
func (s *scanner) addBroken(name string, fault error) {
	f := list(word(name))
	s.add(Step{Form: f, Source: f.String(), Fault: fault}, len(s.src))
}

// callWithJSON takes the arguments at s.pos for a call of name.
func (s *scanner) callWithJSON(name string) {
	if arguments, end, ok := s.readJSON(); ok {
		s.add(callStep(name, arguments), end)
	} else {
		s.addBroken(name, errBadJSON)
	}
}

func (s *scanner) stepsOf(value json.RawMessage, depth int) []Step {
	var c jsonCall
	if depth > 3 || json.Unmarshal(value, &c.ToolCalls) != nil && json.Unmarshal(value, &c) != nil {
		return nil
	}
	name := cmp.Or(c.Name, c.Tool, c.Action)
	if c.Function != nil && json.Unmarshal(c.Function, &name) != nil {
		c.ToolCalls = append(c.ToolCalls, c.Function)
	}
	if len(c.ToolCalls) > 0 {
		var steps []Step
		for _, inner := range c.ToolCalls {
			steps = append(steps, s.stepsOf(inner, depth+1)...)
		}
		return steps
	}
	for _, arguments := range []json.RawMessage{c.Arguments, c.Parameters, c.Args, c.Input, c.ActionInput} {
		if arguments != nil && name != "" {
			return []Step{callStep(name, arguments)}
		}
	}
	if s.scope.callable(name) {
		return []Step{callStep(name, nil)}
	}
	return nil
}

// callStep writes a JSON call as a form with named arguments, for Mend to order.
func callStep(name string, arguments json.RawMessage) Step {
	if !callName.matches(name) {
		return Step{Form: list(text(name)), Source: list(text(name)).String(), Fault: errBadJSON}
	}
	var encoded string
	if json.Unmarshal(arguments, &encoded) == nil && strings.HasPrefix(encoded, "{") {
		arguments = json.RawMessage(encoded)
	}
	step := Step{Form: list(word(name))}
	var named map[string]json.RawMessage
	var positional []json.RawMessage
	switch {
	case len(arguments) == 0:
	case json.Unmarshal(arguments, &named) == nil:
		for _, key := range slices.Sorted(maps.Keys(named)) {
			if !callName.matches(key) {
				step.Fault = errBadJSON
			} else if string(named[key]) != "null" {
				step.Form.Items = append(step.Form.Items, keyword(key), fromJSON(named[key]))
			}
		}
	case json.Unmarshal(arguments, &positional) == nil:
		for _, value := range positional {
			step.Form.Items = append(step.Form.Items, fromJSON(value))
		}
	case json.Valid(arguments):
		step.Form.Items = append(step.Form.Items, fromJSON(arguments))
	default:
		step.Fault = errBadJSON
	}
	step.Source = step.Form.String()
	return step
}

func keyword(name string) Form { return Form{Kind: Literal, Text: "#:" + name} }

// fromJSON returns a form that evaluates to value. Lists and objects become their JSON text.
func fromJSON(value json.RawMessage) Form {
	var s string
	switch raw := string(value); {
	case raw == "true", raw == "false":
		return Form{Kind: Literal, Text: "#" + raw[:1]}
	case numberRE.matches(raw):
		return Form{Kind: Literal, Text: raw}
	case raw[0] == '"' && json.Unmarshal(value, &s) == nil:
		return text(s)
	default:
		return text(raw)
	}
}

// taggedCall takes <function=NAME><parameter=KEY>VALUE</parameter></function>.
func (s *scanner) taggedCall() bool {
	m := functionOpen.groups(s.rest())
	if m == nil {
		return false
	}
	s.reads++
	leading := s.leading
	s.pos += len(m[0])
	if strings.HasPrefix(s.rest(), "{") {
		s.callWithJSON(m[1])
	} else {
		s.callWithParameters(m[1])
	}
	if !leading {
		s.steps[len(s.steps)-1].Doubt = errInSentence
	}
	return true
}

func (s *scanner) callWithParameters(name string) {
	f := list(word(name))
	for p := parameter.groups(s.rest()); p != nil; p = parameter.groups(s.rest()) {
		if strings.Contains(p[2], "<parameter") {
			break // its closer is missing
		}
		f.Items = append(f.Items, keyword(p[1]), text(p[2]))
		s.pos += len(p[0])
	}
	step := Step{Form: f, Source: f.String()}
	closer := functionClose.find(s.rest())
	if closer == "" {
		if s.truncated || !s.endsAt(s.pos) {
			s.addBroken(name, errOpenTag)
			return
		}
		step.Doubt = errOpenTag
	}
	s.add(step, s.pos+len(closer))
}
