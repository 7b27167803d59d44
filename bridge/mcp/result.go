package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/tool"
)

// value returns a call's structured content as plain data, or else its text.
func (s *Server) value(remote *sdk.Tool, result *sdk.CallToolResult) (any, error) {
	text := textOf(result.Content)
	_, null := result.StructuredContent.(json.RawMessage) // the SDK's mark for a null that was sent
	switch {
	case result.IsError:
		if text == "" && result.StructuredContent != nil {
			details, _ := json.Marshal(result.StructuredContent) // it came from JSON
			text = string(details)
		}
		return nil, errors.New(cmp.Or(s.brief(text), "the tool failed, and its server gave no reason"))
	case null && text == "":
		return nil, nil
	case null, result.StructuredContent == nil:
		return text, nil
	}
	data := tool.WithNumbers(result.StructuredContent)
	// Python servers box whatever is not a record in one whose only field is "result".
	fields := as[object](as[object](remote.OutputSchema)["properties"])
	if inner, ok := as[object](data)["result"]; ok && len(as[object](data)) == 1 && len(fields) == 1 && fields["result"] != nil {
		return inner, nil
	}
	return data, nil
}

// textOf joins the parts of a result. One that is not text is named, so that it is not missed.
func textOf(content []sdk.Content) string {
	var parts []string
	for _, part := range content {
		switch part := part.(type) {
		case *sdk.TextContent:
			parts = append(parts, part.Text)
		case *sdk.ImageContent:
			parts = append(parts, omitted(part.MIMEType, part.Data))
		case *sdk.AudioContent:
			parts = append(parts, omitted(part.MIMEType, part.Data))
		case *sdk.ResourceLink:
			parts = append(parts, part.URI)
		case *sdk.EmbeddedResource:
			if r := part.Resource; r != nil && len(r.Blob) > 0 {
				parts = append(parts, omitted(cmp.Or(r.MIMEType, r.URI), r.Blob))
			} else if r != nil {
				parts = append(parts, r.Text)
			}
		}
	}
	return strings.Join(parts, "\n")
}

func omitted(kind string, data []byte) string {
	return fmt.Sprintf("[%s, %d bytes, not shown]", kind, len(data))
}
