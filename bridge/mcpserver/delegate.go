package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand"
	"github.com/errand/errand/tool"
)

const delegateName = "delegate"

func delegateTool() *tool.Tool {
	return &tool.Tool{Name: delegateName, Params: []tool.Param{
		{Name: "goal", Type: tool.String, Description: "What to do and what to report. The subagent sees nothing of your conversation."},
		{Name: "tools", Type: tool.List, Optional: true, Description: "The names of the tools to grant. The default is the persona's, and [] grants none."},
		{Name: "persona", Type: tool.String, Optional: true, Description: "Who does it. The default is researcher."},
		{Name: "turns", Type: tool.Integer, Optional: true, Description: "The most replies that the subagent may take."},
		{Name: "input", Optional: true, Description: "Any JSON value, shown to the subagent as data."},
		{Name: "returns", Type: tool.Record, Optional: true, Description: "A JSON Schema that the answer must match. The whole answer then comes as structured content."},
		{Name: "hard", Type: tool.Boolean, Optional: true, Description: "Whether the task is worth a costly persona when half of the budget is spent."},
	}}
}

func (s *server) addDelegate(protocol *mcp.Server) {
	protocol.AddTool(&mcp.Tool{
		Name: delegateName, Description: s.describeDelegate(), InputSchema: delegateTool().Schema(),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: len(s.Allow) == 0},
	}, s.handler(s.delegate))
}

func (s *server) describeDelegate() string {
	grantable := slices.DeleteFunc(s.host.Tools(), func(name string) bool {
		return !s.host.Reads(name) && !s.allows(name) && !strings.HasSuffix(name, ".*") // a server's are not known until it starts
	})
	// The tools come first, since a client may clip a long list of personas.
	lines := []string{
		"Hand a bounded task to a subagent on a cheaper model, which works in the workspace and returns a one-line answer.",
		"Tools: " + strings.Join(grantable, ", ") + ".",
		"Any other is refused, and so is a persona that has another, unless you name the tools.",
		"Personas:",
	}
	for _, p := range s.host.Subagents() {
		lines = append(lines, "- "+p.Key+": "+p.Description)
	}
	return s.host.Redact(strings.Join(lines, "\n"))
}

func (s *server) delegate(ctx context.Context, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	task, err := readTask(arguments)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", delegateName, err)
	}
	switch result := s.host.Delegate(ctx, task); {
	case result.Err != nil:
		return nil, errors.New(result.Digest)
	case task.Returns != nil:
		return s.structured(result.Value)
	default:
		return s.text(result.Digest), nil
	}
}

func readTask(arguments json.RawMessage) (task errand.Task, _ error) {
	args, err := bind(arguments)
	if err != nil {
		return task, err
	}
	task = errand.Task{
		Goal: args.String("goal"), Persona: args.String("persona"), Turns: int(args.Int("turns", 0)),
		Input: args["input"], Hard: args.Bool("hard", false),
	}
	if names, given := args["tools"].([]any); given {
		task.Tools = make([]string, len(names))
		for i, name := range names {
			if task.Tools[i], _ = name.(string); task.Tools[i] == "" {
				return task, errors.New(`tools must be a list of names, such as ["read-file", "grep"]`)
			}
		}
	}
	if args["returns"] != nil {
		task.Returns, err = errand.Schema(schemaIn(arguments))
	}
	return task, err
}

// bind checks the arguments as the funnel checks those of a tool. A null is one left out.
func bind(arguments json.RawMessage) (tool.Args, error) {
	named, err := decode(arguments)
	if err != nil {
		return nil, err
	}
	t := delegateTool()
	args, err := tool.Place(t, nil, named)
	if err != nil {
		return nil, err
	}
	if text, isText := args["tools"].(string); isText && !strings.HasPrefix(text, "[") { // as Scheme's delegate takes them
		names := []any{}
		for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			names = append(names, name)
		}
		args["tools"] = names
	}
	for _, p := range t.Params {
		if args[p.Name] != nil || !p.Optional {
			if args[p.Name], err = t.Convert(p, args[p.Name]); err != nil {
				return nil, err
			}
		}
	}
	return args, nil
}

// schemaIn returns the schema as it was written, since a model fills in properties in their order.
func schemaIn(arguments json.RawMessage) string {
	var written struct{ Returns json.RawMessage }
	_ = json.Unmarshal(arguments, &written) // they have been parsed
	schema := string(written.Returns)
	_ = json.Unmarshal(written.Returns, &schema) // it may come inside a string
	return schema
}
