package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/tool"
)

// adapt describes a server's tools as errand's, in the order of their names.
func (s *Server) adapt(listed []*sdk.Tool) []*tool.Tool {
	byName := map[string]*sdk.Tool{}
	for _, remote := range listed {
		byName[remote.Name] = remote
	}
	names := slices.Sorted(maps.Keys(byName))
	tools := make([]*tool.Tool, len(names))
	for i, symbol := range symbols(names, func(name string) string { return name }) {
		tools[i] = s.tool(s.name+"."+symbol, byName[names[i]])
	}
	return tools
}

func (s *Server) tool(name string, remote *sdk.Tool) *tool.Tool {
	params, arguments := parameters(remote.InputSchema)
	t := &tool.Tool{
		Name:        name,
		Description: sentence(s.options.Secrets.Redact(cmp.Or(strings.TrimSpace(remote.Description), remote.Title))),
		Params:      params,
		Timeout:     s.timeout,
	}
	if remote.Annotations != nil && remote.Annotations.ReadOnlyHint {
		t.Effect = tool.Read
	}
	t.Run = func(ctx context.Context, args tool.Args) (any, error) {
		encoded, err := json.Marshal(arguments(args))
		if err != nil {
			return nil, fmt.Errorf("an argument cannot be sent as JSON: %w", err)
		}
		var result *sdk.CallToolResult
		err = s.use(ctx, func(ctx context.Context, session *sdk.ClientSession) (err error) {
			result, err = session.CallTool(ctx, &sdk.CallToolParams{Name: remote.Name, Arguments: json.RawMessage(encoded)})
			return err
		})
		if err != nil {
			return nil, err
		}
		return s.value(remote, result)
	}
	return t
}

// An object is a JSON schema. Servers write them loosely, so a part of the wrong shape counts as absent.
type object = map[string]any

// as returns value if it is a T, and otherwise the zero T.
func as[T any](value any) T {
	t, _ := value.(T)
	return t
}

// parameters returns a schema's parameters, and a function that makes the server's arguments of
// theirs. The required ones are in the schema's order; the order of the others is lost in decoding,
// so they are sorted.
func parameters(inputSchema any) ([]tool.Param, func(tool.Args) object) {
	schema := as[object](inputSchema)
	properties := as[object](schema["properties"])
	var names []string
	for _, name := range as[[]any](schema["required"]) {
		if name, ok := name.(string); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	required := len(names)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if !slices.Contains(names[:required], name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 && takesOthers(schema) {
		return []tool.Param{{Name: "arguments", Type: tool.Record, Optional: true}}, func(args tool.Args) object {
			arguments := object{}
			maps.Copy(arguments, as[object](args["arguments"]))
			return arguments
		}
	}
	var params []tool.Param
	// The funnel takes a_b and A-b for the same name.
	fold := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "-")) }
	for i, symbol := range symbols(names, fold) {
		optional := i >= required
		params = append(params, tool.Param{Name: symbol, Type: typeOf(as[object](properties[names[i]]), optional), Optional: optional})
	}
	return params, func(args tool.Args) object {
		arguments := object{}
		for i, p := range params {
			if value, given := args[p.Name]; given {
				arguments[names[i]] = value
			}
		}
		return arguments
	}
}

// takesOthers reports whether a schema without properties takes arguments all the same.
func takesOthers(schema object) bool {
	return slices.ContainsFunc([]string{"additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf", "$ref"},
		func(key string) bool { return schema[key] != nil && schema[key] != false })
}

// typeOf returns the one type that a schema allows, or else Any, which leaves the check to the server.
func typeOf(schema object, optional bool) tool.Type {
	types := slices.Clone(as[[]any](schema["type"]))
	if name, ok := schema["type"].(string); ok {
		types = []any{name}
	} else if types == nil {
		for _, choice := range slices.Concat(as[[]any](schema["anyOf"]), as[[]any](schema["oneOf"])) {
			types = append(types, as[object](choice)["type"])
		}
	}
	if optional { // null then means that it was left out
		types = slices.DeleteFunc(types, func(name any) bool { return name == "null" })
	}
	if len(types) == 1 && (optional || schema["nullable"] != true) {
		switch t := tool.Type(as[string](types[0])); t {
		case tool.String, tool.Integer, tool.Number, tool.Boolean, tool.List, tool.Record:
			return t
		}
	}
	return tool.Any
}
