package web

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"
)

var address = &url.URL{Scheme: "https", Host: "site.example", Path: "/"}

// Each page in the archive is followed by its text.
func TestPages(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/pages.txtar")
	if err != nil || len(archive.Files) == 0 {
		t.Fatal("no pages: ", err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		page, text := archive.Files[i], archive.Files[i+1]
		got, err := readable(t.Context(), string(page.Data), address, false, 1<<20)
		if diff := cmp.Diff(string(text.Data), got+"\n"); diff != "" {
			t.Errorf("%s: %v\n%s", page.Name, err, diff)
		}
	}
}

func TestUnclosedStylesDoNotMultiply(t *testing.T) {
	var source strings.Builder
	source.WriteString("<p>")
	for i := range 200 {
		fmt.Fprintf(&source, "<b id=%d><code id=%d><a id=%d>", i, i, i)
	}
	const paragraphs = 1000
	page, err := parse(t.Context(), source.String()+strings.Repeat("<p>x", paragraphs))
	if err != nil {
		t.Fatal(err)
	}
	nodes := 0
	for range page.Descendants() {
		nodes++
	}
	if nodes > 10*paragraphs {
		t.Errorf("the tree has %d nodes", nodes)
	}
}

func TestOutputIsBounded(t *testing.T) {
	long := strings.Repeat("x", 10_000)
	for name, source := range map[string]string{
		"spans":   "<table><tr><td colspan=999 rowspan=999>" + long + strings.Repeat("<tr>", 999),
		"margins": strings.Repeat("<blockquote>", 400) + strings.Repeat("x<br>", 10_000),
		"links":   `<base href="/` + long[:1900] + `/">` + strings.Repeat("<a href=a>a</a>", 1000),
		"tags":    strings.Repeat("<i>", maxTags+1),
	} {
		if text, err := readable(t.Context(), source, address, true, 1<<20); !errors.Is(err, errComplex) {
			t.Errorf("%s: got %d bytes, %v", name, len(text), err)
		}
	}
}

func TestParsingEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := parse(ctx, "<p>x"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzReadable(f *testing.F) {
	f.Add(`<main><ol reversed><li><h2><a href=x><code>a</a></h2><pre>b</pre><table><tr><td rowspan=2 colspan=2>c<tr><td>d`)
	f.Fuzz(func(t *testing.T, source string) {
		if text, err := readable(t.Context(), source, address, true, 1<<16); (err == nil) == (text == "") {
			t.Errorf("got %q, %v", text, err)
		}
	})
}
