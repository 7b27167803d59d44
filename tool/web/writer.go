package web

import (
	"strings"
	"unicode"
)

// A writer lays out text. Spaces, line ends and marks are held back until a word follows them, so
// that empty elements leave nothing behind.
type writer struct {
	out   strings.Builder
	limit int // nothing more is written past it

	margin  string // starts each line
	bullet  string // starts the next line in place of the margin
	opening string // goes directly before the next word
	breaks  int
	space   bool
}

func (w *writer) String() string { return w.out.String() }

func (w *writer) full() bool { return w.out.Len() > w.limit }

// endLine asks for n line ends before the next word.
func (w *writer) endLine(n int) { w.breaks = max(w.breaks, n) }

// word writes text as it is, after whatever was held back.
func (w *writer) word(text string) {
	if w.full() {
		return
	}
	switch {
	case w.out.Len() == 0 || w.breaks > 0:
		if w.out.Len() > 0 {
			w.out.WriteString(strings.Repeat("\n", w.breaks))
		}
		margin := w.bullet + w.margin[min(len(w.bullet), len(w.margin)):]
		if text == "" {
			margin = strings.TrimRight(margin, " ")
		}
		w.out.WriteString(margin)
	case w.space:
		w.out.WriteByte(' ')
	}
	w.out.WriteString(w.opening)
	w.out.WriteString(text)
	w.bullet, w.opening, w.breaks, w.space = "", "", 0, false
}

// prose writes text with each run of white space as one space.
func (w *writer) prose(text string) {
	for text != "" {
		rest := strings.TrimLeftFunc(text, unicode.IsSpace)
		w.space = w.space || len(rest) < len(text)
		end := strings.IndexFunc(rest, unicode.IsSpace)
		if end < 0 {
			end = len(rest)
		}
		if end > 0 {
			w.word(rest[:end])
		}
		text = rest[end:]
	}
}

// enclose puts marks around what body writes, if it writes anything.
func (w *writer) enclose(opening, closing string, body func()) {
	before, held := w.out.Len(), w.opening
	w.opening += opening
	body()
	if w.out.Len() == before {
		w.opening = held
	} else if !w.full() {
		w.out.WriteString(closing)
	}
}

// indent gives the lines that body writes a wider margin, and the first of them a bullet instead.
func (w *writer) indent(bullet, margin string, body func()) {
	before, outer, held := w.out.Len(), w.margin, w.bullet
	w.bullet = held + outer[min(len(held), len(outer)):] + bullet
	w.margin += margin
	body()
	if w.margin = outer; w.out.Len() == before {
		w.bullet = held
	}
}
