package loop

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/errand/errand/event"
	"github.com/errand/errand/interp"
	"github.com/errand/errand/loop/persona"
)

const (
	labelLength   = 100
	errorLength   = 400
	previewLength = 600
	// maxShown is the bytes of a value or of printed output that are looked at.
	// It is far above any budget, so a secret that it cuts in two is never shown.
	maxShown = 1 << 18
)

// A result is what a model is shown of a form or a tool call. It holds no secrets.
type result struct {
	step    int // of the reply, from 0
	label   string
	verb    string
	text    string // at most resultsBudget characters of it
	size    int    // its whole length in characters
	larger  bool   // it is longer still than size
	tail    string // the end of it, if both ends are to be shown
	most    int    // characters to show, if the tool limits them
	preview bool   // the model did not ask to see it, so the start will do
}

// callLabel leaves the parentheses off a tool call, or small models repeat it with its result.
func callLabel(source string) string {
	return strings.TrimSuffix(strings.TrimPrefix(source, "("), ")")
}

func textResult(secrets *event.Secrets, label, verb, text string) result {
	text = secrets.Redact(text)
	return result{
		label: oneLine(secrets.Redact(label), labelLength),
		verb:  verb,
		text:  strings.Clone(prefix(text, resultsBudget)),
		size:  length(text),
	}
}

// endsResult shows at most so many characters, from both ends: a command's verdict comes last.
func endsResult(secrets *event.Secrets, label, verb, text string, most int) result {
	text = secrets.Redact(cmp.Or(text, `""`))
	r := textResult(secrets, label, verb, text)
	r.tail, r.most = strings.Clone(suffix(text, resultsBudget)), most
	return r
}

func errorResult(secrets *event.Secrets, label, message string) result {
	return textResult(secrets, label, "gave an error:", oneLine(secrets.Redact(message), errorLength))
}

func valueResult(secrets *event.Secrets, label string, v interp.Value) result {
	if text, ok := v.Text(); ok {
		return textResult(secrets, label, "returned:", cmp.Or(text, `""`))
	}
	if v == interp.Unspecified {
		return textResult(secrets, label, "succeeded.", "")
	}
	text, whole := v.Write(maxShown)
	r := textResult(secrets, label, "returned:", text)
	r.larger = !whole
	return r
}

// listResult shows a tool's list of texts or flat records one a line, without Scheme's punctuation.
// It is false for any other value.
func listResult(secrets *event.Secrets, label string, v interp.Value) (result, bool) {
	items, ok := v.List()
	if ok && len(items) == 0 {
		return textResult(secrets, label, "returned an empty list: not found.", ""), true
	}
	var b strings.Builder
	for i := 0; ok && i < len(items) && b.Len() < maxShown; i++ {
		line, isText := items[i].Text()
		entries, _ := items[i].Entries()
		for _, entry := range entries {
			key, _ := entry[0].Display(labelLength)
			value, _ := entry[1].Display(maxShown)
			line += ", " + key + ": " + value
		}
		if !isText {
			line = strings.TrimPrefix(line, ", ")
		}
		ok = (isText || items[i].Kind() == interp.KindTable) && line != "" && !strings.Contains(line, "\n")
		b.WriteString(line + "\n")
	}
	if !ok {
		return result{}, false
	}
	verb := fmt.Sprintf("returned %d items:", len(items))
	if len(items) == 1 {
		verb = "returned 1 item:"
	}
	r := textResult(secrets, label, verb, b.String())
	r.larger = b.Len() >= maxShown
	return r, true
}

func (r result) wants() int {
	if r.preview {
		return min(r.size, previewLength)
	}
	return min(r.size, cmp.Or(r.most, r.size))
}

// renderResults shows results in about budget characters. What the short ones
// leave of their equal shares goes to the long ones.
func renderResults(results []result, budget int) string {
	return strings.Join(renderEach(results, budget), "\n")
}

func renderEach(results []result, budget int) []string {
	wants := make([]int, len(results))
	for i, r := range results {
		wants[i] = r.wants()
	}
	slices.Sort(wants)
	share := budget
	for i, want := range wants {
		if share = budget / (len(wants) - i); want > share {
			break
		}
		budget -= want
	}
	lines := make([]string, len(results))
	for i, r := range results {
		lines[i] = r.render(min(share, r.wants()))
	}
	return lines
}

func (r result) render(limit int) string {
	text, gap := prefix(r.text, limit), " "
	if limit < r.size && r.tail != "" {
		text = fmt.Sprintf("%s\n[clipped: %d of %d characters]\n%s", prefix(r.text, limit/2), r.size-limit, r.size, suffix(r.tail, limit-limit/2))
	}
	if strings.Contains(text, "\n") {
		text, gap = strings.TrimSuffix(text, "\n"), "\n"
	}
	if limit < r.size && r.tail == "" {
		over := ""
		if r.larger {
			over = "over "
		}
		text += fmt.Sprintf("%s[clipped: the first %d of %s%d characters]", gap, limit, over, r.size)
	}
	return strings.TrimSuffix(r.label+" "+r.verb+gap+text, " ")
}

// Findings is what a run that gave no answer has to show.
type Findings struct {
	results []result // of the last turn that had any
	said    string   // the last reply, if it had no results
	cutOff  string   // the cure, if the output cap cut the last reply off
}

func (f *Findings) update(said string, results []result, truncated bool, p *persona.Persona) {
	if len(results) > 0 {
		f.results, f.said = results, ""
	} else if said != "" {
		f.said = said
	}
	f.cutOff = ""
	if truncated {
		f.cutOff = fmt.Sprintf("the reply was cut off at max_output_tokens (%d), so raise that in persona '%s'", p.MaxOutputTokens, p.Key)
	}
}

// Empty reports whether the model found and said nothing.
func (f Findings) Empty() bool { return len(f.results) == 0 && f.said == "" && f.cutOff == "" }

// Report describes the findings in about budget characters.
func (f Findings) Report(budget int) string {
	tail := ""
	if f.said != "" {
		room := budget - len("last_results: none; last_reply: ") - length(f.cutOff)
		if len(f.results) > 0 {
			room /= 2
		}
		tail = "; last_reply: " + oneLine(f.said, max(room, labelLength))
	}
	if f.cutOff != "" {
		tail += "; " + f.cutOff
	}
	budget -= len("last_results: ") + length(tail)
	for _, r := range f.results {
		budget -= length(r.render(0)) + len("0000")
	}
	return "last_results: " + cmp.Or(renderResults(f.results, max(budget, labelLength)), "none") + tail
}

// A fingerprint stands for data that need only be recognised again.
type fingerprint uint64

var fingerprintSeed = maphash.MakeSeed()

func fingerprintOf(text string, results []result, others []fingerprint) fingerprint {
	var h maphash.Hash
	h.SetSeed(fingerprintSeed)
	maphash.WriteComparable(&h, text)
	for _, r := range results {
		maphash.WriteComparable(&h, r)
	}
	for _, other := range others {
		maphash.WriteComparable(&h, other)
	}
	return fingerprint(h.Sum64())
}

func length(s string) int { return utf8.RuneCountInString(s) }

// prefix returns the first n characters of s.
func prefix(s string, n int) string {
	for i := range s {
		if n--; n < 0 {
			return s[:i]
		}
	}
	return s
}

// suffix returns the last n characters of s.
func suffix(s string, n int) string {
	start := len(s)
	for ; n > 0 && start > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(s[:start])
		start -= size
	}
	return s[start:]
}

// abridge returns s in at most n characters, and marks a cut.
func abridge(s string, n int) string {
	if len(prefix(s, n)) == len(s) {
		return s
	}
	dots := "..."[:min(n, len("..."))]
	return prefix(s, n-len(dots)) + dots
}
