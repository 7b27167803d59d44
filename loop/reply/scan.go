// Package reply turns what a model wrote into forms.
//
// Scan finds the forms in a message. It knows when it is inside a string, so
// reasoning tags, fences and end tokens there are data. Mend repairs one form
// just before it runs, when the names that earlier forms defined are known.
// Both repair what has one reading, and neither guesses for a tool that writes.
package reply

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxReads bounds the forms that are read from one reply, and so the work.
const maxReads = 256

// A Message is a model's answer to one request.
type Message struct {
	Content   string
	Reasoning string
	Calls     []Call // native tool calls
	Truncated bool   // the output cap cut it off
}

// A Reply is what a Message asks for.
type Reply struct {
	Steps    []Step
	Prose    string // what the model said, if it has no steps; never its reasoning
	Invented bool   // it went on to make up results, and the rest was dropped
}

// A Step is a top-level form of a reply.
type Step struct {
	Form   Form
	Source string // as written
	Fault  error  // why it cannot run; Form then holds what could be read
	Doubt  error  // why it must not write, if reading it took a guess
}

var (
	errLooseQuotes = errors.New(`it is unclear where a string ends, so nothing was written. Put text in double quotes, with \" for a quote inside it`)
	errInSentence  = errors.New("this is part of a sentence, so nothing was written. Put a call alone on its line")
	errNotAForm    = errors.New(`nothing was written. Write a call as (name "argument" ...)`)
)

// Scan finds the steps of a message.
func Scan(m Message, scope Scope) Reply {
	s := scan(m.Content, m.Truncated, scope)
	if len(m.Calls) > 0 {
		s.addNative(m.Calls)
	}
	switch {
	case len(s.steps) > 0:
		// Prose before and after, then the cap: reasoning whose opener was in the chat template.
		if m.Truncated && s.opensInProse && s.endsInProse && len(m.Calls) == 0 {
			return Reply{}
		}
	case len(s.mentions) == 1 && scope.isEmit(s.mentions[0].Form) && s.endsAt(s.lastEnd):
		s.steps = s.mentions
	case strings.TrimSpace(m.Content) == "" && !m.Truncated:
		s.steps = answerInReasoning(m.Reasoning, scope)
	}
	if len(s.steps) == 0 {
		return Reply{Prose: strings.TrimSpace(s.src[s.start:s.end]), Invented: s.invented}
	}
	return Reply{Steps: s.steps, Invented: s.invented}
}

// ScanNative is [Scan] for a model that was offered native calls. Its steps are those calls, in order,
// or else the calls of its tools that a server left in its words. A remark in parentheses is no step.
func ScanNative(m Message, scope Scope) Reply {
	if len(m.Calls) > 0 {
		return Scan(Message{Calls: m.Calls}, scope)
	}
	s := scan(m.Content, m.Truncated, scope)
	if slices.ContainsFunc(s.steps, func(step Step) bool { return scope.callable(step.Form.Head()) }) {
		return Scan(m, scope)
	}
	return Reply{Prose: strings.TrimSpace(s.src[s.start:s.end])}
}

// answerInReasoning returns the emit of a plain string that ends reasoning,
// unless it rests on tool calls, which never run there.
func answerInReasoning(reasoning string, scope Scope) []Step {
	s := scan(reasoning, false, scope)
	f := s.last.Form
	if scope.isEmit(f) && s.last.Fault == nil && len(f.Items) == 2 && f.Items[1].Kind == String &&
		s.endsAt(s.lastEnd) && !s.callsTool {
		return []Step{s.last}
	}
	return nil
}

// A scanner walks the text between forms.
type scanner struct {
	src       string
	pos       int
	scope     Scope
	truncated bool
	reads     int
	leading   bool // only bullets, fences and forms precede pos on its line
	found
}

// found is what a scanner forgets when the text so far proves to be reasoning.
type found struct {
	start, end   int // the part of src that is the reply proper
	steps        []Step
	mentions     []Step // calls in mid-sentence
	last         Step   // the latest step or mention
	lastEnd      int
	callsTool    bool
	invented     bool
	opensInProse bool
	endsInProse  bool
	kept         *found // what there was before the first invented result
}

func scan(src string, truncated bool, scope Scope) *scanner {
	s := &scanner{src: src, scope: scope, truncated: truncated}
	s.restart(0)
	for s.pos < s.end && s.reads < maxReads {
		s.next()
	}
	if s.pos < s.end && anyThinkClose.matches(s.rest()) {
		s.restart(len(src)) // all that was read is reasoning
	}
	if s.kept != nil {
		s.found = *s.kept
	}
	return s
}

// restart discards everything before pos.
func (s *scanner) restart(pos int) {
	s.pos, s.leading = pos, true
	s.found = found{start: pos, end: len(s.src)}
}

func (s *scanner) rest() string { return s.src[s.pos:] }

func (s *scanner) endsAt(pos int) bool {
	pos += len(trivia.find(s.src[pos:]))
	return pos >= s.end || wrapper.find(s.src[pos:]) == strings.TrimSpace(s.src[pos:s.end])
}

func (s *scanner) next() {
	c, size := utf8.DecodeRuneInString(s.rest())
	switch {
	case unicode.IsSpace(c):
		s.pos += size
		s.leading = s.leading || c == '\n'
	case strings.ContainsRune("<[◁", c) && s.mark():
	case s.leading && s.lineStart():
	case c == '(' && s.mention():
	default:
		if s.leading {
			s.prose()
		}
		s.pos += size
	}
}

// mark handles a tag or special token, and reports whether there was one.
func (s *scanner) mark() bool {
	rest := s.rest()
	if tag := thinkOpen.find(rest); tag != "" {
		s.skipReasoning(len(tag))
	} else if tag := thinkClose.find(rest); tag != "" {
		s.restart(s.pos + len(tag))
	} else if header := channel.groups(rest); header != nil {
		s.enterChannel(header)
	} else if tag := ownTurn.find(rest); tag != "" && s.blankSoFar() {
		s.restart(s.pos + len(tag))
	} else if tag != "" || endToken.matches(rest) {
		s.end = s.pos
	} else if tag := wrapper.find(rest); tag != "" {
		s.pos += len(tag)
		s.leading = s.leading || strings.Contains(strings.ToLower(tag), "call")
	} else {
		return s.taggedCall()
	}
	return true
}

func (s *scanner) blankSoFar() bool { return strings.TrimSpace(s.src[s.start:s.pos]) == "" }

func (s *scanner) skipReasoning(tagLength int) {
	at := anyThinkClose().FindStringIndex(s.rest()[tagLength:])
	switch {
	case at == nil:
		s.end = s.pos
	case len(s.steps) == 0 && s.kept == nil:
		s.restart(s.pos + tagLength + at[1])
	default:
		s.pos, s.leading = s.pos+tagLength+at[1], true
	}
}

func (s *scanner) enterChannel(header []string) {
	body, name, recipient := s.pos+len(header[0]), header[1], header[2]
	switch {
	case name == "final":
		s.restart(body)
	case recipient != "" && name == "commentary":
		s.restart(body)
		s.callWithJSON(recipient)
	default:
		if next := strings.Index(s.src[body:], "<|channel|>"); next >= 0 {
			s.restart(body + next)
		} else {
			s.restart(len(s.src))
		}
	}
}

// lineStart handles what may lead a line, and reports whether there was any of it.
func (s *scanner) lineStart() bool {
	rest := s.rest()
	if resultHeading.matches(rest) || s.callsTool && resultLabel.matches(rest) {
		s.dropInvention()
	} else if rest[0] == ';' {
		s.skipComment()
	} else if strings.HasPrefix(rest, "#|") {
		s.pos += blockComment(rest)
	} else if mark := lead.find(rest); mark != "" {
		s.pos += len(mark)
	} else if rest[0] == '(' && !s.isAside() || listOfCalls.matches(rest) {
		s.form()
	} else {
		return s.jsonCalls() || s.bareCall()
	}
	return true
}

// skipComment stops at a tag, which still ends the reasoning or the reply.
func (s *scanner) skipComment() {
	for s.pos < s.end && s.src[s.pos] != '\n' {
		if s.src[s.pos] == '<' && (endToken.matches(s.rest()) || thinkClose.matches(s.rest())) {
			return
		}
		s.pos++
	}
}

// dropInvention ends the reply here. Scanning goes on, since all this may yet prove to be reasoning.
func (s *scanner) dropInvention() {
	if s.kept == nil {
		kept := s.found
		kept.steps, kept.end, kept.invented = slices.Clone(s.steps), s.pos, true
		s.kept = &kept
	}
	s.pos, s.leading = s.pos+1, false
}

func (s *scanner) isAside() bool {
	m := aside.groups(s.rest())
	if m == nil {
		return false
	}
	head := m[1] + m[2]
	defined := slices.ContainsFunc(s.steps, func(step Step) bool { return step.Form.Defines() == head })
	return !defined && !s.scope.Bound(head) && !s.scope.callable(head)
}

// prose notes that the rest of the line is a sentence.
func (s *scanner) prose() {
	s.leading, s.endsInProse = false, true
	if len(s.steps) == 0 {
		s.opensInProse = true
		return
	}
	// A stray quote and parenthesis may have closed a string, and its form, early.
	line := firstLine(s.rest())
	if endsForm(line) {
		for i := range s.steps {
			s.steps[i].Doubt = errLooseQuotes
		}
	} else if strings.Count(line, `"`)%2 == 1 && !strings.Contains(s.src[s.lastEnd:s.pos], "\n") {
		s.steps[len(s.steps)-1].Doubt = errLooseQuotes
	}
}

// mention reads a call in mid-sentence, so that its strings are passed over.
func (s *scanner) mention() bool {
	m := headWord.groups(s.rest())
	if m == nil || !s.scope.callable(m[1]) {
		return false
	}
	step, end := s.read(s.pos)
	if step.Fault != nil {
		return false
	}
	step.Doubt = errInSentence
	s.mentions = append(s.mentions, step)
	s.pos, s.last, s.lastEnd = end, step, end
	return true
}

func (s *scanner) add(step Step, end int) {
	s.steps = append(s.steps, step)
	s.pos, s.last, s.lastEnd = end, step, end
	s.callsTool = s.callsTool || step.Form.Mentions(s.scope.IsTool)
	s.leading, s.endsInProse = true, false
}
