package model

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/config"
)

// A Server is one that has answered a probe.
type Server struct {
	client   *Client
	endpoint Endpoint
	models   []string // nil if it gave no list
}

// Probe checks that a server answers and takes the key, without retries and without spending tokens.
func (c *Client) Probe(ctx context.Context, e Endpoint) (*Server, error) {
	e.Model = ""
	answer, err := c.do(ctx, e, http.MethodGet, "/models", nil)
	if err != nil {
		return nil, transportFault(e, err).final(1)
	}
	s := &Server{client: c, endpoint: e}
	var list struct{ Data []struct{ ID string } }
	if answer.status != http.StatusOK || json.Unmarshal(answer.body, &list) != nil || len(list.Data) == 0 {
		return s, nil // many working servers give none, so Check must ask the model itself
	}
	for _, model := range list.Data {
		s.models = append(s.models, model.ID)
	}
	// Some give their list to anyone. A request with no model and no messages tries the key for nothing.
	answer, err = c.post(ctx, e, chatPath, chatRequest{Messages: []chatMessage{}, MaxTokens: 1})
	if err != nil {
		return nil, transportFault(e, err).final(1)
	}
	if answer.status == http.StatusUnauthorized {
		return nil, answer.complaint().diagnose(e).final(1)
	}
	return s, nil
}

// Check finds out whether the server has a model. Only if its list does not settle that is the
// model asked for a few tokens. The remark is for one that answers though the list lacks it.
func (s *Server) Check(ctx context.Context, model string) (remark string, _ error) {
	// Ollama and Gemini list their models under longer names than they take.
	if slices.ContainsFunc(s.models, func(id string) bool { return id == model || id == model+":latest" || id == "models/"+model }) {
		return "", nil
	}
	const fewTokens = 16 // the least that every provider accepts
	req := Request{Endpoint: s.endpoint, Messages: []event.Message{{Role: "user", Content: "Say OK."}}, MaxTokens: fewTokens}
	req.Endpoint.Model = model
	d := s.client.dialectOf(req.Endpoint)
	_, f := s.client.attempt(ctx, req, &d, &server{})
	for f != nil && f.immediate {
		_, f = s.client.attempt(ctx, req, &d, &server{})
	}
	switch {
	case f == nil && s.models == nil:
		return "", nil
	case f == nil:
		return "it answers to this name but does not list it; " + s.offer(model), nil
	case s.models != nil:
		f.cause, f.cure = fmt.Sprintf("the server does not list %s, and %s", model, f.cause), s.offer(model)
	}
	return "", f.final(1)
}

// offer names the listed model that is nearest to model, or else the first few.
func (s *Server) offer(model string) string {
	if meant := config.Nearest(model, s.models); meant != "" {
		return "did you mean " + s.endpoint.quote(meant) + "?"
	}
	return "name one that it lists: " + s.endpoint.quote(strings.Join(s.models, ", "))
}
