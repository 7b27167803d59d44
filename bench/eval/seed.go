package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/sashabaranov/go-openai"
)

var (
	errNoAnswer = errors.New("no answer within the turn limit")

	thinking = regexp.MustCompile(`(?s)<think>.*?</think>`)
	callLine = regexp.MustCompile(`(?m)^[ \t` + "`" + `]*(\(([\w-]+)((?:"(?:[^"\\\n]|\\.)*"|[^"()\n])*)\))`)
	argument = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[^\s"]+`)
)

// seedLoop is the protocol of OmegaClaw's subagents, from which errand grew: one message that is
// rebuilt each turn, one call to a line, and the first emit wins.
func seedLoop(ctx context.Context, r *rig) (string, error) {
	config := openai.DefaultConfig(r.key)
	config.BaseURL, config.HTTPClient = r.baseURL, r.meter.client()
	client := openai.NewClientWithConfig(config)
	var catalogue strings.Builder
	for _, t := range r.granted {
		fmt.Fprintln(&catalogue, t.Signature(), t.Description)
	}
	example := seedNoExample
	if call, ok := seedExamples[r.tools[0]]; ok {
		example = fmt.Sprintf(seedExample, call)
	}

	progress, history := fmt.Sprintf(seedFirst, r.goal, strings.Join(r.tools, " or (")), ""
	for turn := 1; turn <= r.MaxTurns; turn++ {
		prompt := fmt.Sprintf(seedPrompt, personaText, &catalogue, example, r.goal, turn, r.MaxTurns, progress)
		response, err := client.CreateChatCompletion(ctx, openai.ChatCompletionRequest{
			Model: r.Model, MaxTokens: r.MaxOutput, //nolint:staticcheck // the only cap that Ollama takes
			Messages: []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleUser, Content: prompt}},
		})
		if err != nil {
			return "", err
		} else if len(response.Choices) == 0 {
			return "", errors.New("the response has no choices")
		}
		calls := parseCalls(response.Choices[0].Message.Content)
		for _, c := range calls {
			if c.name == "emit" {
				return strings.TrimSpace(fmt.Sprintln(c.args...)), nil
			}
		}
		var results []string
		for _, c := range calls {
			results = append(results, strings.Trim(c.source, "()")+" returned:\n"+r.call(ctx, c.name, c.args, nil))
		}
		last := strings.Join(results, "\n")
		progress = fmt.Sprintf(seedLater, history, cmp.Or(last, seedNoCall), r.goal)
		if last != "" {
			history = cmp.Or(history, "HISTORY:\n") + last + "\n\n"
		}
	}
	return "", errNoAnswer
}

type call struct {
	source, name string
	args         []any
}

// parseCalls returns the calls that start a line. Their arguments are literals: nothing nests.
func parseCalls(reply string) []call {
	var calls []call
	for _, match := range callLine.FindAllStringSubmatch(thinking.ReplaceAllString(reply, ""), -1) {
		c := call{source: match[1], name: match[2]}
		for _, text := range argument.FindAllString(match[3], -1) {
			c.args = append(c.args, literal(text))
		}
		calls = append(calls, c)
	}
	return calls
}

// literal leaves a bare number as text, which the funnel takes for either.
func literal(text string) any {
	if text == "#t" || text == "#f" {
		return text == "#t"
	}
	if unquoted, err := strconv.Unquote(text); err == nil {
		return unquoted
	}
	return strings.Trim(text, `"`)
}
