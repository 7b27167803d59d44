package mcpserver

import (
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/tool"
)

func (s *server) text(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: s.host.Redact(text)}}}
}

// structured gives plain data as structured content, and as JSON text for the clients that show only that.
func (s *server) structured(value any) (*mcp.CallToolResult, error) {
	if _, isObject := value.(map[string]any); !isObject { // clients before 2026 take nothing else
		value = map[string]any{"result": value}
	}
	text, err := tool.EncodeJSON(s.redact(value), false)
	if err != nil {
		return nil, fmt.Errorf("the result cannot be written as JSON: %w", err)
	}
	result := s.text(text)
	result.StructuredContent = json.RawMessage(text)
	return result, nil
}

// redact copies plain data without its secrets, which JSON's escapes and base64 would disguise.
func (s *server) redact(data any) any {
	switch data := data.(type) {
	case string:
		return s.host.Redact(data)
	case []byte:
		return []byte(s.host.Redact(string(data)))
	case []any:
		items := make([]any, len(data))
		for i, item := range data {
			items[i] = s.redact(item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(data))
		for key, value := range data {
			fields[s.host.Redact(key)] = s.redact(value)
		}
		return fields
	}
	digits := fmt.Sprint(data) // a secret may be a number
	if redacted := s.host.Redact(digits); redacted != digits {
		return redacted
	}
	return data
}
