package tool

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strings"
)

// EncodeJSON writes plain data as JSON, with <, > and & left as they are.
func EncodeJSON(data any, pretty bool) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	if encoder.SetEscapeHTML(false); pretty {
		encoder.SetIndent("", "  ")
	}
	err := encoder.Encode(data)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// DecodeJSON returns the plain data in a text.
func DecodeJSON(text string) (any, error) {
	var whole json.RawMessage // a Decoder alone would pass over what follows the value
	if err := json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &whole); err != nil {
		return nil, fmt.Errorf("malformed JSON: %w", err)
	}
	var data any
	decoder := json.NewDecoder(strings.NewReader(string(whole)))
	decoder.UseNumber()
	err := decoder.Decode(&data)
	return WithNumbers(data), err
}

// WithNumbers makes plain data of decoded JSON, by replacing each [json.Number] in place.
// Integers stay exact: one too large for an int64 becomes a [*big.Int]. A number that
// nothing holds stays as its text.
func WithNumbers(data any) any {
	switch data := data.(type) {
	case json.Number:
		if n, err := data.Int64(); err == nil {
			return n
		}
		const maxDigits = 10_000 // reading more takes long, and cannot be cancelled
		if len(data) <= maxDigits {
			if n, ok := new(big.Int).SetString(string(data), 10); ok {
				return n
			}
		}
		if x, err := data.Float64(); err == nil {
			return x
		}
		return string(data)
	case []any:
		for i, item := range data {
			data[i] = WithNumbers(item)
		}
	case map[string]any:
		for key, value := range data {
			data[key] = WithNumbers(value)
		}
	}
	return data
}
