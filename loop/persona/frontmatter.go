package persona

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Front matter is read here and not by a YAML library, because Claude Code writes and accepts
// descriptions that are not YAML. Only one-line texts and flat lists are needed from it.

// A field is one top-level entry of front matter.
type field struct {
	name  string
	lines []string // what follows the colon, and the lines that continue it, trimmed
}

var errNoFrontMatter = errors.New("has no front matter")

// splitFrontMatter returns the fields between the opening lines of "---", and the text after them.
func splitFrontMatter(text string) (fields []field, body string, _ error) {
	isFence := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	line, body, _ := strings.Cut(strings.TrimLeft(text, " \t\n"), "\n")
	if !isFence(line) {
		return nil, "", errNoFrontMatter
	}
	for body != "" {
		if line, body, _ = strings.Cut(body, "\n"); isFence(line) {
			return fields, body, nil
		}
		last := len(fields) - 1
		name, value := fieldAt(line, last >= 0 && fields[last].name == "description")
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" || line[0] == '#':
		case name != "":
			fields = append(fields, field{name, []string{value}})
		case last >= 0:
			fields[last].lines = append(fields[last].lines, trimmed)
		default:
			return nil, "", errors.New("has front matter that does not start with a field, such as name: reviewer")
		}
	}
	for i := range fields {
		fields[i].lines = fields[i].lines[:1] // the rest may be the prompt
	}
	return fields, "", errors.New("has no line of --- to end its front matter")
}

// fieldAt returns the field that line starts, if any. Descriptions often run on, unindented, into
// examples with lines such as "Context: …" and "user: …".
func fieldAt(line string, inDescription bool) (name, value string) {
	name, value, ok := strings.Cut(line, ":")
	name = strings.Trim(strings.TrimRight(name, " \t"), `"'`)
	odd := func(r rune) bool { return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if !ok || name == "" || name[0] == '-' || strings.ContainsFunc(name, odd) || strings.HasPrefix(value, "//") ||
		inDescription && (unicode.IsUpper(rune(name[0])) || name == "user" || name == "assistant") {
		return "", ""
	}
	return name, strings.TrimSpace(value)
}

// content returns the lines without a block scalar's header.
func (f field) content() []string {
	if head := uncommented(f.lines[0]); head != "" && (head[0] == '|' || head[0] == '>') && strings.Trim(head[1:], "+-123456789") == "" {
		return f.lines[1:]
	}
	return f.lines
}

// prose returns the value on one line. A # in it starts no comment.
func (f field) prose() string {
	text := unquoted(strings.TrimSpace(strings.Join(f.content(), " ")))
	return oneLine(strings.NewReplacer(`\\n`, " ", `\n`, " ").Replace(text))
}

// word returns a value such as a name or a number.
func (f field) word() string {
	var parts []string
	for _, line := range f.content() {
		parts = append(parts, uncommented(line))
	}
	return oneLine(unquoted(strings.TrimSpace(strings.Join(parts, " "))))
}

// list returns the items of a YAML list or of a text with commas. It is never nil.
func (f field) list() ([]string, error) {
	var parts []string
	for _, line := range f.content() {
		if item, ok := strings.CutPrefix(line, "-"); ok {
			line = "," + item
		}
		parts = append(parts, uncommented(line))
	}
	text := strings.TrimSpace(strings.Join(parts, " "))
	if strings.Count(text, "(") != strings.Count(text, ")") {
		return nil, fmt.Errorf("has unbalanced parentheses in %s", f.name)
	}
	items := []string{}
	for _, item := range splitOutside(text, ',') {
		if item = oneLine(strings.Trim(item, " \t\"'[]")); item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}

// splitOutside splits text at each separator that is not in parentheses.
func splitOutside(text string, separator rune) []string {
	var parts []string
	depth, start := 0, 0
	for i, r := range text {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth = max(depth-1, 0)
		case r == separator && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}

// uncommented drops a comment, but not a # in parentheses, as in Bash(echo #1).
func uncommented(line string) string {
	words := splitOutside(strings.ReplaceAll(line, "\t", " "), ' ')
	if i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "#") }); i >= 0 {
		words = words[:i]
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

func unquoted(text string) string {
	last := len(text) - 1
	switch {
	case last < 1 || text[0] != text[last]:
	case text[0] == '\'':
		return strings.ReplaceAll(text[1:last], "''", "'")
	case text[0] == '"':
		if inner, err := strconv.Unquote(text); err == nil {
			return inner
		}
		return strings.ReplaceAll(text[1:last], `\"`, `"`)
	}
	return text
}

// oneLine also drops control characters, since the text may be a stranger's and reach a terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
