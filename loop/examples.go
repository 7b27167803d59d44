package loop

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/event"
	"github.com/errand/errand/tool"
)

// examplesBudget is the characters of worked examples in a prompt. The first may pass it.
const examplesBudget = 680

// An example is a goal that a small model is shown being met, which it follows better than any rule.
type example struct {
	goal   string
	steps  []step
	answer string
}

type step struct{ call, result string }

// examples are in order of merit. Their names and values are made up, and unlikely to be a user's.
var examples = []example{
	{"Make the roof red in hut.txt.", []step{
		{`(read-file "hut.txt")`, "returned:\nroof: grey\ndoor: teal"}, {`(edit-file "hut.txt" "grey" "red")`, "succeeded."}}, "The roof is red."},
	{"In hut.txt, change grey to red.", []step{{`(edit-file "hut.txt" "grey" "red")`, "succeeded."}}, "Changed it."},
	{"Save the text fog in sky.md.", []step{{`(write-file "sky.md" "fog")`, "succeeded."}}, "Saved it."},
	{"Put low tide at the end of sea.md.", []step{{`(append-file "sea.md" "low tide")`, "succeeded."}}, "Added it."},
	{"How wide is the door in hut.txt?", []step{{`(read-file "hut.txt")`, "returned:\nroof: 31\ndoor: 85"}}, "85"},
	{"Where is ferry used?", []step{{`(grep "ferry")`, "returned 1 item:\npath: sea.md, line: 4, text: ferry"}}, "sea.md"},
	{"Which .svg picture is here?", []step{{`(list-files "*.svg")`, "returned 1 item:\nmoat.svg"}}, "moat.svg"},
	{"Run `node tide.js` and give the high tide.", []step{{`(shell "node tide.js")`, "returned:\nlow 12\nhigh 85"}}, "85"},
	{"map.txt names a hut's file. What is its roof?", []step{
		{`(read-file "map.txt")`, "returned: see alp.txt"}, {`(read-file "alp.txt")`, "returned: roof: slate"}}, "slate"},
	{"How many birds does pen.txt list?", []step{{`(read-file "pen.txt")`, "returned:\nhens 12\nducks 30"}}, "(+ 12 30)"},
	{"Where is yacht used?", []step{{`(grep "yacht")`, "returned an empty list: not found."}}, "Not found."},
}

// chatExamples are a parent's. None writes, since a parent has no coach to stop a copy.
var chatExamples = []example{
	{"Good morning!", nil, "Good morning. I can read and change your files, and hand work to subagents."},
	{"Which files do we have?", []step{{`(list-files)`, "returned 2 items:\nhut.txt\nsea.md"}}, "hut.txt and sea.md."},
	{"Where is ferry used?", []step{{`(grep "ferry")`, "returned 1 item:\npath: sea.md, line: 4, text: ferry"}}, "In sea.md."},
	{"Let a subagent look up the high tide in sea.md.", []step{{`(delegate "What is the high tide in sea.md?")`, "returned: 12 feet"}}, "The high tide is 12 feet."},
	{"How wide is the door in hut.txt?", []step{{`(read-file "hut.txt")`, "returned:\nroof: 31\ndoor: 85"}}, "The door is 85 wide."},
}

// madeUp are the texts that only the examples have.
var madeUp = []string{"hut.txt", "sky.md", "sea.md", "map.txt", "alp.txt", "moat.svg", "ferry", "yacht", "node tide.js", "pen.txt", "85", "fjord", "tundra", "atoll", "slate"}

func (s step) tool() string { return s.call[1:strings.IndexAny(s.call, " )")] }

// exampleFor makes one up from a tool's description. It is false for a tool that needs more than words and numbers.
func exampleFor(t *tool.Tool) (example, bool) {
	goal, call := t.Description, "("+t.Name
	for i, p := range t.Params {
		switch word := []string{"fjord", "tundra", "atoll"}[i%3]; {
		case p.Optional:
		case p.Type == tool.String:
			goal, call = goal+" The "+p.Name+" is "+word+".", call+` "`+word+`"`
		case p.Type == tool.Integer, p.Type == tool.Number:
			goal, call = goal+fmt.Sprintf(" The %s is %d.", p.Name, 71+i), call+fmt.Sprint(" ", 71+i)
		default:
			return example{}, false
		}
	}
	if t.NoValue {
		return example{goal, []step{{call + ")", "succeeded."}}, "Did it."}, true
	}
	return example{goal, []step{{call + ")", "returned: 85"}}, "85"}, len(goal) < examplesBudget/2
}

// within returns the examples that call no other tools.
func within(examples []example, tools []*tool.Tool) []example {
	granted := func(s step) bool {
		return slices.ContainsFunc(tools, func(t *tool.Tool) bool { return t.Name == s.tool() })
	}
	return slices.DeleteFunc(slices.Clone(examples), func(e example) bool {
		return slices.ContainsFunc(e.steps, func(s step) bool { return !granted(s) })
	})
}

func rehearsal(examples []example) (messages []event.Message) {
	for _, e := range examples {
		messages = append(messages, e.messages()...)
	}
	return messages
}

// examplesFor picks one for each tool and then others, while they fit the budget.
func examplesFor(tools []*tool.Tool) (chosen []example) {
	usable := within(examples, tools)
	for _, t := range tools {
		if e, ok := exampleFor(t); ok && !slices.ContainsFunc(usable, func(e example) bool { return e.uses(t.Name) }) {
			usable = append(usable, e)
		}
	}
	size := 0
	for _, repeats := range []bool{false, true} {
		for _, e := range usable {
			isNew := slices.ContainsFunc(e.steps, func(s step) bool {
				return !slices.ContainsFunc(chosen, func(other example) bool { return other.uses(s.tool()) })
			})
			if taken := slices.ContainsFunc(chosen, func(other example) bool { return other.goal == e.goal }); !taken && isNew != repeats {
				if grown := size + e.size(); grown <= examplesBudget || size == 0 {
					chosen, size = append(chosen, e), grown
				}
			}
		}
	}
	slices.Reverse(chosen) // a model follows the last one most
	return chosen
}

func (e example) uses(name string) bool {
	return slices.ContainsFunc(e.steps, func(s step) bool { return s.tool() == name })
}

func (e example) size() (size int) {
	const perMessage = 15 // what a chat template adds
	for _, m := range e.messages() {
		size += len(m.Content) + perMessage
	}
	return size
}

func (e example) messages() []event.Message {
	messages := []event.Message{{Role: event.User, Content: "GOAL: " + e.goal}}
	for _, s := range e.steps {
		messages = append(messages,
			event.Message{Role: event.Assistant, Content: s.call},
			event.Message{Role: event.User, Content: "LAST_RESULTS:\n" + callLabel(s.call) + " " + s.result + "\n\n" + followUp + e.goal})
	}
	answer := e.answer
	if answer[0] != '(' {
		answer = `"` + answer + `"`
	}
	return append(messages, event.Message{Role: event.Assistant, Content: "(emit " + answer + ")"})
}
