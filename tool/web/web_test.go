package web_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/web"
)

const key = "tvly-0123456789/abcdef"

// A site is a server on loopback that stands in for every service, and is the one host that is open.
type site struct {
	t       *testing.T
	url     string
	config  config.Web
	secrets event.Secrets
}

func serve(t *testing.T, handler http.HandlerFunc) *site {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &site{t: t, url: server.URL, config: config.Web{
		Hosts: []string{server.Listener.Addr().String()}, DuckDuckGoURL: server.URL, TavilyURL: server.URL,
	}}
}

// unreachable returns a site that fails the test if anything reaches it.
func unreachable(t *testing.T) *site {
	return serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was requested", r.URL) })
}

// answer returns a handler with one response. Headers are names and values in turn.
func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body)) // the client may have left
	}
}

func (s *site) call(name string, args ...any) (any, error) {
	s.t.Helper()
	w, err := web.New(web.Options{Config: s.config, Secrets: &s.secrets, Getenv: func(name string) string {
		return map[string]string{"TAVILY_API_KEY": key + "\r"}[name]
	}})
	if err != nil {
		s.t.Fatal(err)
	}
	defer w.Close()
	funnel, err := tool.NewFunnel(nil, w.Tools()...)
	if err != nil {
		s.t.Fatal(err)
	}
	return funnel.Call(tool.WithScope(s.t.Context(), tool.Scope{Grant: tool.GrantAll()}), name, args, nil)
}

func (s *site) fails(want, name string, args ...any) {
	s.t.Helper()
	got, err := s.call(name, args...)
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), key) {
		s.t.Errorf("%s gave %.200v, %v; want an error with %q", name, got, err, want)
	}
}

func TestSecretsAreNotSent(t *testing.T) {
	s := unreachable(t)
	s.fails("holds a secret", "search", "what is "+key)
	s.fails("holds a secret", "tavily-search", "what is "+key)
	for _, form := range []string{key, "tvly-0123456789%2Fabcdef", "%74vly-0123456789%252fabcdef&stray=%"} {
		s.fails("holds a secret", "fetch-url", s.url+"/?k="+form)
	}
}

func TestMalformedHosts(t *testing.T) {
	if _, err := web.New(web.Options{Config: config.Web{Hosts: []string{"*"}}}); err == nil || !strings.HasPrefix(err.Error(), "web.hosts") {
		t.Errorf("got %v", err)
	}
}

type stub func(*http.Request) *http.Response

func (s stub) RoundTrip(r *http.Request) (*http.Response, error) { return s(r), nil }

func TestTransportCarriesEveryRequest(t *testing.T) {
	s, carried := unreachable(t), 0
	w, err := web.New(web.Options{Config: s.config, Transport: stub(func(*http.Request) *http.Response {
		carried++
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`<p class="no-results">None`))}
	}), Getenv: func(string) string { return key }})
	if err != nil {
		t.Fatal(err)
	}
	for _, offered := range w.Tools() {
		if _, err := offered.Run(t.Context(), tool.Args{"query": "tea", "url": s.url}); err != nil && offered.Name != "tavily-search" {
			t.Error(err)
		}
	}
	if carried != 3 {
		t.Errorf("%d requests were carried, want 3", carried)
	}
}
