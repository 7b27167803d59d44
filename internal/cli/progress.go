package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/cli/internal/screen"
	"github.com/errand/errand/loop"
)

const (
	argumentLength = 40
	lineLength     = 160
)

// progress shows a line for each turn and tool call of a subagent.
type progress struct {
	console *console
	palette screen.Palette
}

func (p progress) show(e event.Event) {
	switch e := e.(type) {
	case event.RunStarted:
		if e.Queue != "" {
			p.line("%s on the queue %s", e.Persona, e.Queue)
		} else if !e.Parent {
			p.line("%s on %s", e.Persona, e.Model)
		}
	case event.Fallback:
		p.line("falling back to %s on %s: %s", e.Persona, e.Model, e.Cause)
	case event.Escalation:
		p.line("escalation to %s %s: %s", e.Persona, verdict(e.Allowed), e.Rule)
	case event.TurnStarted:
		p.line("turn %d of %d", e.Turn, e.MaxTurns)
	case event.Retry:
		p.line("trying again in %s: %s", tenths(e.Wait), e.Cause)
	case event.ToolCall:
		if e.Run != "" {
			p.line("%s", describeCall(e))
		}
	case event.Lane:
		if e.Digest != "" {
			p.line("lane %s: %s: %s", e.Name, e.Status, e.Digest)
		} else if e.Status == event.StatusRunning {
			p.line("lane %s: %s", e.Name, e.Status)
		}
	case event.RunEnded:
		p.line("%s, %d tokens, %s", e.Status, e.Usage.Input+e.Usage.Output, tenths(e.Elapsed))
	}
}

// line cleans what it shows, since models and servers wrote parts of it.
func (p progress) line(format string, args ...any) {
	p.console.say(p.palette.Paint(screen.Dim, "; "+loop.Line(fmt.Sprintf(format, args...), lineLength, nil)))
}

func tenths(d time.Duration) time.Duration { return d.Round(100 * time.Millisecond) }

func describeCall(e event.ToolCall) string {
	words := []string{e.Tool}
	for _, arg := range e.Args {
		word := loop.Line(fmt.Sprint(arg), argumentLength, nil)
		if _, isText := arg.(string); isText {
			word = `"` + word + `"`
		}
		words = append(words, word)
	}
	call := "(" + strings.Join(words, " ") + ")"
	if e.Error != "" {
		return call + " failed: " + strings.TrimPrefix(e.Error, e.Tool+": ")
	}
	return call
}
