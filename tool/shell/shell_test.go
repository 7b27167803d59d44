//go:build linux

package shell

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/errand/errand/tool"
)

func TestResults(t *testing.T) {
	f := newFixture(t)
	const both = "printf out; echo err >&2"
	f.expect(both, "out")
	f.expect(`printf 'a\377'`, "a\uFFFD")

	_, err := f.call(t.Context(), both+"; exit 3")
	if failure, ok := errors.AsType[*tool.OutputError](err); !ok || *failure != (tool.OutputError{Summary: "exit status 3", Output: "out\nerr\n"}) {
		t.Errorf("a failure gave %v", err)
	}
	if value, err := f.call(t.Context(), both+"; exit 1", false); value != (Result{1, "out", "err\n"}) {
		t.Errorf("without the check: %v, %v", value, err)
	}
	if value, err := f.call(tool.WithScope(t.Context(), tool.Scope{Run: "a"}), both); value != "out\nerr\n" {
		t.Errorf("a model got %q, %v", value, err)
	}
	f.fails("kill -9 $$", "exit status 137")
	f.fails("-x", "-x: command not found")
	f.fails(" ", "empty")
	f.fails("a\x00", "NUL")
	f.fails(strings.Repeat("a", maxCommandBytes+1), "write it to a file")
	f.expect("#"+strings.Repeat("a", maxCommandBytes-1), "")

	f.dir += "/missing"
	f.fails("true", "not a folder")
	f.dir = "/"
	f.fails("true", "whole file system")
	f.must(f.shell.Close())
	f.fails("true", "closed")
}

func TestLongOutputIsCut(t *testing.T) {
	f := newFixture(t)
	f.options.Config.MaxOutputBytes = 20
	f.expect("seq 9; echo x", "1\n2\n3\n4\n5\n6\n7\n8\n9\nx\n")
	f.expect("seq 100000", "1\n2\n3\n4\n5\n\n[588878 bytes were cut here; send long output to a file]\n100000\n")
	f.expect("echo a "+canary+" b", "a \n[20 bytes were cut here; send long output to a file]\nb\n")
}

func TestGrants(t *testing.T) {
	f := newFixture(t)
	f.write(f.home+"/docs/a.txt", "a")
	f.write(f.home+"/docs/.env", canary)
	f.write(f.home+"/.netrc", "named")
	f.write(".env.test", "allowed")
	f.write(".env.example", "public")
	f.host("ln -s docs ~/link")
	f.env["NAMED"] = "value"
	c := &f.options.Config
	c.Read, c.Write, c.Env = []string{f.home + "/link", f.home + "/.netrc", f.home + "/missing"}, []string{f.outside}, []string{"NAMED"}
	c.Network, f.options.AllowSecrets = true, []string{"*.test"}

	f.expect("cat ~/link/a.txt ~/.netrc .env.test .env.example; echo $NAMED; echo b > ../outside/b", "anamedallowedpublicvalue\n")
	f.equal(f.read(f.outside+"/b"), "b\n")
	f.expect(f.listen("tcp", "127.0.0.1:0"), canary+"\n")
	f.fails("touch ~/docs/b", "Read-only")
	f.refuteCanary("env; cat ~/docs/.env")
}

func TestGrantThroughALinkInTheWorkspace(t *testing.T) {
	f := newFixture(t)
	f.options.Config.Read = []string{f.path("data")}
	f.run("ln -s ../outside data")
	f.fails("cat data/private.txt", "passes through a link")
}

func TestFileLoadedDuringAnotherCommand(t *testing.T) {
	f := newFixture(t)
	f.options.Protected = func() []string {
		if f.exists("started") {
			return []string{f.path("notes.txt")}
		}
		return nil
	}
	wait := f.background("touch started; until test -e stop; do sleep 0.01; done")
	f.await("the first command", func() bool { return f.exists("started") })
	f.fails("touch stop; echo x > notes.txt", "Read-only")
	wait()
}

func TestTooManySecretsAreRefused(t *testing.T) {
	f := newFixture(t)
	f.host("seq -f %g.key 1001 | xargs touch")
	f.fails("true", "files.allow_secrets")
}

func TestWithoutASandbox(t *testing.T) {
	f := newFixture(t)
	f.env["PATH"] = f.outside
	f.fails("echo a > ran", "install bubblewrap")

	f.write(f.outside+"/bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n")
	f.host("chmod +x ../outside/bwrap")
	f.fails("echo a > ran", "AppArmor")
	f.fails("echo a > ran", "uid map")
	if f.exists("ran") {
		t.Error("the command ran")
	}

	f = newFixture(t)
	f.options.Config.Unsandboxed = true
	f.expect("cat ../outside/private.txt; echo $API_KEY", canary+"\n")
	f.fails("exit 4", "exit status 4")
}

func TestCachesOfDeletedWorkspacesArePruned(t *testing.T) {
	f := newFixture(t)
	kept := f.run("printf $XDG_CACHE_HOME")
	for range idleWorkspaces + 1 {
		f.dir = f.outside + "/" + strings.Repeat("a", len(f.shell.workspaces)+1)
		f.write("a", "")
		f.expect("ls $XDG_CACHE_HOME; touch $XDG_CACHE_HOME/$RANDOM", "")
		f.must(os.RemoveAll(f.dir))
	}
	if caches, _ := filepath.Glob(f.home + "/.cache/errand/shell/*"); len(caches) != 2 || !f.exists(kept) {
		t.Errorf("the caches are %q", caches)
	}
}

func TestLimits(t *testing.T) {
	f := newFixture(t)
	f.options.Config.MaxMemoryMB, f.options.Config.MaxProcesses = 64, 20
	const hold = `python3 -c 'import time; a = b"a" * (30 << 20); time.sleep(600)' & `
	f.fails(`python3 -c 'b"a" * (100 << 20)'`, "MemoryError")
	f.fails(strings.Repeat(hold, 4)+"wait", "more than 64 MB")
	f.fails(`python3 -c 'import mmap, time; m = mmap.mmap(-1, 99 << 20); m[::4096] = bytes(99 << 8); time.sleep(600)'`, "more than 64 MB")
	for _, dir := range []string{"/tmp", "/dev/shm", "~"} {
		f.fails("head -c 70M /dev/zero > "+dir+"/a", "No space left")
	}
	many := "BlockingIOError"
	if os.Geteuid() == 0 {
		many = "more than 20 processes"
	}
	f.fails(`python3 -c 'import os; [os.spawnlp(os.P_NOWAIT, "sleep", "sleep", "600") for _ in range(40)]; os.wait()'`, many)
}

// TestAsAnotherUser runs the tests again without root, to whom the kernel applies neither file modes
// nor the limit on processes. For anyone else, they have just been run so.
func TestAsAnotherUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("not root")
	}
	f := newFixture(t)
	self, err := os.Executable()
	f.must(err)
	f.host("cp " + self + " tests; chmod a+rx . .. ../.. tests")
	cmd := exec.CommandContext(t.Context(), f.path("tests"), "-test.skip=TestInstalledToolchains")
	cmd.Dir, cmd.Env = f.dir, []string{"PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
