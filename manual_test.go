package errand_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/errand/errand"
	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/scripted"
)

func hostWith(t *testing.T, o errand.Options) *errand.Host {
	t.Helper()
	o.Workspace = t.TempDir()
	host, err := errand.New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Close() })
	return host
}

func TestEveryNameIsDocumented(t *testing.T) {
	host := hostWith(t, errand.Options{})
	for _, name := range slices.Concat(host.Names(), host.Tools()) {
		if doc, ok := host.Doc(name); !ok || doc.Text == "" {
			t.Errorf("%s: got %+v", name, doc)
		}
	}
	if _, err := host.Eval(t.Context(), "", `(define (mine a #:optional b #:key (c 1) d) a)`); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"delegate": "tools persona turns input with returns hard key", "shell": "command check", "sort": "key", "parse-csv": "header separator skip", "mine": "c d", "car": "",
	} {
		if doc, _ := host.Doc(name); strings.Join(doc.Keywords, " ") != want {
			t.Errorf("the keywords of %s are %q, want %s", name, doc.Keywords, want)
		}
	}
}

func TestDelegateAll(t *testing.T) {
	var together sync.WaitGroup
	together.Add(3)
	server := scripted.ServeFunc(t, func(_ int, r scripted.Request) scripted.Reply {
		together.Done()
		together.Wait() // which never ends unless they run at once
		_, goal, _ := strings.Cut(r.Messages[0].Content, "GOAL:\n")
		return scripted.Say(fmt.Sprintf("(emit %q)", strings.ToUpper(goal)))
	})
	var progress []event.Progress
	host := hostWith(t, errand.Options{Endpoint: errand.Endpoint{BaseURL: server.URL, Model: "m"}, OnEvent: func(e event.Event) {
		if p, ok := e.(event.Progress); ok {
			progress = append(progress, p)
		}
	}})
	v, err := host.Eval(t.Context(), "", `(map (lambda (d) (if (subagent-failed? d) 'failed d)) (delegate-all '("a" 1 "b" "c") #:turns 1))`)
	if v.String() != `("A" failed "B" "C")` || fmt.Sprint(progress) != "[{0 4} {1 4} {2 4} {3 4} {4 4}]" {
		t.Errorf("got %v, %v, with progress %v", v, err, progress)
	}
	if _, err := host.Eval(t.Context(), "", `(delegate-all "a")`); err == nil || !strings.Contains(err.Error(), "a list of goals") {
		t.Errorf("got %v", err)
	}
}

func TestCancellingDelegateAllStartsNoMore(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := scripted.ServeFunc(t, func(n int, _ scripted.Request) scripted.Reply {
		if n == 7 {
			cancel()
		}
		return scripted.Hang()
	})
	host := hostWith(t, errand.Options{Endpoint: errand.Endpoint{BaseURL: server.URL, Model: "m"}})
	if _, err := host.Eval(ctx, "", `(delegate-all (make-list 100 "g"))`); !errors.Is(err, context.Canceled) || len(server.Requests()) != 8 {
		t.Errorf("got %v after %d requests", err, len(server.Requests()))
	}
}
