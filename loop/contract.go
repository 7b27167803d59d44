package loop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/tool"
)

// A Contract says which answers are valid.
type Contract struct {
	Description string // for the prompt
	Schema      json.RawMessage
	// Check returns what is wrong with an answer, in words for the model.
	Check func(context.Context, Answer) error
}

// SchemaContract accepts the answers that match a JSON Schema.
func SchemaContract(text []byte) (*Contract, error) {
	var schema jsonschema.Schema
	err := json.Unmarshal(text, &schema)
	if err == nil {
		err = checkSchema(&schema)
	}
	if schema.Type == "" && schema.Types == nil && len(schema.Properties)+len(schema.Required) > 0 {
		schema.Type = "object" // or else any text would pass, even that of an object that does not
	} else if schema.Type == "" && schema.Types == nil && schema.Items != nil {
		schema.Type = "array"
	}
	var resolved *jsonschema.Resolved
	if err == nil {
		resolved, err = schema.Resolve(nil) // with no loader, a reference fetches nothing
	}
	if err != nil {
		return nil, fmt.Errorf("the result's schema is not valid: %w", err)
	}
	compact, _ := tool.EncodeJSON(json.RawMessage(text), false) // it has been parsed
	shape := shapeOf(&schema)
	return &Contract{
		Description: "Emit JSON that matches this schema: " + compact + shape,
		Schema:      json.RawMessage(compact),
		Check: func(_ context.Context, a Answer) error {
			if err := resolved.Validate(withFloats(a.Value)); err != nil {
				return errors.New(schemaPlace().ReplaceAllString(err.Error(), "") + shape)
			}
			return nil
		},
	}, nil
}

// shapeOf shows how an object is emitted, which a small model cannot tell from its schema.
func shapeOf(s *jsonschema.Schema) string {
	var members []string
	for _, name := range s.Required {
		members = append(members, strconv.Quote(name)+": ...")
	}
	if members == nil {
		return ""
	}
	return "\nWrite it as (emit {" + strings.Join(members, ", ") + "})"
}

// schemaPlace matches the steps of the validator's way to a fault, but for the last.
var schemaPlace = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:validating \S*: )*validating (?:root: )?`)
})

// checkSchema refuses an example of a value in a schema's place, which as a schema accepts anything.
func checkSchema(s *jsonschema.Schema) error {
	if known := *s; len(s.Extra) > 0 {
		known.Extra, known.Title, known.Description = nil, "", ""
		if text, _ := json.Marshal(known); string(text) == "true" { // it has been parsed
			return fmt.Errorf(`%q is no keyword; write it like {"type": "object", "properties": {...}}`, slices.Min(slices.Collect(maps.Keys(s.Extra))))
		}
	}
	return nil
}

// withFloats returns data with the numbers that the validator knows.
func withFloats(data any) any {
	switch data := data.(type) {
	case *big.Int:
		x, _ := data.Float64()
		return x
	case []any:
		items := make([]any, len(data))
		for i, item := range data {
			items[i] = withFloats(item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(data))
		for name, value := range data {
			fields[name] = withFloats(value)
		}
		return fields
	}
	return data
}

// Accept returns the answer as the contract accepts it. Text that holds JSON may stand for that data.
func (c *Contract) Accept(ctx context.Context, a Answer) (Answer, error) {
	if c == nil {
		return a, nil
	}
	readings := []Answer{a}
	if text, isText := a.Value.(string); isText {
		if data, err := tool.DecodeJSON(unfenced(text)); err == nil {
			if datum, err := interp.ParseJSON(unfenced(text)); err == nil {
				readings = append(readings, Answer{Text: unfenced(text), Value: data, Datum: datum})
			}
		}
	} else if text, err := a.Datum.MarshalJSON(); err == nil && c.Schema != nil { // an association list becomes a table
		if datum, err := interp.ParseJSON(string(text)); err == nil {
			readings[0].Text, readings[0].Datum = string(text), datum
		}
	}
	if len(readings) == 2 && c.Schema != nil && strings.ContainsAny(readings[1].Text[:1], "{[") {
		if c.Check(ctx, readings[1]) == nil { // a schema with no type accepts the text too
			return readings[1], nil
		}
	}
	var err error
	for _, reading := range readings {
		if err = c.Check(ctx, reading); err == nil {
			return reading, nil
		}
	}
	return Answer{}, err
}

// Settle is what a run does with an answer that is text.
func (c *Contract) Settle(ctx context.Context, text string) (Answer, error) {
	return c.Accept(ctx, *textAnswer(text))
}

func textAnswer(text string) *Answer {
	return &Answer{Text: text, Value: text, Datum: interp.String(text)}
}

func unfenced(text string) string {
	return strings.TrimSpace(strings.TrimPrefix(strings.Trim(strings.TrimSpace(text), "`"), "json"))
}

func isJSON(text string) bool { return json.Valid([]byte(unfenced(text))) }
