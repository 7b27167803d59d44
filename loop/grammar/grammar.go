// Package grammar writes the replies that a turn allows as GBNF, which llama.cpp and vLLM can hold a model to.
package grammar

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/tool"
)

// A Turn says what a reply may be: one call, definition or list of calls, or else one emit.
// A small model that is allowed several lines does not stop after the first.
type Turn struct {
	Tools     []*tool.Tool
	Calls     bool
	Emit      bool
	Schema    json.RawMessage // of the answer; nil allows any
	Variables []string        // that the sandbox has, beyond its builtins
	Paths     []string        // if there are any, grep looks only in one of them or in a glob. They need no escapes
}

// procedures are the builtins that a form may start with. Any other can be reached through apply or map.
const procedures = `+ - * / < > = <= >= abs min max round floor quotient remainder expt sqrt exact inexact not and or if when begin
	equal? null? zero? list cons car cdr cadr first last list-ref length reverse append sort member assoc iota take drop
	map for-each filter remove find count any every fold reduce apply append-map delete-duplicates
	string=? string-append string-length substring string-split string-join string-trim string-contains string-prefix? string-suffix?
	string-upcase string-downcase string->number number->string format
	hash-table-ref hash-table-ref/default hash-table-keys hash-table-values alist->hash-table parse-json json->string parse-csv`

const fixedRules = `string ::= "\"" ([^"\\\x00-\x08\x0a-\x1f] | "\\" [^\x00-\x1f])* "\""
integer ::= "-"? [0-9]+
number ::= integer ("." [0-9]+)?
boolean ::= "#t" | "#f"
name ::= [a-zA-Z+*/<>=-] [a-zA-Z0-9+*/<>=?!_-]*
gap ::= " " | "\n" " "{0,16}
atom ::= string | number | boolean | name
datum ::= atom | "(" (datum (gap (datum | "."))*)? ")"
value ::= atom | "'" datum | form
binding ::= "(" name gap value ")"
body ::= (gap value)+ ")"
`

// String returns the grammar.
func (t Turn) String() string {
	var b strings.Builder
	rule := func(name string, alternatives ...string) {
		b.WriteString(name + " ::= " + strings.Join(alternatives, " | ") + "\n")
	}
	var replies, calls, callees []string
	if t.Calls {
		replies = append(replies, "step")
	}
	if t.Emit {
		replies = append(replies, `"(emit " answer ")"`)
	}
	rule("root", replies...)
	callees = strings.Fields(procedures)
	computed := []string{"form"}
	for _, name := range t.Variables {
		computed, callees = append(computed, literal(name)), append(callees, name)
	}
	for i, granted := range t.Tools {
		if t.Calls {
			calls, callees = append(calls, fmt.Sprint("tool-", i)), append(callees, granted.Name)
			rule(calls[i], t.callOf(granted))
		}
	}
	if t.Calls {
		rule("step", append(calls, `"(list" (gap form)+ ")"`, `"(define " (name | "(" name (" " name)* ")") body`)...)
	}
	for i, name := range callees {
		callees[i] = literal(name)
	}
	rule("callee", slices.Compact(callees)...)
	rule("form", `"(" callee (gap value)* ")"`, `"(lambda (" (name (" " name)*)? ")" body`, `"(let" "*"? " (" binding (gap binding)* ")" body`)
	rule("computed", computed...)
	if t.Schema == nil {
		rule("answer", "string", "number", "boolean", `"'" datum`, "computed")
	} else if schema := schemaRule(t.Schema); len(t.Variables) > 0 {
		rule("answer", schema, "computed")
		b.WriteString(jsonRules)
	} else {
		rule("answer", schema)
		b.WriteString(jsonRules)
	}
	return b.String() + fixedRules
}

// callOf nests the optional arguments, so that each can be given only after the one before.
func (t Turn) callOf(granted *tool.Tool) string {
	call, closers := literal("("+granted.Name), ""
	for _, p := range granted.Params {
		literals := argumentOf(p.Type)
		if granted.Name == "grep" && p.Name == "path" && len(t.Paths) > 0 {
			literals = `"\"" ("` + strings.Join(t.Paths, `" | "`) + `" | "*" [^"\\\n]*) "\""`
		}
		argument := ` " " (` + literals + " | computed)"
		if p.Optional {
			argument, closers = " ("+argument, closers+")?"
		}
		call += argument
	}
	return call + closers + ` ")"`
}

func argumentOf(t tool.Type) string {
	switch t {
	case tool.String, tool.Integer, tool.Number, tool.Boolean:
		return string(t)
	case tool.List, tool.Record:
		return `"'" datum`
	}
	return `string | number | boolean | "'" datum`
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

func literal(text string) string { return `"` + escapes.Replace(text) + `"` }
