package tool_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/errand/errand/event"
	"github.com/errand/errand/tool"
)

type named = map[string]any

func echo(name string, params ...tool.Param) *tool.Tool {
	return &tool.Tool{Name: name, Params: params, Run: func(_ context.Context, args tool.Args) (any, error) {
		return named(args), nil
	}}
}

func doing(run func(ctx context.Context) (any, error)) *tool.Tool {
	return &tool.Tool{Name: "t", Run: func(ctx context.Context, _ tool.Args) (any, error) { return run(ctx) }}
}

func funnel(tb testing.TB, events *event.Stream, tools ...*tool.Tool) *tool.Funnel {
	tb.Helper()
	f, err := tool.NewFunnel(events, tools...)
	if err != nil {
		tb.Fatal(err)
	}
	return f
}

func granted(tb testing.TB, grant tool.Grant) context.Context {
	return tool.WithScope(tb.Context(), tool.Scope{Run: "run-1", Grant: grant})
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestBinding(t *testing.T) {
	f := funnel(t, nil, echo("t",
		tool.Param{Name: "path", Type: tool.String},
		tool.Param{Name: "first-line", Type: tool.Integer, Optional: true},
		tool.Param{Name: "note", Type: tool.String, Optional: true}))
	for _, c := range []struct {
		positional []any
		named      named
		want       named
		fault      string
	}{
		{positional: []any{"a"}, want: named{"path": "a"}},
		{positional: []any{"a", nil, "n"}, want: named{"path": "a", "note": "n"}},
		{positional: []any{"a"}, named: named{"First_Line": int64(2)}, want: named{"path": "a", "first-line": int64(2)}},
		{named: named{"path": "", "note": nil}, want: named{"path": ""}},
		{fault: "path is missing"},
		{positional: []any{nil}, fault: "path must be a string in double quotes, not an empty value"},
		{positional: []any{"a", "b"}, fault: "first-line must be a whole number, not a string"},
		{positional: []any{"a"}, named: named{"path": "b"}, fault: "got path twice"},
		{named: named{"file": "a"}, fault: `has no parameter "file"`},
		{positional: []any{"a", nil, "he said ", "no"}, fault: `got 4 arguments but takes 3 (inside a string, write a quote as \")`},
	} {
		got, err := f.Call(granted(t, tool.GrantAll()), "t", c.positional, c.named)
		if c.fault != "" {
			wantError(t, err, "t: "+c.fault+"; call it as (t path [first-line] [note])")
		} else if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
			t.Errorf("%v %v: %v %s", c.positional, c.named, err, diff)
		}
	}
}

func TestOnlyWhatHasOneReadingIsConverted(t *testing.T) {
	for _, c := range []struct {
		typ         tool.Type
		given, want any // a nil want is a refusal
	}{
		{tool.Integer, "3", int64(3)},
		{tool.Integer, 3.0, int64(3)},
		{tool.Integer, 3.5, nil},
		{tool.Integer, 1e300, nil},
		{tool.Integer, true, nil},
		{tool.Number, int64(3), 3.0},
		{tool.Number, 0.5, 0.5},
		{tool.Number, "2.5", 2.5},
		{tool.Number, "NaN", nil},
		{tool.Number, []any{}, nil},
		{tool.Boolean, false, false},
		{tool.Boolean, "true", true},
		{tool.Boolean, []any{}, nil},
		{tool.String, int64(42), nil},
		{tool.List, []any{"a"}, []any{"a"}},
		{tool.List, named{}, nil},
		{tool.Record, named{"a": "b"}, named{"a": "b"}},
		{tool.Record, "a", nil},
		{tool.Any, "3", "3"},
	} {
		f := funnel(t, nil, echo("t", tool.Param{Name: "x", Type: c.typ}))
		got, err := f.Call(granted(t, tool.GrantAll()), "t", []any{c.given}, nil)
		if c.want == nil {
			wantError(t, err, "x must be ")
		} else if !cmp.Equal(got, named{"x": c.want}) {
			t.Errorf("%#v as %s: got %#v, %v", c.given, c.typ, got, err)
		}
	}
}

func TestGrant(t *testing.T) {
	var f *tool.Funnel
	relay := doing(func(ctx context.Context) (any, error) { return f.Call(ctx, "b", nil, nil) })
	f = funnel(t, nil, echo("a"), echo("b"), relay)

	_, err := f.Call(t.Context(), "a", nil, nil)
	wantError(t, err, "a: this tool is not granted; you have no tools")
	ctx := granted(t, tool.GrantOnly("a", "t"))
	_, err = f.Call(ctx, "c", nil, nil)
	wantError(t, err, "c: there is no such tool; your tools are a, t")
	_, err = f.Call(ctx, "t", nil, nil)
	wantError(t, err, "t: b: this tool is not granted")
}

func TestFailingToolsBecomeErrors(t *testing.T) {
	for want, run := range map[string]func(context.Context) (any, error){
		"t: broken":                            func(context.Context) (any, error) { return "half", errors.New("broken") },
		"t: the tool panicked: oops":           func(context.Context) (any, error) { panic("oops") },
		"t: the tool stopped without a result": func(context.Context) (any, error) { runtime.Goexit(); return nil, nil },
	} {
		got, err := funnel(t, nil, doing(run)).Call(granted(t, tool.GrantAll()), "t", nil, nil)
		wantError(t, err, want)
		if got != nil {
			t.Errorf("a failed call returned %v", got)
		}
	}
}

func TestAStuckToolDoesNotHoldItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release, runs := make(chan struct{}), make(chan struct{}, 3)
		defer close(release)
		f := funnel(t, nil, doing(func(context.Context) (any, error) {
			runs <- struct{}{}
			<-release
			return nil, nil
		}))
		_, err := f.Call(granted(t, tool.GrantAll()), "t", nil, nil)
		wantError(t, err, "t: timed out after 30s")

		stopped := errors.New("stopped")
		ctx, cancel := context.WithCancelCause(granted(t, tool.GrantAll()))
		time.AfterFunc(time.Second, func() { cancel(stopped) })
		start := time.Now()
		for range 2 {
			if _, err = f.Call(ctx, "t", nil, nil); !errors.Is(err, stopped) || time.Since(start) != time.Second {
				t.Errorf("got %v after %s, want the cause after 1s", err, time.Since(start))
			}
		}
		synctest.Wait()
		if len(runs) != 2 {
			t.Errorf("the tool ran %d times, want no run once cancelled", len(runs))
		}
	})
}

func TestEveryCallIsPublished(t *testing.T) {
	var events event.Stream
	var got []event.Event
	events.Subscribe(func(e event.Event) { got = append(got, e) })
	f := funnel(t, &events, echo("a", tool.Param{Name: "x", Optional: true}, tool.Param{Name: "y", Optional: true}), echo("b"))
	ctx := granted(t, tool.GrantOnly("a"))
	if _, err := f.Call(ctx, "a", nil, named{"y": true}); err != nil {
		t.Fatal(err)
	}
	_, err := f.Call(ctx, "b", []any{"z"}, nil)
	want := []event.Event{
		event.ToolCall{Run: "run-1", Tool: "a", Args: []any{nil, true}, Result: named{"y": true}},
		event.ToolCall{Run: "run-1", Tool: "b", Args: []any{"z"}, Error: err.Error()},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(event.ToolCall{}, "Elapsed")); diff != "" {
		t.Error(diff)
	}
}

func TestBadDescriptionsAreRefused(t *testing.T) {
	for want, tools := range map[string][]*tool.Tool{
		"defined twice":           {echo("a"), echo("a")},
		"needs a Name and a Run":  {{Name: "a"}},
		"needs a name of its own": {echo("a", tool.Param{Name: "x-y"}, tool.Param{Name: "x_y"})},
		`unknown type "text"`:     {echo("a", tool.Param{Name: "x", Type: "text"})},
		"follows an optional one": {echo("a", tool.Param{Name: "x", Optional: true}, tool.Param{Name: "y"})},
	} {
		_, err := tool.NewFunnel(nil, tools...)
		wantError(t, err, want)
	}
}

func BenchmarkCall(b *testing.B) {
	f, ctx := funnel(b, new(event.Stream), echo("t", tool.Param{Name: "x", Type: tool.String})), granted(b, tool.GrantAll())
	for b.Loop() {
		if _, err := f.Call(ctx, "t", []any{"a"}, nil); err != nil {
			b.Fatal(err)
		}
	}
}
