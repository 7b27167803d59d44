// Package skills defines the native skills as Scheme sees them, and keeps those that files define.
package skills

import (
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
	"github.com/errand/errand/loop/agent"
	"github.com/errand/errand/loop/memory"
	"github.com/errand/errand/loop/reply"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/loop/swarm"
	"github.com/errand/errand/tool"
)

// Options say what skills work with. Every field must be set.
type Options struct {
	Runner  *run.Runner
	Swarms  *swarm.Coordinator
	Store   *store.Store
	Memory  config.Memory
	Shipped string // the text of skills.scm
	Warn    func(line string)
}

// A Set is the skills of one interpreter. It is safe for concurrent use.
type Set struct {
	Options
	Manual *Manual

	in      *interp.Interp
	funnel  *tool.Funnel
	display interp.Value
	own     []*tool.Tool // the parent's, which no subagent can be granted
	memory  func() (*memory.Memory, error)

	loading sync.Mutex // the shipped definitions
	mu      sync.Mutex
	defined map[string]*Skill
}

// A native is a procedure that works on Scheme values, and its entry in the manual.
type native struct {
	name, operands, text string
	run                  func(*Set, *interp.Call) (interp.Value, error)
}

const (
	laneKeywords = " [#:tools names] [#:persona name] [#:turns count] [#:input value] [#:with bindings] [#:returns schema] [#:hard #t]"
	taskKeywords = laneKeywords + " [#:key text]"
)

// natives is the one list of them. Whatever is here is bound, completed and documented.
func natives() []native {
	return append(swarmNatives(), []native{
		{"delegate", "goal" + taskKeywords,
			"Hands a goal to a subagent and returns its one-line digest. A failure is a digest that starts with (subagent. The first three keywords may be left out.", (*Set).delegate},
		{"delegate-all", "goals" + taskKeywords,
			"Delegates each of a list of goals, several at a time. It returns the digests in order.", (*Set).delegateAll},
		{"ask", "goal" + taskKeywords,
			"Hands a goal to a subagent and returns the whole value that it emits. It raises an error unless the run is ok.", (*Set).ask},
		{"spawn", "goal" + taskKeywords + " [#:name name] [#:label text] [#:model name] [#:thinking level] [#:context fork] [#:cleanup delete] [#:detached #t]",
			"Starts a subagent in the background, and returns its run at once.", (*Set).spawn},
		{"await", "run", "Waits for a run, and returns its digest. A run's name, number or id does too.", onRun("await", 1, (*Set).await)},
		{"await-all", "runs", "Waits for a list of runs, or for 'all, and lists their digests.", onRuns("await-all", 1, (*Set).awaitAll)},
		{"run-value", "run", "Waits for a run, and returns or raises what ask would.", onRun("run-value", 1, (*Set).runValue)},
		{"run-status", "run", "Gives queued, running, ok, incomplete, error, timeout, cancelled or interrupted.", onRun("run-status", 1, (*Set).runStatus)},
		{"run-info", "run", "Gives a hash table of what is known of a run, such as its key, model and tokens.", onRun("run-info", 1, (*Set).runInfo)},
		{"stop", "runs", "Cancels a run, a list of them or 'all, with their descendants.", onRuns("stop", 1, (*Set).stop)},
		{"yield", "", "Waits for the next runs to end, and lists them. The list is empty once none is left.", onFamily(yield, (*run.Run).Announcement)},
		{"subagents", "", "Lists the runs that were spawned.", onFamily(subagents, (*run.Run).Summary)},
		{"history", "run [page]", "Gives a page of a run's turns, clipped and without reasoning.", onRun("history", 2, (*Set).history)},
		{"agents", "", "Lists the personas that can be started, with their models.", (*Set).agents},
		{"error-kind", "error", "Gives the kind of an error from ask, such as unreachable or budget, or #f for any other.", (*Set).errorKind},
		{"help", "[name]", "Lists the skills, tools and commands.", showing((*Set).help)},
		{"doc", "name", "Shows how a name is used, as in (doc 'delegate).", showing((*Set).doc)},
		{"apropos", "text", `Searches all names and descriptions, as in (apropos "json").`, showing((*Set).apropos)},
	}...)
}

// IsReserved reports whether a tool of that name would hide something that skills rely on.
func (s *Set) IsReserved(name string) bool {
	for shipped := range s.shipped() {
		if name == shipped {
			return true
		}
	}
	return isNative(name) || interp.New(interp.Options{}).Bound(name)
}

func isNative(name string) bool {
	return name == reply.Emit || name == defineSkill || name == usageName || run.Excluded(name) || slices.ContainsFunc(natives(), func(n native) bool { return n.name == name })
}

// Define gives in the native skills, define-skill, and a procedure for each of the runner's tools.
func Define(in *interp.Interp, o Options) *Set {
	s := &Set{Options: o, in: in, funnel: o.Runner.Loop.Funnel, defined: map[string]*Skill{}}
	s.Manual, s.memory = &Manual{set: s}, sync.OnceValues(s.openMemory)
	s.display, _ = in.Lookup("display")
	for _, n := range natives() {
		in.Define(n.name, interp.Func(n.name, s.bind(n)))
		doc := Doc{Name: n.name, Kind: "skill", Usage: "(" + strings.TrimSpace(n.name+" "+n.operands) + ")", Text: n.text}
		for _, operand := range strings.Split(n.operands, "#:")[1:] {
			keyword, _, _ := strings.Cut(operand, " ")
			doc.Keywords = append(doc.Keywords, keyword)
		}
		s.Manual.Add(doc)
	}
	s.own = slices.Concat(s.memoryTools(), agent.Pins(), []*tool.Tool{s.usageTool()})
	for _, t := range append(slices.Clip(s.own), agent.Send()) {
		in.Define(t.Name, interp.Func(t.Name, loop.Own(s.funnel, t)))
		s.Manual.Add(toolDoc(t, "skill"))
	}
	in.DefineMacro(defineSkill, skillUsage, s.expand)
	s.Manual.Add(Doc{Name: defineSkill, Kind: "syntax", Usage: skillUsage, Text: "Defines a procedure that the parent agent and MCP clients can call too."})
	s.DefineTools(s.funnel.Tools())
	return s
}

func (s *Set) bind(n native) loop.Native {
	return func(c *interp.Call) (interp.Value, error) { return n.run(s, c) }
}

// DefineTools gives the interpreter a procedure for each of the tools.
func (s *Set) DefineTools(tools []*tool.Tool) {
	for _, t := range tools {
		s.in.Define(t.Name, interp.Func(t.Name, loop.Listed(s.funnel, t)))
	}
}
