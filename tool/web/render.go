package web

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// A renderer writes elements as Markdown. It escapes nothing, since its reader is a model.
type renderer struct {
	writer
	base   *url.URL // of links; nil leaves their addresses out
	chrome bool     // navigation is written too
	items  int      // how many list items are open
}

func (r *renderer) children(n *html.Node) {
	for child := range n.ChildNodes() {
		r.node(child)
	}
}

func (r *renderer) node(n *html.Node) {
	if n.Type == html.TextNode {
		r.prose(n.Data)
	} else if n.Type == html.ElementNode && !r.full() && !unseen(n) && (r.chrome || !isChrome(n)) {
		r.element(n)
	}
}

func (r *renderer) element(n *html.Node) {
	inside := func() { r.children(n) }
	switch n.Data {
	case "h1", "h2", "h3", "h4", "h5", "h6":
		r.block(func() { r.enclose(strings.Repeat("#", int(n.Data[1]-'0'))+" ", "", inside) })
	case "p", "dl", "figure", "details", "section", "article", "aside", "address", "hr":
		r.block(inside)
	case "div", "dt", "tr", "td", "th", "caption", "figcaption", "summary", "header", "footer", "main", "nav",
		"form", "fieldset", "legend", "center":
		r.line(inside)
	case "br":
		r.breaks = min(r.breaks+1, 2)
	case "ul", "ol", "menu":
		r.block(func() { r.list(n) })
	case "li":
		r.item("- ", n)
	case "dd":
		r.line(func() { r.indent("  ", "  ", inside) })
	case "blockquote":
		r.block(func() { r.indent("> ", "> ", inside) })
	case "pre", "textarea":
		r.block(func() { r.code(textOf(n)) })
	case "table":
		r.block(func() { r.table(n) })
	case "code", "kbd", "samp":
		if find(n, named("pre")) != nil {
			inside()
		} else {
			r.enclose("`", "`", inside)
		}
	case "del": // an old price must not pass for the new one
		r.enclose("~~", "~~", inside)
	case "sup": // nor 10^3 for 103
		if strings.ContainsAny(strings.TrimSpace(textOf(n)), " +") {
			r.enclose("^(", ")", inside)
		} else {
			r.enclose("^", "", inside)
		}
	case "a":
		r.link(n)
	case "img":
		if alt := oneLine(attribute(n, "alt")); alt != "" {
			r.word("[image: " + alt + "]")
		}
	case "math":
		if tex := attribute(n, "alttext"); tex != "" {
			r.prose(tex)
		} else {
			inside()
		}
	default:
		inside()
	}
}

func (r *renderer) line(body func()) {
	r.endLine(1)
	body()
	r.endLine(1)
}

// block sets what body writes apart with empty lines, except in a list, which stays tight.
func (r *renderer) block(body func()) {
	gap := 2
	if r.items > 0 {
		gap = 1
	}
	r.endLine(gap)
	body()
	r.endLine(gap)
}

func (r *renderer) list(n *html.Node) {
	number, step := numberIn(n, "start", 1), 1
	if slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "reversed" }) {
		number, step = numberIn(n, "start", len(childrenOf(n, "li"))), -1
	}
	for child := range n.ChildNodes() {
		switch {
		case named("ul", "ol")(child): // a sublist that was put beside its item
			r.items++
			r.indent("  ", "  ", func() { r.node(child) })
			r.items--
		case n.Data == "ol" && named("li")(child) && !unseen(child):
			number = numberIn(child, "value", number)
			r.item(strconv.Itoa(number)+". ", child)
			number += step
		default:
			r.node(child)
		}
	}
}

func (r *renderer) item(bullet string, n *html.Node) {
	r.items++
	r.line(func() { r.indent(bullet, strings.Repeat(" ", len(bullet)), func() { r.children(n) }) })
	r.items--
}

func (r *renderer) code(text string) {
	if text = strings.Trim(text, "\n"); strings.TrimSpace(text) == "" {
		return
	}
	longest, run := 2, 0
	for _, c := range text {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	for line := range strings.SplitSeq(fence+"\n"+text+"\n"+fence, "\n") {
		r.word(line)
		r.endLine(1)
	}
}

func (r *renderer) link(n *html.Node) {
	href := strings.TrimSpace(attribute(n, "href"))
	if strings.HasPrefix(href, "#") {
		// A heading's link to itself is noise.
		if mark := strings.TrimSpace(textOf(n)); mark != "¶" && mark != "#" && mark != "§" {
			r.children(n)
		}
		return
	}
	if r.base != nil && href != "" && find(n, isHeading) == nil {
		if target, err := r.base.Parse(href); err == nil && isWeb(target) {
			target.User = nil
			r.enclose("[", "]("+target.String()+")", func() { r.children(n) })
			return
		}
	}
	r.children(n)
}

// numberIn returns the whole number in an attribute, or fallback.
func numberIn(n *html.Node, name string, fallback int) int {
	if number, err := strconv.Atoi(strings.TrimSpace(attribute(n, name))); err == nil {
		return number
	}
	return fallback
}

// childrenOf returns the visible children of n that have one of the tags.
func childrenOf(n *html.Node, tags ...string) (found []*html.Node) {
	for child := range n.ChildNodes() {
		if named(tags...)(child) && !unseen(child) {
			found = append(found, child)
		}
	}
	return found
}
