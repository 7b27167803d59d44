package cli

import (
	"os"

	"github.com/errand/errand"
)

// runOn starts a host, and gives it the script, the expressions or the user's input.
func (inv *invocation) runOn(console *console) (err error) {
	options, err := errand.UserOptionsWith(inv.flags)
	if err != nil {
		return err
	}
	stdin := &input{console: console}
	options.Stdin, options.Stdout, options.Stderr = stdin, console, errorStream{console}
	if options.Args = inv.script; len(inv.script) == 0 {
		options.Args = []string{"errand"}
	}
	interactive := len(inv.expressions) == 0 && len(inv.script) == 0 && isTerminal(os.Stdin)
	watcher := newWatcher(console)
	if interactive {
		options.OnEvent = watcher.see
	} else if isTerminal(os.Stderr) {
		options.OnEvent = progress{console: console}.show
	}
	host, err := errand.New(options)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := host.Close(); closeErr != nil {
			err = closeErr
		}
	}()

	s := session{host, console}
	for _, path := range inv.loads {
		if err := s.load(path); err != nil {
			return err
		}
	}
	switch {
	case len(inv.expressions) > 0:
		return s.expressions(inv.expressions)
	case len(inv.script) > 0:
		return s.load(inv.script[0])
	case interactive:
		return s.interact(options, stdin, watcher)
	}
	return s.piped(os.Stdin)
}
