package model

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/errand/errand/event"
)

// An OverflowError reports a prompt that does not fit the model's context. It is not retried, since
// only the caller can make the prompt shorter.
type OverflowError struct {
	Limit  int // the context size in tokens; zero if the server did not say
	Prompt int // the prompt's size in tokens; zero likewise
	text   string
}

func (e *OverflowError) Error() string {
	return cmp.Or(e.text, "the prompt does not fit the model's context")
}

// An UnreachableError reports an endpoint that gave no answer, or only failures that may pass.
type UnreachableError struct{ text string }

func (e *UnreachableError) Error() string { return e.text }

// A fault is a failed attempt: what went wrong, and what to do about it.
type fault struct {
	cause, cure string
	retry       bool
	unanswered  bool
	unconnected bool          // nothing is listening, or the way to it is closed
	immediate   bool          // the request has been changed, so the retry need not wait
	wait        time.Duration // what the server asked for, or zero
	overflow    *OverflowError
}

func (f *fault) Error() string { return f.cause }

// final returns the error that the caller sees once no attempt is left.
func (f *fault) final(attempts int) error {
	text := f.cause
	if attempts > 1 {
		text += fmt.Sprintf(" (%d attempts)", attempts)
	}
	text += "; " + f.cure
	if f.overflow != nil {
		f.overflow.text = text
		return f.overflow
	}
	if f.unanswered || f.retry && !f.immediate {
		return &UnreachableError{text}
	}
	return errors.New(text)
}

const checkAddress = "check that base_url is an OpenAI-compatible API, which usually ends in /v1"

// transportFault explains a request that got no whole answer.
func transportFault(e Endpoint, err error) *fault {
	request, sent := errors.AsType[*url.Error](err)
	if sent {
		err = request.Err
	}
	f := &fault{unanswered: true, cause: fmt.Sprintf("the request to %s failed: %s", e.address(), e.quote(err.Error()))}
	op, _ := errors.AsType[*net.OpError](err)
	f.unconnected = op != nil && op.Op == "dial"
	dns, _ := errors.AsType[*net.DNSError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case errors.Is(err, errTooLarge), dns != nil && dns.IsNotFound:
		f.cure = checkAddress
	case badCertificate:
		f.cure = "check base_url, or add the server's authority to the system's certificates"
	case notTLS, errors.Is(err, http.ErrSchemeMismatch):
		f.cure = "start base_url with http:// if the server has no TLS"
	default:
		f.retry, f.cure = true, "check that the server is running and that base_url is right"
	}
	return f
}

// diagnose sorts a complaint into its kind.
func (c *complaint) diagnose(e Endpoint) *fault {
	f := &fault{cause: c.describe(e), wait: c.wait}
	switch status := c.status; {
	case c.filtered:
		f.cure = "reword the goal, or use another model"
	case status >= 300 && status < 400:
		f.cure = "redirects are not followed, so set base_url to the final address"
	case status == http.StatusPaymentRequired, c.mentions("insufficient_quota", "credit balance", "billing_hard_limit"):
		f.cure = "add credit to the account, or use another persona"
	case status == http.StatusTooManyRequests:
		f.retry, f.cure = true, "try again later, or run fewer subagents at once"
	case c.overflows():
		f.overflow = &OverflowError{Limit: c.limit, Prompt: c.prompt}
		f.cure = "shorten the goal, lower max_output_tokens, or give the model a larger context"
	case status == http.StatusUnauthorized, status == http.StatusForbidden && !c.page, status < 500 && c.mentions("api key"):
		f.cure = "check the key in the variable that api_key_env names (ERRAND_API_KEY for the shipped personas)"
	case c.mentions("error parsing tool call", "tool_use_failed"):
		// The server choked on this one sample of the model's output, and the next may be sound.
		f.retry, f.cure = true, "the model writes native tool calls that its server cannot parse, so use another model"
	case status >= 500 && status != http.StatusNotImplemented, status == http.StatusRequestTimeout,
		status == http.StatusConflict, status == http.StatusOK && c.passing():
		f.retry, f.cure = true, "try again later, or look at the server's log"
	case c.page:
		f.cure = checkAddress
	default:
		f.cure = fmt.Sprintf("check the model's name (%s) and max_output_tokens, and %s", e.Model, checkAddress)
	}
	return f
}

func (c *complaint) overflows() bool {
	return c.status == http.StatusRequestEntityTooLarge ||
		c.mentions("input token count") && c.mentions("exceeds") ||
		c.mentions("context_length_exceeded", "exceed_context_size", "maximum context length", "prompt is too long") ||
		c.mentions("context length", "context size", "context window") &&
			c.mentions("exceed", "greater than", "longer than", "overflow")
}

// passing reports whether a failure that came with status 200 and no code is likely to pass.
func (c *complaint) passing() bool {
	return !c.page && !c.stated ||
		c.mentions("overloaded", "rate limit", "rate_limit", "timeout", "timed out", "try again", "server_error", "unavailable")
}

func (c *complaint) describe(e Endpoint) string {
	said := e.address() + " answered"
	if c.status != http.StatusOK {
		said = strings.TrimSpace(fmt.Sprintf("%s %d %s", said, c.status, http.StatusText(c.status)))
	}
	switch {
	case c.filtered:
		return said + " that its content filter withheld the reply"
	case c.location != "":
		address, _, _ := strings.Cut(c.location, "?")
		return said + ", pointing to " + e.quote(address)
	case c.page:
		return said + " with a web page, not JSON"
	case c.message != "":
		return said + ": " + e.quote(c.message)
	case c.status == http.StatusOK:
		return said + " with neither a reply nor an error"
	}
	return said
}

// address is the base URL without any password in it.
func (e Endpoint) address() string {
	u, err := url.Parse(e.BaseURL)
	if err != nil {
		return "the endpoint"
	}
	return u.Scheme + "://" + u.Host + u.Path
}

// quote makes a server's words fit for an error: one short line, without the key or control codes.
func (e Endpoint) quote(text string) string {
	const maxRunes, minKey = 300, 8 // a shorter key is a placeholder, and a part of ordinary words
	if len(e.APIKey) >= minKey {
		text = strings.ReplaceAll(text, e.APIKey, event.Redacted)
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxRunes {
		return string(line[:maxRunes]) + "..."
	}
	return strings.TrimSuffix(string(line), ".")
}
