package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/errand/errand/internal/netguard"
	"github.com/errand/errand/tool"
)

const maxRedirects = 10

var errBlocked = errors.New("the site answered with a test for humans instead of the page; try another source")

func (w *Web) fetch(ctx context.Context, args tool.Args) (any, error) {
	address := strings.TrimSpace(args.String("url"))
	if w.holdsSecret(address) {
		return nil, errors.New("the URL holds a secret, so it was not sent; leave the secret out")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !isWeb(req.URL) {
		return nil, errors.New("only whole http:// and https:// addresses can be fetched, as in https://example.com/page")
	}
	// Browsers escape these, where net/http would send a malformed request.
	req.URL.RawQuery = escapeLoose(req.URL.RawQuery)
	req.Header.Set("User-Agent", userAgent)
	req.Header.Set("Accept", "text/html, text/plain;q=0.9, application/json;q=0.9, */*;q=0.5")
	resp, err := w.pages.Do(req)
	if refused, ok := errors.AsType[*netguard.RefusedError](err); ok {
		return nil, fmt.Errorf("%w; to allow it, add %q to web.hosts in the config file", refused, refused.Entry())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot fetch from %s: %w; check the address, or try another source", req.URL.Host, withoutURL(err))
	}
	defer resp.Body.Close()
	resp.Request = cmp.Or(resp.Request, req) // a host's own transport may leave it out
	if err := failure(resp); err != nil {
		return nil, err
	}
	text, isHTML, err := w.text(resp)
	if err != nil || !isHTML {
		return text, err
	}
	return readable(ctx, text, resp.Request.URL, args.Bool("links", false), 2*w.config.MaxBytes)
}

func isWeb(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" }

func escapeLoose(query string) string {
	var out strings.Builder
	for _, b := range []byte(query) {
		if b <= ' ' || b > '~' || b == '"' || b == '<' || b == '>' {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

// checkRedirect leaves the address to the transport, which judges each one that it dials.
func checkRedirect(req *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	}
	if !isWeb(req.URL) {
		return errors.New("it redirects to an address that is not http:// or https://")
	}
	req.Header.Del("Referer") // the first address may be private, or signed
	return nil
}

// failure explains a response that is not the page.
func failure(resp *http.Response) error {
	code, cure := resp.StatusCode, "check the address, or try another source"
	switch {
	case resp.Header.Get("Cf-Mitigated") != "", resp.Header.Get("X-Amzn-Waf-Action") != "":
		return errBlocked
	case code/100 == 2:
		return nil
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		cure = "it wants a login or blocks programs, so try another source"
	case code == http.StatusTooManyRequests, code >= http.StatusInternalServerError:
		cure = "try again later, or try another source"
	}
	return fmt.Errorf("%s answered %s; %s", resp.Request.URL.Host, status(code), cure)
}

// text returns a response's body as UTF-8.
func (w *Web) text(resp *http.Response) (text string, isHTML bool, _ error) {
	declared := resp.Header.Get("Content-Type")
	kind := mediaType(declared)
	// Before the download. Other types get the benefit of the doubt, since source files come under many.
	if family, _, _ := strings.Cut(kind, "/"); kind == "application/pdf" ||
		slices.Contains([]string{"image", "audio", "video", "font"}, family) && !strings.HasSuffix(kind, "+xml") {
		return "", false, w.notText(kind)
	}
	body, err := w.read(resp)
	if err != nil {
		return "", false, err
	}
	sniffed := mediaType(http.DetectContentType(body))
	encoding, name, certain := charset.DetermineEncoding(body, declared)
	// The library guesses from the first kilobyte alone, and ISO-2022-JP passes for ASCII.
	if certain || name == "iso-2022-jp" || !utf8.Valid(body) {
		if body, err = encoding.NewDecoder().Bytes(body); err != nil {
			return "", false, fmt.Errorf("the page is not valid %s; try another source", name)
		}
	}
	if sniffed == "application/pdf" || bytes.IndexByte(body, 0) >= 0 ||
		sniffed == "application/octet-stream" && !strings.HasPrefix(kind, "text/") {
		return "", false, w.notText(sniffed)
	}
	isHTML = kind == "text/html" || kind == "application/xhtml+xml" || kind == "" && sniffed == "text/html"
	// PHP and its like label everything as HTML.
	isHTML = isHTML && !json.Valid(body)
	return strings.TrimPrefix(string(body), "\uFEFF"), isHTML, nil
}

func mediaType(contentType string) string {
	kind, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

func (w *Web) notText(kind string) error {
	if strings.HasPrefix(kind, "text/") {
		kind = "application/octet-stream"
	}
	return fmt.Errorf("the content is binary (%s); look for an HTML or text version", w.quote(kind))
}
