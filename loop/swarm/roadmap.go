package swarm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/tool"
)

// horizons are the roadmap's columns.
var horizons = []string{"now", "next", "later"}

// A Patch is a lane's proposal for the roadmap, and what became of it.
type Patch struct {
	Lane      string `json:"lane"`
	Type      string `json:"type"`
	Item      string `json:"item"`
	Evidence  string `json:"evidence,omitempty"`
	Rationale string `json:"rationale,omitempty"`
	To        string `json:"to,omitempty"`
	Outcome   string `json:"outcome"`          // committed, rejected, advisory or, in a dry run, proposed
	Reason    string `json:"reason,omitempty"` // for a rejection
}

// A Note is what a lane keeps for itself. It is in the receipt, and never on the roadmap.
type Note struct {
	Kind string `json:"kind"`
	Item string `json:"item"`
	Text string `json:"text"`
}

type proposals struct {
	patches []Patch
	notes   []Note
}

const (
	attachEvidence = "attach_evidence"
	markComplete   = "mark_complete"
	addBlocked     = "add_blocked_reason"
	moveLane       = "move_lane"
	reopenItem     = "reopen_item"
	advisoryOnly   = "advisory_only"
	progressNote   = "progress_note"

	maxProposals = 100 // of one lane
)

// A proposer is a tool with which a lane speaks of an item. It needs every one of its fields.
type proposer struct {
	name, description string
	fields            []string
}

var proposers = []proposer{
	{attachEvidence, "Link evidence, such as a test, to a roadmap item.", []string{"evidence"}},
	{markComplete, "Propose that a roadmap item is done.", []string{"evidence"}},
	{addBlocked, "Say what blocks a roadmap item.", []string{"reason"}},
	{moveLane, "Propose moving a roadmap item to now, next or later.", []string{"to", "rationale"}},
	{reopenItem, "Propose that a roadmap item is not done after all.", []string{"rationale"}},
	{advisoryOnly, "Make a suggestion about a roadmap item.", []string{"text"}},
	{progressNote, "Keep a private note on a roadmap item.", []string{"text"}},
}

func isRoadmapTool(name string) bool {
	return slices.ContainsFunc(proposers, func(p proposer) bool { return p.name == name })
}

// set reports whether a patch has such a field.
func (p *Patch) set(field, value string) bool {
	switch value = strings.TrimSpace(value); field {
	case "evidence":
		p.Evidence = value
	case "rationale", "reason", "text":
		p.Rationale = value
	case "to", "lane":
		p.To = strings.ToLower(value)
	default:
		return field == ""
	}
	return true
}

// flaw says what a patch lacks, or is empty.
func (p Patch) flaw() string {
	switch {
	case !isRoadmapTool(p.Type) || p.Type == progressNote:
		return "there is no such type of patch"
	case (p.Type == markComplete || p.Type == attachEvidence) && p.Evidence == "":
		return "it needs evidence"
	case (p.Type == moveLane || p.Type == reopenItem || p.Type == addBlocked) && p.Rationale == "":
		return "it needs a rationale"
	case p.Type == moveLane && !slices.Contains(horizons, p.To):
		return "it must move the item to now, next or later"
	}
	return ""
}

// roadmapTools returns those that a lane names or, if it names none and has an item, all.
func (a *attempt) roadmapTools(l *lane) (tools []*tool.Tool) {
	all := l.RoadmapItem != "" && !slices.ContainsFunc(l.Tools, isRoadmapTool)
	for _, p := range proposers {
		if !all && !slices.Contains(l.Tools, p.name) {
			continue
		}
		t := &tool.Tool{Name: p.name, Description: p.description, Effect: tool.Indirect, Reach: tool.Workspace, Cooperative: true}
		for _, name := range append([]string{"item"}, p.fields...) {
			t.Params = append(t.Params, tool.Param{Name: name, Type: tool.String})
		}
		t.Run = func(_ context.Context, args tool.Args) (any, error) {
			patch := Patch{Type: p.name, Item: a.line(args.String("item"), maxNameLength)}
			for _, field := range p.fields {
				patch.set(field, a.line(args.String(field), textLength))
			}
			return tool.None, l.propose(patch)
		}
		tools = append(tools, t)
	}
	return tools
}

func (l *lane) propose(p Patch) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch own := &l.proposals; {
	case len(own.patches)+len(own.notes) >= maxProposals:
		return fmt.Errorf("a lane may make at most %d patches and notes", maxProposals)
	case p.Type == progressNote:
		own.notes = append(own.notes, Note{Kind: p.Type, Item: p.Item, Text: p.Rationale})
	case p.flaw() != "":
		return errors.New(p.flaw())
	case !slices.Contains(own.patches, p):
		own.patches = append(own.patches, p)
	}
	return nil
}

// contradicts reports whether two patches want different things of one item.
func (p Patch) contradicts(q Patch) bool {
	undone := func(p Patch) bool { return p.Type == reopenItem || p.Type == addBlocked }
	return p.Item == q.Item && (p.Type == moveLane && q.Type == moveLane && p.To != q.To ||
		p.Type == markComplete && undone(q) || q.Type == markComplete && undone(p))
}

// reconcile decides on every patch, given the roadmap as it is now, and returns the items that change.
func (a *attempt) reconcile(now map[string]store.Item, status Status) (patches []Patch, _ []store.Item) {
	changed := map[string]store.Item{}
	for _, l := range a.lanes {
		for _, p := range l.proposals.patches {
			p.Lane, p.Reason = l.Name, a.objection(l, p, now)
			switch {
			case p.Reason != "":
				p.Outcome = "rejected"
			case p.Type == advisoryOnly:
				p.Outcome = "advisory"
			case status == DryRun:
				p.Outcome = "proposed"
			case status != Sealed:
				p.Outcome, p.Reason = "rejected", "the swarm was not sealed"
			default:
				item, again := changed[p.Item]
				if !again {
					item = now[p.Item]
				}
				p.Evidence, p.Rationale = a.line(p.Evidence, textLength), a.line(p.Rationale, textLength)
				p.Outcome, changed[p.Item] = "committed", p.apply(item)
			}
			patches = append(patches, p)
		}
	}
	return patches, slices.Collect(maps.Values(changed))
}

func (a *attempt) objection(l *lane, p Patch, now map[string]store.Item) string {
	item, known := now[p.Item]
	was, wasKnown := a.roadmap[p.Item]
	switch {
	case p.flaw() != "":
		return p.flaw()
	case !l.succeeded():
		return "its lane did not succeed"
	case !known:
		return "the item is unknown"
	case wasKnown && (p.Type == moveLane && item.Horizon != was.Horizon || (p.Type == markComplete || p.Type == reopenItem) && item.Done != was.Done):
		return "it conflicts with a change that somebody else made meanwhile"
	}
	for _, other := range a.lanes {
		if other != l && other.succeeded() && !l.ancestors[other] && !other.ancestors[l] &&
			slices.ContainsFunc(other.proposals.patches, func(q Patch) bool { return q.flaw() == "" && p.contradicts(q) }) {
			return "it conflicts with a patch of lane " + other.Name
		}
	}
	return ""
}

func (p Patch) apply(item store.Item) store.Item {
	if p.Evidence != "" && !slices.Contains(item.Evidence, p.Evidence) {
		item.Evidence = append(slices.Clip(item.Evidence), p.Evidence)
	}
	switch p.Type {
	case markComplete:
		item.Done, item.Blocked = true, nil
	case reopenItem:
		item.Done = false
	case addBlocked:
		item.Blocked = append(slices.Clip(item.Blocked), p.Rationale)
	case moveLane:
		item.Horizon = p.To
	}
	return item
}

// AddItem puts an item on the roadmap of the caller's workspace, and returns its id.
func (c *Coordinator) AddItem(ctx context.Context, item store.Item) (string, error) {
	item.Title, item.Horizon = c.line(item.Title, textLength), cmp.Or(strings.ToLower(item.Horizon), horizons[0])
	switch {
	case item.Title == "":
		return "", errors.New("the item has no title")
	case !slices.Contains(horizons, item.Horizon):
		return "", fmt.Errorf("the horizon %q is none of now, next and later", item.Horizon)
	case c.line(item.ID, maxNameLength) != item.ID:
		return "", fmt.Errorf("an id is one line of up to %d characters", maxNameLength)
	}
	workspace, err := ownRoadmap(ctx)
	if err != nil {
		return "", err
	}
	return c.Runner.Store.AddItem(ctx, workspace, item)
}

// RemoveItem takes an item off it, and reports whether it was there.
func (c *Coordinator) RemoveItem(ctx context.Context, id string) (bool, error) {
	workspace, err := ownRoadmap(ctx)
	if err != nil {
		return false, err
	}
	return c.Runner.Store.RemoveItem(ctx, workspace, id)
}

func ownRoadmap(ctx context.Context) (workspace string, _ error) {
	scope := tool.ScopeOf(ctx)
	if scope.Subagent || scope.ReadOnly {
		return "", errors.New("neither a subagent nor a tool that reads can change the roadmap")
	}
	return store.Place(scope.Workspace), nil
}

// Roadmap returns its items: those for now, then next, then later.
func (c *Coordinator) Roadmap(ctx context.Context) ([]store.Item, error) {
	items, err := c.Runner.Store.Roadmap(ctx, store.Place(tool.ScopeOf(ctx).Workspace))
	slices.SortStableFunc(items, func(a, b store.Item) int {
		return slices.Index(horizons, a.Horizon) - slices.Index(horizons, b.Horizon)
	})
	return items, err
}
