package web_test

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestContent(t *testing.T) {
	padding := strings.Repeat(" ", 2000)
	for _, test := range []struct{ name, kind, body, want string }{
		{"text", "text/plain", "a  <b>\r\n", "a  <b>\r\n"},
		{"nothing", "text/plain", "", ""},
		{"JSON", "application/json", `{"n": 12345678901234567890}`, `{"n": 12345678901234567890}`},
		{"JSON as HTML", "text/html", `{"a": "<b>x</b>"}`, `{"a": "<b>x</b>"}`},
		{"source", "application/octet-stream", "package é\n", "package é\n"},
		{"SVG", "image/svg+xml", "<svg/>", "<svg/>"},
		{"untyped HTML", "", "<html><p>Hi", "Hi"},
		{"late UTF-8", "text/html", padding + "<p>żółć", "żółć"},
		{"a byte order mark", "application/json", "\xef\xbb\xbf{}", "{}"},
		{"Latin-1", "text/plain; charset=ISO-8859-1", "caf\xe9 \x80", "café €"},
		{"undeclared Latin-1", "text/html", "<p>caf\xe9 au lait", "café au lait"},
		{"Shift JIS", "text/html", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b", "日本"},
		{"UTF-16", "text/plain", "\xff\xfeh\x00\xe9\x00", "hé"},
	} {
		s := serve(t, answer(http.StatusOK, test.body, "Content-Type", test.kind))
		if got, err := s.call("fetch-url", s.url); got != test.want {
			t.Errorf("%s: got %q, %v; want %q", test.name, got, err, test.want)
		}
	}
}

func TestRefusedResponses(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"binary (image/png)":                answer(200, "x", "Content-Type", "image/png"),
		"binary (application/pdf)":          answer(200, "%PDF-1.7\n", "Content-Type", "text/plain"),
		"binary (application/zip)":          answer(200, "PK\x03\x04\x00\x00"),
		"binary (application/octet-stream)": answer(200, strings.Repeat("text ", 200)+"\x00"),
		"compressed with br":                answer(200, "x", "Content-Encoding", "br"),
		"larger than 5242880 bytes":         answer(200, "", "Content-Length", "999999999"),
		"broke off":                         answer(200, "half", "Content-Length", "8"),
		"404 Not Found":                     answer(404, "<p>Sorry"),
		"429 Too Many Requests; try again":  answer(429, ""),
		"test for humans":                   answer(200, `<html><p>One moment<form id="challenge-form"></form>`),
		"instead of the page":               answer(403, "", "Cf-Mitigated", "challenge"),
		"may need JavaScript":               answer(200, `<html><title>App</title><div id="root"></div><script>go()</script>`),
		"too deeply nested":                 answer(200, strings.Repeat("<div>", 100_000)),
		"redirects more than 10 times":      answer(302, "", "Location", "/"),
		"not http:// or https://":           answer(302, "", "Location", "file:///notes.txt"),
	} {
		s := serve(t, handler)
		s.fails(want, "fetch-url", s.url)
	}
}

func TestDecompressionBomb(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed, text := gzip.NewWriter(w), []byte(strings.Repeat("a", 1<<16))
		for err := error(nil); err == nil; err = packed.Flush() { // without end
			_, _ = packed.Write(text) // Flush reports it
		}
	})
	s.config.MaxBytes = 1 << 18
	s.fails("raise web.max_bytes", "fetch-url", s.url)
}

func TestAddressRule(t *testing.T) {
	closed := unreachable(t)
	cure := fmt.Sprintf("127.0.0.1 is not a public address; to allow it, add %q to web.hosts", closed.config.Hosts[0])
	open := serve(t, answer(http.StatusFound, "", "Location", closed.url))
	open.fails(cure, "fetch-url", closed.url)
	open.fails(cure, "fetch-url", open.url)
	for _, address := range []string{"file:///notes.txt", "ftp" + strings.TrimPrefix(closed.url, "http"), "notes.txt", "http://", ""} {
		open.fails("only whole http:// and https://", "fetch-url", address)
	}
}

func TestLinksFollowARedirect(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			http.Redirect(w, r, "/docs/?"+r.URL.RawQuery, http.StatusFound)
			return
		}
		fmt.Fprintf(w, `<p>%s%s: <a href="next"> Next </a> <a href="javascript:x()">run</a><a href="/none"></a>`, r.FormValue("q"), r.Referer())
	})
	if got, err := s.call("fetch-url", s.url+"/?q=thé vert", true); got != "thé vert: [Next]("+s.url+"/docs/next) run" {
		t.Errorf("got %q, %v", got, err)
	}
}
