package reply

import (
	"slices"
	"strings"
)

// form takes the form that leads a line.
func (s *scanner) form() {
	step, end := s.read(s.pos)
	if step.Fault != nil && !s.truncated {
		if at := lineThinkClose().FindStringIndex(s.rest()); at != nil && !strings.Contains(s.rest()[:at[0]], "<think") {
			s.restart(s.pos + at[1])
			return
		}
	}
	if after := s.src[end:]; continuation.matches(after) {
		step.Doubt = errInSentence
	}
	if step.Fault != nil || !s.wrapsCalls(step.Form) {
		s.add(step, end)
		return
	}
	for _, call := range step.Form.Items {
		s.add(Step{Form: call, Source: call.String(), Doubt: step.Doubt}, end)
	}
}

// wrapsCalls tells ((read-file "a") (read-file "b")) from ((lambda (x) x) (f)).
func (s *scanner) wrapsCalls(f Form) bool {
	if len(f.Items) == 0 || slices.ContainsFunc(f.Items, func(item Form) bool { return item.Head() == "" }) {
		return false
	}
	return s.scope.callable(f.Items[0].Head()) || f.Items[0].Defines() != ""
}

// read returns the step that starts at start, and where it ends.
func (s *scanner) read(start int) (Step, int) {
	s.reads++
	r := reader{src: s.src, pos: start, scope: s.scope}
	f, err := r.form(0, false)
	if r.sawMargin && (r.unclosed || err != nil) && s.scope.callable(f.Head()) {
		// Calls are written one a line, so this one may end with its line.
		short := reader{src: s.src, pos: start, scope: s.scope, stopAtMargin: true}
		if g, shortErr := short.form(0, false); shortErr == nil && short.endsWhole && (err == nil || !g.Mentions(s.scope.writes)) {
			r, f, err = short, g, nil
		}
	}
	step := Step{Form: f, Source: s.src[start:r.pos], Fault: err}
	if r.looseQuotes {
		step.Doubt = errLooseQuotes
	}
	if r.unclosed && err == nil {
		step.Doubt = errOpenList
		if s.truncated || !r.endsWhole || r.sawMargin && !r.stopAtMargin {
			step.Fault = errOpenList
		}
	}
	if s.scope.isEmit(f) && !s.truncated {
		last := f.Items[len(f.Items)-1]
		misread := err != nil || step.Fault != nil && last.glued && last.Kind == Word || endsForm(firstLine(r.rest()))
		if m := wholeEmit.groups(s.src[start:]); m != nil && misread {
			source := strings.TrimSpace(m[0])
			return Step{Form: list(word(Emit), text(unescape(m[1]))), Source: source}, start + len(source)
		}
	}
	return step, r.pos
}

// endsForm reports whether a line outside any form closes a string and a form all the same.
func endsForm(line string) bool {
	return orphanCloser.matches(line) && strings.Count(line, ")") > strings.Count(line, "(") &&
		!strings.HasPrefix(strings.TrimSpace(line), ";")
}

// bareCall takes read_file("a") and read-file "a" when they fill a line.
func (s *scanner) bareCall() bool {
	m := bareCall.groups(s.rest())
	if m == nil || !s.scope.callable(m[1]) {
		return false
	}
	s.reads++
	r := reader{src: s.src, pos: s.pos + len(m[0]), scope: s.scope, stopAtMargin: true}
	if m[2] != "(" {
		r.pos--
	}
	f, err := r.items(list(word(m[1])), 0)
	if m[2] != "(" && slices.ContainsFunc(f.Items[1:], func(arg Form) bool { return arg.Kind == Word }) {
		return false // a sentence
	}
	if err != nil || r.unclosed && (m[2] == "(" || s.truncated) || strings.Trim(firstLine(r.rest()), " \t\r`;") != "" && !endToken.matches(r.rest()) {
		return false
	}
	s.add(Step{Form: f, Source: f.String(), Doubt: errNotAForm}, r.pos)
	return true
}
