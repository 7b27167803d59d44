package loop

import (
	"cmp"
	"strings"

	"github.com/errand/errand/event"
)

// Budgets, in characters.
const (
	historyBudget    = 40_000
	resultsBudget    = 8000 // of one turn
	minResultsBudget = 250
	stubLength       = 200 // of a reply whose results were dropped
)

// An exchange is a reply and what the model is told about it.
type exchange struct {
	said     string
	results  []result
	notes    []string
	turn     int    // the one that feedback opens
	feedback string // rendered once, so that the prompt's prefix does not change
}

// A history is the prompt. It only grows at its end, so that a server can
// reuse its cache, until it outgrows its budget.
type history struct {
	system        string
	job           Job
	exchanges     []exchange
	budget        int
	resultsBudget int
}

func newHistory(job Job, secrets *event.Secrets) *history {
	job.Goal = secrets.Redact(job.Goal)
	return &history{system: secrets.Redact(systemMessage(job)), job: job, budget: historyBudget, resultsBudget: resultsBudget}
}

func (h *history) messages() []event.Message {
	messages := make([]event.Message, 0, 2+2*len(h.exchanges))
	messages = append(messages,
		event.Message{Role: event.System, Content: h.system},
		event.Message{Role: event.User, Content: counter(1, h.job)})
	for _, e := range h.exchanges {
		messages = append(messages,
			event.Message{Role: event.Assistant, Content: cmp.Or(e.said, "...")}, // some servers refuse an empty message
			event.Message{Role: event.User, Content: e.feedback})
	}
	return messages
}

func (h *history) add(e exchange) {
	e.said = abridge(e.said, historyBudget/2)
	h.render(&e)
	h.exchanges = append(h.exchanges, e)
	if h.size() > h.budget {
		h.trim(h.budget / 2) // well under, since every trim costs the cache
	}
}

func (h *history) render(e *exchange) {
	var lines []string
	if len(e.results) > 0 {
		lines = append(lines, "LAST_RESULTS:", renderResults(e.results, h.resultsBudget), "")
	}
	lines = append(lines, e.notes...)
	e.feedback = strings.Join(append(lines, counter(e.turn, h.job)), "\n")
}

func (h *history) size() int {
	size := 0
	for _, e := range h.exchanges {
		size += length(e.said) + length(e.feedback)
	}
	return size
}

// trim drops old results and then old replies, oldest first, until the
// history fits target. It leaves the last exchange alone.
func (h *history) trim(target int) {
	for i := 0; i < len(h.exchanges)-1 && h.size() > target; i++ {
		e := &h.exchanges[i]
		e.said = abridge(e.said, stubLength)
		if len(e.results) > 0 {
			e.results, e.notes = nil, []string{"These results were dropped to save space."}
			h.render(e)
		}
	}
	for len(h.exchanges) > 1 && h.size() > target {
		h.exchanges = h.exchanges[1:]
	}
}

// shrink answers a server's word that the prompt is too long, and reports
// whether there was anything to take out.
func (h *history) shrink() bool {
	before := h.size()
	switch len(h.exchanges) {
	case 0:
	case 1:
		last := &h.exchanges[0]
		h.resultsBudget = max(min(h.resultsBudget, length(last.feedback))/2, minResultsBudget)
		last.said = abridge(last.said, h.resultsBudget)
		h.render(last)
	default:
		h.budget = before * 3 / 4
		h.trim(before / 2)
	}
	return h.size() < before
}
