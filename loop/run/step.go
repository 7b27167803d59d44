package run

import (
	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/tool"
)

// A Step is one thing that happened in a run. Its kinds and their texts are a stored format.
type Step = store.Step

// The kinds of step, with what each has for its request and its response.
const (
	stepReply   = "reply"   // what the prompt had gained; a storedReply
	stepIntent  = "intent"  // a call that may write, before it starts; nothing
	stepResult  = "result"  // a call; its value, serialized
	stepFailure = "failure" // a call; a storedError
	stepNews    = "news"    // nothing; announcements that the run was given
	stepRestart = "restart" // the fallback persona; why
	stepSent    = "sent"    // the queue that has taken the run; nothing
)

const (
	maxRecorded = 64 << 20 // bytes of one run's results
	maxFiles    = 50
)

type storedReply struct {
	Content   string      `json:"content"`
	Reasoning string      `json:"reasoning,omitempty"`
	Calls     []toolCall  `json:"calls,omitempty"`
	Truncated bool        `json:"truncated,omitempty"`
	Usage     event.Usage `json:"usage"`
}

// toolCall has none of the methods that write a call for a server.
type toolCall model.ToolCall

type storedError struct {
	Message string            `json:"message"`
	Output  *tool.OutputError `json:"output,omitempty"`
}

func (f storedError) Error() string { return f.Message }

func (f storedError) Unwrap() error {
	if f.Output == nil {
		return nil
	}
	return f.Output
}
