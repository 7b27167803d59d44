package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/errand/errand/internal/scripted"
)

var (
	fenced      = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	namesItself = regexp.MustCompile(`^(?:;;|--) (\S+\.\w+)\n`)
	typed       = regexp.MustCompile(`(?m)^errand> (.*)`)
	errandLine  = regexp.MustCompile(`(?m)^errand( .*)?$`)
)

// A reader does what one page shows, in a folder that has the files of testdata/manual.txtar.
type reader struct {
	t   *testing.T
	dir string
	env []string
}

func newReader(t *testing.T) reader {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/search" {
			fmt.Fprintf(w, `{"results": [{"title": "T", "url": "http://%s/page", "content": "C"}]}`, r.Host)
		} else {
			fmt.Fprint(w, "Date,Close\n2027-01-01,5\n")
		}
	}))
	t.Cleanup(site.Close)
	endpoint := scripted.ServeFunc(t, func(_ int, r scripted.Request) scripted.Reply {
		switch prompt := r.Prompt(); {
		case !strings.Contains(prompt, "GOAL:"):
			return scripted.Say("OK")
		case strings.Contains(prompt, `"team"`):
			return scripted.Say(`(emit {"team": "web", "urgent": true})`)
		}
		return scripted.Say(`(emit "42")`)
	})
	r := reader{t: t, dir: t.TempDir()}
	r.env = []string{"HOME=" + r.dir + "/home", "PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"), "ERRAND_BASE_URL=" + endpoint.URL, "ERRAND_MODEL=m"}
	files, err := txtar.ParseFile("testdata/manual.txtar")
	if err == nil {
		err = os.CopyFS(r.dir+"/examples", os.DirFS("../../examples"))
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files.Files {
		r.save(f.Name, strings.NewReplacer("$SITE", site.URL, "$HOST", site.Listener.Addr().String(), "$DIR", r.dir).Replace(string(f.Data)))
	}
	r.shell(`git init -q; errand -e '(delegate "Begin.")'`)
	return r
}

func (r reader) save(name, text string) {
	_ = os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o755) // or else the next fails
	writeFiles(r.t, r.dir, map[string]string{name: text})
}

func (r reader) shell(command string) {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "sh", "-c", command)
	cmd.Dir, cmd.Env = r.dir, r.env
	if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "(subagent") {
		r.t.Errorf("%s: %v\n%s", command, err, out)
	}
}

// follow saves a block that names its file, checks settings, and runs code. Of a shell's lines it runs errand's.
func (r reader) follow(language, text string) {
	if name := namesItself.FindStringSubmatch(text); name != nil {
		r.save(name[1], text)
		return
	}
	switch language {
	case "":
		for _, form := range typed.FindAllStringSubmatch(text, -1) {
			r.follow("scheme", form[1])
		}
	case "scheme":
		r.save("block.scm", text)
		r.shell("errand --config $HOME/stand-ins.toml --load given.scm block.scm notes.md")
	case "toml":
		r.save("block.toml", text)
		r.shell("errand check --config block.toml")
	case "json", "markdown":
		r.save("block/example."+strings.Replace(language, "markdown", "md", 1), text)
		r.shell("errand check --personas block")
	case "lua":
		r.save("block.lua", text)
		r.shell("errand check --plugins block.lua")
	case "sh":
		for _, line := range errandLine.FindAllString(text, -1) {
			r.shell(line)
		}
	default:
		r.t.Errorf("nothing runs a block of %s", language)
	}
}

func TestTheManualsExamples(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	var goBlocks []string
	for _, page := range append(pages, "../../README.md", "../../personas-subagent/README.md", "../../examples/plugins/README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		var blocks [][]string
		for _, block := range fenced.FindAllStringSubmatch(string(text), -1) {
			if block[1] == "go" {
				goBlocks = append(goBlocks, block[2])
			} else {
				blocks = append(blocks, block)
			}
		}
		if len(blocks) == 0 || strings.HasSuffix(page, "/scheme.md") { // which has a test of its own, with the values
			continue
		}
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			r := newReader(t)
			for _, block := range blocks {
				r.follow(block[1], block[2])
			}
		})
	}
	t.Run("go", func(t *testing.T) {
		t.Parallel()
		newReader(t).followGo(goBlocks)
	})
}

// followGo runs each block in the frame that testdata/manual.txtar has, and wants no error from it.
func (r reader) followGo(blocks []string) {
	var body strings.Builder
	for _, block := range blocks {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() {"+block+"}", 0)
		if err != nil {
			r.t.Fatal(err, block)
		}
		body.WriteString("func() {\n" + block)
		function, _ := file.Decls[0].(*ast.FuncDecl)
		for _, statement := range function.Body.List {
			if assignment, ok := statement.(*ast.AssignStmt); ok && assignment.Tok == token.DEFINE {
				for _, name := range assignment.Lhs {
					fmt.Fprintf(&body, "use(%s)\n", name)
				}
			}
		}
		body.WriteString("use(err)\n}()\n")
	}
	frame, _ := os.ReadFile(r.dir + "/frame.go")
	r.save("frame.go", strings.Replace(string(frame), "// BLOCKS", body.String(), 1))
	if out, err := exec.CommandContext(r.t.Context(), "go", "build", "-o", r.dir+"/frame", r.dir+"/frame.go").CombinedOutput(); err != nil {
		r.t.Fatalf("%v\n%s", err, out)
	}
	r.shell("./frame")
}
