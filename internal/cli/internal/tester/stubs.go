package tester

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/tool"
)

// stubs stand in for the network and the environment's variables.
type stubs struct {
	mu        sync.Mutex
	answers   []answer
	replies   []string
	variables map[string]string
	requests  []request
	prompts   []string
}

// An answer is what a stub gives for URLs that start alike.
type answer struct {
	prefix  string
	Status  int             `json:"status"`
	Headers headers         `json:"headers"`
	Body    string          `json:"body"`
	JSON    json.RawMessage `json:"json"`
}

type headers map[string]string

// UnmarshalJSON also takes an empty table, which reads as a list.
func (h *headers) UnmarshalJSON(text []byte) error {
	if string(text) == "[]" {
		return nil
	}
	return json.Unmarshal(text, (*map[string]string)(h))
}

// A request is one that a tool made.
type request struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Query   map[string]string `json:"query"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

func (s *stubs) addAnswer(_ context.Context, args []any) (any, error) {
	var a answer
	if err := unpack(args, "the start of a URL, and a table with any of status, headers, body and json", 2, &a.prefix, &a); err != nil {
		return nil, err
	}
	fields, _ := args[1].(map[string]any)
	a.Body, _ = fields["body"].(string) // JSON would alter bytes that are not UTF-8
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers = append(s.answers, a)
	return tool.None, nil
}

func (s *stubs) addReplies(_ context.Context, args []any) (any, error) {
	var replies []string
	err := unpack([]any{args}, "the model's replies, as strings", 1, &replies)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = append(s.replies, replies...)
	return tool.None, err
}

func (s *stubs) setVariable(_ context.Context, args []any) (any, error) {
	var name, value string
	err := unpack(args, "a variable's name and its value", 2, &name, &value)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.variables == nil {
		s.variables = map[string]string{}
	}
	s.variables[name] = value
	return tool.None, err
}

func (s *stubs) getenv(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if name == "PATH" || name == "HOME" { // with which the shell finds its programs
		return cmp.Or(s.variables[name], os.Getenv(name))
	}
	return s.variables[name]
}

func (s *stubs) listRequests(context.Context, []any) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]request{}, s.requests...), nil
}

func (s *stubs) listPrompts(context.Context, []any) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]string{}, s.prompts...), nil
}

// RoundTrip answers from the latest stub that fits, or as the model.
func (s *stubs) RoundTrip(req *http.Request) (*http.Response, error) {
	r := request{Method: req.Method, URL: req.URL.String(), Query: map[string]string{}, Headers: map[string]string{}}
	if req.Body != nil {
		body, err := io.ReadAll(req.Body)
		if req.Body.Close(); err != nil {
			return nil, err
		}
		r.Body = string(body)
	}
	for name, values := range req.URL.Query() {
		r.Query[name] = values[0]
	}
	for name, values := range req.Header {
		r.Headers[strings.ToLower(name)] = values[0]
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range slices.Backward(s.answers) {
		if strings.HasPrefix(r.URL, a.prefix) {
			s.requests = append(s.requests, r)
			return a.response(req), nil //nolint:bodyclose // the client closes it
		}
	}
	if strings.HasSuffix(req.URL.Path, "/chat/completions") {
		return s.reply(r).response(req), nil
	}
	return nil, fmt.Errorf("a test has no network, and no stub fits %s://%s%s", req.URL.Scheme, req.URL.Host, req.URL.Path)
}

func (s *stubs) reply(r request) answer {
	var chat struct{ Messages []struct{ Content string } }
	if json.Unmarshal([]byte(r.Body), &chat) != nil || len(s.replies) == 0 {
		return answer{Status: http.StatusBadRequest, JSON: []byte(`{"error": {"message": "the test has no model reply left; stub more"}}`)}
	}
	var prompt []string
	for _, message := range chat.Messages {
		prompt = append(prompt, message.Content)
	}
	content := s.replies[0]
	s.prompts, s.replies = append(s.prompts, strings.Join(prompt, "\n")), s.replies[1:]
	return answer{JSON: fmt.Appendf(nil, `{"choices": [{"finish_reason": "stop", "message": {"content": %s}}]}`, show(content))}
}

func (a answer) response(req *http.Request) *http.Response {
	header, body := http.Header{}, a.Body
	if a.JSON != nil {
		header.Set("Content-Type", "application/json")
		body = string(a.JSON)
	}
	for name, value := range a.Headers {
		header.Set(name, value)
	}
	status := cmp.Or(a.Status, http.StatusOK)
	return &http.Response{
		StatusCode: status, Status: fmt.Sprint(status, " ", http.StatusText(status)), Header: header, Request: req,
		Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)),
	}
}
