package lua

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/errand/errand/internal/netguard"
	"github.com/errand/errand/tool"
)

const (
	httpName     = "errand.http"
	maxBodyBytes = 32 << 20
	maxRedirects = 10
)

// request makes errand.http.get and post, which take a URL and options, or with
// no method errand.http.request, which takes only options.
func (s *state) request(method string) lua.LGFunction {
	return func(l *lua.LState) int {
		address, at := "", 1
		if method != "" {
			address, at = l.CheckString(1), 2
		}
		options := fieldsOf(l, l.OptTable(at, l.NewTable()), httpName, "url", "method", "query", "headers", "body", "json", "timeout")
		ctx := l.Context()
		if timeout := seconds(options, "timeout"); timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s", timeout))
			defer cancel()
		}
		req := s.newRequest(ctx, options, cmp.Or(method, strings.ToUpper(options.text("method"))), cmp.Or(address, options.text("url")))
		response, err := s.send(req)
		if refused, ok := errors.AsType[*netguard.RefusedError](err); ok {
			err = fmt.Errorf("%w; to allow it, add %q to hosts under [plugins.%s] in config", refused, refused.Entry(), s.file.Name())
		}
		must(l, httpName+": "+req.URL.Host, err)
		return push(l, s.value(response))
	}
}

func (s *state) newRequest(ctx context.Context, options fields, method, address string) *http.Request {
	l, body := options.l, options.text("body")
	if options.has("json") && options.has("body") {
		l.RaiseError("%s: give body or json, not both", httpName)
	} else if options.has("json") {
		body = s.json(l, httpName, options.table.RawGetString("json"), false)
	}
	if method == "" && body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil || req.URL.Host == "" || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		l.RaiseError("%s: give a method and a URL that starts with http:// or https://", httpName) // the URL may hold a secret
	}
	if req.Header.Set("User-Agent", "errand"); options.has("json") {
		req.Header.Set("Content-Type", "application/json")
	}
	for name, values := range s.textTable(options, "headers") {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	if query := s.textTable(options, "query"); len(query) > 0 {
		req.URL.RawQuery = strings.TrimPrefix(req.URL.RawQuery+"&"+query.Encode(), "&")
	}
	return req
}

// textTable reads a table whose values are texts, numbers, booleans or lists of them.
func (s *state) textTable(options fields, name string) url.Values {
	values := url.Values{}
	if table := field[*lua.LTable](options, name); table != nil {
		table.ForEach(func(key, v lua.LValue) {
			if key.Type() != lua.LTString {
				options.l.RaiseError(`%s: %s must be a table by name, such as {name = "value"}`, httpName, name)
			}
			if list, ok := v.(*lua.LTable); ok {
				list.ForEach(func(_, item lua.LValue) { values.Add(key.String(), s.text(item)) })
			} else {
				values.Add(key.String(), s.text(v))
			}
		})
	}
	return values
}

func (s *state) send(req *http.Request) (map[string]any, error) {
	client := http.Client{Transport: s.transport, CheckRedirect: s.checkRedirect}
	answer, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // without the URL, in which a secret may be escaped past recognition
	} else if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxBodyBytes+1))
	if err != nil {
		return nil, err
	} else if len(body) > maxBodyBytes {
		return nil, fmt.Errorf("the answer is larger than %d MB", maxBodyBytes>>20)
	}
	headers := map[string]any{}
	for name, values := range answer.Header {
		headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	response := map[string]any{"status": int64(answer.StatusCode), "ok": answer.StatusCode/100 == 2, "headers": headers, "body": body}
	if strings.Contains(answer.Header.Get("Content-Type"), "json") {
		if data, err := tool.DecodeJSON(string(body)); err == nil {
			response["json"] = data
		}
	}
	return response, nil
}

// checkRedirect lets no secret on. A plugin may have encoded one in any way, so
// none of its headers, and no body, follows a redirect.
func (s *state) checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= maxRedirects {
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}
	if len(s.config.Secrets) == 0 {
		return nil
	}
	next.Header = http.Header{"User-Agent": {"errand"}}
	if next.ContentLength > 0 {
		return fmt.Errorf("it redirects to %s, and a plugin with secrets does not send its body on; use the final address", next.URL.Host)
	}
	address := next.URL.String()
	unescaped, _ := url.QueryUnescape(address)
	for _, name := range s.config.Secrets {
		if secret := strings.TrimSpace(s.host.Getenv(name)); secret != "" && strings.Contains(address+" "+unescaped, secret) {
			return fmt.Errorf("it redirects to %s with %s in the address; use the final address", next.URL.Host, name)
		}
	}
	return nil
}
