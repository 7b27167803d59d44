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
Reply only with calls, one s-expression per line, with text in double quotes: (tool-name "argument")
The results come in the next turn. Call a tool first, and do not emit in the same reply.
When the results hold the answer, or the task is done, reply with only: (emit "the answer")

GOAL:
%s

ITERATION: %d of %d
%s`
	seedFirst = "\nWrite your first tool call."
	seedLater = `
LAST_RESULTS:
%s

HISTORY:
%s

If the results hold the answer, reply (emit "the answer"). If not, write the next tool call.`
	seedNoCall = `error: no line of your reply was a call. Write (tool-name "argument") or (emit "the answer").`
)
