package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/errand/errand"
	"github.com/errand/errand/event"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop"
)

// withHost starts the user's host, on the options that adjust leaves, loads the files that --load
// names, and does some work on it. All of that is one thread.
func (inv *invocation) withHost(console *console, adjust func(*errand.Options), work func(session) error) (err error) {
	options, err := errand.UserOptionsWith(inv.flags)
	if err != nil {
		return err
	}
	options.Stdout, options.Stderr, options.Args = console, errorStream{console}, []string{"errand"}
	options.Record, options.Replay, options.Runs.MaxConcurrent = inv.record, inv.replay, cmp.Or(inv.maxConcurrent, options.Runs.MaxConcurrent)
	adjust(&options)
	if inv.extension != nil {
		release, err := inv.extension.Adjust(&options)
		if err != nil {
			return err
		}
		defer release()
	}
	paceCollector(options)
	host, err := errand.New(options)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := host.Close(); closeErr != nil && (err == nil || !errors.Is(closeErr, errand.ErrDeparted) || errors.As(err, new(*interp.ExitError))) {
			err = closeErr
		}
	}()
	caller := errand.Caller{Name: inv.requester, Thread: inv.thread, OnEvent: unmappedNotice(console)}
	s := session{host, options, console, host.As(context.Background(), caller)}
	for _, path := range inv.loads {
		if err == nil {
			err = s.load(path)
		}
	}
	if err == nil {
		err = work(s)
	}
	if errors.Is(err, context.Canceled) { // so the detached end too, with the host
		return err
	}
	return cmp.Or(s.dismiss(host.Family(s.ctx), true), err)
}

// paceCollector trades memory for time, since Scheme programs make much short-lived garbage.
// Hundreds of runs in flight hold too much for that.
func paceCollector(o errand.Options) {
	if os.Getenv("GOGC") == "" && o.Runs.MaxConcurrent < 100 {
		debug.SetGCPercent(400)
	}
}

// unmappedNotice says, once for each persona, which of the tools in its file it runs without.
func unmappedNotice(console *console) func(event.Event) {
	var told sync.Map
	return func(e event.Event) {
		if e, ok := e.(event.RunStarted); ok && len(e.Unmapped) > 0 {
			if _, again := told.LoadOrStore(e.Persona, true); !again {
				console.say(loop.Line("errand: persona '"+e.Persona+"' runs without "+strings.Join(e.Unmapped, ", ")+", which errand does not have", 2*lineLength, nil))
			}
		}
	}
}

// runOn gives a host the script, the expressions or the user's input.
func (inv *invocation) runOn(console *console) error {
	stdin, watcher := &input{console: console}, newWatcher(console)
	interactive := len(inv.expressions) == 0 && len(inv.script) == 0 && isTerminal(os.Stdin)
	if interactive {
		inv.requester = "repl"
	}
	return inv.withHost(console, func(o *errand.Options) {
		if o.Stdin, o.OnEvent = stdin, watcher.listener(interactive); len(inv.script) > 0 {
			o.Args = inv.script
		}
	}, func(s session) error {
		switch {
		case len(inv.expressions) > 0:
			return s.expressions(inv.expressions)
		case len(inv.script) > 0:
			return s.script(inv.script[0])
		case interactive:
			return s.interact(stdin, watcher)
		}
		return s.piped(os.Stdin)
	})
}
