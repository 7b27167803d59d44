package model_test

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop/model"
)

func TestTransientFaultsAreRetried(t *testing.T) {
	for name, a := range map[string]answer{
		"dropped":               {drop: true},
		"cut short":             {body: `{"cho`, header: map[string]string{"Content-Length": "100"}},
		"half of the JSON":      {body: `{"choices":[{"message":{"content":"fi`},
		"503":                   {status: 503, body: "restarting"},
		"529":                   {status: 529, body: `{"error":{"type":"overloaded_error","message":"Overloaded"}}`},
		"gateway's page":        {status: 502, body: "<html>Bad gateway</html>"},
		"408":                   {status: 408},
		"429":                   {status: 429, body: `{"error":{"message":"slow down"}}`},
		"empty":                 {},
		"no choices":            {body: `{"choices":[]}`},
		"502 with 200":          {body: `{"error":{"code":502,"message":"upstream"}}`},
		"overloaded with 200":   {body: `{"error":"the model is overloaded"}`},
		"error in a choice":     {body: `{"choices":[{"message":{"content":"half"},"error":{"code":"503","message":"lost"}}]}`},
		"finished by an error":  {body: `{"choices":[{"message":{"content":"half"},"finish_reason":"error"}]}`},
		"unparsed call, Ollama": {status: 500, body: `{"error":{"message":"error parsing tool call: raw='x'"}}`},
		"unparsed call, Groq":   {status: 400, body: `{"error":{"message":"failed","code":"tool_use_failed"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, a, fine)
			o := s.complete(t, s.request(), time.Minute)
			if o.reply.Content != "fine" || len(o.retries) != 1 || o.waited == 0 {
				t.Fatalf("got %+v, want a reply after one wait", o)
			}
			if r := o.retries[0]; r.Run != "run-1" || r.Attempt != 1 || r.Wait != o.waited || !strings.Contains(r.Cause, s.URL) {
				t.Errorf("the event is %+v", r)
			}
		})
	}
}

func TestFinalFaultsGiveCauseAndCure(t *testing.T) {
	for name, c := range map[string]struct {
		answer
		cause, cure string
	}{
		"quota":             {answer{status: 429, body: `{"error":{"message":"none left","code":"insufficient_quota"}}`}, "none left", "add credit"},
		"402":               {answer{status: 402}, "402 Payment Required", "add credit"},
		"key echoed":        {answer{status: 401, body: `{"error":{"message":"unknown key ` + key + `"}}`}, "unknown key [redacted]", "api_key_env"},
		"key at the clip":   {answer{status: 401, body: strings.Repeat("x", 285) + key + strings.Repeat("y", 999)}, "xxx[redacted]", "api_key_env"},
		"Gemini's list":     {answer{status: 400, body: `[{"error":{"code":400,"message":"API key not valid."}}]`}, "API key not valid", "api_key_env"},
		"404 with 200":      {answer{body: `{"error":{"message":"no such route","code":404}}`}, "404 Not Found: no such route", "/v1"},
		"string with 200":   {answer{body: `{"error":"Unexpected endpoint"}`}, "Unexpected endpoint", "/v1"},
		"error beside none": {answer{body: `{"error":"no model","choices":[{"message":{}}]}`}, "no model", "(small)"},
		"top-level message": {answer{status: 404, body: `{"object":"error","message":"no\nsuch \u001b[2Jmodel"}`}, "no such [2Jmodel", "(small)"},
		"detail":            {answer{status: 422, body: `{"detail":[{"msg":"field required"}]}`}, "field required", "(small)"},
		"provider's reason": {answer{status: 400, body: `{"error":{"message":"Provider returned error","metadata":{"raw":"bad role"}}}`}, "bad role", "(small)"},
		"cap too large":     {answer{status: 400, body: `{"error":"max_completion_tokens is too large"}`}, "too large", "max_output_tokens"},
		"page":              {answer{body: "\n<html>Sign in</html>"}, "a web page", "/v1"},
		"proxy's page":      {answer{status: 403, body: "<html>Denied</html>"}, "403 Forbidden with a web page", "/v1"},
		"filtered":          {answer{body: `{"choices":[{"finish_reason":"content_filter"}]}`}, "content filter", "reword"},
		"endless":           {answer{body: strings.Repeat(" ", 9<<20)}, "larger than 8 MiB", "/v1"},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, c.answer, fine)
			s.complete(t, s.request(), time.Minute).wantError(t, s.URL, c.cause, c.cure)
		})
	}
}

func TestOverflowIsTypedAndNotRetried(t *testing.T) {
	for _, body := range []string{
		`{"error":{"message":"too much","code":"context_length_exceeded"}}`,
		`{"message":"'max_tokens' or 'max_completion_tokens' is too large. This model's maximum context length is 4096 tokens"}`,
		`{"error":{"message":"too much","type":"exceed_context_size_error","n_ctx":1024,"n_prompt_tokens":1400}}`,
		`{"error":"The number of tokens to keep is greater than the context length"}`,
		`{"error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}`,
		`[{"error":{"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]`,
	} {
		for _, status := range []int{200, 400, 500} {
			s := serve(t, answer{status: status, body: body}, fine)
			o := s.complete(t, s.request(), time.Minute)
			o.wantError(t, "larger context")
			overflow, ok := errors.AsType[*model.OverflowError](o.err)
			if !ok || strings.Contains(body, "n_ctx") && (overflow.Limit != 1024 || overflow.Prompt != 1400) {
				t.Errorf("%d %s: got %#v", status, body, o.err)
			}
		}
	}
}

func TestAtMostFourAttemptsWithJitter(t *testing.T) {
	waits := map[time.Duration]bool{}
	for range 3 {
		s := serve(t, answer{status: 500, body: "oops"})
		o := s.complete(t, s.request(), time.Minute)
		o.wantError(t, "oops (4 attempts)")
		if len(s.requests) != 4 || o.retries[2].Wait <= o.retries[0].Wait {
			t.Fatalf("%d requests, with the retries %+v", len(s.requests), o.retries)
		}
		waits[o.waited] = true
	}
	if len(waits) == 1 {
		t.Errorf("the waits are always %v", waits)
	}
}

func TestTheWaitThatAServerAsksFor(t *testing.T) {
	for want, a := range map[time.Duration]answer{
		7 * time.Second:         {header: map[string]string{"Retry-After": "7"}},
		2500 * time.Millisecond: {header: map[string]string{"Retry-After": "2.5"}},
		1500 * time.Millisecond: {header: map[string]string{"Retry-After": "2", "retry-after-ms": "1500"}},
		9 * time.Second:         {header: map[string]string{"Retry-After": "Mon, 01 Jan 2024 00:00:09 GMT", "Date": "Mon, 01 Jan 2024 00:00:00 GMT"}},
		34 * time.Second:        {body: `[{"error":{"message":"You exceeded your current quota","details":[{},{"retryDelay":"34s"}]}}]`},
	} {
		a.status = http.StatusTooManyRequests
		s := serve(t, a, fine)
		if o := s.complete(t, s.request(), time.Minute); o.err != nil || o.waited < want || o.waited > want+250*time.Millisecond {
			t.Errorf("waited %s (%v), want %s", o.waited, o.err, want)
		}
	}
}

func TestNoWaitPassesTheDeadline(t *testing.T) {
	for seconds, want := range map[string]string{"86400": "a wait of 24h0m0s", "1e30": "past the deadline", "soon": "slow down"} {
		s := serve(t, answer{status: 429, body: "slow down", header: map[string]string{"Retry-After": seconds}}, fine)
		o := s.complete(t, s.request(), 100*time.Millisecond)
		o.wantError(t, want)
		if o.waited != 0 {
			t.Errorf("waited %s in vain", o.waited)
		}
	}
}

func TestCancellingEndsARequestOrAWait(t *testing.T) {
	stopped := errors.New("stopped")
	inRequest, cancelRequest := context.WithCancelCause(t.Context())
	hung := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		cancelRequest(stopped)
		<-r.Context().Done()
	}))
	defer hung.Close()
	if _, err := model.NewClient(model.Options{}).Complete(inRequest, (&server{Server: hung}).request()); !errors.Is(err, stopped) {
		t.Errorf("in a request: got %v", err)
	}

	inWait, cancelWait := context.WithCancelCause(t.Context())
	var events event.Stream
	events.Subscribe(func(event.Event) { cancelWait(stopped) })
	s := serve(t, answer{status: 429, header: map[string]string{"Retry-After": "500"}})
	if _, err := model.NewClient(model.Options{Events: &events}).Complete(inWait, s.request()); !errors.Is(err, stopped) {
		t.Errorf("in a wait: got %v", err)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	elsewhere := serve(t, fine)
	s := serve(t, answer{status: 307, header: map[string]string{"Location": elsewhere.URL + "/v1/chat/completions?key=" + key}})
	s.complete(t, s.request(), time.Minute).wantError(t, elsewhere.URL, "set base_url to the final address")
	if elsewhere.connections != 0 {
		t.Error("the other server was reached")
	}
}

func TestAServerThatCannotBeReached(t *testing.T) {
	s := serve(t, fine)
	req := s.request()
	req.Endpoint.BaseURL = strings.Replace(req.Endpoint.BaseURL, "http:", "https:", 1)
	s.complete(t, req, time.Minute).wantError(t, "start base_url with http://")

	unknown := httptest.NewUnstartedServer(http.NotFoundHandler())
	unknown.Config.ErrorLog = log.New(io.Discard, "", 0)
	unknown.StartTLS()
	defer unknown.Close()
	req.Endpoint.BaseURL = unknown.URL
	s.complete(t, req, time.Minute).wantError(t, "the system's certificates")

	s.Close()
	s.complete(t, s.request(), time.Minute).wantError(t, "connection refused (4 attempts)", "check that the server is running")
}
