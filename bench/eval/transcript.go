package main

import (
	"encoding/json"
	"fmt"
	"io"
)

// writeFailures shows each unsolved attempt: its last request, and every reply as it came.
func writeFailures(w io.Writer, records []record) {
	for _, r := range records {
		if r.Outcome == solved {
			continue
		}
		fmt.Fprintf(w, "=== %s, %s, %s: %s: %s\n", r.Contender, r.Instance, r.Level, r.Outcome, r.Why)
		var request struct{ Messages []json.RawMessage }
		_ = json.Unmarshal(r.Request, &request) // there is none if the run failed before its first
		for _, m := range request.Messages {
			writeMessage(w, "sent", m)
		}
		for i, m := range r.Replies {
			writeMessage(w, fmt.Sprint("reply ", i+1), m)
		}
		fmt.Fprintf(w, "--- answer: %s\n\n", r.Answer)
	}
}

func writeMessage(w io.Writer, label string, raw json.RawMessage) {
	var m struct {
		Role, Content string
		Calls         []struct {
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
	}
	if json.Unmarshal(raw, &m) != nil {
		m.Role, m.Content = "as JSON", string(raw)
	}
	fmt.Fprintf(w, "--- %s, %s\n", label, m.Role)
	if m.Content != "" {
		fmt.Fprintln(w, m.Content)
	}
	for _, c := range m.Calls {
		fmt.Fprintln(w, "tool call:", c.Function.Name, c.Function.Arguments)
	}
}
