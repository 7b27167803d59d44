package files_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func (s *site) git(dir string, args ...string) string {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), "git", append([]string{"-c", "core.ignoreCase=false"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + s.top, "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.Output()
	s.must(err)
	return string(output)
}

// A shuffler makes trees and ignore files from pieces that are chosen to collide.
type shuffler struct{ *rand.Rand }

func (r shuffler) pick(pieces ...string) string { return pieces[r.IntN(len(pieces))] }

func (r shuffler) folder() string {
	folder := ""
	for range r.IntN(4) {
		folder += r.pick("a/", "b/", "ab/", "c.d/")
	}
	return folder
}

func (r shuffler) file() string {
	return r.pick("x", "y.o", "x.o", "Z1", "#x", "!x", "x ", " x", "x y", "[x]", "*", "\u00e9", `x\`, "-", "]", "{x,y}", "x\t")
}

func (r shuffler) ignoreFile() string {
	text, end := r.pick("", "", "\ufeff"), r.pick("\n", "\n", "\r\n")
	for range 1 + r.IntN(8) {
		names := make([]string, 1+r.IntN(2)*r.IntN(4))
		for i := range names {
			names[i] = r.pick("a", "b", "ab", "c.d", "*", "**", "**", "***", "a*", "?", "??", "[ab]", "*.*", "**b")
		}
		if r.IntN(2) == 0 {
			names[len(names)-1] = r.pick(r.file(), r.file(), "*.o", "x*", "*x*", `\#x`, `\!x`, `x\ `, `x\\`, `x\\ `, `\*`, `\[x]`, "", "[", "[]",
				"[!x]", "[^a-x]*", "[]]", "[!]]", "[x-]", "[-x]", "[y-a]*", `[\]-x]`, "[a-c-x]", "[a/x]", "[[]x]", "[[:upper:]][[:digit:]]",
				"[[:punct:]]*", "x[[:space:]]", "*[![:alnum:].]", "[[:nothing:]x]", "[[:x]", "[[:]x]", `a\/x`)
		}
		text += r.pick("", "", "", "!") + r.pick("", "", "", "/") + strings.Join(names, "/") + r.pick("", "", "", "", "/", "  ", "/ ") + end
	}
	return strings.TrimSuffix(text, r.pick("", "\n"))
}

func TestIgnoresWhatGitIgnores(t *testing.T) {
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := shuffler{rand.New(rand.NewPCG(seed, 0))}
			contents := tree{".gitignore": r.ignoreFile(), ".git/info/exclude": r.ignoreFile(), "a/b/x": ""}
			for range 50 {
				contents[r.folder()+r.file()] = ""
			}
			for range 4 {
				contents[r.folder()+".gitignore"] = r.ignoreFile()
			}
			s := newSite(t, contents)
			s.git(s.workspace, "init", "--template=")
			for _, folder := range []string{"", "a/", "a/b/"} {
				want := strings.Split(s.git(s.path(folder), "ls-files", "-z", "--others", "--exclude-standard"), "\x00")
				if want = slices.Sorted(slices.Values(want))[1:]; len(want) == 0 && folder != "" {
					continue // it may be ignored, and then naming it lifts the rules
				}
				s.workspace = s.path(folder)
				s.lists("", want...)
				s.workspace = s.path("")
				for i := range want {
					want[i] = folder + want[i]
				}
				s.lists(folder, want...)
			}
			for name, text := range contents {
				if base := path.Base(name); t.Failed() && (base == ".gitignore" || base == "exclude") {
					t.Logf("%s: %q", name, text)
				}
			}
		})
	}
}

func TestWhichIgnoreFilesCount(t *testing.T) {
	for name, c := range map[string]struct {
		contents   tree
		glob, want string
	}{
		"outside a repository": {tree{"../.gitignore": "a.txt", ".gitignore": "b.txt", "d/a.txt": "x", "d/b.txt": "x"}, "d", "d/a.txt"},
		"a nested repository": {
			tree{".gitignore": "a.txt", "a.txt": "x", "d/.git/info/exclude": "b.txt", "d/a.txt": "x", "d/b.txt": "x"}, "*.txt", "d/a.txt",
		},
		"a linked working tree": {
			tree{".git": "gitdir: ../main/tree", "../main/tree/commondir": "..", "../main/info/exclude": "a.txt", "a.txt": "x", "b.txt": "x"}, "", "b.txt",
		},
		"a linked ignore file":    {tree{".gitignore": "-> ../rules", "../rules": "a.txt", "a.txt": "x"}, "", "a.txt"},
		"an ignored folder named": {tree{".gitignore": "out/\n*.log", "out/a.log": "x"}, "out", "out/a.log"},
		"an ignored file named":   {tree{".gitignore": "*.log", "a.log": "x"}, "a.log", "a.log"},
		"an ignored workspace":    {tree{"../.git/HEAD": "", "../.gitignore": "*", ".gitignore": "b.txt", "a.txt": "x", "b.txt": "x"}, "*.txt", "a.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, c.contents)
			s.lists(c.glob, c.want)
			s.finds("^x", c.glob, c.want+":1:x")
		})
	}
}

func TestAnIgnoreFileThatIsAPipeIsNotWaitedFor(t *testing.T) {
	s := newSite(t, tree{"d/a": ""})
	s.must(os.MkdirAll(s.path(".git/info"), 0o755))
	for _, name := range []string{".gitignore", ".git/info/exclude", ".git/commondir", "d/.gitignore", "d/.git"} {
		s.must(syscall.Mkfifo(s.path(name), 0o644))
	}
	s.lists("", "d/a")
	s.lists("d", "d/a")
}
