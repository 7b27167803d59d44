// Package screen measures a terminal, and makes text fit and safe to show on one.
package screen

import (
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chzyer/readline"
	"golang.org/x/term"
)

// Size returns the size of a terminal, or the classic one if it states none, as a container's may.
func Size(f *os.File) (columns, rows int) {
	columns, rows, err := term.GetSize(int(f.Fd()))
	if err != nil || columns <= 0 || rows <= 0 {
		return 80, 24
	}
	return columns, rows
}

// Capable reports whether f is a terminal that obeys escape sequences.
func Capable(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// A Colour is the parameter of the sequence that selects it.
type Colour string

// These few leave the shades to the user's theme.
const (
	Bold    Colour = "1"
	Dim     Colour = "2"
	Inverse Colour = "7"
	Red     Colour = "31"
	Green   Colour = "32"
	Cyan    Colour = "36"
)

// A Palette colours text. The zero Palette leaves it plain.
type Palette struct{ on bool }

// PaletteOf returns the palette that f and NO_COLOR allow.
func PaletteOf(f *os.File) Palette { return Palette{Capable(f) && os.Getenv("NO_COLOR") == ""} }

// Paint returns text in a colour.
func (p Palette) Paint(c Colour, text string) string {
	if !p.on {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// Visible writes whatever a terminal would obey as Scheme's escapes. Newlines and tabs stay.
func Visible(text string) string { return Escaped(text, `\x%x;`) }

// Escaped is [Visible] with the format of an escape.
func Escaped(text, format string) string {
	var b strings.Builder
	for len(text) > 0 {
		c, size := utf8.DecodeRuneInString(text)
		switch {
		case c == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, format, text[0])
		case c != '\n' && c != '\t' && unicode.In(c, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&b, format, c)
		default:
			b.WriteRune(c)
		}
		text = text[size:]
	}
	return b.String()
}

// Width returns the number of cells that a line takes.
func Width(line string) int { return readline.Runes{}.WidthAll([]rune(line)) }

// Clip returns as much of text as fills so many rows when long lines wrap, and whether that is all.
func Clip(text string, columns, rows int) (_ string, whole bool) {
	row, column := 1, 0
	for i, c := range text {
		width := readline.Runes{}.Width(c)
		if c == '\t' {
			width = 8 - column%8
		}
		if c == '\n' {
			row, column = row+1, 0
		} else if column += width; column > columns {
			row, column = row+1, width
		}
		if row > rows {
			return text[:i], false
		}
	}
	return text, true
}

// Table lays words out in columns, and says how many did not fit.
func Table(words []string, columns, rows int) string {
	cell := 0
	for _, word := range words {
		cell = max(cell, Width(word)+2)
	}
	across := max(1, columns/cell)
	var b strings.Builder
	for i, word := range words {
		if i == across*rows {
			fmt.Fprintf(&b, "and %d more", len(words)-i)
			break
		}
		if b.WriteString(word); (i+1)%across == 0 || i == len(words)-1 {
			b.WriteByte('\n')
		} else {
			b.WriteString(strings.Repeat(" ", cell-Width(word)))
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}
