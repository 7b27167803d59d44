package tool_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/errand/errand/tool"
)

type (
	Paging struct {
		Limit uint8 `json:"limit,omitempty"`
	}
	Owner struct {
		Name string `json:"name"`
	}
	orderQuery struct {
		Paging
		Since  *time.Time `json:"since"`
		ID     int64      `json:"id,string" jsonschema:"the order's number"`
		Owner  `json:"owner"`
		Tags   []string `json:"tags,omitzero"`
		Hidden string   `json:"-"`
	}
)

// callTyped makes a tool of run, and calls it through a funnel.
func callTyped[In, Out any](t *testing.T, run func(In) Out, named map[string]any) (*tool.Tool, any, error) {
	t.Helper()
	typed, err := tool.Typed("typed", "A tool.", tool.Read, func(_ context.Context, in In) (Out, error) { return run(in), nil })
	if err != nil {
		t.Fatal(err)
	}
	funnel, err := tool.NewFunnel(nil, typed)
	if err != nil {
		t.Fatal(err)
	}
	result, err := funnel.Call(tool.WithScope(t.Context(), tool.Scope{Grant: tool.GrantAll()}), "typed", nil, named)
	return typed, result, err
}

func echoQuery(q orderQuery) orderQuery { return q }

func TestTypedFollowsTheJSONOfItsStruct(t *testing.T) {
	given := map[string]any{"id": "7", "owner": map[string]any{"name": "Ada"}, "limit": int64(3), "since": "2026-05-01T00:00:00Z"}
	typed, got, err := callTyped(t, echoQuery, given)
	if diff := cmp.Diff(any(given), got); diff != "" || err != nil {
		t.Error(err, diff)
	}
	want := []tool.Param{
		{Name: "id", Type: tool.String, Description: "the order's number"},
		{Name: "owner", Type: tool.Record},
		{Name: "limit", Type: tool.Integer, Optional: true},
		{Name: "since", Type: tool.String, Optional: true},
		{Name: "tags", Type: tool.List, Optional: true},
	}
	if diff := cmp.Diff(want, typed.Params); diff != "" {
		t.Error(diff)
	}
}

func TestTypedRefusesWhatDoesNotFit(t *testing.T) {
	for want, named := range map[string]map[string]any{
		"limit takes uint8, not this number 300": {"owner": map[string]any{}, "limit": int64(300)},
		"tags takes string, not this number":     {"owner": map[string]any{}, "tags": []any{int64(1)}},
		`unknown field "nam"`:                    {"owner": map[string]any{"nam": "Ada"}},
	} {
		named["id"] = "7"
		if _, _, err := callTyped(t, echoQuery, named); err == nil || !strings.Contains(err.Error(), want+"; call it as (typed id owner") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := tool.Typed("typed", "", tool.Read, func(context.Context, string) (int, error) { return 0, nil }); err == nil {
		t.Error("arguments that are no struct were accepted")
	}
	if _, err := tool.Typed("two words", "", tool.Read, func(context.Context, Owner) (int, error) { return 0, nil }); err == nil {
		t.Error("a name with a space was accepted")
	}
}

func TestTypedResultsOfNothing(t *testing.T) {
	_, list, _ := callTyped(t, func(struct{}) []string { return nil }, nil)
	_, record, _ := callTyped(t, func(struct{}) map[string]int { return nil }, nil)
	_, null, _ := callTyped(t, func(struct{}) *Owner { return nil }, nil)
	_, none, _ := callTyped(t, func(struct{}) any { return tool.None }, nil)
	if diff := cmp.Diff([]any{[]any{}, map[string]any{}, nil, tool.None}, []any{list, record, null, none}); diff != "" {
		t.Error(diff)
	}
	if typed, _, _ := callTyped(t, func(in struct{}) struct{} { return in }, nil); !typed.NoValue {
		t.Error("a struct{} counts as a value")
	}
}
