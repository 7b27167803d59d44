package loop

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/loop/persona"
)

// Budgets, in characters.
const (
	historyBudget    = 40_000
	chatBudget       = 120_000
	resultsBudget    = 8000 // of one turn
	minResultsBudget = 250
	stubLength       = 200 // of a reply whose results were dropped
	charsPerToken    = 3   // fewer than prose has, since code and numbers have fewer
)

const (
	droppedResults  = "These results were dropped to save space."
	droppedMessages = "Earlier messages were dropped to save space. (episodes time) finds them.\n\n"
)

// An exchange is a reply and what the model is told next.
type exchange struct {
	said     string
	calls    []model.ToolCall // under the native protocol
	results  []result
	notes    []string
	turn     int             // the one that feedback opens, or zero if the work ended here
	request  string          // the user's next message, in a chat
	messages []event.Message // rendered once, so that the prompt's prefix does not change
	size     int
}

// A history is the prompt. It only grows at its end, so that a server can
// reuse its cache, until it outgrows its budget.
type history struct {
	system    string
	examples  []event.Message
	opening   string // the first user message that is kept
	current   string // the message being worked on, in a chat. It is always kept
	forgot    bool   // messages were dropped
	counter   func(turn int) string
	exchanges []exchange

	room          int // for the whole prompt, or zero if the model's context is unknown
	budget        int
	resultsBudget int
}

func newHistory(p *persona.Persona, budget int, system string, counter func(int) string) *history {
	h := &history{counter: counter, budget: budget, resultsBudget: resultsBudget}
	if p.ContextTokens > 0 {
		h.room = max(p.ContextTokens-p.MaxOutputTokens, p.ContextTokens/2) * charsPerToken
	}
	h.setSystem(system)
	return h
}

func (h *history) setSystem(system string) {
	h.system = system
	h.fit()
}

// limit is what the exchanges may take.
func (h *history) limit() int {
	if h.room == 0 {
		return h.budget
	}
	return min(h.budget, max(h.room-length(h.system)-length(h.current), 2*minResultsBudget))
}

func (h *history) messages() []event.Message {
	opening := h.opening
	if h.forgot {
		opening = droppedMessages + opening
	}
	messages := make([]event.Message, 0, 2+len(h.examples)+2*len(h.exchanges))
	messages = append(append(messages, event.Message{Role: event.System, Content: h.system}), h.examples...)
	messages = append(messages, event.Message{Role: event.User, Content: opening})
	for _, e := range h.exchanges {
		messages = append(messages, e.messages...)
	}
	return messages
}

// add appends an exchange, and returns what it tells the model of the reply.
func (h *history) add(e exchange) string {
	e.said = abridge(e.said, h.limit()/2)
	observed := h.render(&e)
	h.exchanges = append(h.exchanges, e)
	h.fit()
	return observed
}

// request appends a user's message.
func (h *history) request(message string) {
	h.current = message
	if h.opening == "" {
		h.opening = message
		return
	}
	if n := len(h.exchanges); n == 0 || h.exchanges[n-1].request != "" {
		h.exchanges = append(h.exchanges, exchange{}) // the last one got no reply
	}
	last := &h.exchanges[len(h.exchanges)-1]
	last.request, last.turn = message, 0
	h.render(last)
	h.fit()
}

// tell adds news to the last message.
func (h *history) tell(news string) {
	if n := len(h.exchanges); news != "" && n == 0 {
		h.opening += "\n\n" + news
	} else if news != "" {
		h.exchanges[n-1].notes = append(h.exchanges[n-1].notes, news)
		h.render(&h.exchanges[n-1])
	}
}

type historyKey struct{}

// TranscriptOf returns the conversation of the parent or orchestrator whose call ctx is of, without
// its system message and so without its pins. It is false for any other caller.
func TranscriptOf(ctx context.Context) (string, bool) {
	h, ok := ctx.Value(historyKey{}).(*history)
	if !ok {
		return "", false
	}
	var b strings.Builder
	for _, m := range h.messages()[1+len(h.examples):] {
		b.WriteString(string(m.Role) + ": " + m.Content + m.Calls + "\n")
	}
	return suffix(b.String(), maxContext), true
}

func (h *history) resultsRoom() int { return min(h.resultsBudget, h.limit()/2) }

func (h *history) render(e *exchange) (observed string) {
	var lines []string
	if len(e.results) > 0 {
		lines = append(lines, "LAST_RESULTS:", renderResults(e.results, h.resultsRoom()), "")
	}
	closing := append(slices.Clip(e.notes), e.request)
	if e.turn > 0 {
		closing[len(e.notes)] = h.counter(e.turn)
	}
	if len(e.calls) > 0 {
		e.messages = h.nativeMessages(e, strings.Join(closing, "\n"))
	} else {
		e.messages = []event.Message{
			{Role: event.Assistant, Content: cmp.Or(e.said, "...")}, // some servers refuse an empty message
			{Role: event.User, Content: strings.Join(slices.Concat(lines, closing), "\n")},
		}
	}
	e.size = 0
	for _, m := range e.messages {
		e.size += length(m.Content) + length(m.Calls)
	}
	return strings.Join(append(lines, e.notes...), "\n")
}

// size counts what could be dropped.
func (h *history) size() int {
	size := 0
	if h.current != "" {
		size = length(h.opening) - length(h.current)
	}
	for _, e := range h.exchanges {
		size += e.size
	}
	return size
}

func (h *history) fit() {
	if limit := h.limit(); h.size() > limit {
		h.trim(limit / 2) // well under, since every trim costs the cache
	}
}

// trim makes the history fit target. In a chat, earlier messages go before the work on this one.
func (h *history) trim(target int) {
	if h.current != "" {
		recent := 0
		for recent < len(h.exchanges) && h.exchanges[len(h.exchanges)-1-recent].request == "" {
			recent++
		}
		h.trimAllBut(recent, target)
	}
	h.trimAllBut(1, target)
}

// trimAllBut drops results and then whole exchanges, oldest first, and leaves the last few alone.
func (h *history) trimAllBut(few, target int) {
	size := h.size()
	for i := 0; i < len(h.exchanges)-max(few, 1) && size > target; i++ {
		e := &h.exchanges[i]
		if size -= e.size; e.request == "" {
			e.said = abridge(e.said, stubLength)
		}
		if len(e.results) > 0 || slices.ContainsFunc(e.notes, func(note string) bool { return len(note) > previewLength }) {
			e.calls, e.results, e.notes = nil, nil, []string{droppedResults}
		}
		h.render(e)
		size += e.size
	}
	for size > target && len(h.exchanges) > few {
		first := h.exchanges[0]
		if h.exchanges, size = h.exchanges[1:], size-first.size; first.request != "" {
			size += length(first.request) - length(h.opening)
			h.opening, h.forgot = first.request, true
		}
	}
}

// shrink answers a server's word that the prompt is too long, and reports
// whether there was anything to take out.
func (h *history) shrink() bool {
	before := h.size()
	switch {
	case len(h.exchanges) == 0:
	case len(h.exchanges) == 1 && h.exchanges[0].request == "":
		last := &h.exchanges[0]
		h.resultsBudget = max(min(h.resultsBudget, last.size-length(last.said))/2, minResultsBudget)
		last.said = abridge(last.said, h.resultsBudget)
		h.render(last)
	default:
		h.budget = max(before*3/4, 4*minResultsBudget)
		h.trim(before / 2)
	}
	return h.size() < before
}
