package files_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestNoPathLeavesTheWorkspace(t *testing.T) {
	s := newSite(t, tree{
		"../outside": "private", "../ws-sibling/a": "private", "sub/a": "a",
		"up": "-> ..", "file": "-> ../outside", "absolute": "-> $TOP/outside", "dangling": "-> ../new", "chain": "-> file",
		"sibling": "-> ../ws-sibling",
	})
	for _, path := range []string{
		"../outside", "../absent", "sub/../../outside", "new/../../outside", "$TOP/outside", "$TOP/ws-sibling/a",
		"$TOP/ws/../outside", "up/outside", "file", "absolute", "dangling", "chain", "sibling/../outside", "~/a", "..",
	} {
		s.refuses("is outside the workspace", "read-file", path)
		s.refusesWrites("is outside the workspace", path)
		for _, glob := range []string{path, path + "/", path + "/*", path + "/**/a"} {
			s.refuses("is outside the workspace", "list-files", glob)
			s.refuses("is outside the workspace", "grep", glob, "private")
		}
	}
	s.refuses(`".." after a wildcard`, "list-files", "*/../../*")
	for _, glob := range []string{"", "*", "**", "*/*", "*/**", "{up,sibling,sub,..}/*"} {
		s.lists(glob, "sub/a")
		s.finds("private", glob)
	}
}

func TestEveryPathInsideTheWorkspaceWorks(t *testing.T) {
	s := newSite(t, tree{"sub/a": "a", "relative": "-> sub", "absolute": "-> $TOP/ws/sub/a", "../alias": "-> ws"})
	for _, s.workspace = range []string{s.path(""), s.path("../alias")} {
		for _, path := range []string{"./sub//a", "sub/../sub/a", "$TOP/ws/sub/a", "$TOP/alias/sub/a", "relative/a", "absolute"} {
			s.do("write-file", s.expand(path), path)
			s.holds("sub/a", path)
			if got := s.do("read-file", s.expand(path)); got != path {
				t.Errorf("%s: read %q", path, got)
			}
			s.do("edit-file", s.expand(path), path, "edited")
			s.lists(s.expand(path), "sub/a")
			s.finds("edit", s.expand(path), "sub/a:1:edited")
		}
	}
}

func TestAHardLinkCarriesNoWriteOut(t *testing.T) {
	s := newSite(t, tree{"../outside": "private"})
	s.must(os.Link(s.path("../outside"), s.path("hard")))
	s.refuses("is a hard link", "append-file", "hard", "x")
	s.do("edit-file", "hard", "private", "edited")
	s.do("write-file", "hard", "new")
	s.holds("../outside", "private")
}

func TestWhatTheHostLoadsIsProtected(t *testing.T) {
	s := newSite(t, tree{
		"skills.scm": "s", "alias.scm": "-> skills.scm", "caf\u00e9/a.json": "{}", "door": "-> caf\u00e9",
		"../personas/linked.json": "-> ../ws/kept/linked.json", "kept/linked.json": "{}",
		"../config.toml": "-> ws/dotfiles/errand.toml",
	})
	s.do("write-file", "skills.scm", "not loaded yet")
	t.Chdir(s.workspace)
	s.options.Protected = func() []string {
		return []string{"", "skills.scm", s.path("caf\u00e9"), s.path("../personas"), s.path("../config.toml"), s.path("not/yet")}
	}
	s.refusesWrites("because errand loads it",
		"skills.scm", "SKILLS.SCM", "alias.scm", "$TOP/ws/skills.scm", "x/../skills.scm",
		"caf\u00e9/new.json", "cafe\u0301/a.json", "door/a.json", "kept/linked.json", "dotfiles/errand.toml", "not/yet/a",
		"personas-subagent/a.json", "memory/Personas-Subagent/a.json", "deep/er/personas-subagent/a.json")
	for _, path := range []string{"skills.scm.bak", "kept/other.json", "memory/notes.md"} {
		s.do("write-file", path, "fine")
	}
	s.do("read-file", "skills.scm")
}

func TestWhatGitRunsIsProtected(t *testing.T) {
	for name, c := range map[string]struct {
		contents  tree
		protected []string
	}{
		"no repository yet": {nil, []string{".git", ".git/config", ".GIT/hooks/pre-commit", "sub/.git/config", ".g\u200cit/config", ".gitconfig", ".husky/pre-commit"}},
		"through links": {
			tree{".git/hooks/pre-commit": "-> ../../scripts/check", "door": "-> .git"},
			[]string{"scripts/check", "door/config"},
		},
		"linked hooks folder": {tree{".git/hooks": "-> ../hooks"}, []string{"hooks/pre-push"}},
		"hooks path and monitor": {
			tree{".git/config": "[core]\n\tHooksPath = \"my hooks\" ; comment\n\tfsmonitor = watch.sh # comment\n"},
			[]string{"my hooks/pre-commit", "watch.sh"},
		},
		"includes": {
			tree{".git/config": "[includeIf \"gitdir:[a]/\"]\npath = ../shared.cfg\n", "shared.cfg": "[include] path = more.cfg\npath = shared.cfg\n[core] hooksPath = $TOP/ws/h"},
			[]string{"shared.cfg", "more.cfg", "h/pre-commit"},
		},
		"repository above": {tree{"../.git/config": "[core]\nhooksPath = ws/hooks\n"}, []string{"hooks/pre-commit"}},
		"the user's config": {
			tree{".git/HEAD": "", "../home/.gitconfig": "-> ../ws/gitconfig", "gitconfig": "[core]\nhooksPath = h\n[include]\npath = ~/../ws/extra"},
			[]string{"gitconfig", "h/pre-commit", "extra"},
		},
		"separate git folder": {
			tree{".git": "gitdir: store/tree\n", "store/tree/commondir": "../common\n"},
			[]string{".git", "store/tree/config.worktree", "store/common/hooks/pre-commit"},
		},
		"bare repository":       {tree{"b/HEAD": "", "b/objects/a": "", "b/refs/a": ""}, []string{"b/config", "b/hooks/update"}},
		"making a bare one":     {tree{"b/config": "", "b/objects/a": "", "b/refs/a": ""}, []string{"b/HEAD"}},
		"making it another way": {tree{"b/HEAD": "", "b/objects/a": ""}, []string{"b/refs/a", "b/commondir"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, c.contents)
			s.refusesWrites("what git runs", c.protected...)
			for _, path := range []string{".gitignore", ".github/workflows/ci.yml", "src/hooks/use.js", "config"} {
				s.do("write-file", path, "fine")
			}
		})
	}
}

func privateKey(t *testing.T) (der []byte, armoured string) {
	t.Helper()
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		t.Fatal(err)
	}
	return der, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

func TestSecretFilesAreNotRead(t *testing.T) {
	der, key := privateKey(t)
	secret := tree{
		".env": "A=1", "sub/.env.local": "A=1", "up/.ENV": "A=1", "prod.env": "A=1", "id_ed25519": "k", "tls.key": "k",
		".aws/credentials": "k", ".netrc": "k", "innocent.txt": "-> .env", "linked/.env": "-> ../plain", "fake.example": "-> .env",
		"server.pem": key, "deploy": strings.ReplaceAll(key, "\n", "\r\n"), "account.json": `{"private_key": ` + strconv.Quote(key) + "}",
		"encrypted": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Headers: map[string]string{"Proc-Type": "4,ENCRYPTED"}, Bytes: der})),
	}
	s := newSite(t, secret)
	for _, path := range []string{"plain", ".env.example", "id_ed25519.pub", "environment.md", "venv/.env/lib.py", "cert.pem"} {
		s.do("write-file", path, `if line == "-----BEGIN PRIVATE KEY-----" {`)
		s.do("read-file", path)
	}
	for path := range secret {
		s.refuses("may hold secrets", "read-file", path)
		for _, guess := range []string{"A=1", "k", "BEGIN", "absent"} {
			s.refuses("may hold secrets", "edit-file", path, guess, "x")
		}
		s.refuses("may hold secrets", "grep", path, ".")
	}
	s.finds("^[^i]", "")
	s.refuses("may hold secrets", "read-file", "server.pem", int64(2), int64(2))
	s.refuses("replacing it would lose", "write-file", ".env", "B=2")
	s.do("append-file", ".env", "\nB=2")
	s.do("write-file", "new/.env", "B=2")

	s.options.AllowSecrets = []string{"sub/.env.*", "*.pem", "*.txt"}
	s.do("read-file", "sub/.env.local")
	s.do("read-file", "server.pem")
	s.refuses("files.allow_secrets", "read-file", "innocent.txt")
	s.finds("A=1|END", "", "server.pem:3:-----END PRIVATE KEY-----", "sub/.env.local:1:A=1")
	s.do("edit-file", "sub/.env.local", "1", "2")
}

func TestTheFileThatDotEnvLinksToIsSecret(t *testing.T) {
	s := newSite(t, tree{".env": "-> settings/dev", "settings/dev": "A=1"})
	s.refuses("may hold secrets", "read-file", "settings/dev")
	s.refuses("may hold secrets", "edit-file", "settings/dev", "A", "B")
	s.finds("A", "")
	s.finds("A", "settings")
}

func TestAFolderReachedAsASecretOneIsNotSearched(t *testing.T) {
	s := newSite(t, tree{".aws": "-> cloud", "cloud/credentials": "A=1"})
	s.finds("A", ".aws")
}

func TestGrepGivesNoAnswerAboutAKeyInALargeFile(t *testing.T) {
	_, key := privateKey(t)
	s := newSite(t, nil)
	s.options.MaxBytes = 20 // any match in the key would be refused as too large
	for offset := 128<<10 - len(key); offset <= 128<<10; offset += 7 {
		s.must(os.WriteFile(s.path("log"), []byte(strings.Repeat("\n", offset)+key+strings.Repeat("\n", 200_000)), 0o644))
		s.finds(".", "")
	}
}
