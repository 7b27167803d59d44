package loop

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/loop/reply"
	"github.com/errand/errand/tool"
)

const (
	readFile = "read-file"
	maxAhead = 3   // files that are read before the first turn
	maxPaths = 200 // that a grammar lists
)

var (
	filePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w./-]*\w\.[a-z][a-z0-9]{1,3}\b`) })
	folder   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w./-]*\w/`) })
	number   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b\d{2,}\b`) })
)

var (
	errCopied      = errors.New("that is from an example. Use only what your own goal and results say")
	errNotWritten  = errors.New("nothing was changed, since every write failed. Make the call again, corrected")
	errEcho        = errors.New("it only repeats words of the goal. Give what the goal asks for")
	errNothingSeen = errors.New("no call has succeeded. Try another way, or say that it is not found")
)

// A coach keeps a small model from its usual slips: copying an example, making up a name, and
// answering with what it never saw. A nil coach does nothing.
type coach struct {
	goal    string          // empty if the answer may well be a word of it
	known   strings.Builder // the brief and every result, in lower case
	paths   []string        // of the files and folders in them
	leads   []string        // the files that a short file has named, until they are read
	edits   bool            // it was granted a tool that is called for its effect
	doubted bool            // an answer has been turned back
}

// isCoached reports whether a job has a coach. It is for the servers of small models, and only for
// those that drop no message unasked, since examples then come between the system message and the goal.
func (job Job) isCoached() bool {
	p := job.Persona
	return p.Protocol != persona.Native && len(job.Tools) > 0 &&
		(p.Coach == "on" || p.Coach != "off" && EndpointOf(p).Server != "")
}

func newCoach(job Job) *coach {
	if !job.isCoached() {
		return nil
	}
	c := &coach{edits: slices.ContainsFunc(job.Tools, func(t *tool.Tool) bool { return t.NoValue })}
	if job.Returns == nil && !c.edits {
		c.goal = job.Goal
	}
	c.learn(job.Persona.Prompt + "\n" + brief(job))
	return c
}

// readAhead makes the first calls for the model, which are to read the files that its goal names.
func (c *conversation) readAhead(ctx context.Context) {
	if c.coach == nil || !c.sandbox.scope.IsTool(readFile) {
		return
	}
	var x exchange
	for _, path := range filePath().FindAllString(c.job.Goal, maxAhead) {
		call := "(" + readFile + ` "` + path + `")`
		if strings.Contains(x.said, call) {
			continue
		}
		if e := c.sandbox.evaluate(ctx, reply.Scan(reply.Message{Content: call}, c.sandbox.scope).Steps); !e.failed {
			x.said, x.results = strings.TrimSpace(x.said+"\n"+call), append(x.results, e.results...)
		}
	}
	// Where there are other tools, one of them is likely to be needed.
	if c.sandbox.called = x.said != "" && len(c.job.Tools) == 1; x.said != "" {
		c.coach.observe(x.results)
		x.turn, x.notes = 1, c.coach.reminders(c.sandbox)
		c.history.add(x)
	}
}

func (c *coach) learn(text string) {
	c.known.WriteString(strings.ToLower(text) + "\n")
	for _, path := range append(filePath().FindAllString(text, maxPaths), folder().FindAllString(text, maxPaths)...) {
		if len(c.paths) < maxPaths && !slices.Contains(c.paths, path) {
			c.paths = append(c.paths, path)
		}
	}
}

func (c *coach) knows(text string) bool {
	return strings.Contains(c.known.String(), strings.ToLower(text))
}

// observe learns what the tools returned.
func (c *coach) observe(results []result) {
	if c == nil {
		return
	}
	for _, r := range results {
		before := len(c.paths)
		if !strings.HasPrefix(r.verb, "gave an error") || r.tail != "" { // else it may quote what the model made up
			c.learn(r.verb + " " + r.text + r.tail)
		}
		if strings.HasPrefix(r.label, readFile+" ") && r.size <= previewLength {
			c.leads = append(c.leads, c.paths[before:]...)
		}
	}
	c.leads = slices.DeleteFunc(c.leads, func(path string) bool {
		return strings.HasSuffix(path, "/") || slices.ContainsFunc(results, func(r result) bool { return strings.Contains(r.label, path) })
	})
}

// vet stops a step whose text comes from an example and not from the task.
func (c *coach) vet(steps []reply.Step) {
	for i := 0; c != nil && i < len(steps); i++ {
		copied := func(text string) bool { return strings.Contains(steps[i].Source, `"`+text+`"`) && !c.knows(text) }
		if steps[i].Fault == nil && slices.ContainsFunc(madeUp, copied) {
			steps[i].Fault = errCopied
		}
	}
}

// reminders say what a model that is about to answer has yet to do.
func (c *coach) reminders(s *sandbox) (notes []string) {
	if c != nil && len(c.leads) > 0 && len(s.scope.Tools) == 1 {
		notes = append(notes, "Not read yet: "+strings.Join(c.leads, ", "))
	}
	if c != nil && c.edits && !s.changed {
		notes = append(notes, "No file has been changed yet.")
	}
	return notes
}

// doubt turns back an answer that nothing bears out. It does so once, and not on the last turn,
// but the report of a change that was not made never passes.
func (c *coach) doubt(a Answer, said string, s *sandbox, last bool) (err error) {
	switch {
	case c == nil:
		return nil
	case s.triedChange && !s.changed:
		return errNotWritten
	case c.doubted || last:
		return nil
	case s.called && !s.learned:
		err = errNothingSeen
	case slices.Contains(c.leads, a.Text):
		err = fmt.Errorf("%s has not been read. Read it, unless its name is what was asked for", a.Text)
	case c.goal != "" && len(a.Text) > 3 && strings.Contains(c.goal, a.Text):
		err = errEcho
	}
	for _, fact := range append(number().FindAllString(a.Text, -1), filePath().FindAllString(a.Text, -1)...) {
		if err == nil && strings.Contains(said, fact) && !c.knows(fact) {
			err = fmt.Errorf("no result shows %s. Look further, or say that it is not found. To add numbers, write (emit (+ 1 2))", fact)
		}
	}
	c.doubted = err != nil
	return err
}
