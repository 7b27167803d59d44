package reply

import (
	"fmt"
	"slices"
	"strings"
)

// Kind says what a Form is.
type Kind int

// The kinds of Form.
const (
	List    Kind = iota // Text is the opener: "(", "#(" or "#u8("
	String              // Text is the decoded content
	Word                // a symbol or bare word
	Literal             // a number, boolean, character, keyword or dot, as written
	Quoted              // Text is a prefix such as ' or ,@ and Items holds one form
)

// A Form is one s-expression as a model wrote it.
type Form struct {
	Kind  Kind
	Text  string
	Items []Form

	glued bool // no space parts it from the item before, which is how stray quotes show
}

func list(items ...Form) Form { return Form{Kind: List, Text: "(", Items: items} }
func word(name string) Form   { return Form{Kind: Word, Text: name} }
func text(s string) Form      { return Form{Kind: String, Text: s} }

// Head returns the word that opens a parenthesised form, or "".
func (f Form) Head() string {
	if f.Kind == List && f.Text == "(" && len(f.Items) > 0 && f.Items[0].Kind == Word {
		return f.Items[0].Text
	}
	return ""
}

// IsData reports whether f is quoted or a vector, so that nothing in it runs.
func (f Form) IsData() bool {
	return f.Kind == Quoted && f.Text == "'" || f.Kind == List && f.Text != "(" || f.Head() == "quote"
}

// Mentions reports whether a word of f, outside quoted data, satisfies match.
func (f Form) Mentions(match func(word string) bool) bool {
	if f.Kind == Word {
		return match(f.Text)
	}
	return !f.IsData() && slices.ContainsFunc(f.Items, func(item Form) bool { return item.Mentions(match) })
}

// Defines returns the name that a definition binds or assigns, or "".
func (f Form) Defines() string {
	if head := f.Head(); head != "define" && head != "define-syntax" && head != "set!" || len(f.Items) < 2 {
		return ""
	}
	if f.Items[1].Kind == Word {
		return f.Items[1].Text
	}
	return f.Items[1].Head()
}

// String returns f as standard Scheme on one line.
func (f Form) String() string {
	var b strings.Builder
	f.write(&b)
	return b.String()
}

func (f Form) write(b *strings.Builder) {
	if f.Kind == String {
		writeString(b, f.Text)
		return
	}
	b.WriteString(f.Text)
	for i, item := range f.Items {
		if i > 0 {
			b.WriteByte(' ')
		}
		item.write(b)
	}
	if f.Kind == List {
		b.WriteByte(')')
	}
}

func writeString(b *strings.Builder, s string) {
	b.WriteByte('"')
	for _, r := range s {
		switch i := strings.IndexRune(escaped, r); {
		case i >= 0:
			b.WriteByte('\\')
			b.WriteByte(escapeLetters[i])
		case r < ' ':
			fmt.Fprintf(b, `\x%x;`, r)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
}
