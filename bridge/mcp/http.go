package mcp

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

var errSessionLost = errors.New("it does not keep its sessions; check that every request reaches the same server")

func (s *Server) httpTransport() (_ sdk.Transport, release func(), _ error) {
	header := http.Header{}
	for name, value := range s.config.Headers {
		header.Set(name, value)
	}
	if name := s.config.TokenEnv; name != "" {
		switch token := s.getenv(name); {
		case token == "":
			return nil, nil, fmt.Errorf("%s is not set; set it to the server's token", name)
		case s.config.TokenHeader != "":
			header.Set(s.config.TokenHeader, token)
		default:
			header.Set("Authorization", "Bearer "+token)
		}
	}
	base := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 90 * time.Second}
	return &sdk.StreamableClientTransport{
		Endpoint:             s.config.URL,
		HTTPClient:           &http.Client{Transport: &courier{base, header}, CheckRedirect: checkRedirect},
		DisableStandaloneSSE: true, // nothing that a server says unasked is of use
	}, base.CloseIdleConnections, nil
}

// checkRedirect follows only the redirect between /mcp and /mcp/ that web frameworks make, so the
// headers never go anywhere but to the configured address.
func checkRedirect(req *http.Request, via []*http.Request) error {
	from, to := via[0].URL, req.URL
	if len(via) == 1 && req.Method == via[0].Method && to.Scheme == from.Scheme && to.Host == from.Host &&
		strings.TrimSuffix(to.Path, "/") == strings.TrimSuffix(from.Path, "/") {
		return nil
	}
	return fmt.Errorf("it redirects to %s://%s%s, which is not followed", to.Scheme, to.Host, to.EscapedPath())
}

// A courier adds the server's headers to requests, and keeps the statuses that the SDK would blur.
type courier struct {
	base   http.RoundTripper
	header http.Header
}

type deniedError struct{ status int }

func (e *deniedError) Error() string {
	return fmt.Sprintf("it answered %d %s", e.status, http.StatusText(e.status))
}

func (c *courier) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	maps.Copy(req.Header, c.header)
	resp, err := c.base.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	switch resp.StatusCode {
	case http.StatusOK:
		if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
			resp.Body.Close()
			return nil, errors.New("it answered with a web page")
		}
	case http.StatusUnauthorized, http.StatusForbidden:
		resp.Body.Close()
		return nil, &deniedError{resp.StatusCode}
	case http.StatusNotFound, http.StatusBadRequest: // the specification says the first, and many servers the second
		if req.Method == http.MethodPost && req.Header.Get("Mcp-Session-Id") != "" {
			resp.Body.Close()
			return nil, errSessionLost
		}
	}
	// The SDK bounds an event, but would read a plain body of any size.
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxMessageBytes)
	}
	return resp, nil
}

// failedInTransit tells a failure of HTTP from a server's answer, which the SDK gives the same type.
func failedInTransit(err error) bool {
	first, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && first.Message == "rejected by transport"
}

func (s *Server) httpFailure(err error) error {
	if denied, ok := errors.AsType[*deniedError](err); ok {
		if s.config.TokenEnv == "" {
			return fmt.Errorf("%w; name the variable that holds its token in mcp.%s.token_env", denied, s.name)
		}
		return fmt.Errorf("%w; check the token in %s", denied, s.config.TokenEnv)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the address, which may hold a key
	}
	return fmt.Errorf("%s; check that it runs, and that mcp.%s.url is its Streamable HTTP address", s.brief(err.Error()), s.name)
}
