package mcpserver

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop"
)

const (
	maxMessage = 160
	backlog    = 256 // of messages, beyond which a slow client misses some
)

// A progress tells a client of one call's runs. One goroutine numbers and sends the messages, so
// that they increase however many runs there are, and no run waits for the client.
type progress struct {
	messages chan string // an empty one is the last
	done     chan struct{}
}

func (s *server) startProgress(ctx context.Context, session *mcp.ServerSession, token any) progress {
	p := progress{make(chan string, backlog), make(chan struct{})}
	go func() {
		defer close(p.done)
		for count := 1.0; ; count++ {
			message := <-p.messages
			if message == "" {
				return
			}
			if ctx.Err() == nil {
				message = s.host.Redact(loop.Line(message, maxMessage, nil)) // cleaning can put a secret together
				// If the client has left, the session's end reports it.
				_ = session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: message})
			}
		}
	}()
	return p
}

func (p progress) tell(e event.Event) {
	if message := describe(e); message != "" {
		select {
		case p.messages <- message:
		default:
		}
	}
}

// finish sends what is waiting, since nothing may follow the call's result.
func (p progress) finish() {
	p.messages <- ""
	<-p.done
}

func describe(e event.Event) string {
	switch e := e.(type) {
	case event.RunStarted:
		return e.Persona + " on " + e.Model
	case event.TurnStarted:
		return fmt.Sprintf("turn %d of %d", e.Turn, e.MaxTurns)
	case event.Retry:
		return "trying again: " + e.Cause
	case event.ToolCall:
		if e.Error != "" {
			return e.Error
		} else if len(e.Args) > 0 {
			return fmt.Sprint(e.Tool, " ", e.Args[0])
		}
		return e.Tool
	case event.Progress:
		return fmt.Sprintf("%d of %d runs done", e.Done, e.Total)
	case event.RunEnded:
		return fmt.Sprintf("%s, %d tokens", e.Status, e.Usage.Input+e.Usage.Output)
	}
	return ""
}
