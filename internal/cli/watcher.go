package cli

import (
	"os"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/cli/internal/screen"
)

// A watcher follows the runs of a session, from before its host exists.
type watcher struct {
	trace   *trace
	status  *status
	palette screen.Palette // of standard error
}

func newWatcher(console *console) *watcher {
	return &watcher{newTrace(), newStatus(console), screen.PaletteOf(os.Stderr)}
}

// listener returns what shows the runs, or nil if nobody would see them.
func (w *watcher) listener(interactive bool) func(event.Event) {
	if interactive {
		return w.see
	} else if isTerminal(os.Stderr) {
		return progress{console: w.status.console}.show
	}
	return nil
}

func (w *watcher) see(e event.Event) {
	w.trace.record(e)
	if screen.Capable(os.Stderr) {
		w.status.show(e)
	} else if isTerminal(os.Stderr) {
		w.status.progress.show(e)
	}
}
