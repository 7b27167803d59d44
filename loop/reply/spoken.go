package reply

import "strings"

var specialToken = lazy(`<[|｜][\w▁]+[|｜]>|<(?:end|start)_of_turn>|</?s>|<eos>|\[/?INST\]|\[TOOL_CALLS\]|</?tool_calls?>`)

// Spoken returns a model's content without its reasoning, and without what follows the end of its turn.
func Spoken(content string) string {
	unknown := func(string) bool { return false }
	s := scan(content, false, Scope{Bound: unknown, Variable: unknown})
	return strings.TrimSpace(thinkBlock().ReplaceAllString(s.src[s.start:s.end], ""))
}

var thinkBlock = lazy(`(?is:<` + thinkNames + `\s*>.*?(?:` + thinkEnd + `))`)

// WithoutTokens returns text without the tokens of chat templates, which a server might obey.
func WithoutTokens(text string) string {
	return specialToken().ReplaceAllString(text, " ")
}
