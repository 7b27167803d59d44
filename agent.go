package errand

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop/agent"
	"github.com/errand/errand/loop/budget"
	"github.com/errand/errand/loop/run"
	"github.com/errand/errand/tool"
)

// AgentOptions configure an [Agent]. Every field may be left empty.
type AgentOptions struct {
	Persona string // the parent's; the default is that of [Options.Agent], or "parent"
	// Thread names the conversation, which goes on from whatever the workspace has under that name.
	Thread string
	// Chat makes it the workspace's latest chat. With Resume and no Thread, it goes on from the last one.
	Chat, Resume bool
	// Send is given what the model tells the user before it answers.
	Send func(text string)
	// Approve is asked once before each write, command, or launch of a subagent that can do
	// either. If it is nil, the answer is no, unless [Options.Agent] has AutoApprove.
	Approve tool.Approver
}

// An Agent is a conversation with a parent model. It is safe for concurrent use, and takes one message at a time.
type Agent struct {
	host    *Host
	parent  *agent.Agent
	thread  *budget.Thread
	approve tool.Approver
	chat    bool
}

// ErrNobodyToAsk is what a parent is told when it has no way to get an approval.
var ErrNobodyToAsk = errors.New("this needs the user's approval, and there is nobody to ask. Do not try another way: " +
	"tell the user that --yes, or agent.auto_approve in the config file, allows it")

// Agent opens a conversation. It can call the skills and tools that the host has now.
func (h *Host) Agent(ctx context.Context, o AgentOptions) (*Agent, error) {
	ctx, done, err := h.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	p, err := h.runner.Persona(cmp.Or(o.Persona, h.agent.Persona, config.DefaultParent), nil)
	if err != nil {
		return nil, run.Fail(run.Config, err)
	}
	if o.Resume && o.Thread == "" {
		if o.Thread, err = h.store.LatestChat(ctx, store.Place(h.runner.Workspace)); err != nil {
			return nil, err
		}
	}
	name := cmp.Or(o.Thread, time.Now().Format("20060102-150405-")+uuid.NewString()[:8])
	a := &Agent{host: h, thread: h.runner.Ledger.Conversation(name, p), approve: o.Approve, chat: o.Chat}
	if h.agent.AutoApprove {
		a.approve = nil
	} else if o.Approve == nil {
		a.approve = func(context.Context, tool.Approval) error { return ErrNobodyToAsk }
	}
	if o.Send == nil {
		o.Send = func(string) {}
	}
	family := h.runner.NewFamily("agent:"+name, nil)
	if err := family.Restore(ctx, h.runner.Workspace); err != nil {
		return nil, err
	}
	a.parent, err = agent.New(ctx, agent.Options{
		Runner: h.runner, Persona: p, Settings: h.agent, Catalogue: h.skills.Catalogue(ctx, p), Family: family,
		Conversation: h.store.Conversation(store.Place(h.runner.Workspace), name), Send: o.Send,
	})
	if err != nil {
		return nil, err
	}
	return a, nil
}

// Say gives the parent a message, and waits for its answer. The result's Value is that answer as
// a string, which is empty if [AgentOptions.Send] has had it. After a failure the conversation can go on.
func (a *Agent) Say(ctx context.Context, message string) Result {
	runner := a.host.runner
	ctx, done, err := a.host.begin(ctx)
	if err != nil {
		return runner.Refuse(err)
	}
	defer done()
	scope, caller := tool.ScopeOf(ctx), runner.CallerOf(ctx)
	if scope.Subagent {
		return runner.Refuse(run.Fail(run.Denied, tool.ErrBarred))
	}
	if a.chat {
		if err := a.parent.Conversation.MarkLatest(ctx); err != nil {
			return runner.Refuse(run.Fail(run.Internal, err))
		}
	}
	scope.Approve, scope.Grant = a.approve, tool.GrantOnly(a.Tools()...)
	caller.Thread, caller.Family, caller.Persona, caller.IsModel = a.thread, a.parent.Family, a.parent.Persona, true
	return a.parent.Say(runner.WithCaller(tool.WithScope(ctx, scope), caller), message)
}

// Wake has the parent hear, without a message of the user's, of the subagents that have ended.
// [Family.AwaitNews] says when there are some.
func (a *Agent) Wake(ctx context.Context) Result {
	return a.Say(ctx, "(This is from errand, not the user: a subagent has ended.)")
}

// Family returns the runs that the parent has spawned.
func (a *Agent) Family() *Family { return a.parent.Family }

// Tools returns the names of those that the parent has.
func (a *Agent) Tools() (names []string) {
	for _, t := range a.parent.Catalogue.Tools {
		names = append(names, t.Name)
	}
	return names
}

// Thread returns the conversation's name, with which it can be resumed.
func (a *Agent) Thread() string { return a.thread.ID() }

// Model returns the name of the parent's model.
func (a *Agent) Model() string { return a.parent.Persona.Model }

// Pins returns the notes that the parent keeps in every prompt.
func (a *Agent) Pins() []string { return a.parent.Pinned() }

// Usage sums the model calls of the conversation and of its subagents.
func (a *Agent) Usage(ctx context.Context) (Usage, error) { return a.thread.Report(ctx) }

// A Message is an entry of a conversation's record. Its Role is "user" or "agent" for what those
// two said to each other, "reply" for the model's calls and "results" for what came of them.
type Message = store.Message

// Last returns the latest entries of the conversation, oldest first.
func (a *Agent) Last(ctx context.Context, count int) ([]Message, error) {
	return a.parent.Conversation.Last(ctx, count)
}
