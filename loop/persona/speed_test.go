package persona_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/errand/errand/loop/persona"
)

// settle waits until files are old enough for a library to remember them.
func settle() { time.Sleep(80 * time.Millisecond) }

func TestEditsTakeEffectAtOnce(t *testing.T) {
	l := library(t, tree{"user/a.md": agent("name: k0"), "user/j.json": local(`"model":"m0"`)})
	for i := 1; i < 9; i++ {
		if i%2 == 0 {
			settle()
		}
		var readers sync.WaitGroup
		for range 3 {
			readers.Go(func() { l.Keys(); l.Secrets() })
		}
		readers.Wait()
		key, model := fmt.Sprint("k", i), fmt.Sprint("m", i)
		for name, text := range map[string]string{"a.md": agent("name: " + key), "j.json": local(`"model":"` + model + `"`)} {
			path := filepath.Join(l.UserDir, name)
			must(t, os.WriteFile(path, []byte(text), 0o644))
			must(t, os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0))) // as cp -p would
		}
		if load(t, l, key); load(t, l, "j").Model != model {
			t.Fatalf("edit %d went unnoticed", i)
		}
	}
	must(t, os.Rename(filepath.Join(l.UserDir, "j.json"), filepath.Join(l.UserDir, "new.json")))
	if keys := l.Keys(); slices.Contains(keys, "j") || !slices.Contains(keys, "new") {
		t.Errorf("got the keys %q", keys)
	}
}

func BenchmarkLibrary(b *testing.B) {
	for _, where := range []string{"none", "user", "work/.claude/agents"} {
		contents := tree{}
		for i := 0; i < 100 && where != "none"; i++ {
			contents[fmt.Sprintf("%s/a%d.md", where, i)] = agent("description: Reviews code.", "tools: Read, Grep") + strings.Repeat("Be careful.\n", 500)
		}
		l := library(b, contents)
		fresh := func() *persona.Library {
			return &persona.Library{UserDir: l.UserDir, WorkDir: l.WorkDir, Embedded: l.Embedded, Default: l.Default, Getenv: l.Getenv}
		}
		settle()
		for _, step := range []struct {
			name string
			run  func(b *testing.B)
		}{
			{"Load", func(b *testing.B) { load(b, l, "researcher") }},
			{"Paths", func(*testing.B) { l.Paths() }},
			{"Secrets", func(*testing.B) { l.Secrets() }},
			{"first-Secrets", func(*testing.B) { fresh().Secrets() }},
			{"first-Load", func(b *testing.B) { load(b, fresh(), "researcher") }},
		} {
			b.Run(filepath.Base(where)+"/"+step.name, func(b *testing.B) {
				for b.Loop() {
					step.run(b)
				}
			})
		}
	}
}
