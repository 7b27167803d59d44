package event_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/errand/errand/event"
)

const secret = "hunter2-0123456789"

func TestListenersHearEventsUntilCancelled(t *testing.T) {
	var stream event.Stream
	var heard []string
	listener := func(name string) func(event.Event) {
		return func(e event.Event) { heard = append(heard, fmt.Sprint(name, e)) }
	}
	cancel := stream.Subscribe(listener("a"))
	stream.Subscribe(listener("b"))
	stream.Publish(event.TurnStarted{Run: "r", Turn: 1})
	cancel()
	cancel()
	stream.Publish(event.TurnStarted{Run: "r", Turn: 2})
	if diff := cmp.Diff([]string{"a{r 1 0}", "b{r 1 0}", "b{r 2 0}"}, heard); diff != "" {
		t.Error(diff)
	}
}

func TestStreamLosesNothingWhileListenersComeAndGo(t *testing.T) {
	var stream event.Stream
	var count atomic.Int64
	stream.Subscribe(func(event.Event) {
		count.Add(1)
		stream.Subscribe(func(event.Event) {})()
	})
	var wg sync.WaitGroup
	for i := range 50 {
		wg.Go(func() {
			stream.Secrets.Add(fmt.Sprint(secret, i))
			stream.Publish(event.Retry{Cause: secret})
		})
	}
	wg.Wait()
	if count.Load() != 50 {
		t.Errorf("heard %d of 50 events", count.Load())
	}
}

func TestEventsAreRedactedAndOriginalsKept(t *testing.T) {
	type record struct {
		Text string `json:"text"`
	}
	for _, e := range []event.Event{
		event.RunStarted{Goal: secret},
		event.RunEnded{Digest: secret},
		event.TurnEnded{Prompt: []event.Message{{Content: secret}}},
		event.TurnEnded{Reply: secret},
		event.Retry{Cause: secret},
		event.ToolCall{Error: secret},
		event.ToolCall{Args: []any{int64(1), []any{secret}}},
		event.ToolCall{Result: map[string]any{secret: secret}},
		event.ToolCall{Result: []record{{secret}}},
		event.ToolCall{Result: []any{secret, make(chan int)}},
	} {
		var stream event.Stream
		stream.Secrets.Add(secret)
		var heard string
		stream.Subscribe(func(e event.Event) { heard = fmt.Sprint(e) })
		before := fmt.Sprint(e)
		stream.Publish(e)
		if strings.Contains(heard, secret) || !strings.Contains(heard, event.Redacted) {
			t.Errorf("%T was heard as %s", e, heard)
		}
		if after := fmt.Sprint(e); after != before {
			t.Errorf("publishing changed %s to %s", before, after)
		}
	}
}

func TestRedact(t *testing.T) {
	var secrets event.Secrets
	for _, s := range []string{"", "ollama", "elevenchars", "twelve-chars", "twelve-chars-and-more"} {
		secrets.Add(s)
	}
	got := secrets.Redact("ollama elevenchars twelve-chars twelve-chars-and-more")
	if want := "ollama elevenchars [redacted] [redacted]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUsagePlus(t *testing.T) {
	got := event.Usage{Input: 1, Cached: 2, Output: 3}.Plus(event.Usage{Input: 10, Cached: 20, Output: 30, Estimated: true})
	if want := (event.Usage{Input: 11, Cached: 22, Output: 33, Estimated: true}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestEscapedSecretsAreRedacted(t *testing.T) {
	var secrets event.Secrets
	secrets.Add(`a/b c+d"0123456789`)
	if got := secrets.Redact(`a%2Fb+c%2Bd%220123456789 a%2Fb%20c+d%220123456789 "a/b c+d\"0123456789"`); got != `[redacted] [redacted] "[redacted]"` {
		t.Errorf("got %s", got)
	}
}
