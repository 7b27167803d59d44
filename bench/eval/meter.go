package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// traffic is what passed between a contender and the model over one instance.
type traffic struct {
	Turns      int               `json:"turns"`
	Input      int               `json:"input"`
	Cached     int               `json:"cached"`
	Output     int               `json:"output"`
	FirstInput int               `json:"first_input"`
	Request    json.RawMessage   `json:"last_request,omitempty"`
	Replies    []json.RawMessage `json:"replies,omitempty"` // each message, or an error's body as a string
}

// A meter carries one instance's requests, one at a time. Since every contender's pass through it,
// all have the same sampling and are counted alike.
type meter struct {
	settings
	traffic
	outage error // of the last request, if it says nothing about the contender
}

// outages are the statuses for which the endpoint or the key is to blame.
var outages = []int{401, 402, 403, 404, 429, 502, 503, 504}

func (m *meter) client() *http.Client { return &http.Client{Transport: m, Timeout: 10 * time.Minute} }

func (m *meter) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.HasSuffix(request.URL.Path, "/chat/completions") {
		return http.DefaultTransport.RoundTrip(request)
	}
	body, err := m.sampled(request.Body)
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength, m.Request = io.NopCloser(bytes.NewReader(body)), int64(len(body)), body
	// llama-server drops an idle connection without notice, which only some contenders would retry.
	request.Close = true
	response, err := http.DefaultTransport.RoundTrip(request)
	if m.outage = err; err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if m.outage = err; err != nil {
		return nil, err
	}
	if slices.Contains(outages, response.StatusCode) {
		m.outage = fmt.Errorf("%s answered %s", m.baseURL, response.Status)
	} else {
		m.count(reply)
	}
	response.Body = io.NopCloser(bytes.NewReader(reply))
	return response, nil
}

// sampled returns a request's body with the run's temperature and seed.
func (m *meter) sampled(body io.ReadCloser) ([]byte, error) {
	defer body.Close()
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(body).Decode(&fields); err != nil {
		return nil, err
	}
	fields["temperature"], fields["seed"] = fmt.Append(nil, m.Temperature), fmt.Append(nil, m.Seed)
	if m.Temperature < 0 {
		delete(fields, "temperature")
		delete(fields, "seed")
	}
	return json.Marshal(fields)
}

func (m *meter) count(body []byte) {
	var reply struct {
		Choices []struct{ Message json.RawMessage }
		Usage   struct {
			Input   int `json:"prompt_tokens"`
			Output  int `json:"completion_tokens"`
			Details struct {
				Cached int `json:"cached_tokens"`
			} `json:"prompt_tokens_details"`
		}
		Timings struct {
			Cached int `json:"cache_n"`
		}
	}
	message, _ := json.Marshal(string(body)) // a string always encodes
	if json.Unmarshal(body, &reply) == nil && len(reply.Choices) > 0 {
		message = reply.Choices[0].Message
	}
	if m.Turns++; m.Turns == 1 {
		m.FirstInput = reply.Usage.Input
	}
	m.Input += reply.Usage.Input
	m.Output += reply.Usage.Output
	m.Cached += max(reply.Usage.Details.Cached, reply.Timings.Cached)
	m.Replies = append(m.Replies, message)
}
