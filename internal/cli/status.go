package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/cli/internal/screen"
	"github.com/errand/errand/loop"
)

const (
	tick     = 100 * time.Millisecond
	barWidth = 20
)

// A status is the line that ticks while subagents work. It takes the place of
// progress's line for each turn, and in a fan-out of all lines but those of trouble.
type status struct {
	progress

	mu    sync.Mutex
	runs  map[string]bool // that are under way, and whether in the background
	lanes []event.Lane    // that have not ended
	tally tally
	timer *time.Timer // nil while there is no work
}

// A tally sums the work since there last was none.
type tally struct {
	since         time.Time
	turn          event.TurnStarted
	fan           event.Progress
	calls, tokens int
}

func newStatus(console *console) *status {
	return &status{progress: progress{console, screen.PaletteOf(os.Stderr)}, runs: map[string]bool{}}
}

func (s *status) show(e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	quiet, background := s.fanning(), s.runs[event.RunOf(e)]
	switch e := e.(type) {
	case event.RunStarted:
		s.runs[e.Run], background = e.Background, e.Background
	case event.TurnStarted:
		s.tally.turn, quiet = e, true
	case event.TurnEnded:
		s.tally.tokens += e.Usage.Input + e.Usage.Output
	case event.ToolCall:
		if e.Run != "" {
			s.tally.calls++
		}
	case event.Retry, event.Fallback:
		quiet = false
	case event.RunEnded:
		delete(s.runs, e.Run)
		quiet = quiet && (e.Status == event.StatusOK || e.Status == event.StatusCancelled)
	case event.Lane:
		s.lanes = slices.DeleteFunc(s.lanes, func(l event.Lane) bool { return l.Swarm == e.Swarm && l.Name == e.Name })
		if e.Digest == "" {
			s.lanes = append(s.lanes, e)
		}
	case event.Progress:
		if s.tally.fan = e; e.Done == e.Total && s.timer != nil {
			s.line("%s, %s", count(e.Total, "run"), s.tally.cost())
		}
	}
	if !quiet && !background { // which is announced instead
		s.progress.show(e)
	}
	s.draw()
}

// settle drops the bar of a fan-out that an error or Ctrl-C has cut short.
func (s *status) settle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tally.fan = event.Progress{}
	s.draw()
}

func (s *status) fanning() bool { return s.tally.fan.Done < s.tally.fan.Total }

// draw needs the lock.
func (s *status) draw() {
	if len(s.runs)+len(s.lanes) == 0 && !s.fanning() {
		if s.timer != nil {
			s.timer.Stop()
			s.console.setStatus("")
		}
		s.timer, s.tally = nil, tally{}
		return
	}
	if s.timer == nil {
		s.tally.since = time.Now()
		s.timer = time.AfterFunc(tick, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.draw()
		})
	}
	s.timer.Reset(tick)
	columns, _ := screen.Size(os.Stderr)
	line, _ := screen.Clip(s.stage()+", "+s.tally.cost(), columns-1, 1) // a line that wraps cannot be erased
	s.console.setStatus(s.palette.Paint(screen.Cyan, line))
}

func (s *status) stage() string {
	if fan := s.tally.fan; s.fanning() {
		filled := barWidth * fan.Done / fan.Total
		return fmt.Sprintf("%s%s %d of %d", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), fan.Done, fan.Total)
	}
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spinner := frames[int(time.Since(s.tally.since)/tick)%len(frames)]
	if len(s.lanes) > 0 {
		var running []string
		for _, l := range s.lanes {
			if l.Status == event.StatusRunning {
				running = append(running, l.Name)
			}
		}
		return fmt.Sprintf("%c %s to go (%s)", spinner, count(len(s.lanes), "lane"), loop.Line(strings.Join(running, ", "), argumentLength, nil))
	}
	if _, known := s.runs[s.tally.turn.Run]; known && len(s.runs) == 1 {
		return fmt.Sprintf("%c turn %d of %d", spinner, s.tally.turn.Turn, s.tally.turn.MaxTurns)
	}
	return fmt.Sprintf("%c %s", spinner, count(len(s.runs), "run"))
}

func (t tally) cost() string {
	return fmt.Sprintf("%s, %s, %.1fs", count(t.calls, "tool call"), count(t.tokens, "token"), time.Since(t.since).Seconds())
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
