package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/loop"
	"github.com/errand/errand/tool"
)

func (s *server) addSkills(protocol *mcp.Server) {
	skills := s.host.Skills()
	names := make([]string, len(skills))
	for i, skill := range skills {
		names[i] = skill.Name
	}
	for i, name := range portable(names, delegateName) {
		skill := skills[i]
		schema, params := s.schemaOf(skill)
		protocol.AddTool(&mcp.Tool{
			Name: name, Title: skill.Name, Description: s.host.Redact(skill.Description), InputSchema: schema,
			// Whatever is allowed, an undeclared skill may write through its ports, or to memory.
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: skill.Effect == tool.Read},
		}, s.handler(func(ctx context.Context, arguments json.RawMessage) (*mcp.CallToolResult, error) {
			return s.callSkill(ctx, skill.Name, params, arguments)
		}))
	}
}

// schemaOf returns a skill's schema with portable names, and the parameter that each stands for.
func (s *server) schemaOf(skill tool.Tool) (schema json.RawMessage, params map[string]string) {
	names := make([]string, len(skill.Params))
	for i, p := range skill.Params {
		names[i] = p.Name
	}
	skill.Params, params = slices.Clone(skill.Params), map[string]string{}
	for i, name := range portable(names) {
		skill.Params[i].Name, params[name] = name, names[i]
		skill.Params[i].Description = s.host.Redact(skill.Params[i].Description) // it quotes the default
	}
	return skill.Schema(), params
}

func (s *server) callSkill(ctx context.Context, name string, params map[string]string, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	given, err := decode(arguments)
	if err != nil {
		return nil, err
	}
	named := make(map[string]any, len(given))
	for key, value := range given {
		if param, known := params[key]; known {
			key = param
		}
		named[key] = value
	}
	value, err := s.host.CallSkill(ctx, name, named)
	switch text, isText := value.(string); {
	case err != nil:
		return nil, err
	case strings.HasPrefix(text, loop.FailureOpening):
		return nil, errors.New(text)
	case isText:
		return s.text(text), nil
	case value == tool.None:
		return s.text("done"), nil
	}
	return s.structured(value)
}
