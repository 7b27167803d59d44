// Package web provides the tools that search the web and read its pages.
package web

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/netguard"
	"github.com/errand/errand/tool"
)

const (
	defaultMaxBytes = 5 << 20
	userAgent       = "Mozilla/5.0 (compatible; errand)"
)

// Options are the host's rules for the web tools. Every field may be left empty.
type Options struct {
	Config config.Web
	// Getenv looks up the variable that holds Tavily's key.
	Getenv func(name string) string
	// Secrets learns that key. No URL or query that holds one of them is sent.
	Secrets *event.Secrets
	// Transport, if set, carries every request, and takes the place of the address rule.
	Transport http.RoundTripper
}

// Web holds the web tools' connections. It is safe for concurrent use.
type Web struct {
	config    config.Web // with its defaults filled in
	secrets   *event.Secrets
	tavilyKey string
	pages     *http.Client // for addresses that a model chose
	services  *http.Client // for addresses that the operator chose
}

// New returns the web tools' shared state. It makes no request.
func New(o Options) (*Web, error) {
	guarded, err := netguard.NewTransport(o.Config.Hosts)
	if err != nil {
		return nil, fmt.Errorf("web.hosts: %w", err)
	}
	c := o.Config
	c.MaxBytes = cmp.Or(c.MaxBytes, defaultMaxBytes)
	c.DuckDuckGoURL = cmp.Or(c.DuckDuckGoURL, "https://html.duckduckgo.com/html/")
	c.TavilyURL = cmp.Or(c.TavilyURL, "https://api.tavily.com")
	c.TavilyKeyEnv = cmp.Or(c.TavilyKeyEnv, "TAVILY_API_KEY")
	w := &Web{config: c, secrets: cmp.Or(o.Secrets, &event.Secrets{})}
	if o.Getenv != nil {
		w.tavilyKey = strings.TrimSpace(o.Getenv(c.TavilyKeyEnv))
		w.secrets.Add(w.tavilyKey)
	}
	if u, err := url.Parse(c.SearXNGURL); err == nil {
		password, _ := u.User.Password()
		w.secrets.Add(password)
	}
	w.pages = &http.Client{Transport: guarded, CheckRedirect: checkRedirect}
	w.services = &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 90 * time.Second},
		// A redirect would take the key elsewhere, and "!bang" queries let a model choose where.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if o.Transport != nil {
		w.pages.Transport, w.services.Transport = o.Transport, o.Transport
	}
	return w, nil
}

// Tools returns search, tavily-search and fetch-url.
func (w *Web) Tools() []*tool.Tool {
	engine := w.duckDuckGo
	if w.config.SearXNGURL != "" {
		engine = w.searXNG
	}
	timeout := time.Duration(w.config.TimeoutSeconds) * time.Second
	query := []tool.Param{{Name: "query", Type: tool.String}, {Name: "count", Type: tool.Integer, Optional: true}}
	return []*tool.Tool{{
		Name:        "search",
		Description: "Search the web and return results with title, url and snippet.",
		Params:      query, Effect: tool.Read, Timeout: timeout, Run: w.search(engine),
	}, {
		Name:        "tavily-search",
		Description: "Search the web with Tavily and return results with title, url and snippet.",
		Params:      query, Effect: tool.Read, Timeout: timeout, Run: w.search(w.tavily),
	}, {
		Name:        "fetch-url",
		Description: "Return the text of a web page.",
		Params:      []tool.Param{{Name: "url", Type: tool.String}, {Name: "links", Type: tool.Boolean, Optional: true}},
		Effect:      tool.Read, Timeout: timeout, Run: w.fetch,
	}}
}

// Close closes the connections that are kept for reuse.
func (w *Web) Close() {
	w.pages.CloseIdleConnections()
	w.services.CloseIdleConnections()
}

// holdsSecret also looks under percent-encoding, which a program may well have applied.
func (w *Web) holdsSecret(text string) bool {
	for _, form := range []string{text, unescape(text), unescape(unescape(text))} {
		if w.secrets.Redact(form) != form {
			return true
		}
	}
	return false
}

// unescape decodes each valid %XX. The library's functions give up at the first stray percent sign.
func unescape(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+3 <= len(text) {
			if decoded, err := url.PathUnescape(text[i : i+3]); err == nil {
				out.WriteString(decoded)
				i += 2
				continue
			}
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// read returns a response's body. The limit counts decompressed bytes, which is what stops a bomb.
func (w *Web) read(resp *http.Response) ([]byte, error) {
	// net/http has undone gzip. Other words are found in this header on plain bodies, such as "utf-8".
	if coding := resp.Header.Get("Content-Encoding"); slices.Contains([]string{"br", "zstd", "deflate", "compress"}, coding) {
		return nil, fmt.Errorf("the response is compressed with %s, which was not asked for; try another source", coding)
	}
	limit := int64(w.config.MaxBytes)
	if resp.ContentLength <= limit {
		body, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
		if err != nil {
			return nil, fmt.Errorf("the response broke off (%w); try again", err)
		}
		if int64(len(body)) <= limit {
			return body, nil
		}
	}
	return nil, fmt.Errorf("the response is larger than %d bytes; try a smaller page, or raise web.max_bytes", limit)
}

// withoutURL drops the address that net/http puts in its errors, which is long and may hold a password.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// status names a response's status in our words, since the server's own may be anything.
func status(code int) string {
	return strings.TrimSpace(fmt.Sprint(code, " ", http.StatusText(code)))
}

// quote makes a server's text fit for an error message.
func (w *Web) quote(text string) string {
	const most = 200
	runes := []rune(oneLine(w.secrets.Redact(text)))
	if len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return string(runes)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
