package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/cli/internal/editor"
	"github.com/errand/errand/internal/cli/internal/screen"
	"github.com/errand/errand/loop/run"
)

// A requester is the REPL or the chat, as the commands on subagents see it.
type requester struct {
	session
	family *errand.Family
	editor editor.Editor
	tools  []string
}

// subagentCommands are those that the REPL and the chat share.
func subagentCommands[T interface{ requester() requester }]() []slashCommand[T] {
	on := func(do func(requester, string) error) func(T, string) error {
		return func(to T, argument string) error { return do(to.requester(), argument) }
	}
	return []slashCommand[T]{
		{"/subagents", "[list|log|info] [RUN]", "List the spawned runs, or show one's transcript or details.", on(requester.subagents)},
		{"/agents", "", "List the personas that can be started.", on(requester.agents)},
		{"/tools", "", "List the tools.", on(requester.showTools)},
		{"/stop", "[RUN]", "Stop one run, or all, with their descendants.", on(requester.stop)},
		{"/focus", "RUN", "Talk to a run's subagent until /unfocus.", on(requester.focus)},
		{"/unfocus", "", "Leave the focus.", on(func(requester, string) error { return errors.New("nothing is in focus") })},
	}
}

func (r requester) show(text string) { r.console.printLine(screen.Visible(text)) }

func (r requester) find(target string) (*errand.Run, error) {
	runs, err := r.family.Find(cmp.Or(target, "last"))
	if err == nil && len(runs) != 1 {
		err = errors.New("give one run")
	}
	return append(runs, nil)[0], err
}

func (r requester) subagents(argument string) error {
	verb, target, _ := strings.Cut(argument, " ")
	if verb == "" || verb == "list" {
		runs := r.family.Runs()
		if len(runs) == 0 {
			r.note("; nothing has been spawned")
		}
		for _, spawned := range runs {
			r.show(spawned.Summary())
		}
		return nil
	}
	found, err := r.find(target)
	switch {
	case verb != "log" && verb != "info":
		return errors.New("usage: /subagents [list|log|info] [RUN]")
	case err != nil:
		return err
	case verb == "info":
		r.show(infoText(found.Info()))
		return nil
	}
	transcript, err := r.host.Transcript(r.ctx, found.Handle())
	if err == nil {
		r.show(transcriptText(transcript))
	}
	return err
}

func (r requester) agents(string) error {
	for _, p := range r.host.Subagents() {
		r.show(fmt.Sprintf("%s on %s: %s", p.Key, p.Model, p.Description))
	}
	return nil
}

func (r requester) showTools(string) error {
	for _, name := range r.tools {
		doc, _ := r.host.Doc(name)
		r.show(doc.Usage + " " + doc.Text)
	}
	return nil
}

func (r requester) stop(target string) error {
	runs, err := r.family.Find(cmp.Or(target, "all"))
	active := 0
	for _, spawned := range runs {
		if !spawned.Ended() {
			active++
		}
	}
	if run.StopAll(runs); err == nil {
		r.note("; stopped " + count(active, "run"))
	}
	return err
}

func (r requester) focus(target string) error {
	found, err := r.find(target)
	if err != nil {
		return err
	}
	r.note(screen.Visible("; talking to subagent " + found.Title() + ". /unfocus leaves"))
	return r.interruptible(func(ctx context.Context) error {
		return r.host.Focus(ctx, found, terminal{r, cmp.Or(found.Info().Name, found.Info().Persona)})
	})
}

// A terminal is the [errand.Channel] of whoever types.
type terminal struct {
	requester
	name string
}

func (t terminal) Receive(context.Context) (string, error) {
	for {
		switch message, err := readMessage(t.console, t.editor, screen.Visible(t.name)+"> "); {
		case message == "/unfocus":
			return "", io.EOF
		case errors.Is(err, context.Canceled), err == nil && message == "":
		case isSlashCommand(message):
			t.note("; only /unfocus works here")
		default:
			t.editor.Remember(message)
			return message, err
		}
	}
}

func (t terminal) Send(_ context.Context, text string) error {
	t.show(text)
	return nil
}

// announce shows the runs that have ended unawaited.
func (s session) announce(family *errand.Family) {
	for _, text := range run.Announcements(family.Take()) {
		s.console.say(screen.Visible("; " + strings.ReplaceAll(text, "\n", "\n; ")))
	}
}

// meanwhile does some work until stop is called, which ends its context and waits for it.
func meanwhile(work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	return func() {
		cancel()
		<-done
	}
}

// announceUntil shows each run as it ends.
func (s session) announceUntil(ctx context.Context, family *errand.Family) {
	for {
		next, _ := family.Next()
		select {
		case <-next:
			s.announce(family)
		case <-ctx.Done():
			return
		}
	}
}

// dismiss ends a requester's runs, but for the detached, which it waits for.
func (s session) dismiss(family *errand.Family, announce bool) error {
	if stopped := family.End(errors.New("its requester has ended")); len(stopped) > 0 {
		s.console.say("errand: cancelled " + count(len(stopped), "run") + " that nobody awaited")
	}
	if announce {
		defer s.announce(family)
	}
	active := family.Active()
	if len(active) == 0 {
		return nil
	}
	s.console.say("errand: waiting for " + count(len(active), "detached run"))
	return s.interruptible(func(ctx context.Context) error {
		for _, detached := range active {
			select {
			case <-detached.Done():
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
}
