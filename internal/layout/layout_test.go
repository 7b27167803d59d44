// Package layout_test holds the module to its layout: a package imports only packages on lower floors.
package layout_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

const module = "github.com/errand/errand"

// floors lists the packages from the ground up. A package's own internal/ helpers count as part of it.
var floors = [][]string{
	{"event", "internal/config", "internal/store", "internal/netguard"},
	{"interp", "tool", "tool/stage"},
	{"loop/reply", "loop/grammar", "loop/model", "loop/persona", "tool/files", "tool/shell", "tool/web", "bridge/lua", "bridge/mcp"},
	{"loop", "loop/budget", "loop/memory"},
	{"loop/run"},
	{"loop/agent", "loop/swarm"},
	{"skills"},
	{"."},
	{"bridge/mcpserver", "bridge/temporal", "bridge/traces"},
	{"internal/cli"},
	{"cmd/repl", "cmd/cluster", "internal/demo"},
	{"internal/scripted"}, // for tests alone, so nothing may stand on it
}

func owner(pkg string) string {
	pkg, _, _ = strings.Cut(pkg, "/internal/")
	return pkg
}

// breaches lists the imports in a tree that do not go down. Tests may import anything.
func breaches(t *testing.T, tree fs.FS) []string {
	t.Helper()
	floorOf := map[string]int{}
	for floor, packages := range floors {
		for _, pkg := range packages {
			floorOf[pkg] = floor
		}
	}
	var found []string
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "bench", name == "examples", name == ".git", entry.Name() == "testdata":
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go"), strings.HasSuffix(name, "_test.go"):
			return nil
		}
		from := owner(path.Dir(name))
		floor, placed := floorOf[from]
		if !placed {
			found = append(found, name+" is in a package that has no floor")
			return nil
		}
		for _, to := range imports(t, tree, name) {
			// interp can be embedded on its own, so it stands on nothing.
			if owner(to) != from && (floorOf[owner(to)] >= floor || from == "interp") {
				found = append(found, name+" imports "+to)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// imports lists the module's own packages that a file imports.
func imports(t *testing.T, tree fs.FS, name string) []string {
	t.Helper()
	source, err := fs.ReadFile(tree, name)
	if err != nil {
		t.Fatal(err)
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	var own []string
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if rest, ok := strings.CutPrefix(imported+"/", module+"/"); ok {
			own = append(own, path.Clean(rest))
		}
	}
	return own
}

func TestImportsGoDown(t *testing.T) {
	for _, breach := range breaches(t, os.DirFS("../..")) {
		t.Error(breach)
	}
}

func TestBreachesAreFound(t *testing.T) {
	importing := func(pkg string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(`package p; import _ "` + path.Join(module, pkg) + `"`)}
	}
	got := breaches(t, fstest.MapFS{
		"interp/a.go":             importing("interp/internal/vm"),
		"interp/internal/vm/a.go": importing("event"),
		"loop/a.go":               importing("tool"),
		"loop/a_test.go":          importing("skills"),
		"loop/model/a.go":         importing("loop/reply"),
		"skills/a.go":             importing("."),
		"util/a.go":               importing("event"),
	})
	want := []string{
		"interp/internal/vm/a.go imports event",
		"loop/model/a.go imports loop/reply",
		"skills/a.go imports .",
		"util/a.go is in a package that has no floor",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
