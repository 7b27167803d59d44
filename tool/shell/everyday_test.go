//go:build linux

package shell

import (
	"os"
	"strings"
	"testing"
)

func TestEverydayCommands(t *testing.T) {
	f := newFixture(t)
	f.write("app/.env", canary)
	f.repository()
	for command, want := range map[string]string{
		`sort -r notes.txt | head -1 | tr a-z A-Z`:                                      "TWO\n",
		`echo 'it'"'"'s' {a,b} é`:                                                       "it's a b é\n",
		`diff <(echo a) <(echo a); cat; ls`:                                             "app\nnotes.txt\n",
		`echo a > /dev/null; echo b > /dev/stdout`:                                      "b\n",
		`t=$(mktemp); echo a > $t; cat $t`:                                              "a\n",
		`echo a > ~/.rc; cat ~/.rc`:                                                     "a\n",
		`touch app/a; python3 -c 'import os; os.rename("app/a", "b"); os.remove("b")'`:  "",
		`python3 -c 'import multiprocessing as m; print(m.Pool(2).map(abs, [-1, -2]))'`: "[1, 2]\n",
		`python3 -c 'import socket as s; a = s.create_server(("localhost", 0)); s.create_connection(a.getsockname())'`: "",
	} {
		f.expect(command, want)
	}
	f.run(`python3 -c 'import socket as s; s.socket(s.AF_UNIX).bind("left")'; touch /tmp/once`)
	f.expect("rm left; test ! -e /tmp/once", "")
}

func TestGitCommitsAsTheUser(t *testing.T) {
	f := newFixture(t)
	f.write(f.home+"/.config/git/ignore", "*.swp\n")
	f.repository()
	f.host("printf '#!/bin/sh\ntouch hooked.swp\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit")
	f.expect("echo three >> notes.txt; touch a.swp; git status --short; git diff --numstat", " M notes.txt\n1\t0\tnotes.txt\n")
	f.run("git checkout -qb prod.env && git add -A && git commit -qm second")
	f.equal(f.host("git log -1 --format='%an <%ae> %s' --name-only; git status --short; ls hooked.swp"), "Ada <ada@example.com> second\n\nnotes.txt\nhooked.swp\n")

	f.host("git config user.name Local")
	f.expect("git commit -q --allow-empty -m third; git log -1 --format=%an", "Local\n")
}

func TestGitWithoutAnIdentity(t *testing.T) {
	f := newFixture(t)
	f.host("rm ~/.gitconfig")
	f.run("git init -q && git add -A && git commit -qm first")
	f.expect("git config user.name Bo && git commit -q --allow-empty -m second && git log --format=%an", "Bo\nerrand\n")
	f.expect("git clone -q . copy && ls copy", "notes.txt\n")
	f.expect("rm -rf copy .git; ls -A", "notes.txt\n")
}

func TestMasksNeverChangeACommit(t *testing.T) {
	for name, prepare := range map[string]string{
		"unchanged":       "true",
		"changed":         "echo more >> .env",
		"same size":       "tr c k < .env > new; mv new .env",
		"own filter":      "git config filter.own.clean cat; echo '.env filter=own' > .gitattributes; git add -A; git commit -qm own",
		"no info folder":  "rm -r .git/info",
		"missing include": "git config include.path ../local.cfg",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.write(".env", canary+"\n")
			f.write("odd [dir]/run me.key", canary)
			f.host("chmod +x odd*/*")
			f.repository()
			f.host(prepare)
			f.write("api/.env.local", canary)
			f.write("api/key.json", privateKey)
			status, text := f.host("git status --short"), f.read(".env")

			f.refuteCanary("cat .env odd*/* api/*; git diff")
			f.run("echo three >> notes.txt; git add -A; git commit -qm second; echo four >> notes.txt; git commit -qam third")
			f.try("git add -f api; git commit -qm forced")
			f.equal(f.host("git diff --name-only HEAD~2; git status --short"), f.host("git diff --name-only")+"notes.txt\n"+status)
			f.equal(f.host("git log -2 --format=%s --name-only; git show HEAD:.env"), "third\n\nnotes.txt\nsecond\n\nnotes.txt\n"+canary+"\n")
			f.equal(f.read(".env"), text)
		})
	}
}

func TestMaskedFilesLookUnchanged(t *testing.T) {
	f := newFixture(t)
	f.write(".npmrc", canary)
	f.repository()
	for _, command := range []string{"git stash -q", "git reset -q --hard", "git checkout -q .", "git restore .", "git commit -qam more"} {
		f.expect("echo x >> notes.txt; "+command+" && git status --short && git diff", "")
		f.equal(f.host("git status --short; cat .npmrc"), canary) // which puts the real file back in the index
	}
}

func TestNewRepositoryLeavesSecretsOut(t *testing.T) {
	f := newFixture(t)
	f.write("app/.env", canary)
	f.write("app/main.c", "")
	f.expect("cd app; git init -q; git add -A; git ls-files", "main.c\n")
}

func TestWorktrees(t *testing.T) {
	f := newFixture(t)
	f.write("hooks/pre-commit", "#!/bin/sh\n")
	f.write("personas-subagent/a.json", "{}")
	f.repository()
	f.run("git worktree add -q inner && cd inner && git commit -q --allow-empty -m inner")
	f.host("git worktree remove inner; git rm -qr personas-subagent; git commit -qm less")
	f.run("git worktree add -q brief")
	f.run("git worktree remove brief")

	f.host("git config core.hooksPath hooks")
	f.fails("git worktree add -q bad && echo evil >> bad/hooks/pre-commit", "bad/hooks was disabled")

	f.host("git worktree add -q ../linked; git worktree add -q ../unseen")
	main := f.dir
	f.dir = main + "/../linked"
	f.expect("echo x >> notes.txt; git status --short; git commit -qam linked", " M notes.txt\n")
	f.try("git worktree prune; git config alias.x y; echo evil > " + main + "/.git/hooks/pre-push; echo > .git")
	f.equal(f.host("git log -1 --format=%s; git -C ../unseen status --short; git config alias.x || true"), "linked\n")
	if f.exists(main + "/.git/hooks/pre-push") {
		t.Error("the main tree's hooks were changed")
	}
	f.fails("cat "+main+"/notes.txt", "No such file")
}

func TestWorkspaceInsideARepository(t *testing.T) {
	f := newFixture(t)
	f.write("part/a.txt", "a")
	f.write(".env", canary)
	f.repository()
	top := f.dir
	f.dir += "/part"
	f.fails("git status", "not a git repository")

	f.shell, f.options.Config.Read, f.options.Config.Write = nil, []string{top}, []string{top + "/.git"}
	f.expect("echo b >> a.txt; git commit -qam second; git show --format= --name-only", "part/a.txt\n")
	f.fails("git config alias.x y", "busy")
	f.refuteCanary("cat ../.env")
}

func TestSubmodule(t *testing.T) {
	f := newFixture(t)
	f.repository()
	f.host("git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library; git commit -qm library")
	f.expect("git status --short; git -C library commit -q --allow-empty -m a; git status --short", " M library\n")
	f.dir += "/library"
	f.expect("git commit -q --allow-empty -m b; git log --format=%s", "b\na\nfirst\n")
}

// TestInstalledToolchains uses the programs of whoever runs the tests, wherever they are installed.
func TestInstalledToolchains(t *testing.T) {
	f := newFixture(t)
	f.env["PATH"], f.env["HOME"], f.env["XDG_CACHE_HOME"] = os.Getenv("PATH"), os.Getenv("HOME"), f.home
	f.write("go.mod", "module example\n\ngo 1.21\n")
	f.write("a_test.go", "package a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) { t.TempDir() }\n")
	f.expect(`python3 -c 'import json; print(json.dumps([1]))'`, "[1]\n")
	if output := f.run("go test"); !strings.HasPrefix(output, "PASS") {
		t.Errorf("go test printed %q", output)
	}
	f.expect(`go list -f '{{.Stale}}' testing`, "false\n") // the cache has lasted
}

func TestToolchainsInTheHomeFolder(t *testing.T) {
	for _, workspace := range []string{"/../work", "/code/project", "", "/.."} {
		f := newFixture(t)
		f.write(f.home+"/code/project/a", "")
		f.host(`cd; mkdir -p .manager/shims .manager/versions .local/bin .local/share/tool/bin .cargo/bin .rustup .config
			printf '#!/bin/sh\ncat %s\n' $PWD/.manager/versions/1 > .manager/shims/one
			printf '#!/bin/sh\ncat %s\n' $PWD/.local/share/tool/pyvenv.cfg > .local/share/tool/bin/two
			printf '#!/bin/sh\ncat ${RUSTUP_HOME:-$HOME/.rustup}/3\n' > .cargo/bin/rustup
			echo 1 > .manager/versions/1; echo 2 > .local/share/tool/pyvenv.cfg; echo 3 > .rustup/3
			chmod +x .manager/shims/* .local/share/tool/bin/* .cargo/bin/*; ln -s ../share/tool/bin/two .local/bin/`)
		secrets := ""
		for _, name := range []string{".cargo/credentials.toml", ".local/share/keyring", ".manager/.env", ".config/token", ".bash_history"} {
			f.write(f.home+"/"+name, canary)
			secrets += " " + f.home + "/" + name
		}
		f.env["PATH"] = strings.ReplaceAll("~/.manager/shims:~/.local/bin:~/.cargo/bin:/usr/bin:/bin", "~", f.home)
		f.dir = f.home + workspace
		f.expect("one; two; rustup", "1\n2\n3\n")
		f.refuteCanary("cat" + secrets)
		f.try("echo x | tee " + f.home + "/.manager/shims/one" + secrets)
		f.equal(f.host("~/.manager/shims/one; cat"+secrets), "1\n"+strings.Repeat(canary, 5))
		f.run("mkdir made; cd made; touch a $XDG_CACHE_HOME/b; git init -q; git add a; git commit -qm first")
		f.equal(f.host("git -C made log --format=%an"), "Ada\n")
	}
}

func TestRepositoryOfHiddenFilesIsReadOnly(t *testing.T) {
	f := newFixture(t)
	f.dir = f.home
	f.write(".config/editor", "settings")
	f.repository()
	f.expect("git log --format=%s", "first\n")
	f.fails("git commit -am second", "Read-only")
}
