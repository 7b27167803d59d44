package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/html"
)

const otherEngines = "use tavily-search, or set web.searxng_url"

// duckDuckGo reads the page that DuckDuckGo serves to browsers without JavaScript. It has no API.
func (w *Web) duckDuckGo(ctx context.Context, query string, _ int) ([]Result, error) {
	form := url.Values{"q": {query}, "b": {""}}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.config.DuckDuckGoURL, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, withoutURL(err)
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("Referer", w.config.DuckDuckGoURL)
	code, body, err := w.ask("DuckDuckGo", req)
	if err != nil {
		return nil, err
	}
	page, err := html.Parse(bytes.NewReader(body))
	switch {
	case code == http.StatusAccepted, code == http.StatusForbidden, code == http.StatusTooManyRequests,
		err == nil && find(page, isChallenge) != nil:
		return nil, errors.New("DuckDuckGo blocked the search as automated; wait a few minutes, " + otherEngines)
	case code != http.StatusOK:
		return nil, fmt.Errorf("DuckDuckGo answered %s; try again later, %s", status(code), otherEngines)
	case err == nil:
		if results := duckResults(page); len(results) > 0 || find(page, withClass("no-results", "result--no-result")) != nil {
			return results, nil
		}
	}
	return nil, errors.New("DuckDuckGo's page has a layout that is not recognised; " + otherEngines)
}

func duckResults(page *html.Node) (results []Result) {
	for n := range page.Descendants() {
		if !hasClass(n, "web-result") || hasClass(n, "result--ad", "result--no-result") {
			continue
		}
		link := find(find(n, named("h2")), named("a"))
		if target, ok := duckTarget(attribute(link, "href")); ok {
			snippet := find(n, withClass("result__snippet"))
			results = append(results, Result{Title: oneLine(textOf(link)), URL: target, Snippet: oneLine(textOf(snippet))})
		}
	}
	return results
}

// duckTarget unwraps a result's link, and rejects an advertisement's.
func duckTarget(href string) (string, bool) {
	u, err := url.Parse(href)
	if err == nil && (u.Host == "" || u.Host == "duckduckgo.com") && u.Query().Has("uddg") {
		href = u.Query().Get("uddg")
	}
	web := strings.HasPrefix(href, "https://") || strings.HasPrefix(href, "http://")
	return href, web && !strings.HasPrefix(href, "https://duckduckgo.com/y.js")
}
