package grammar

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/errand/errand/tool"
)

const jsonRules = `json ::= json-string | json-number | json-boolean | "null" | json-array | json-object
json-string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\nrt] | "u" [0-9a-fA-F]{4}))* "\""
json-integer ::= "-"? ("0" | [1-9] [0-9]*)
json-number ::= json-integer ("." [0-9]+)?
json-boolean ::= "true" | "false"
comma ::= "," " "?
json-array ::= "[" (json (comma json)*)? "]"
json-member ::= json-string ":" " "? json
json-object ::= "{" (json-member (comma json-member)*)? "}"
`

// A schema has the keywords that shape the grammar. The contract still checks all the others.
type schema struct {
	Type       json.RawMessage // a name, or a list of them
	Enum       []json.RawMessage
	Const      json.RawMessage
	AnyOf      []json.RawMessage
	Items      json.RawMessage
	Properties json.RawMessage
	Required   []string
	Additional json.RawMessage `json:"additionalProperties"`
}

// schemaRule returns an expression for JSON of the schema's shape.
func schemaRule(text json.RawMessage) string {
	var s schema
	if json.Unmarshal(text, &s) != nil {
		return "json"
	}
	var alternatives, types []string
	if s.Const != nil {
		s.Enum = []json.RawMessage{s.Const}
	}
	for _, value := range s.Enum {
		compact, _ := tool.EncodeJSON(value, false) // it has been parsed
		alternatives = append(alternatives, literal(compact))
	}
	if json.Unmarshal(s.Type, &types) != nil && s.Type != nil {
		types = []string{strings.Trim(string(s.Type), `"`)}
	} else if types == nil && s.Properties != nil {
		types = []string{"object"}
	}
	if alternatives == nil {
		for _, name := range types {
			alternatives = append(alternatives, s.ofType(name))
		}
	}
	if alternatives == nil {
		for _, inner := range s.AnyOf {
			alternatives = append(alternatives, schemaRule(inner))
		}
	}
	if alternatives == nil {
		return "json"
	}
	return "(" + strings.Join(alternatives, " | ") + ")"
}

func (s schema) ofType(name string) string {
	switch name {
	case "string", "integer", "number", "boolean":
		return "json-" + name
	case "null":
		return `"null"`
	case "array":
		item := schemaRule(s.Items)
		if len(item) > 2000 { // it stands twice, so nesting would double the grammar each time
			item = "json"
		}
		return `"[" (` + item + " (comma " + item + `)*)? "]"`
	case "object":
		return s.object()
	}
	return "json"
}

// object takes the properties in the schema's order, in which its author may have put a reason before a verdict.
func (s schema) object() string {
	names, schemas := members(s.Properties)
	first := slices.IndexFunc(names, func(name string) bool { return slices.Contains(s.Required, name) })
	undescribed := slices.ContainsFunc(s.Required, func(name string) bool { return !slices.Contains(names, name) })
	if first < 0 || undescribed || s.Additional != nil && string(s.Additional) != "false" {
		return "json-object"
	}
	rule := []string{`"{"`}
	for i, name := range names {
		key, _ := tool.EncodeJSON(name, false) // it is a string
		switch member := literal(key+":") + ` " "? ` + schemaRule(schemas[i]); {
		case i < first:
			rule = append(rule, "("+member+" comma)?")
		case i == first:
			rule = append(rule, member)
		case slices.Contains(s.Required, name):
			rule = append(rule, "comma", member)
		default:
			rule = append(rule, "(comma "+member+")?")
		}
	}
	return strings.Join(rule, " ") + ` "}"`
}

func members(object json.RawMessage) (names []string, values []json.RawMessage) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil, nil
	}
	for decoder.More() {
		key, _ := decoder.Token() // it has been parsed
		name, _ := key.(string)
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return nil, nil
		}
		names, values = append(names, name), append(values, value)
	}
	return names, values
}
