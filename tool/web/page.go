package web

import (
	"context"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

const (
	maxTags      = 500_000
	maxBaseBytes = 2000 // of the address that every relative link repeats
	// A test for humans is a few sentences. A longer page that has its marks is about such tests.
	maxChallengeBytes = 1500
)

var errComplex = errors.New("the page is too large or too deeply nested to read; try another source")

// readable returns the content of an HTML page, found at address, as Markdown of at most limit bytes.
func readable(ctx context.Context, source string, address *url.URL, links bool, limit int) (string, error) {
	page, err := parse(ctx, source)
	if err != nil {
		return "", errComplex
	}
	var base *url.URL
	if links {
		if base, err = address.Parse(attribute(find(page, named("base")), "href")); err != nil || len(base.String()) > maxBaseBytes {
			base = address
		}
	}
	var text string
	// A page whose main element is empty, or that is all navigation, is read more widely.
	for _, try := range []struct {
		root   *html.Node
		chrome bool
	}{{mainPart(page), false}, {page, false}, {page, true}} {
		if text != "" || try.root == nil {
			continue
		}
		r := renderer{writer: writer{limit: limit}, base: base, chrome: try.chrome}
		r.children(try.root)
		if r.full() {
			return "", errComplex
		}
		text = r.String()
	}
	switch {
	case len(text) < maxChallengeBytes && find(page, isChallenge) != nil:
		return "", errBlocked
	case text == "":
		return "", errors.New("the page has no text, and may need JavaScript; try another source")
	}
	title := oneLine(textOf(find(page, func(n *html.Node) bool { return n.Data == "title" && n.Namespace == "" })))
	if title != "" && !strings.HasPrefix(text, "# ") {
		text = "# " + title + "\n\n" + text
	}
	return text, nil
}

// parse drops the tags that only style text before it builds the tree. HTML's rules reopen every
// unclosed one in each later paragraph, so a small page could otherwise take gigabytes.
func parse(ctx context.Context, source string) (*html.Node, error) {
	var plain strings.Builder
	tokens := html.NewTokenizer(strings.NewReader(source))
	for tags := 0; tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		switch token.Type {
		case html.TextToken:
			plain.WriteString(html.EscapeString(token.Data))
			continue
		case html.CommentToken, html.DoctypeToken:
			continue
		case html.SelfClosingTagToken:
			tokens.NextIsNotRawText()
		}
		if tags++; tags > maxTags {
			return nil, errComplex
		}
		switch token.Data {
		case "b", "big", "em", "font", "i", "nobr", "small", "strong", "u":
			continue
		case "s", "strike":
			token.Data = "del"
		case "code", "tt":
			token.Data, token.Attr = "code", nil
		case "html", "body": // often hidden until a script has run
			token.Attr = nil
		case "a":
			token.Attr = slices.DeleteFunc(token.Attr, func(a html.Attribute) bool {
				return !slices.Contains([]string{"href", "hidden", "aria-hidden", "style"}, a.Key)
			})
			token.Attr = token.Attr[:min(len(token.Attr), 4)]
		case "script", "style", "title", "iframe", "textarea":
			if token.Type == html.SelfClosingTagToken { // XHTML's, which would swallow the page
				continue
			}
		}
		plain.WriteString(token.String())
	}
	if !errors.Is(tokens.Err(), io.EOF) {
		return nil, tokens.Err()
	}
	return html.Parse(interruptible{ctx, strings.NewReader(plain.String())})
}

// An interruptible reader ends with its context, since some malformed pages take minutes to parse.
type interruptible struct {
	ctx    context.Context
	source io.Reader
}

func (r interruptible) Read(buffer []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.source.Read(buffer[:min(len(buffer), 4096)])
}

// mainPart returns the element that the page marks as its content, if it marks just one.
func mainPart(page *html.Node) (part *html.Node) {
	for n := range page.Descendants() {
		if isMain(n) && !unseen(n) && !within(n, isMain) {
			if part != nil {
				return nil
			}
			part = n
		}
	}
	return part
}

func isMain(n *html.Node) bool { return named("main")(n) || attribute(n, "role") == "main" }

func within(n *html.Node, match func(*html.Node) bool) bool {
	for parent := range n.Ancestors() {
		if match(parent) {
			return true
		}
	}
	return false
}

// unseen reports whether a reader of the page would not read the element.
func unseen(n *html.Node) bool {
	switch n.Data {
	case "head", "title", "script", "style", "template", "noscript", "noframes", "noembed", "svg", "canvas",
		"iframe", "object", "audio", "video", "select", "datalist", "annotation", "annotation-xml", "rp":
		return true
	}
	// What a tab or an accordion hides is one click away, and often the answer.
	if attribute(n, "role") == "tabpanel" {
		return false
	}
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		switch a.Key {
		case "hidden":
			return a.Val != "until-found"
		case "aria-hidden":
			return a.Val == "true"
		case "style":
			return strings.Contains(strings.ReplaceAll(a.Val, " ", ""), "display:none")
		}
		return false
	})
}

// isChrome reports whether the element belongs to the site and not to this page.
func isChrome(n *html.Node) bool {
	switch attribute(n, "role") {
	case "navigation", "banner", "contentinfo", "search", "dialog":
		return true
	}
	switch n.Data {
	case "nav", "dialog":
		return true
	case "button": // but for an accordion's, which is its heading
		return attribute(n, "aria-expanded") == "" && (!isHeading(n.Parent) || oneLine(textOf(n.Parent)) != "")
	case "header", "footer":
		return !within(n, named("article", "main", "section", "blockquote", "figure")) && !within(n, isMain) && find(n, named("h1")) == nil
	}
	return false
}

func isHeading(n *html.Node) bool { return named("h1", "h2", "h3", "h4", "h5", "h6")(n) }
