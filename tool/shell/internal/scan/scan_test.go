package scan

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

const key = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7\n"

func refresh(t *testing.T, x *Index) []Find {
	t.Helper()
	finds, err := x.Refresh(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return finds
}

func TestKeepsUpWithAnyChanges(t *testing.T) {
	names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", ".env", ".ssh", ".git"}), 1, 3)
	rapid.Check(t, func(r *rapid.T) {
		root := t.TempDir()
		path := func() string { return root + "/" + strings.Join(names.Draw(r, "path"), "/") }
		watched, unwatched := New(root, ""), New(root, "")
		unwatched.stopWatching()
		defer watched.Close()
		// Many of these fail, as when a file is in the way, and so change nothing.
		r.Repeat(map[string]func(*rapid.T){
			"write": func(r *rapid.T) {
				file := path()
				_ = os.MkdirAll(filepath.Dir(file), 0o755)
				_ = os.WriteFile(file, []byte(rapid.SampledFrom([]string{strings.Repeat("a", 200), key}).Draw(r, "text")), 0o644)
			},
			"remove": func(*rapid.T) { _ = os.RemoveAll(path()) },
			"rename": func(*rapid.T) { _ = os.Rename(path(), path()) },
			"compare": func(r *rapid.T) {
				if diff := cmp.Diff(refresh(t, unwatched), refresh(t, watched)); diff != "" {
					r.Fatal(diff)
				}
			},
		})
	})
}

func TestGoesOnAfterCancellationAndLostEvents(t *testing.T) {
	root := t.TempDir()
	x := New(root, "")
	defer x.Close()
	write := func(name string) {
		if err := os.WriteFile(root+"/"+name, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("a.env")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := x.Refresh(ctx); err == nil {
		t.Error("a cancelled scan succeeded")
	}
	if diff := cmp.Diff([]Find{{root + "/a.env", Secret}}, refresh(t, x)); diff != "" {
		t.Error(diff)
	}
	for i := range 20_000 { // more than the kernel queues by default
		write(fmt.Sprint(i % 2))
	}
	write("b.env")
	if diff := cmp.Diff([]Find{{root + "/a.env", Secret}, {root + "/b.env", Secret}}, refresh(t, x)); diff != "" {
		t.Error(diff)
	}
}
