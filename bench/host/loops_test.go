package host

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"

	einoopenai "github.com/cloudwego/eino-ext/components/model/openai"
	einotool "github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"
	"github.com/sashabaranov/go-openai"

	"github.com/errand/errand"
	"github.com/errand/errand/tool"
)

// The conversation that every loop has.
const (
	prompt, goal       = "You are a researcher. Use your tools, then answer briefly.", "What is the value of the key?"
	toolName, toolText = "look-up", "Return the value of a key."
	found, answer      = "stored under ", "It is 42."
	maxTurns           = 8
)

type arguments struct {
	Key string `json:"key"`
}

var toolCalls atomic.Int64

func lookUp(_ context.Context, a arguments) (string, error) {
	toolCalls.Add(1)
	return found + a.Key + ": 42", nil
}

// An agent is set up once, and then has any number of conversations at a time.
type agent struct {
	run   func(context.Context) (string, error)
	close func() error // may be nil
}

// A loop makes an agent, given a base URL and an empty folder.
type loop struct {
	name string
	open func(url, dir string) (agent, error)
}

// loops has the bare loop first.
var loops = []loop{
	{"bare", bare},
	{"eino", eino},
	{"errand", func(url, _ string) (agent, error) { return host(url, "") }},
	{"errand+store", host},
}

// converse has one conversation, and checks that it went as planned. No other may be under way.
func (a agent) converse(ctx context.Context, turns int) error {
	before := toolCalls.Load()
	got, err := a.run(ctx)
	if calls := int(toolCalls.Load() - before); err == nil && (got != answer || calls != turns-1) {
		return fmt.Errorf("got %q after %d tool calls", got, calls)
	}
	return err
}

func bare(url, _ string) (agent, error) {
	config := openai.DefaultConfig("")
	config.BaseURL = url
	client := openai.NewClientWithConfig(config)
	tools := []openai.Tool{{Type: openai.ToolTypeFunction, Function: &openai.FunctionDefinition{
		Name: toolName, Description: toolText,
		Parameters: json.RawMessage(`{"type":"object","properties":{"key":{"type":"string"}},"required":["key"]}`),
	}}}
	return agent{run: func(ctx context.Context) (string, error) {
		messages := []openai.ChatCompletionMessage{{Role: "system", Content: prompt}, {Role: "user", Content: goal}}
		for {
			response, err := client.CreateChatCompletion(ctx, openai.ChatCompletionRequest{Model: "mock", Messages: messages, Tools: tools})
			if err != nil {
				return "", err
			}
			reply := response.Choices[0].Message
			if len(reply.ToolCalls) == 0 {
				return reply.Content, nil
			}
			messages = append(messages, reply)
			for _, call := range reply.ToolCalls {
				var a arguments
				if err := json.Unmarshal([]byte(call.Function.Arguments), &a); err != nil {
					return "", err
				}
				result, _ := lookUp(ctx, a) // it cannot fail
				messages = append(messages, openai.ChatCompletionMessage{Role: "tool", ToolCallID: call.ID, Content: result})
			}
		}
	}}, nil
}

func eino(url, _ string) (agent, error) {
	ctx := context.Background()
	chat, err := einoopenai.NewChatModel(ctx, &einoopenai.ChatModelConfig{BaseURL: url, Model: "mock", HTTPClient: http.DefaultClient})
	if err != nil {
		return agent{}, err
	}
	t, err := utils.InferTool(toolName, toolText, lookUp)
	if err != nil {
		return agent{}, err
	}
	a, err := react.NewAgent(ctx, &react.AgentConfig{
		ToolCallingModel: chat, ToolsConfig: compose.ToolsNodeConfig{Tools: []einotool.BaseTool{t}}, MaxStep: 2 * maxTurns,
	})
	return agent{run: func(ctx context.Context) (string, error) {
		reply, err := a.Generate(ctx, []*schema.Message{schema.SystemMessage(prompt), schema.UserMessage(goal)})
		if err != nil {
			return "", err
		}
		return reply.Content, nil
	}}, err
}

func host(url, stateDir string) (agent, error) {
	h, err := errand.New(errand.Options{
		StateDir: stateDir, MaxTurns: maxTurns,
		Runs: errand.RunsConfig{MaxConcurrent: 2 * inFlight}, MaxThreadTokens: 1 << 30,
		Personas: map[string]errand.Persona{"mock": {Prompt: prompt, BaseURL: url, Model: "mock"}},
	})
	if err != nil {
		return agent{}, err
	}
	return agent{close: h.Close, run: func(ctx context.Context) (string, error) {
		result := h.Delegate(ctx, errand.Task{Goal: goal, Tools: []string{toolName}, Persona: "mock"})
		return result.Digest, result.Err
	}}, errand.AddTool(h, toolName, toolText, tool.Read, lookUp)
}
