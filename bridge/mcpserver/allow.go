package mcpserver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/tool"
)

// covers reports whether pattern is name, or is NAME.* for the MCP server that name belongs to.
func covers(pattern, name string) bool {
	server, isWhole := strings.CutSuffix(pattern, ".*")
	return pattern == name || isWhole && strings.HasPrefix(name, server+".")
}

// checkAllowed refuses a name that is no tool's. Of a server that has not started, only its own name is known.
func checkAllowed(allowed, tools []string) error {
	for _, name := range allowed {
		if !slices.ContainsFunc(tools, func(t string) bool { return covers(t, name) || covers(name, t) }) {
			return fmt.Errorf("--allow: there is no tool %q; choose from %s", name, strings.Join(tools, ", "))
		}
	}
	return nil
}

func (s *server) approve(_ context.Context, a tool.Approval) error {
	refused := slices.DeleteFunc(slices.Clone(a.Tools), s.allows)
	if len(refused) == 0 {
		return nil
	}
	return fmt.Errorf("this server does not allow %s, which can change things; name only the tools that are needed, "+
		"or ask the user to start errand mcp with --allow %s", strings.Join(refused, ", "), strings.Join(refused, ","))
}

func (s *server) allows(name string) bool {
	return slices.ContainsFunc(s.Allow, func(pattern string) bool { return covers(pattern, name) })
}
