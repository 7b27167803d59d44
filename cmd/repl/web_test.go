package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/scripted"
)

const serviceKey = "key-0123456789abcdef"

// evalWithSettings evaluates source under a config file, in a workspace of its own, and returns
// all that the command printed. Variables are given as NAME=VALUE.
func evalWithSettings(t *testing.T, settings, source string, variables ...string) (string, error) {
	t.Helper()
	home := t.TempDir()
	writeFiles(t, home, map[string]string{"config.toml": settings})
	cmd := exec.CommandContext(t.Context(), binary, "--config", filepath.Join(home, "config.toml"), "-e", source)
	cmd.Dir, cmd.Env = t.TempDir(), append([]string{"HOME=" + home, "ERRAND_MODEL=scripted"}, variables...)
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

// serveWeb stands in for the search services and a site, and returns the settings that use it.
func serveWeb(t *testing.T) (server *httptest.Server, settings string) {
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/search":
			fmt.Fprintf(w, `{"results": [{"title": "Tea", "url": "http://%s/tea", "content": "%s"}]}`, r.Host, r.Method)
		case "/tea":
			fmt.Fprint(w, "<html><nav>Home</nav><h1>Tea</h1><ul><li>Steep it. "+serviceKey)
		default:
			t.Errorf("%s was requested", r.URL)
		}
	}))
	t.Cleanup(server.Close)
	return server, fmt.Sprintf("[web]\nsearxng_url = %[1]q\ntavily_url = %[1]q\nduckduckgo_url = %[1]q\n", server.URL)
}

func TestWebTools(t *testing.T) {
	t.Parallel()
	server, closed := serveWeb(t)
	open := closed + fmt.Sprintf("hosts = [%q]\n", server.Listener.Addr())
	for _, test := range []struct {
		settings, source, want string
		fails                  bool
	}{
		{open, `(fetch-url (get (car (search "tea")) "url"))`, "# Tea\n\n- Steep it.", false},
		{closed, `(get (car (tavily-search "tea" #:count 1)) "snippet")`, "POST", false},
		{closed, fmt.Sprintf(`(fetch-url "%s/private")`, server.URL), "to web.hosts", true},
		{open, fmt.Sprintf(`(fetch-url "%s/leak?%s")`, server.URL, serviceKey), "holds a secret", true},
		{closed + `hosts = ["http://wiki.lan"]`, "1", "web.hosts", true},
		{closed + `tavily_key_env = "tvly-0123"`, "1", "never the key itself", true},
		{closed + `max_bytes = -1`, "1", "web.max_bytes is -1", true},
		{"[web]\nsearxng_url = 'searx.lan:8080'", "1", "web.searxng_url must be a whole address", true},
	} {
		got, err := evalWithSettings(t, test.settings, test.source, "TAVILY_API_KEY="+serviceKey)
		if (err != nil) != test.fails || !strings.Contains(got, test.want) {
			t.Errorf("%s gave %v:\n%s\nwant %q", test.source, err, got, test.want)
		}
	}
}

func TestSubagentReadsTheWeb(t *testing.T) {
	t.Parallel()
	server, settings := serveWeb(t)
	endpoint := scripted.Serve(t,
		scripted.Say(`(search "tea")`), scripted.Say(fmt.Sprintf(`(fetch-url "%s/tea")`, server.URL)), scripted.Say(`(emit "Steep it.")`))
	got, err := evalWithSettings(t, settings+fmt.Sprintf("hosts = [%q]\n", server.Listener.Addr()),
		`(delegate "How is tea made?" "search,fetch-url")`, "ERRAND_BASE_URL="+endpoint.URL, "TAVILY_API_KEY="+serviceKey)
	requests := endpoint.Requests()
	if err != nil || len(requests) != 3 {
		t.Fatalf("%d requests, %v: %s", len(requests), err, got)
	}
	checkText(t, "the last prompt", requests[2].Prompt(),
		[]string{"(search query [count])", server.URL + "/tea", "Steep it. [redacted]"}, []string{serviceKey, "Home"})
}
