package loop

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop/reply"
)

// FailureOpening starts every digest that is not an answer, and no digest that is.
const FailureOpening = "(subagent"

// A withheldError turns back an answer that may be invented, and tells the model why.
type withheldError string

func (e withheldError) Error() string { return "Your emit was withheld: " + string(e) }

const (
	errFailedBefore withheldError = "a call before it failed. Put that right, or emit what went wrong."
	errCallsFollow  withheldError = "tool calls follow it, and they did not run. Send the calls alone, and emit once you have their results."
	errUnseen       withheldError = "you wrote it before you saw these results. Read them, then reply with only the emit."
)

var (
	errEmitted  = errors.New("the answer was given")
	errNoAnswer = errors.New("emit: that is not an answer. Put what you found between the quotes")
	errTooLong  = errors.New("emit: the answer is too large. Emit less")
	errReserved = errors.New("emit: an answer may not start with " + FailureOpening + ". Say it in your own words")
)

// What markEmits learns from the source reaches emit as its first argument.
const (
	markConstant = "emit-constant"
	markEarly    = "emit-early"
)

// bodyOf returns the index at which the forms of a begin or let start, or 0.
func bodyOf(f reply.Form) int {
	switch f.Head() {
	case "begin":
		return 1
	case "let", "let*", "letrec", "letrec*", "let-values", "let*-values":
		if len(f.Items) > 1 && f.Items[1].Kind == reply.Word {
			return 3
		}
		return 2
	}
	return 0
}

// markEmits marks each emit in f that tool calls follow, or whose answer is a
// constant. f is certain if only begin and let bodies lead to it, so that no
// result can have chosen it, and early if a tool call comes after it.
func (s *sandbox) markEmits(f reply.Form, certain, early bool) reply.Form {
	if f.Kind != reply.List || f.IsData() {
		return f
	}
	items := slices.Clone(f.Items)
	body := bodyOf(f)
	sequence := body > 0 || f.Head() == "when" || f.Head() == "unless"
	callsFollow := early
	for i := len(items) - 1; i >= 0; i-- {
		inBody := body > 0 && i >= body
		items[i] = s.markEmits(items[i], certain && inBody, callsFollow)
		callsFollow = callsFollow || sequence && items[i].Mentions(s.usesTools)
	}
	if sends := f.Head() == sendTool.Name && s.natives[sendTool.Name] != nil; len(items) > 1 && (sends || f.Head() == reply.Emit) {
		if early && !sends {
			items = slices.Insert(items, 1, reply.Form{Kind: reply.Literal, Text: "#:" + markEarly})
		} else if certain && !slices.ContainsFunc(items[1:], computed) {
			items = slices.Insert(items, 1, reply.Form{Kind: reply.Literal, Text: "#:" + markConstant})
		}
	}
	f.Items = items
	return f
}

// computed reports whether the value of f is more than a literal.
func computed(f reply.Form) bool {
	if body := bodyOf(f); body > 0 && len(f.Items) > body {
		return computed(f.Items[len(f.Items)-1])
	}
	if f.Kind == reply.Quoted && f.Text == "`" {
		return unquotes(f)
	}
	return f.Kind != reply.String && f.Kind != reply.Literal && !f.IsData()
}

func unquotes(f reply.Form) bool {
	return f.Kind == reply.Quoted && f.Text[0] == ',' || slices.ContainsFunc(f.Items, unquotes)
}

// emit ends the reply, with an answer or without. No guard can catch that.
func (s *sandbox) emit(c *interp.Call) (interp.Value, error) {
	return interp.Unspecified, interp.Abort(s.accept(c.Args))
}

func (s *sandbox) accept(args []interp.Value) error {
	mark, args := unmark(args)
	answer, err := answerOf(args)
	if errors.Is(err, errNoAnswer) && s.sent != "" {
		answer, err = *textAnswer(""), nil // the user has heard all there is
	}
	if err = cmp.Or(err, s.doubt(mark)); err != nil {
		return err
	}
	s.answer = &answer
	return errEmitted
}

func unmark(args []interp.Value) (mark string, rest []interp.Value) {
	if len(args) > 0 && (args[0] == interp.Keyword(markConstant) || args[0] == interp.Keyword(markEarly)) {
		mark, _ = args[0].Name()
		return mark, args[1:]
	}
	return "", args
}

// doubt returns why words with this mark may be invented, or nil.
func (s *sandbox) doubt(mark string) error {
	switch {
	case s.failed:
		return errFailedBefore
	case mark == markEarly:
		return errCallsFollow
	case mark == markConstant && slices.ContainsFunc(s.calls, func(call fingerprint) bool { return !s.seen[call] }):
		return errUnseen
	}
	return nil
}

// callsTool reports whether step calls a tool, or tries to call one that it does not have.
func (s *sandbox) callsTool(step reply.Step) bool {
	f := step.Form
	head := f.Head()
	return f.Mentions(s.usesTools) ||
		head != "" && !s.scope.Bound(head) && slices.ContainsFunc(f.Items, func(arg reply.Form) bool { return arg.Kind == reply.String })
}

// placeholder matches what a model copies from an example instead of answering.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	const names = `(?:digest|answer|result|summary|value|text)`
	return regexp.MustCompile(`(?i)^(?:\.\.\.|…|your (?:final )?answer(?: here)?\.?|[<{](?:[\w-]+ )*` + names + `(?: [\w-]+)*[>}])$`)
})

// answerOf makes one answer of emit's arguments. Several are joined as text.
func answerOf(args []interp.Value) (Answer, error) {
	var answer Answer
	var text strings.Builder
	for i, arg := range args {
		if arg == interp.Unspecified {
			return answer, errors.New("emit: that call returns no value. Make the call, then emit a string")
		}
		var err error
		if answer.Value, err = Export(arg); err != nil {
			return answer, fmt.Errorf("emit: %w. Put the answer in double quotes", err)
		}
		if i > 0 && arg.Kind() != interp.KindString && args[i-1].Kind() != interp.KindString {
			text.WriteByte(' ') // 1 and 2 are not 12
		}
		part, whole := display(arg)
		if text.WriteString(part); !whole || text.Len() > maxMemory {
			return answer, errTooLong
		}
	}
	if answer.Text = text.String(); len(args) > 1 {
		answer = *textAnswer(answer.Text)
	} else if len(args) == 1 {
		var err error
		if answer.Datum, err = args[0].Copy(); err != nil {
			return answer, fmt.Errorf("emit: %w", err)
		}
	}
	switch line := oneLine(answer.Text, labelLength); {
	case line == "" || line == exampleAnswer || placeholder().MatchString(line):
		return answer, errNoAnswer
	case strings.HasPrefix(line, FailureOpening):
		return answer, errReserved
	}
	return answer, nil
}

// Export returns an answer as plain data. It takes a dotted pair, which has no plain form, as its text.
func Export(v interp.Value) (any, error) {
	data, err := v.Export()
	if err != nil && v.Kind() == interp.KindPair {
		// What is opaque is written with #<, and what is circular with #0=.
		if text, whole := v.Write(maxShown); whole && !strings.Contains(text, "#<") && !strings.Contains(text, "#0=") {
			return text, nil
		}
	}
	return data, err
}

// display shows a hash table as JSON, which whoever reads the digest is likelier to know.
func display(v interp.Value) (text string, whole bool) {
	if v.Kind() == interp.KindTable {
		if data, err := v.MarshalJSON(); err == nil {
			return string(data), true
		}
	}
	return v.Display(maxMemory)
}
