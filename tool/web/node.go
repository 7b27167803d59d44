package web

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// These take a nil node for one that has nothing in it, so that look-ups can be chained.

// find returns the first element below n that matches, or nil.
func find(n *html.Node, match func(*html.Node) bool) *html.Node {
	if n != nil {
		for d := range n.Descendants() {
			if d.Type == html.ElementNode && match(d) {
				return d
			}
		}
	}
	return nil
}

func named(tags ...string) func(*html.Node) bool {
	return func(n *html.Node) bool { return n.Type == html.ElementNode && slices.Contains(tags, n.Data) }
}

func withClass(classes ...string) func(*html.Node) bool {
	return func(n *html.Node) bool { return hasClass(n, classes...) }
}

// hasClass reports whether n has any of the classes.
func hasClass(n *html.Node, classes ...string) bool {
	for class := range strings.FieldsSeq(attribute(n, "class")) {
		if slices.Contains(classes, class) {
			return true
		}
	}
	return false
}

func attribute(n *html.Node, name string) string {
	if n != nil {
		for _, a := range n.Attr {
			if a.Key == name {
				return a.Val
			}
		}
	}
	return ""
}

// textOf returns the text below n with its spacing, as a pre element shows it.
func textOf(n *html.Node) string {
	var text []byte
	var walk func(*html.Node)
	walk = func(n *html.Node) {
		for child := range n.ChildNodes() {
			switch {
			case child.Type == html.TextNode:
				text = append(text, child.Data...)
			case child.Type != html.ElementNode, unseen(child), child.Data == "button":
			case child.Data == "br":
				text = append(text, '\n')
			default:
				walk(child)
				// Some highlighters make each line a div, and some manuals set variants of code side by side.
				ends := child.Data == "div" || child.Data == "code" && child.NextSibling != nil && named("code")(child.NextSibling)
				if ends && len(text) > 0 && text[len(text)-1] != '\n' {
					text = append(text, '\n')
				}
			}
		}
	}
	if n != nil {
		walk(n)
	}
	return string(text)
}

// isChallenge recognises the tests for humans that DuckDuckGo, Cloudflare, Anubis and PerimeterX serve.
func isChallenge(n *html.Node) bool {
	switch attribute(n, "id") {
	case "challenge-form", "challenge-error-text", "anubis_challenge", "px-captcha":
		return true
	}
	return strings.HasPrefix(attribute(n, "class"), "anomaly-modal")
}
