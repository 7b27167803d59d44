package persona

import (
	"slices"
	"strings"
)

// A toolAccess is what a Claude Code file says about tools, in Claude Code's names.
type toolAccess struct {
	allowed  []string // nil if it does not say
	denied   []string
	readOnly bool
}

// counterparts returns errand's tools for one of Claude Code's, and whether they are known only to
// read. A restricted tool, such as Bash(git diff:*), has none.
func counterparts(name string) (tools []string, reads bool) {
	switch strings.ToLower(name) {
	case "read":
		return []string{"read-file"}, true
	case "glob", "ls":
		return []string{"list-files"}, true
	case "grep":
		return []string{"grep"}, true
	case "webfetch":
		return []string{"fetch-url"}, true
	case "websearch":
		return []string{"search"}, true
	case "write":
		return []string{"write-file", "append-file"}, false
	case "edit", "multiedit":
		return []string{"edit-file"}, false
	case "bash":
		return []string{"shell"}, false
	}
	if server, tool := splitMCP(name); server != "" && tool != "" && !strings.ContainsAny(name, "*( ") {
		return []string{server + "." + tool}, false
	}
	return nil, false
}

// splitMCP takes mcp__server__tool apart. Both are empty for any other name.
func splitMCP(name string) (server, tool string) {
	if rest, ok := strings.CutPrefix(name, "mcp__"); ok {
		server, tool, _ = strings.Cut(rest, "__")
	}
	return server, tool
}

// tools returns errand's tools, never nil, and the allowed names that they leave out.
func (a toolAccess) tools() (tools, unmapped []string) {
	allowed := a.allowed
	if allowed == nil {
		allowed = []string{"Read", "Glob", "Grep"}
	}
	tools = []string{}
	for _, item := range allowed {
		for _, name := range spaced(item) {
			ours, reads := counterparts(name)
			switch denied, wholly := a.denies(name); {
			case wholly:
			case ours == nil || denied || a.readOnly && !reads:
				unmapped = appendNew(unmapped, name)
			default:
				tools = appendNew(tools, ours...)
			}
		}
	}
	return tools, unmapped
}

// spaced splits "Read Grep", but not a phrase such as "all but Bash" or "Bash (git only)".
func spaced(item string) []string {
	words := splitOutside(item, ' ')
	for _, word := range words {
		name, _, _ := strings.Cut(word, "(")
		if ours, _ := counterparts(name); ours == nil {
			return []string{item}
		}
	}
	return words
}

// denies reports whether a rule bears on the named tool, and whether it forbids all of it.
// A rule that forbids a part, such as Bash(rm:*), cannot be enforced, so it costs the whole tool.
func (a toolAccess) denies(name string) (denied, wholly bool) {
	ours, _ := counterparts(name)
	for _, item := range a.denied {
		for _, rule := range splitOutside(item, ' ') {
			rule, _, partly := strings.Cut(rule, "(")
			theirs, _ := counterparts(rule)
			prefix, _, wild := strings.Cut(rule, "*")
			switch {
			case rule == name, wild && strings.HasPrefix(name, prefix), strings.HasPrefix(name, rule+"__"),
				ours != nil && slices.Equal(ours, theirs):
				if !partly {
					return true, true
				}
				denied = true
			case partly && slices.Contains(alsoBound[strings.ToLower(rule)], strings.ToLower(name)):
				denied = true
			}
		}
	}
	return denied, false
}

// alsoBound has the other tools that Claude Code holds to a rule on paths, such as Read(./secrets/**).
var alsoBound = map[string][]string{"read": {"grep", "glob", "ls"}, "edit": {"write"}}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// dropUnserved reports the MCP tools of a Claude Code file whose servers the host lacks, in place
// of failing every dispatch.
func (p *Persona) dropUnserved(hasServer func(name string) bool) {
	p.tools = slices.DeleteFunc(slices.Clone(p.tools), func(name string) bool {
		server, tool, isMCP := strings.Cut(name, ".")
		if !isMCP || hasServer(server) {
			return false
		}
		p.Unmapped = append(p.Unmapped, "mcp__"+server+"__"+tool)
		return true
	})
}
