package web

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// maxColumns bounds what spans can make of a row.
const maxColumns = 100

// A cell is repeated in each row and column that it spans, so that every row can be read alone.
type cell struct {
	text string
	rows int // still to be filled
}

func (r *renderer) table(n *html.Node) {
	// A table that lays out a page, or code with line numbers, would be ruined on one line.
	if attribute(n, "role") == "presentation" || find(n, named("table", "pre", "h1", "h2")) != nil {
		r.children(n)
		return
	}
	for _, caption := range childrenOf(n, "caption") {
		r.node(caption)
	}
	ruled := false
	for _, group := range childrenOf(n, "thead", "tbody", "tfoot") {
		var columns []cell
		for _, row := range childrenOf(group, "tr") {
			if r.full() {
				return
			}
			if columns = r.place(columns, row); r.row(columns) && !ruled {
				r.line(func() { r.word(strings.Repeat("|---", len(columns)) + "|") })
				ruled = true
			}
		}
	}
}

// place puts a row's cells in the columns that no cell above still fills.
func (r *renderer) place(columns []cell, row *html.Node) []cell {
	for i := range columns {
		if columns[i].rows--; columns[i].rows <= 0 {
			columns[i] = cell{}
		}
	}
	for len(columns) > maxColumns && columns[len(columns)-1].rows == 0 {
		columns = columns[:len(columns)-1]
	}
	at, room := 0, r.limit-r.out.Len()
	for _, n := range childrenOf(row, "td", "th") {
		inner := renderer{writer: writer{limit: room}, base: r.base, chrome: true}
		inner.children(n)
		c := cell{strings.ReplaceAll(oneLine(inner.String()), "|", `\|`), max(numberIn(n, "rowspan", 1), 1)}
		for range max(min(numberIn(n, "colspan", 1), maxColumns-at), 1) {
			for at < len(columns) && columns[at].rows > 0 {
				at++
			}
			if at == len(columns) {
				columns = append(columns, cell{})
			}
			if columns[at] = c; at >= maxColumns {
				columns[at].rows = 1
			}
		}
		room -= len(c.text)
	}
	return columns
}

// row writes a row unless it is empty, and reports whether it did.
func (r *renderer) row(columns []cell) bool {
	if !slices.ContainsFunc(columns, func(c cell) bool { return c.text != "" }) {
		return false
	}
	r.line(func() {
		r.word("|")
		for _, c := range columns {
			r.word(" ")
			r.word(c.text)
			r.word(" |")
		}
	})
	return true
}
