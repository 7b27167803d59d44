package cli

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/cli/internal/screen"
)

// A trace keeps what was said in the run that ended last. Events reach it without secrets.
type trace struct {
	mu      sync.Mutex
	running map[string][]event.TurnEnded
	turns   []event.TurnEnded
	end     event.RunEnded
}

func newTrace() *trace { return &trace{running: map[string][]event.TurnEnded{}} }

func (t *trace) record(e event.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e := e.(type) {
	case event.TurnEnded:
		t.running[e.Run] = append(t.running[e.Run], e)
	case event.RunEnded:
		t.turns, t.end = t.running[e.Run], e
		delete(t.running, e.Run)
	}
}

// report leaves out the messages that a prompt repeats from the turn before.
func (t *trace) report(palette screen.Palette) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.end.Status == "" {
		return "; nothing has been delegated yet"
	}
	var b strings.Builder
	heading := func(colour screen.Colour, format string, args ...any) {
		fmt.Fprintln(&b, palette.Paint(colour, fmt.Sprintf(format, args...)))
	}
	var shown []event.Message
	for _, turn := range t.turns {
		heading(screen.Bold, "=== turn %d of %d", turn.Turn, turn.MaxTurns)
		same := 0
		for same < min(len(shown), len(turn.Prompt)) && shown[same] == turn.Prompt[same] {
			same++
		}
		if same > 0 {
			heading(screen.Dim, "--- the first %s, as above", count(same, "message"))
		}
		for _, message := range turn.Prompt[same:] {
			heading(screen.Cyan, "--- %s", message.Role)
			fmt.Fprintln(&b, screen.Visible(message.Content+message.Calls))
		}
		heading(screen.Green, "--- reply (%d tokens in, %d out, %s)", turn.Usage.Input, turn.Usage.Output, tenths(turn.Elapsed))
		fmt.Fprintln(&b, screen.Visible(turn.Reply+turn.Calls))
		shown = slices.Concat(turn.Prompt, []event.Message{{Role: event.Assistant, Content: turn.Reply, Calls: turn.Calls}})
	}
	heading(screen.Bold, "=== %s", t.end.Status)
	return b.String() + screen.Visible(t.end.Digest)
}
