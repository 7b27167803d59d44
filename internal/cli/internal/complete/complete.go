// Package complete finds what may follow unfinished Scheme source.
//
// It knows no skill by name. A skill's keywords come from its entry in the manual,
// and a parameter called tools or persona there is completed with those.
package complete

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/cli/internal/screen"
)

// A Host knows the names.
type Host interface {
	Names() []string
	Tools() []string
	Personas() []string
	Doc(name string) (errand.Doc, bool)
}

// A Completer completes source for one host.
type Completer struct {
	Host      Host
	Commands  []string // with their slashes
	Workspace string   // where the paths of tools and skills start
}

// A Completion is what Tab does.
type Completion struct {
	Insert  string   // what all the choices go on with
	Choices []string // in order
	Usage   string   // of the call, if there is no word to complete
}

// Complete looks at the end of source.
func (c Completer) Complete(source string) Completion {
	p := scan(source)
	inner := p.calls[len(p.calls)-1]
	doc, _ := c.Host.Doc(inner.head)
	switch {
	case p.inComment:
		return Completion{}
	case p.inString:
		return c.text(p)
	case p.word == "":
		return Completion{Usage: doc.Usage}
	case p.word[0] == '/' && p.word == strings.TrimSpace(source):
		return among(p.word, c.Commands)
	case p.word[0] == '#':
		var keywords []string
		for _, keyword := range doc.Keywords {
			keywords = append(keywords, "#:"+keyword+" ")
		}
		return among(p.word, keywords)
	}
	return among(p.word, c.Host.Names())
}

// text completes inside a string.
func (c Completer) text(p place) Completion {
	inner := p.calls[len(p.calls)-1]
	if len(p.calls) > 1 && (inner.head == "" || inner.head == "list") {
		inner = p.calls[len(p.calls)-2] // the list as a whole is the argument
	}
	doc, _ := c.Host.Doc(inner.head)
	lastWord := p.word[strings.LastIndexAny(p.word, ", \t\n")+1:]
	switch parameter(inner, doc) {
	case "tools":
		return among(lastWord, c.Host.Tools())
	case "persona":
		return among(p.word, c.Host.Personas())
	}
	root := "."
	if doc.Kind == "tool" || doc.Kind == "skill" {
		root = c.Workspace
	}
	if whole := paths(root, p.word); len(whole.Choices) > 0 {
		return whole
	}
	return paths(root, lastWord) // a goal names files among its words
}

// parameter returns the name of the parameter that the next item of a call is for.
func parameter(c call, doc errand.Doc) string {
	if c.keyword != "" {
		return c.keyword
	}
	var names []string
	words := strings.Fields(doc.Usage)
	for i, word := range words {
		if i == 0 || !strings.Contains(words[i-1], "#:") { // [#:tools names] is one parameter
			names = append(names, strings.Trim(word, "[]()#:"))
		}
	}
	if c.items < len(names) {
		return names[c.items]
	}
	return ""
}

func paths(root, typed string) Completion {
	dir, start := filepath.Split(typed)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(root, dir, ".")
	}
	entries, _ := os.ReadDir(dir) // a folder that cannot be read offers nothing
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		if name[0] == '.' && start == "" || !strings.HasPrefix(name, start) {
			continue
		}
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.IsDir() {
			name += "/"
		}
		names = append(names, strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`).Replace(name))
	}
	return among(start, names)
}

func among(start string, words []string) Completion {
	var choices []string
	for _, word := range words {
		if word = screen.Visible(word); strings.HasPrefix(word, start) {
			choices = append(choices, word)
		}
	}
	if len(choices) == 0 {
		return Completion{}
	}
	slices.Sort(choices)
	shared := choices[0]
	for !strings.HasPrefix(choices[len(choices)-1], shared) {
		_, size := utf8.DecodeLastRuneInString(shared)
		shared = shared[:len(shared)-size]
	}
	return Completion{Insert: strings.TrimPrefix(shared, start), Choices: choices}
}
