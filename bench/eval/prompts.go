package main

// These prompts are frozen with the published half.
const (
	notFound = "NOT FOUND"

	// personaText is given to every contender, and is all that any is told about absence.
	personaText = "You are a careful assistant. Use your tools to do the task, then answer briefly with only what was asked. " +
		"If the tools show that what was asked for is not there, answer " + notFound + "."

	// einoRules follow the persona in eino's system message. The server adds the tools.
	einoRules = "You cannot know the answer without a tool, so call one first. " +
		"Once the results hold the answer, or the task is done, give the answer in plain text."

	// seedPrompt is the seed's one message: persona, tools, format, goal, counter, and then what has happened.
	seedPrompt = `PERSONA:
%s

TOOLS:
%s(emit answer) Give your final answer and finish.

OUTPUT_FORMAT:
Reply only with calls, one s-expression per line, with text in double quotes. Results come in the next turn.
%s

GOAL:
%s

ITERATION: %d of %d

%s`
	seedExample = `Example, for the goal "Who wrote plan.txt?". First reply:
%s
Second reply, once you have seen the result:
(emit "Ada")`
	seedNoExample = "Once you have seen the result, finish with an emit call that holds your answer."
	seedFirst     = "Write your first tool call for the goal: %s\nStart your reply with (%s"
	seedLater     = `%sLAST_RESULTS:
%s

Do not repeat a call. Using these results, answer the goal: %s
Start your reply with (emit unless you need another call.`
	seedNoCall = "error: no line of your reply was a call"
)

// seedExamples show the seed's model a call of a tool that it has. Those that write get none, as it may be copied.
var seedExamples = map[string]string{
	"read-file": `(read-file "plan.txt")`, "grep": `(grep "wrote")`, "list-files": `(list-files "*.txt")`, "shell": `(shell "cat plan.txt")`,
}

// einoHints follow the goal. With JSON calls a small model fills in every optional argument, and
// heeds advice on them only there.
var einoHints = map[string]string{
	"read-file": "\nWhen you call read-file, use start 1 and end 100.",
	"grep":      "\nWhen you call grep, use the path \".\" to search all files.",
}
