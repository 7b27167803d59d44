package interp

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

func addCSV(r *registry) {
	r.add("parse-csv string->csv", 1, variadic, parseCSV)
	r.add("csv->string", 1, variadic, formatCSV)
}

func separatorOption(v Value) rune {
	text, _ := asText(v)
	c, size := utf8.DecodeRuneInString(text)
	if size == 0 || size != len(text) || strings.ContainsRune("\x00\"\r\n\ufffd", c) {
		panic(wrongArgument{-1, v, "one character as the #:separator"})
	}
	return c
}

func parseCSV(t *thread, a args) Value {
	options := t.options("parse-csv", a, 1, "header", "separator", "skip")
	header, given, skip := options[0], options[1], options[2]
	rows := csvRows{t: t, text: strings.TrimPrefix(t.document(a), byteOrderMark)}
	if t.index(rows.text, "\n") < 0 {
		rows.text = strings.ReplaceAll(rows.text, "\r", "\n")
	}
	first, _, _ := strings.Cut(rows.text, "\n")
	if hint, ok := strings.CutPrefix(strings.TrimSuffix(first, "\r"), "sep="); ok && len(hint) == 1 { // Excel's
		rows.separator = separatorOption(String(hint))
		rows.skipLines(1)
	}
	if skip != undefined {
		if !skip.isInt() || skip.n < 0 {
			panic(wrongArgument{-1, skip, "a number of lines to #:skip"})
		}
		rows.skipLines(int(skip.n))
	}
	if given != undefined {
		rows.separator = separatorOption(given)
	} else if rows.separator == 0 {
		rows.separator = guessSeparator(rows.text)
	}
	if header != undefined && header.Truthy() {
		first, _, _ = strings.Cut(rows.text, "\n")
		spaced := strings.Count(first, string(rows.separator)+" ")
		rows.spaced = spaced > 0 && spaced == strings.Count(first, string(rows.separator)) && rows.separator != '\t'
		return rows.tables()
	}
	var list listBuilder
	for row := range rows.all {
		list.add(t, t.pieces(slices.Values(row)))
	}
	return list.end(Nil)
}

type csvRows struct {
	t         *thread
	text      string
	separator rune
	spaced    bool // the header has a space after each separator, as people type it
	skipped   int  // lines before text
	line      int  // of the row last yielded
}

func (c *csvRows) skipLines(n int) {
	for ; n > 0 && c.text != ""; n-- {
		c.t.work(1)
		_, c.text, _ = strings.Cut(c.text, "\n")
		c.skipped++
	}
}

// meteredText keeps a library that reads it within the limits.
type meteredText struct {
	t    *thread
	text *strings.Reader
}

func (m meteredText) Read(p []byte) (int, error) {
	n, err := m.text.Read(p)
	m.t.work(n / 2)
	return n, err
}

func csvReader(text io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.ReuseRecord = separator, -1, true
	return r
}

const maxCSVLine = 1 << 17 // separators, since encoding/csv makes a whole row at once

func (c *csvRows) all(yield func([]string) bool) {
	for line := range c.t.split(c.text, "\n") {
		if len(line) > maxCSVLine && strings.Count(line, string(c.separator)) > maxCSVLine {
			panic(complainf("a line has more than %d fields", maxCSVLine))
		}
	}
	r := csvReader(meteredText{c.t, strings.NewReader(c.text)}, c.separator)
	r.TrimLeadingSpace = c.spaced
	for {
		row, err := r.Read()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			e := failf("malformed CSV at line %d: %v; put the field in quotes and double the quotes in it", c.skipped+fault.StartLine, fault.Err)
			e.class = readError
			panic(e)
		} else if err != nil {
			return
		}
		line, _ := r.FieldPos(0)
		if c.line = c.skipped + line; !yield(row) {
			return
		}
	}
}

// guessSeparator returns the one that splits the first row, and the most rows after it alike.
func guessSeparator(text string) rune {
	best, bestScore, rival := ',', 0, rune(0)
	for _, separator := range ",;\t" {
		r := csvReader(io.LimitReader(strings.NewReader(text), chunkSize), separator)
		score, width := 0, 0
		for range 50 {
			row, err := r.Read()
			if width == 0 {
				width = len(row)
			}
			if err != nil || width < 2 {
				break
			} else if len(row) == width {
				score++
			}
		}
		if score > bestScore {
			best, bestScore, rival = separator, score, 0
		} else if score == bestScore && score > 0 {
			rival = separator
		}
	}
	if rival != 0 {
		panic(complainf("both %q and %q could separate the fields; say which with #:separator", best, rival))
	}
	return best
}

func isBlankField(field string) bool { return strings.TrimSpace(field) == "" }

// tables makes a hash table of each row after the header, passing over empty rows.
func (c *csvRows) tables() Value {
	var list listBuilder
	var names []Value
	for row := range c.all {
		for len(row) > 0 && isBlankField(row[len(row)-1]) && len(row) > len(names) {
			row = row[:len(row)-1]
		}
		switch {
		case !slices.ContainsFunc(row, func(field string) bool { return !isBlankField(field) }):
		case names == nil:
			names = c.header(row)
		case len(row) > len(names):
			panic(complainf("line %d has %d fields but the header has %d; if a title stands above the header, pass over it with #:skip",
				c.line, len(row), len(names)))
		default:
			h := c.t.newTable()
			h.resize(c.t, len(names))
			for i, name := range names {
				field := ""
				if i < len(row) {
					field = row[i]
				}
				h.set(c.t, name, c.t.piece(field))
			}
			list.add(c.t, h.value())
		}
	}
	return list.end(Nil)
}

func (c *csvRows) header(row []string) (names []Value) {
	seen := map[string]bool{}
	for i, field := range row {
		// The first may lack a name: exports put row labels there.
		if field = strings.TrimSpace(field); field == "" && i > 0 {
			panic(complainf("the header on line %d has no name for column %d; if the names are on a later line, #:skip to it", c.line, i+1))
		} else if seen[field] {
			panic(complainf("the header on line %d names two columns %q", c.line, field))
		}
		name := c.t.piece(field)
		name.str().freeze()
		names, seen[field] = append(names, name), true
	}
	return names
}

func formatCSV(t *thread, a args) Value {
	w := csvWriter{textBuilder: textBuilder{t: t}, separator: ','}
	if given := t.options("csv->string", a, 1, "separator")[0]; given != undefined {
		w.separator = separatorOption(given)
	}
	rows := t.elements(a, 0)
	if len(rows) > 0 && t.asObject(rows[0]) != nil && (!rows[0].is(KindPair) || rows[0].pair().car.is(KindPair)) {
		w.objects(a, rows)
		return w.value()
	}
	for _, row := range rows {
		fields, ok := t.asArray(row)
		if !ok {
			panic(a.wrong(0, "a list of rows"))
		}
		w.row(fields)
	}
	return w.value()
}

type csvWriter struct {
	textBuilder
	separator rune
}

// objects writes a header of every key that any row has, then the rows.
func (w *csvWriter) objects(a args, rows []Value) {
	columns := w.t.newTable()
	var names []Value
	for _, row := range rows {
		fields := w.t.asObject(row)
		if fields == nil {
			panic(a.wrong(0, "rows that all have keys, like the first"))
		}
		for key := range fields {
			if _, known := columns.getByName(w.t, key); !known {
				columns.set(w.t, key, fixnum(len(names)))
				names = append(names, key)
			}
		}
	}
	w.row(names)
	cells := make([]Value, len(names))
	for _, row := range rows {
		fill(w.t, cells, null)
		for key, value := range w.t.asObject(row) {
			column, _ := columns.getByName(w.t, key)
			cells[column.n] = value
		}
		w.row(cells)
	}
}

func (w *csvWriter) row(fields []Value) {
	for i, field := range fields {
		if i > 0 {
			w.addChar(w.separator)
		}
		text, isText := asText(field)
		if field == null || field == Unspecified {
			text = ""
		} else if !isText {
			cell := jsonWriter{textBuilder: textBuilder{t: w.t}}
			cell.write(field, 0)
			text = cell.text.String()
		}
		// Quoting every usual separator keeps the text clear to a reader that guesses.
		if strings.ContainsAny(text, "\",;\t\r\n"+byteOrderMark) || strings.ContainsRune(text, w.separator) || text == "" && len(fields) == 1 {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		w.add(text)
	}
	w.add("\n")
}
