package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/tool"
)

// A Doc is an entry of the manual.
type Doc struct {
	Name     string
	Kind     string // "syntax", "procedure", "skill", "tool" or "command"
	Usage    string
	Text     string
	Keywords []string // without their #:
}

// A Manual documents every name: builtins, skills, tools, the user's own definitions, and whatever
// is added to it. It is safe for concurrent use.
type Manual struct {
	set *Set

	mu    sync.Mutex
	added []Doc
}

// Add documents names, in place of anything else that is known of them.
func (m *Manual) Add(docs ...Doc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.added = append(m.added, docs...)
}

// Find returns the entry for a name.
func (m *Manual) Find(name string) (Doc, bool) {
	m.mu.Lock()
	added := m.added
	m.mu.Unlock()
	if i := slices.IndexFunc(added, func(d Doc) bool { return d.Name == name }); i >= 0 {
		return added[i], true
	}
	t, _ := m.set.funnel.Lookup(name)
	if k := m.set.Find(name); k != nil && (t == nil || t == k.Tool) {
		return toolDoc(k.Tool, "skill"), true
	}
	if t == nil && !strings.Contains(name, ".") { // a bundled plugin is quick to load, unlike a server
		t, _ = m.set.funnel.Find(context.Background(), name)
	}
	if t != nil {
		return toolDoc(t, "tool"), true
	} else if m.set.funnel.IsFixed(name) {
		return Doc{Name: name, Kind: "tool", Usage: name, Text: "Comes from a server that starts when one of its tools is used or looked up."}, true
	}
	own, ok := m.set.in.Doc(name)
	doc := Doc{Name: name, Kind: "procedure", Usage: own.Usage, Text: own.Text, Keywords: keywordsIn(own.Usage)}
	if own.Syntax {
		doc.Kind, doc.Keywords = "syntax", nil
	}
	return doc, ok
}

// All returns every entry, by name.
func (m *Manual) All() []Doc {
	names := slices.Concat(m.set.Names(), m.set.funnel.Names())
	m.mu.Lock()
	for _, d := range m.added {
		names = append(names, d.Name)
	}
	m.mu.Unlock()
	slices.Sort(names)
	var docs []Doc
	for _, name := range slices.Compact(names) {
		if doc, ok := m.Find(name); ok {
			docs = append(docs, doc)
		}
	}
	return docs
}

func toolDoc(t *tool.Tool, kind string) Doc {
	doc := Doc{Name: t.Name, Kind: kind, Usage: t.Signature(), Text: t.About()}
	for _, p := range t.Params {
		doc.Keywords = append(doc.Keywords, p.Name)
	}
	return doc
}

// keywordsIn reads "#:name value", and the parameters after #:key.
func keywordsIn(usage string) (keywords []string) {
	forms, _ := interp.Read("", usage)
	if len(forms) != 1 {
		return nil
	}
	parts, _ := forms[0].Datum.List()
	keyed := false
	for _, part := range parts {
		if items, _ := part.List(); len(items) > 0 {
			part = items[0]
		}
		name, _ := part.Name()
		switch isKeyword := part.Kind() == interp.KindKeyword; {
		case isKeyword && (name == "key" && !strings.Contains(usage, "[#:key") || name == "optional" || name == "rest"):
			keyed = name == "key"
		case isKeyword || keyed:
			keywords = append(keywords, name)
		}
	}
	return keywords
}

// showing makes a skill that prints what a query of the manual gives. The query takes at most one name or text.
func showing(query func(s *Set, c *interp.Call, subject string) (string, error)) func(*Set, *interp.Call) (interp.Value, error) {
	return func(s *Set, c *interp.Call) (_ interp.Value, err error) {
		var subject, text string
		if len(c.Args) > 0 {
			// A procedure prints as #<procedure name>, so the quote may be forgotten.
			subject, _ = c.Args[0].Display(200)
			if name, ok := strings.CutPrefix(subject, "#<procedure "); ok {
				subject = strings.TrimSuffix(name, ">")
			}
		}
		if c.Wait(func() { text, err = query(s, c, subject) }); err != nil {
			return interp.Unspecified, err
		}
		return c.Apply(s.display, interp.String(text))
	}
}

func (s *Set) help(c *interp.Call, subject string) (string, error) {
	if subject != "" {
		return s.doc(c, subject)
	}
	var b strings.Builder
	all := s.Manual.All()
	for _, kind := range []string{"skill", "tool", "command"} {
		if docs := slices.DeleteFunc(slices.Clone(all), func(d Doc) bool { return d.Kind != kind }); len(docs) > 0 {
			fmt.Fprintf(&b, "%ss\n%s\n", strings.ToUpper(kind[:1])+kind[1:], listing(docs))
		}
	}
	b.WriteString("The rest is R7RS Scheme with SRFI 1 and 69, strings, regular expressions, JSON and CSV.\n")
	return b.String(), nil
}

func (s *Set) doc(c *interp.Call, name string) (string, error) {
	if _, err := s.funnel.Find(c.Context(), name); err != nil {
		return "", fmt.Errorf("doc: %w", err)
	}
	d, ok := s.Manual.Find(name)
	switch {
	case name == "":
		return "", errors.New("doc: give a name, as in (doc 'delegate)")
	case !ok:
		return "", fmt.Errorf("doc: nothing is called %s; search with (apropos %q)", name, name)
	}
	return d.Usage + paragraph(cmp.Or(d.Text, "It has no description. A string that starts a procedure's body gives it one.")), nil
}

// paragraph starts a new line, and indents a text that it wraps between words.
func paragraph(text string) string {
	const width = 80
	var b strings.Builder
	column := width
	for word := range strings.FieldsSeq(text) {
		length := utf8.RuneCountInString(word)
		if column+1+length > width {
			b.WriteString("\n ")
			column = 1
		}
		b.WriteString(" " + word)
		column += 1 + length
	}
	return b.String() + "\n"
}

// apropos lists the entries whose name holds every word, then those whose text does.
func (s *Set) apropos(_ *interp.Call, text string) (string, error) {
	words := strings.Fields(strings.ToLower(text))
	if len(words) == 0 {
		return "", errors.New(`apropos: give a text, as in (apropos "json")`)
	}
	holdsAll := func(text string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(text), word) })
	}
	var byName, byText []Doc
	for _, d := range s.Manual.All() {
		if holdsAll(d.Name) {
			byName = append(byName, d)
		} else if holdsAll(d.Name + " " + d.Text) {
			byText = append(byText, d)
		}
	}
	return cmp.Or(listing(append(byName, byText...)), fmt.Sprintf("Nothing mentions %q.\n", text)), nil
}

// listing gives each entry a line, with the first sentence of its text.
func listing(docs []Doc) string {
	const widest = 24
	width := 0
	for _, d := range docs {
		width = max(width, min(len(d.Name), widest))
	}
	var b strings.Builder
	for _, d := range docs {
		sentence, _, cut := strings.Cut(d.Text, ". ")
		if cut {
			sentence += "."
		}
		b.WriteString(strings.TrimRight(fmt.Sprintf("  %-*s  %s", width, d.Name, sentence), " ") + "\n")
	}
	return b.String()
}
