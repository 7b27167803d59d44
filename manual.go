package errand

import (
	"github.com/errand/errand/skills"
	"github.com/errand/errand/tool"
)

// A Doc says how a builtin, skill, tool or command is used.
type Doc = skills.Doc

// Docs returns an entry for every name, in order.
func (h *Host) Docs() []Doc { return h.skills.Manual.All() }

// Doc returns the entry for a name.
func (h *Host) Doc(name string) (Doc, bool) { return h.skills.Manual.Find(name) }

// Document adds entries to what help, doc and apropos show.
func (h *Host) Document(docs ...Doc) { h.skills.Manual.Add(docs...) }

// Names returns every name that scripts can use, in order.
func (h *Host) Names() []string { return h.skills.Names() }

// Tools returns the names of the tools, with NAME.* for an MCP server that has not been started.
func (h *Host) Tools() []string { return h.runner.Loop.Funnel.Names() }

// Reads reports whether a name is that of a tool that changes nothing.
func (h *Host) Reads(name string) bool {
	t, ok := h.runner.Loop.Funnel.Lookup(name)
	return ok && t.Effect == tool.Read || name == bundledName
}
