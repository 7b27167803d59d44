package web_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/errand/errand/tool/web"
)

var found = []web.Result{
	{Title: "Tea & toast", URL: "https://a.example/?x=1&y=%20", Snippet: "All about tea."},
	{Title: "Kettles", URL: "https://b.example/"},
}

const foundJSON = `{"results": [
	{"title": "Tea & toast", "url": "https://a.example/?x=1&y=%20", "content": "All about\n tea.", "score": 0.9},
	{"title": "Kettles", "url": "https://b.example/", "content": null}], "unresponsive_engines": [["one", "timeout"]]}`

func (s *site) finds(want []web.Result, name string, args ...any) {
	s.t.Helper()
	got, err := s.call(name, args...)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		s.t.Errorf("%v\n%s", err, diff)
	}
}

func TestDuckDuckGo(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.PostFormValue("q") != "tea & thé" {
			t.Errorf("the form is %v", r.PostForm)
		}
		answer(http.StatusOK, `<div id="links">
			<div class="result result--ad web-result"><h2><a href="https://ad.example/">Buy</a></h2></div>
			<div class="web-result"><h2><a href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fduckduckgo.com%2Fy.js%3Fad%3D1">Buy</a></h2></div>
			<div class="result web-result "><h2>
			  <a href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.example%2F%3Fx%3D1%26y%3D%2520&amp;rut=1">Tea &amp; toast</a></h2>
			  <a class="result__snippet">All about <b>tea</b>.</a></div>
			<div class="web-result"><h2><a href="https://b.example/">Kettles</a></h2></div></div>`)(w, r)
	})
	s.finds(found, "search", "tea & thé")
	s.finds(found[:1], "search", "tea & thé", int64(1))
}

func TestResultsAboutBlockPagesAreResults(t *testing.T) {
	serve(t, answer(http.StatusOK, `<div class="web-result"><h2><a href="https://a.example/">anomaly-modal challenge-form</a></h2></div>`)).
		finds([]web.Result{{Title: "anomaly-modal challenge-form", URL: "https://a.example/"}}, "search", "anomaly-modal")
}

func TestSearXNG(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.String() != "/searx/search?format=json&q=tea+%26+toast" {
			t.Errorf("the request is for %s", r.URL)
		}
		answer(http.StatusOK, foundJSON)(w, r)
	})
	s.config.Hosts = nil // the operator's own address needs no opening, and gives fetch-url none
	for _, path := range []string{"/searx", "/searx/", "/searx/search"} {
		s.config.SearXNGURL = s.url + path
		s.finds(found, "search", "tea & toast")
	}
	s.fails("not a public address", "fetch-url", s.url)
}

func TestTavily(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path != "/search" || r.Header.Get("Authorization") != "Bearer "+key || string(body) != `{"query":"tea","max_results":20}` {
			t.Errorf("the request is %s %v %s", r.URL, r.Header, body)
		}
		answer(http.StatusOK, foundJSON)(w, r)
	})
	s.finds(found, "tavily-search", "tea", int64(100))
	s.config.TavilyKeyEnv = "OTHER_KEY"
	s.fails("OTHER_KEY is not set", "tavily-search", "tea")
}

func TestOnlyAStatedAbsenceIsEmpty(t *testing.T) {
	elsewhere := unreachable(t).url
	for _, test := range []struct {
		service    string
		status     int
		body, want string // without an error to want, the result is empty
	}{
		{"duckduckgo", 200, `<div class="result web-result result--no-result"><span class="no-results">None</span></div>`, ""},
		{"duckduckgo", 200, `<div class="anomaly-modal__title">Prove it</div>`, "blocked"},
		{"duckduckgo", 200, `<form id="challenge-form"></form>`, "blocked"},
		{"duckduckgo", 202, ``, "blocked"},
		{"duckduckgo", 500, ``, "500 Internal Server Error"},
		{"duckduckgo", 200, `<article><a href="https://a.example/">A new look</a></article>`, "not recognised"},
		{"duckduckgo", 200, `<div class="web-result"><h3><a href="https://a.example/">A new look</a></h3></div>`, "not recognised"},
		{"duckduckgo", 303, ``, "!bang"},
		{"searxng", 200, `{"results": [], "unresponsive_engines": []}`, ""},
		{"searxng", 200, `{"results": [], "unresponsive_engines": [["one", "CAPTCHA"]]}`, "CAPTCHA"},
		{"searxng", 200, `<html>`, "not a list of results"},
		{"searxng", 200, `{"results": [{"link": "https://a.example/"}]}`, "not a list of results"},
		{"searxng", 403, ``, "search.formats"},
		{"searxng", 429, ``, "limiter"},
		{"searxng", 302, ``, "redirect"},
		{"tavily", 200, `{"results": []}`, ""},
		{"tavily", 200, `{}`, "not a list of results"},
		{"tavily", 401, `{"detail": {"error": "bad key ` + key + `"}}`, "(bad key [redacted]); check the key in TAVILY_API_KEY"},
		{"tavily", 432, `{"detail": {"error": "over the plan"}}`, "432 (over the plan); the quota"},
		{"tavily", 433, `{"results": []}`, "quota"},
		{"tavily", 429, `slow down`, "try again later"},
		{"tavily", 307, ``, "redirect"},
	} {
		t.Run(test.service, func(t *testing.T) {
			s, name := serve(t, answer(test.status, test.body, "Location", elsewhere)), "search"
			switch test.service {
			case "searxng":
				s.config.SearXNGURL = s.url
			case "tavily":
				name = "tavily-search"
			}
			if test.want == "" {
				s.finds([]web.Result{}, name, "tea")
			} else {
				s.fails(test.want, name, "tea")
			}
		})
	}
}

func TestWrongQueries(t *testing.T) {
	s := unreachable(t)
	s.fails("empty", "search", " ")
	s.fails("longer than 400", "tavily-search", strings.Repeat("é", 401))
	s.fails("at least 1", "search", "tea", int64(0))
}
