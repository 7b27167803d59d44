package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/errand/errand/tool"
)

const (
	defaultCount = 5
	maxCount     = 20
	maxQuery     = 400 // Tavily's limit, and below DuckDuckGo's
)

// A Result is a page that a search found.
type Result struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"snippet"`
}

// An engine returns no results only if the service said that there are none. It may return more than count.
type engine func(ctx context.Context, query string, count int) ([]Result, error)

func (w *Web) search(ask engine) func(context.Context, tool.Args) (any, error) {
	return func(ctx context.Context, args tool.Args) (any, error) {
		query, count := strings.TrimSpace(args.String("query")), args.Int("count", defaultCount)
		switch {
		case query == "":
			return nil, errors.New("the query is empty; give some words to search for")
		case utf8.RuneCountInString(query) > maxQuery:
			return nil, fmt.Errorf("the query is longer than %d characters; use a few keywords", maxQuery)
		case w.holdsSecret(query):
			return nil, errors.New("the query holds a secret, so it was not sent; leave the secret out")
		case count < 1:
			return nil, errors.New("count must be at least 1")
		}
		most := int(min(count, maxCount))
		found, err := ask(ctx, query, most)
		if err != nil {
			return nil, err
		}
		return append([]Result{}, found[:min(most, len(found))]...), nil
	}
}

// ask sends a request to a search service, and returns the status and the body.
func (w *Web) ask(service string, req *http.Request) (int, []byte, error) {
	req.Header.Set("User-Agent", userAgent)
	resp, err := w.services.Do(req)
	if err != nil {
		return 0, nil, fmt.Errorf("cannot reach %s (%w); check the network and the address under [web]", service, withoutURL(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 == 3 {
		return 0, nil, fmt.Errorf("%s answered with a redirect, which is not followed; leave any !bang out of the query, or correct the address under [web]", service)
	}
	body, err := w.read(resp)
	return resp.StatusCode, body, err
}

// searchURL accepts a service's address with or without the /search that both JSON services use.
func searchURL(base string) (*url.URL, error) {
	u, err := url.Parse(base)
	if err != nil {
		return nil, fmt.Errorf("the service's address under [web] is malformed: %w", withoutURL(err))
	}
	u.Path, u.RawPath = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/search")+"/search", ""
	return u, nil
}

// listed reads the results in Tavily's or SearXNG's answer, which have the same shape.
func listed(body []byte) (results []Result, ok bool) {
	var answer struct {
		Results []struct{ Title, URL, Content string }
	}
	if json.Unmarshal(body, &answer) != nil || answer.Results == nil {
		return nil, false
	}
	for _, r := range answer.Results {
		if r.URL != "" {
			results = append(results, Result{Title: oneLine(r.Title), URL: r.URL, Snippet: oneLine(r.Content)})
		}
	}
	return results, len(results) > 0 || len(answer.Results) == 0
}

func (w *Web) searXNG(ctx context.Context, query string, _ int) ([]Result, error) {
	u, err := searchURL(w.config.SearXNGURL)
	if err != nil {
		return nil, err
	}
	values := u.Query()
	values.Set("q", query)
	values.Set("format", "json")
	u.RawQuery = values.Encode()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	code, body, err := w.ask("SearXNG", req)
	switch {
	case err != nil:
		return nil, err
	case code == http.StatusForbidden:
		return nil, errors.New("SearXNG answered 403 Forbidden; add json to search.formats in its settings.yml")
	case code == http.StatusTooManyRequests:
		return nil, errors.New("SearXNG's limiter refused the search; wait, or put this machine on its pass list")
	case code != http.StatusOK:
		return nil, fmt.Errorf("SearXNG answered %s; check the server and web.searxng_url", status(code))
	}
	results, ok := listed(body)
	if !ok {
		return nil, errors.New("SearXNG's answer is not a list of results; check web.searxng_url")
	}
	var health struct {
		Unresponsive []json.RawMessage `json:"unresponsive_engines"`
	}
	if len(results) == 0 && json.Unmarshal(body, &health) == nil && len(health.Unresponsive) > 0 {
		return nil, fmt.Errorf("SearXNG found nothing because its engines failed (%s); try again later",
			w.quote(fmt.Sprintf("%s", health.Unresponsive)))
	}
	return results, nil
}

func (w *Web) tavily(ctx context.Context, query string, count int) ([]Result, error) {
	if w.tavilyKey == "" {
		return nil, fmt.Errorf("%s is not set; set it to a Tavily key, or use search", w.config.TavilyKeyEnv)
	}
	u, err := searchURL(w.config.TavilyURL)
	if err != nil {
		return nil, err
	}
	question, err := json.Marshal(struct {
		Query      string `json:"query"`
		MaxResults int    `json:"max_results"`
	}{query, count})
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), bytes.NewReader(question))
	if err != nil {
		return nil, withoutURL(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+w.tavilyKey)
	code, body, err := w.ask("Tavily", req)
	if err != nil {
		return nil, err
	}
	if results, ok := listed(body); ok && code == http.StatusOK {
		return results, nil
	}
	return nil, w.tavilyFailure(code, body)
}

func (w *Web) tavilyFailure(code int, body []byte) error {
	cause, cure := status(code), "try again later"
	var failure struct{ Detail struct{ Error string } }
	if json.Unmarshal(body, &failure) == nil && failure.Detail.Error != "" {
		cause += " (" + w.quote(failure.Detail.Error) + ")"
	}
	switch code {
	case http.StatusOK, http.StatusNotFound:
		cure = "that is not a list of results, so check web.tavily_url"
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		cure = "reword the query"
	case http.StatusUnauthorized, http.StatusForbidden:
		cure = "check the key in " + w.config.TavilyKeyEnv
	case 432, 433: // the plan's limit, and that of paying as you go
		cure = "the quota is used up, so raise it or use search"
	}
	return fmt.Errorf("Tavily answered %s; %s", cause, cure) //nolint:staticcheck // a proper name
}
