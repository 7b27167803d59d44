package main

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/cloudwego/eino-ext/components/model/openai"
	einotool "github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"
	"github.com/eino-contrib/jsonschema"

	"github.com/errand/errand/tool"
)

// einoAgent is eino's ReAct agent, with the server's own JSON tool calls. By default a failed or
// unknown tool would end its run; here the model is told, as in the other contenders.
func einoAgent(ctx context.Context, r *rig) (string, error) {
	model, err := openai.NewChatModel(ctx, &openai.ChatModelConfig{
		BaseURL: r.baseURL, Model: r.Model, APIKey: r.key, MaxTokens: &r.MaxOutput, HTTPClient: r.meter.client(),
	})
	if err != nil {
		return "", err
	}
	tools := compose.ToolsNodeConfig{ExecuteSequentially: true, UnknownToolsHandler: r.callJSON}
	request := []string{r.goal}
	for _, t := range r.granted {
		request = append(request, einoHints[t.Name])
		tools.Tools = append(tools.Tools, jsonTool{r, t})
	}
	// A turn is two steps of its graph, the model and the tools, and the last has only the first.
	agent, err := react.NewAgent(ctx, &react.AgentConfig{ToolCallingModel: model, ToolsConfig: tools, MaxStep: 2*r.MaxTurns - 1})
	if err != nil {
		return "", err
	}
	answer, err := agent.Generate(ctx, []*schema.Message{
		schema.SystemMessage(personaText + " " + einoRules), schema.UserMessage(strings.Join(request, "")),
	})
	switch {
	case errors.Is(err, compose.ErrExceedMaxSteps):
		return "", errNoAnswer
	case err != nil:
		return "", err
	case strings.TrimSpace(answer.Content) == "":
		return "", errors.New("the answer is empty")
	}
	return answer.Content, nil
}

func (r *rig) callJSON(ctx context.Context, name, arguments string) (string, error) {
	data, _ := tool.DecodeJSON(arguments) // what is no object gets the funnel's word on what is missing
	named, _ := data.(map[string]any)
	return r.call(ctx, name, nil, named), nil
}

// A jsonTool offers one of the host's tools to eino.
type jsonTool struct {
	rig  *rig
	tool *tool.Tool
}

func (t jsonTool) Info(context.Context) (*schema.ToolInfo, error) {
	var params jsonschema.Schema
	err := json.Unmarshal(t.tool.Schema(), &params)
	return &schema.ToolInfo{Name: t.tool.Name, Desc: t.tool.Description, ParamsOneOf: schema.NewParamsOneOfByJSONSchema(&params)}, err
}

func (t jsonTool) InvokableRun(ctx context.Context, arguments string, _ ...einotool.Option) (string, error) {
	return t.rig.callJSON(ctx, t.tool.Name, arguments)
}
