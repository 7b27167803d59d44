// Package tool says what a tool is, and holds the one funnel that every tool call passes.
//
// Tools take and return plain Go data, so they know nothing of the language that calls them: nil,
// bool, int64, float64, string, []any, map[string]any and, as results, structs with json tags.
package tool

import (
	"context"
	"encoding/json"
	"strings"
	"time"
)

// A Tool is the one description from which a catalogue entry, a procedure and the argument check
// are all made. It must not change once a [Funnel] holds it.
type Tool struct {
	Name        string
	Description string  // one sentence, written for a model
	Params      []Param // required ones first
	Effect      Effect
	Reach       Reach         // of its writes
	NoValue     bool          // it is called for its effect, and returns nothing that a model must see
	Timeout     time.Duration // zero means DefaultTimeout, and a negative one none
	Shown       int           // if set, a model is shown only so many characters of a result, half from each end
	Cooperative bool          // Run always returns soon after ctx ends, so it needs no goroutine of its own

	// Run does the work, with arguments that match Params, and may be called concurrently. Its
	// errors are shown to a model after the tool's name: one line that says how to put it right.
	Run func(ctx context.Context, args Args) (any, error)
}

// A Param is a parameter of a tool.
type Param struct {
	Name        string
	Type        Type
	Optional    bool
	Description string // may be empty
}

// Type is the type of a parameter, under its JSON Schema name.
type Type string

// The types of parameters, and what a tool receives for each.
const (
	Any     Type = ""        // any plain data
	String  Type = "string"  // string
	Integer Type = "integer" // int64
	Number  Type = "number"  // float64
	Boolean Type = "boolean" // bool
	List    Type = "array"   // []any
	Record  Type = "object"  // map[string]any
)

// Effect says whether a tool may change anything.
type Effect int

// A tool that does not state its effect is taken to write.
const (
	Write Effect = iota
	Read
	Indirect // it writes only through the tools that it calls, and those calls are checked
)

// Reach says what a tool that writes may change, which decides what a swarm's lane can do with it.
type Reach int

// A tool that does not state its reach is taken to write anywhere.
const (
	Anywhere  Reach = iota // also files that a lane has not staged, so a lane must opt in
	Services               // files only as a lane has staged them, but also things that cannot be undone
	Workspace              // only what a lane has staged
)

// None is a result that says the call has no value, where nil would be null.
var None none

type none struct{}

func (none) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

// Args holds a call's arguments by parameter name. An optional one that was left out is absent.
type Args map[string]any

// String returns the argument for a [String] parameter, or "" if it was left out.
func (a Args) String(name string) string {
	s, _ := a[name].(string)
	return s
}

// Int returns the argument for an [Integer] parameter, or fallback if it was left out.
func (a Args) Int(name string, fallback int64) int64 {
	if n, ok := a[name].(int64); ok {
		return n
	}
	return fallback
}

// Bool returns the argument for a [Boolean] parameter, or fallback if it was left out.
func (a Args) Bool(name string, fallback bool) bool {
	if b, ok := a[name].(bool); ok {
		return b
	}
	return fallback
}

// An OutputError is a failure with output that the caller needs to see, such as a command's.
type OutputError struct {
	Summary string // one line
	Output  string // whole
}

// Error gives the summary and the last lines of the output. Whole lines, since
// half of a secret could not be redacted.
func (e *OutputError) Error() string {
	const most = 2000
	output := strings.TrimSpace(e.Output)
	if len(output) > most {
		_, output, _ = strings.Cut(output[len(output)-most:], "\n")
		output = "...\n" + output
	}
	return strings.TrimSpace(e.Summary + "\n" + output)
}

// Schema returns the JSON Schema of the tool's arguments, as an object with one field for each.
func (t *Tool) Schema() json.RawMessage {
	type property struct {
		Type        Type      `json:"type,omitempty"`
		Description string    `json:"description,omitempty"`
		Items       *struct{} `json:"items,omitempty"` // some servers refuse an array without it
	}
	properties, required := []string{}, []string{}
	for _, p := range t.Params {
		about := property{Type: p.Type, Description: p.Description}
		if p.Type == List {
			about.Items = &struct{}{}
		}
		name, _ := json.Marshal(p.Name) // strings always encode
		text, _ := json.Marshal(about)
		if properties = append(properties, string(name)+":"+string(text)); !p.Optional { // in order, which a map would lose
			required = append(required, string(name))
		}
	}
	return json.RawMessage(`{"type":"object","properties":{` + strings.Join(properties, ",") + `},"required":[` + strings.Join(required, ",") + `]}`)
}

// About returns the description, with what is known of the parameters.
func (t *Tool) About() string {
	sentences := []string{t.Description}
	for _, p := range t.Params {
		if p.Description != "" {
			sentences = append(sentences, p.Name+": "+strings.TrimSuffix(p.Description, ".")+".")
		}
	}
	return strings.Join(sentences, " ")
}

// Signature shows how the tool is called, as in "(read-file path [start] [end])".
func (t *Tool) Signature() string {
	words := []string{t.Name}
	for _, p := range t.Params {
		if p.Optional {
			words = append(words, "["+p.Name+"]")
		} else {
			words = append(words, p.Name)
		}
	}
	return "(" + strings.Join(words, " ") + ")"
}
