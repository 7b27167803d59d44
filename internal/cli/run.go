package cli

import (
	"context"
	"os"
	"strings"
	"sync"

	"github.com/errand/errand"
	"github.com/errand/errand/event"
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
	adjust(&options)
	host, err := errand.New(options)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := host.Close(); closeErr != nil {
			err = closeErr
		}
	}()
	caller := errand.Caller{Thread: inv.thread, OnEvent: unmappedNotice(console)}
	s := session{host, options, console, host.As(context.Background(), caller)}
	for _, path := range inv.loads {
		if err := s.load(path); err != nil {
			return err
		}
	}
	return work(s)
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
