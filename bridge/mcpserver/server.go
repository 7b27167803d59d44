// Package mcpserver offers a host's delegate and skills as the tools of an MCP server.
package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand"
	"github.com/errand/errand/tool"
)

// Options configure a server. Every field may be left empty.
type Options struct {
	// Allow names the tools that may write. NAME.* stands for all those of an MCP server.
	Allow []string
	// Thread is the one that all calls share. If it is empty, each call has its own.
	Thread string
	// Version is what clients are told.
	Version string
}

type server struct {
	Options
	host *errand.Host
	life context.Context // ends with Serve
}

// Serve offers delegate, and the skills that host has now, until the client leaves or ctx ends.
// Either cancels the calls under way, which [errand.Host.Close] waits for.
func Serve(ctx context.Context, host *errand.Host, transport mcp.Transport, o Options) error {
	if err := checkAllowed(o.Allow, host.Tools()); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{o, host, ctx}
	protocol := mcp.NewServer(&mcp.Implementation{Name: "errand", Version: o.Version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}, // the list never changes
	})
	s.addDelegate(protocol)
	s.addSkills(protocol)

	ended := make(chan error, 1)
	go func() { ended <- protocol.Run(ctx, transport) }()
	select {
	case <-ctx.Done(): // Run would wait for a client that has stopped reading
	case err := <-ended:
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("the connection to the MCP client failed: %w", err)
		}
	}
	return nil
}

// handler does work as one call by a model. Whatever goes wrong is a result, which that model can read.
func (s *server) handler(work func(context.Context, json.RawMessage) (*mcp.CallToolResult, error)) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.life, cancel)()

		caller := errand.Caller{Thread: s.Thread, IsModel: true, Approve: s.approve}
		if token := req.Params.GetProgressToken(); token != nil {
			p := s.startProgress(ctx, req.Session, token)
			defer p.finish()
			caller.OnEvent = p.tell
		}
		result, err := work(s.host.As(ctx, caller), req.Params.Arguments)
		if err != nil {
			result = s.text(err.Error())
			result.IsError = true
		}
		return result, nil
	}
}

// decode reads a call's arguments as plain data, in which integers stay exact.
func decode(arguments json.RawMessage) (map[string]any, error) {
	if len(arguments) == 0 {
		return nil, nil
	}
	data, err := tool.DecodeJSON(string(arguments))
	named, isObject := data.(map[string]any)
	if data != nil && !isObject {
		err = errors.New("the arguments must be a JSON object, with a field for each")
	}
	return named, err
}
