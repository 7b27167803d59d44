package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A complaint is an answer that holds no reply, reduced to what all servers' errors have in common.
type complaint struct {
	status   int    // the HTTP status, or the code of an error that was sent with status 200
	message  string // the server's own words, if any
	text     string // the whole error in lower case, codes included, for recognising its kind
	stated   bool   // the body is a JSON error
	page     bool   // the body is a web page
	filtered bool   // a content filter withheld the reply
	location string // where a redirect points
	wait     time.Duration
	limit    int // the context size in tokens, if stated
	prompt   int // the prompt's size in tokens, if stated
}

func (c *complaint) mentions(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(c.text, p) })
}

func (a *answer) complaint() *complaint {
	c := &complaint{status: a.status, location: a.header.Get("Location"), wait: retryAfter(a.header)}
	body := bytes.TrimSpace(a.body)
	var data any
	if json.Unmarshal(body, &data) != nil {
		c.page = bytes.HasPrefix(bytes.TrimPrefix(body, []byte("\ufeff")), []byte("<"))
		if !c.page && a.status != http.StatusOK {
			c.message, c.text = string(body), strings.ToLower(string(body))
		}
		return c
	}
	data = errorIn(data)
	text, _ := json.Marshal(data) // it was just decoded
	c.message, c.text = messageIn(data), strings.ToLower(string(text))
	c.stated = c.message != ""
	if !c.stated && a.status != http.StatusOK {
		c.message = string(text)
	}
	if record, ok := data.(map[string]any); ok {
		if code := number(record["code"]); a.status == http.StatusOK && code >= 400 && code < 600 {
			c.status = code
		}
		c.limit, c.prompt = number(record["n_ctx"]), number(record["n_prompt_tokens"])
		c.wait = cmp.Or(c.wait, retryDelay(record))
	}
	return c
}

// errorIn unwraps an error from Gemini's list, from "error", and from OpenRouter's failed choice.
func errorIn(data any) any {
	switch data := data.(type) {
	case []any:
		if len(data) > 0 {
			return errorIn(data[0])
		}
	case map[string]any:
		if inner, ok := data["error"].(map[string]any); ok {
			return inner
		}
		if choices, ok := data["choices"].([]any); ok && len(choices) > 0 && data["error"] == nil {
			if choice, ok := choices[0].(map[string]any); ok {
				return choice["error"]
			}
		}
	}
	return data
}

// messageIn finds the sentence in an error, under whichever name.
func messageIn(data any) string {
	switch data := data.(type) {
	case string:
		return data
	case []any:
		if len(data) > 0 {
			return messageIn(data[0])
		}
	case map[string]any:
		for _, name := range []string{"message", "error", "detail", "msg"} {
			if message := messageIn(data[name]); message != "" {
				// OpenRouter says only "Provider returned error", and keeps the reason here.
				metadata, _ := data["metadata"].(map[string]any)
				raw, _ := metadata["raw"].(string)
				return strings.TrimSpace(message + " " + raw)
			}
		}
	}
	return ""
}

// number reads an integer that came as a JSON number or as a string. It is zero otherwise.
func number(data any) int {
	switch data := data.(type) {
	case float64:
		return int(data)
	case string:
		n, _ := strconv.Atoi(data)
		return n
	}
	return 0
}

// retryAfter returns the wait that the headers ask for, or zero.
func retryAfter(h http.Header) time.Duration {
	if date, err := http.ParseTime(h.Get("Retry-After")); err == nil && h.Get("Retry-After-Ms") == "" {
		now, err := http.ParseTime(h.Get("Date")) // the server's clock may differ from ours
		if err != nil {
			now = time.Now()
		}
		return max(date.Sub(now), 0)
	}
	return cmp.Or(duration(h.Get("Retry-After-Ms"), time.Millisecond), duration(h.Get("Retry-After"), time.Second))
}

// retryDelay returns the wait in the details of a Gemini error, or zero.
func retryDelay(record map[string]any) time.Duration {
	details, _ := record["details"].([]any)
	for _, detail := range details {
		fields, _ := detail.(map[string]any)
		if delay, ok := fields["retryDelay"].(string); ok {
			return duration(strings.TrimSuffix(delay, "s"), time.Second)
		}
	}
	return 0
}

// duration reads a count of units. It is zero unless that is a positive number.
func duration(count string, unit time.Duration) time.Duration {
	if n, err := strconv.ParseFloat(count, 64); err == nil && n > 0 {
		return time.Duration(min(n, 1e9) * float64(unit))
	}
	return 0
}
