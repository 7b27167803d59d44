package reply

import (
	"regexp"
	"sync"
)

// A pattern is a regular expression that is compiled on first use, which
// keeps it out of the start-up of programs that never read a reply.
type pattern func() *regexp.Regexp

func lazy(expr string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func (p pattern) matches(s string) bool    { return p().MatchString(s) }
func (p pattern) find(s string) string     { return p().FindString(s) }
func (p pattern) groups(s string) []string { return p().FindStringSubmatch(s) }

const (
	thinkNames = `(?:seed:)?(?:think|thinking|thought|thoughts|reasoning|reflection|scratchpad|analysis)`
	thinkEnd   = `</` + thinkNames + `\s*>|\[/THINK\]|◁/think▷|<\|end_(?:of_)?(?:thought|thinking)\|>|<channel\|>`
)

// What models and chat templates put around forms. None counts inside a string.
var (
	thinkOpen     = lazy(`^(?i:<` + thinkNames + `\s*>|\[THINK\]|◁think▷|<\|(?:begin_of|start)_(?:thought|thinking)\|>|<\|channel>thought)`)
	thinkClose    = lazy(`^(?i:` + thinkEnd + `)`)
	anyThinkClose = lazy(`(?i:` + thinkEnd + `)`)
	// lineThinkClose is a closer that a quote left open in the reasoning may have swallowed.
	lineThinkClose = lazy(`\n(?i:` + thinkEnd + `)`)

	// channel is a header of the Harmony format: its name and its recipient.
	channel = lazy(`^<\|channel\|>(\w+)(?:\s+to=([\w.-]+))?[^<]*(?:<\|constrain\|>[^<]*)?(?:<\|message\|>)?`)

	// ownTurn opens the model's own message; after content it opens an invented one.
	ownTurn = lazy(`^(?:(?:<\|im_start\|>|<\|start\|>|<start_of_turn>)(?:assistant|model)|<\|assistant\|>|<\|start_header_id\|>assistant<\|end_header_id\|>)`)

	endToken = lazy(`^(?i:<[|｜](?:im_end|im_start|end|start|eot|eot_id|eom|eom_id|eos|endoftext|end[_▁]of[_▁](?:text|turn|turn_token|sentence)|` +
		`start_header_id|return|call|user|system|observation)[|｜]>|<(?:end|start)_of_turn>|<turn\|>|</s>|<eos>|<seed:eos>|\[/?INST\])`)

	// wrapper is a tag that may stand around a call. Unknown special tokens pass as such.
	wrapper = lazy(`^(?i:</?(?:tool_calls?|function_calls?|tool_use|answer|final|final_answer|code|pre|scheme)>|\[TOOL_CALLS\]|<[|｜][\w▁]+[|｜]>|<s>)`)

	// lead is what may stand between the start of a line, or a form, and a form.
	lead = lazy("^(?:(?:```+|~~~+)[\\w+-]*|[`*+•>,)\\]\\x{FEFF}-]|[0-9]{1,3}[.)]|\\([0-9]{1,3}\\))")

	// resultHeading is the host's to write, so a model that writes it is inventing.
	resultHeading = lazy(`^(?:[#\[ ]*LAST_RESULTS|(?i:<(?:tool_(?:response|result|output)s?|function_results?|observation)>|\[TOOL_RESULTS\]))`)
	// resultLabel is invention only after a tool call.
	resultLabel = lazy(`^(?i:=>|(?:[\w-]+ "[^\n]*" )?returned:|<(?:result|output)s?>|[#\[ ]*(?:(?:(?:tool|last)[ _])?(?:results?|output|response)|observation|user|system|human)[*\]]*:|turn [0-9]+ of [0-9])`)

	// aside is a remark in parentheses; its group is the first word.
	aside = lazy(`^\((?:([A-Z][a-z'’]*|e\.g\.|i\.e\.)[:,]?\s[^()\n]*|([a-z]+)[:,]?(?: [^\s()"]+){2,})\)`)

	listOfCalls = lazy(`^\[\s*\(`)
	headWord    = lazy(`^\(\s*([\w.-]+)`)
	// bareCall is a call in another language's order: name(… or name "….
	bareCall = lazy(`^([\w.-]+)(\(|:? +")`)

	// orphanCloser is the end of a string and form, met outside any.
	orphanCloser = lazy("[\"'”]\\s*\\)+[\\s`]*$")
	// wholeEmit takes an emit from its first quote to the last one of a line.
	wholeEmit = lazy("^\\(\\s*\\w+\\s+[\"“]((?:[^\\n]|\\n+[^(\\n])*?)[\"”]\\s*\\)+[ \\t\\r`]*(?:\\n|$)")
	// trivia is what may follow a form that ends a reply.
	trivia = lazy("^[\\s`*.!)]*")
	// continuation shows that a form only opened a sentence.
	continuation = lazy("^[`*]* +[a-z]+[ ,]+[a-z]")
)
