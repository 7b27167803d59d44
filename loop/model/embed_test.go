package model_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/errand/errand/event"
	"github.com/errand/errand/loop/model"
)

// embed asks for two vectors from a server that gives its answers in order, and repeats the last.
func embed(t *testing.T, answers ...answer) (vectors [][]float32, tokens int, err error) {
	t.Helper()
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer "+key ||
			!strings.Contains(string(body), `"input":["12345678","b"]`) || !strings.Contains(string(body), `"model":"small"`) {
			t.Errorf("bad request to %s: %s", r.URL, body)
		}
		w.Header().Set("Connection", "close") // an open connection would keep the fake clock from moving
		w.WriteHeader(cmp.Or(answers[0].status, http.StatusOK))
		_, _ = io.WriteString(w, answers[0].body)
		answers = answers[min(1, len(answers)-1):]
	}))
	defer s.Close()
	synctest.Test(t, func(t *testing.T) {
		e := model.Endpoint{BaseURL: s.URL + "/v1", Model: "small", APIKey: key}
		var usage event.Usage
		vectors, usage, err = model.NewClient(model.Options{}).Embed(t.Context(), e, []string{"12345678", "b"})
		tokens = usage.Input
	})
	return vectors, tokens, err
}

func TestEmbed(t *testing.T) {
	for body, want := range map[string]int{
		`{"data":[{"index":1,"embedding":[3,4]},{"index":0,"embedding":[1,0.5]}],"usage":{"prompt_tokens":7}}`: 7,
		`{"data":[{"embedding":[1,0.5]},{"embedding":[3,4]}]}`:                                                 3,
	} {
		vectors, tokens, err := embed(t, answer{status: http.StatusServiceUnavailable}, answer{body: body})
		if !reflect.DeepEqual(vectors, [][]float32{{1, 0.5}, {3, 4}}) || tokens != want {
			t.Errorf("%s: got %v, %d, %v", body, vectors, tokens, err)
		}
	}
}

func TestEmbedFaults(t *testing.T) {
	for want, a := range map[string]answer{
		"one whole vector for each of 2":     {body: `{"data":[{"embedding":[1]}]}`},
		"one whole vector":                   {body: `{"data":[{"embedding":[1]},{"embedding":[1,2]}]}`},
		"that small is an embedding model":   {status: 501, body: `{"error":{"message":"This server does not support embeddings"}}`},
		"check the key":                      {status: 401, body: `{"error":"bad key ` + key + `"}`},
		"shorten the text":                   {status: 400, body: `{"error":"the input length exceeds the context length"}`},
		"(2 attempts)":                       {status: 500},
		"with a web page":                    {body: "<html>"},
		"its answer is larger than 8 MiB; c": {body: strings.Repeat(" ", 9<<20)},
	} {
		_, _, err := embed(t, a)
		outcome{err: err}.wantError(t, want)
	}
}

func TestEmbedCancelled(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("stopped")
	cancel(cause)
	if _, _, err := model.NewClient(model.Options{}).Embed(ctx, serve(t, fine).request().Endpoint, []string{"a"}); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}
