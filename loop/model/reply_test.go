package model_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop/model"
)

func TestRequest(t *testing.T) {
	s := serve(t, fine)
	req := s.request()
	req.Messages = append(req.Messages, event.Message{Role: event.Assistant})
	s.complete(t, req, time.Minute)
	req.Endpoint.Model, req.Endpoint.APIKey = "gpt-5-mini", ""
	s.complete(t, req, time.Minute)

	messages := []any{map[string]any{"role": "user", "content": "12345678"}, map[string]any{"role": "assistant", "content": "(empty)"}}
	want := []map[string]any{
		{"model": "small", "messages": messages, "max_tokens": 100.0, "temperature": 0.2},
		{"model": "gpt-5-mini", "messages": messages, "max_completion_tokens": 100.0},
	}
	noStream := cmpopts.IgnoreMapEntries(func(name string, value any) bool { return name == "stream" && value == false })
	if diff := cmp.Diff(want, s.requests, noStream); diff != "" {
		t.Fatal(diff)
	}
	if with, without := s.headers[0].Get("Authorization"), s.headers[1]["Authorization"]; with != "Bearer "+key || without != nil {
		t.Errorf("Authorization is %q with a key and %q without", with, without)
	}
}

func TestReplies(t *testing.T) {
	call := []model.ToolCall{{Name: "f", Arguments: `{"a":1}`}}
	for choice, want := range map[string]model.Reply{
		`"message":{"content":null}`:                                          {},
		`"message":{"content":"a"},"finish_reason":"length"`:                  {Content: "a", Truncated: true},
		`"message":{"content":"a","tool_calls":7},"index":"odd"`:              {Content: "a"},
		`"message":{"content":null,"refusal":"no"}`:                           {Content: "no"},
		`"message":{"content":"","reasoning":"r"}`:                            {Reasoning: "r"},
		`"message":{"content":"a","reasoning_content":"r"}`:                   {Content: "a", Reasoning: "r"},
		`"message":{"content":[{"type":"text","text":"a"},"b",{"type":"x"}]}`: {Content: "ab"},
		`"message":{"content":[{"type":"reasoning","text":"r"}]}`:             {Reasoning: "r"},

		`"message":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"r"}]},{"text":"a"}]}`: {Content: "a", Reasoning: "r"},

		`"message":{"tool_calls":[{"function":{"name":"f","arguments":"{\"a\":1}"}}]}`: {ToolCalls: call},
		`"message":{"tool_calls":[{"function":{"name":"f","arguments":{"a":1}}}]}`:     {ToolCalls: call},
		`"message":{"function_call":{"name":"f","arguments":"{\"a\":1}"}}`:             {ToolCalls: call},
		`"message":{"tool_calls":[{"function":{"name":"f"}}]}`:                         {ToolCalls: []model.ToolCall{{Name: "f", Arguments: "{}"}}},
	} {
		s := serve(t, answer{body: "\n\n  " + `{"created":1.5,"choices":[{` + choice + `}]}`})
		o := s.complete(t, s.request(), time.Minute)
		if diff := cmp.Diff(want, o.reply, cmpopts.IgnoreTypes(event.Usage{})); diff != "" || o.err != nil {
			t.Errorf("%s: %v\n%s", choice, o.err, diff)
		}
	}
}

func TestUsage(t *testing.T) {
	for fields, want := range map[string]event.Usage{
		`"usage":{"prompt_tokens":30,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":20}}`: {Input: 30, Cached: 20, Output: 5},

		`"usage":{"prompt_tokens":30,"completion_tokens":5},"timings":{"cache_n":10}`: {Input: 30, Cached: 10, Output: 5},

		`"usage":{"prompt_tokens":30}`: {Input: 30, Output: 1, Estimated: true},
		`"usage":null`:                 {Input: 6, Output: 1, Estimated: true},
	} {
		s := serve(t, answer{body: `{"choices":[{"message":{"content":"fine"}}],` + fields + `}`})
		if o := s.complete(t, s.request(), time.Minute); o.reply.Usage != want {
			t.Errorf("%s: got %+v, %v, want %+v", fields, o.reply.Usage, o.err, want)
		}
	}
}

func TestConnectionsAndDialectsAreKept(t *testing.T) {
	s := serve(t,
		answer{status: 400, body: `{"error":{"message":"'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."}}`},
		answer{status: 400, body: `{"error":{"message":"Only the default (1) value is supported.","param":"temperature"}}`},
		fine)
	client := model.NewClient(model.Options{})
	defer client.Close()
	other := s.request()
	other.Endpoint.Model = "other"
	for _, req := range []model.Request{s.request(), s.request(), other} {
		if _, err := client.Complete(t.Context(), req); err != nil {
			t.Fatal(err)
		}
	}
	var got [][3]any
	for _, r := range s.requests {
		got = append(got, [3]any{r["max_tokens"], r["max_completion_tokens"], r["temperature"]})
	}
	want := [][3]any{{100.0, nil, 0.2}, {nil, 100.0, 0.2}, {nil, 100.0, nil}, {nil, 100.0, nil}, {100.0, nil, 0.2}}
	if diff := cmp.Diff(want, got); diff != "" || s.connections != 1 {
		t.Errorf("%d connections\n%s", s.connections, diff)
	}
}
