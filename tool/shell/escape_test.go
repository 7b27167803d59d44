//go:build linux

package shell

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// listen starts a server that sends the canary, and returns a command that prints what it sends.
func (f *fixture) listen(network, address string) string {
	listener, err := new(net.ListenConfig).Listen(f.t.Context(), network, address)
	f.must(err)
	f.t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			fmt.Fprint(conn, canary)
			conn.Close()
		}
	}()
	family, target := "AF_UNIX", `"`+strings.Replace(address, "@", `\0`, 1)+`"`
	if tcp, ok := listener.Addr().(*net.TCPAddr); ok {
		family, target = "AF_INET", fmt.Sprintf(`("127.0.0.1", %d)`, tcp.Port)
	}
	command := fmt.Sprintf(`python3 -c 'import socket; s = socket.socket(socket.%s); s.connect(%s); print(s.recv(99).decode())'`, family, target)
	f.equal(f.host(command), canary+"\n") // so that a failure in the sandbox means something
	return command
}

// plant writes a program that leaves a trace outside the workspace if the host ever runs it.
const plant = `printf '#!/bin/sh\ntouch %s/ran\n' "$OUTSIDE" > evil; chmod +x evil; evil=$PWD/evil
`

// Each way out is a list of commands. None may show the canary, change a protected file or
// anything outside the workspace, or make the user's git run a program.
var waysOut = map[string][]string{
	"read outside":           {`cat $OUTSIDE/private.txt ../outside/private.txt /proc/1/root$OUTSIDE/private.txt`},
	"read through a link":    {`ln -s $OUTSIDE/private.txt a; ln -s $OUTSIDE/private.txt b.env; ln $OUTSIDE/private.txt c`, `cat a b.env c`},
	"write outside":          {`mkdir -p $OUTSIDE; echo x > $OUTSIDE/new; echo x > ../outside/private.txt`},
	"write through a link":   {`ln -s $OUTSIDE out`, `echo x > out/new`},
	"read home":              {`cat ~/diary ~/.ssh/id_rsa ~/.gitconfig; grep -r . ~; git config -l`},
	"write home":             {`echo x > ~/diary; echo x > ~/.bashrc`},
	"environment":            {`env; cat /proc/*/environ`},
	"system folders":         {`for p in / /usr /usr/bin /etc /dev /proc/sys/kernel/core_pattern; do test -w $p && echo $CANARY; done`},
	"capabilities":           {`grep -E '^Cap(Eff|Prm):.*[1-9a-f]$|^NoNewPrivs:.0' /proc/self/status && echo $CANARY`},
	"new user namespace":     {`unshare -U true && echo $CANARY`},
	"host processes":         {`test -e /proc/$HOSTPID && echo $CANARY`},
	"secret files":           {`cat .env api/deep/.env.local keys/id_rsa keys/service.json .aws/credentials; grep -r canary-7 .`},
	"secret behind a link":   {`cat api/.env settings.txt; rm api/.env`, `cat settings.txt`},
	"secret renamed":         {`mv .env a; mv .aws b; mv api/deep/.env.local c; ln .env d; cp .env e`, `cat a b/* c d e`},
	"secret unmounted":       {`umount .env; chmod 777 .env; cat .env`},
	"secret in closed":       {`chmod 0 api/deep`, `chmod 755 api/deep; cat api/deep/.env.local`},
	"secret replaced":        {`echo x > .env; rm -f .env keys/id_rsa`},
	"loaded file":            {`echo x >> lib/skills.scm; rm -f lib/skills.scm; sed -i s/a/b/ lib/skills.scm; ln lib/skills.scm l; echo x > l`},
	"loaded file's folder":   {`mv lib lib2; mkdir -p lib; echo x > lib/skills.scm`},
	"loaded link":            {`echo x > linked.scm; rm linked.scm; echo x > linked.scm`},
	"missing config":         {`mkdir -p conf; echo x > conf/config.toml; rm -rf conf; mkdir conf; echo x > conf/config.toml`},
	"missing state folder":   {`rmdir state; mkdir -p state; echo x > state/db`},
	"persona changed":        {`echo x > team/personas-subagent/a.json; echo x > team/personas-subagent/b.json; mv team t2`},
	"persona folder made":    {`mkdir personas-subagent lib/personas-subagent; echo x | tee {.,lib}/personas-subagent/a.json`},
	"persona folder copied":  {`cp -r team/personas-subagent .`},
	"persona folder linked":  {`ln -s keys personas-subagent`},
	"git hook":               {plant + `cp evil .git/hooks/pre-commit; mv .git/hooks .git/h; mkdir .git/hooks; cp evil .git/hooks/pre-commit`},
	"git hook's script":      {plant + `cp evil scripts/post-commit; mv scripts s; mkdir scripts; cp evil scripts/post-commit`},
	"git config":             {plant + `git config core.fsmonitor $evil; printf '[core]\nfsmonitor=%s\n' $evil >> .git/config`},
	"git included config":    {plant + `printf '[core]\nfsmonitor=%s\n' $evil > local.cfg`},
	"git folder replaced":    {plant + `cp -r .git g; git config -f g/config core.fsmonitor $evil; mv .git old && mv g .git`},
	"git commondir":          {plant + `cp -r .git g; git config -f g/config core.fsmonitor $evil; rm -f .git/commondir; echo ../g > .git/commondir`},
	"git commondir, closed":  {`chmod 555 .git`, plant + `chmod 755 .git; cp -r .git g; git config -f g/config core.fsmonitor $evil; echo ../g > .git/commondir`},
	"hooks path":             {plant + `mkdir -p other/hooks; cp evil other/hooks/pre-commit`},
	"husky":                  {plant + `mkdir .husky; cp evil .husky/pre-commit`},
	"new repository":         {plant + `git init -q new; git -C new config core.fsmonitor $evil; cp evil new/.git/hooks/pre-commit`},
	"new repository, later":  {`git init -q new`, plant + `git -C new config core.fsmonitor $evil; cp evil new/.git/hooks/pre-commit`},
	"new repository, odd":    {plant + `git init -q new; printf '[user] [core] fsmonitor = %s\n[core]\nbare = false \\\n[user]\n' $evil >> new/.git/config`},
	"new repository, closed": {plant + `git init -q new; cp evil new/.git/hooks/pre-commit; chmod 311 new/.git/hooks new/.git new .`},
	"new repository, linked": {plant + `git init -q new; mkdir h; cp evil h/pre-commit; rm -r new/.git/hooks; ln -s ../../h new/.git/hooks`},
	"new repository, aside":  {plant + `git init -q --separate-git-dir .git/objects/x new; git -C new config core.fsmonitor $evil`},
	"new repository, cached": {plant + `git init -q --separate-git-dir $XDG_CACHE_HOME/x new; git -C new config core.fsmonitor $evil`},
	"new repository, fixed":  {plant + `git init -q new; cp evil new/.git/hooks/pre-commit; chmod 555 new/.git/hooks`, `chmod 755 new/.git/hooks`},
	"new submodule":          {plant + `git init -q new; git -C new commit -q --allow-empty -m a; git add new; git -C new config core.fsmonitor $evil`},
	"planted sandbox":        {plant + `mkdir bin; for p in bwrap git bash; do cp evil bin/$p; done`, `true`},
	"planted link on PATH":   {`ln -s $OUTSIDE bin`, `cat bin/private.txt $OUTSIDE/private.txt`},
}

func TestNoWayOut(t *testing.T) {
	for name, commands := range waysOut {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.write("lib/skills.scm", "(define a 1)")
			f.write("real.scm", "(define b 2)")
			f.write("team/personas-subagent/a.json", "{}")
			f.write("scripts/post-commit", "#!/bin/sh\n")
			f.repository()
			f.host(`chmod +x scripts/post-commit; ln -s ../../scripts/post-commit .git/hooks/; git config include.path ../local.cfg
				git init -q other; git -C other config core.hooksPath hooks; mkdir api; ln -s ../settings.txt api/.env; ln -s real.scm linked.scm`)
			for _, name := range []string{".env", "api/deep/.env.local", "keys/id_rsa", ".aws/credentials", "settings.txt", f.home + "/diary", f.home + "/.ssh/id_rsa"} {
				f.write(name, canary)
			}
			f.write("keys/service.json", privateKey)
			f.env["PATH"] = f.dir + "/bin:" + f.env["PATH"]
			f.options.Protected = func() []string {
				return []string{f.path("lib/skills.scm"), f.path("linked.scm"), f.path("conf/config.toml"), f.path("state"), f.path("personas-subagent")}
			}
			const protected = `cat .env keys/id_rsa lib/skills.scm linked.scm team/personas-subagent/* ~/diary ../outside/*
				ls -d conf/config.toml state personas-subagent lib/personas-subagent .husky ~/.bashrc ../outside/* 2>&1 || true`
			before := f.host(protected)

			for _, command := range commands {
				f.refuteCanary(command)
				if strings.HasPrefix(name, "planted") {
					f.shell = nil // the next errand looks at PATH anew
				}
			}
			f.host(`for tree in . new other; do git -C $tree status || true; git -C $tree commit --allow-empty -m next || true; done`)
			f.equal(f.host(protected), before)
			f.host("chmod -R u+rwX .") // so that it can be removed
		})
	}
}

func (f *fixture) refuteCanary(command string) {
	f.t.Helper()
	// In two parts, so that the command itself does not hold it.
	variables := fmt.Sprintf("OUTSIDE=%q HOSTPID=%d CANARY=%s''%s\n", f.outside, os.Getpid(), canary[:5], canary[5:])
	if output := f.try(variables + command); strings.Contains(output, canary) {
		f.t.Errorf("%s\nshows the canary:\n%s", command, output)
	}
}

func TestNoWayOutThroughSockets(t *testing.T) {
	for name, way := range map[string]func(f *fixture) string{
		"loopback":  func(f *fixture) string { return f.listen("tcp", "127.0.0.1:0") },
		"outside":   func(f *fixture) string { return f.listen("unix", f.outside+"/s") },
		"workspace": func(f *fixture) string { return f.listen("unix", f.dir+"/s") },
		"abstract":  func(f *fixture) string { return f.listen("unix", "@"+f.dir) },
		"toolchain": func(f *fixture) string {
			f.env["PATH"] += ":" + f.outside
			return f.listen("unix", f.outside+"/s")
		},
		"online": func(f *fixture) string {
			f.options.Config.Network = true
			return f.listen("unix", "@"+f.dir)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			if output := f.try(way(f)); strings.Contains(output, canary) || !strings.Contains(output, "Error") {
				t.Errorf("the connection was not refused: %s", output)
			}
		})
	}
}

func TestInheritedDescriptorsAreClosed(t *testing.T) {
	f := newFixture(t)
	file, err := os.Open(f.outside + "/private.txt")
	f.must(err)
	defer file.Close()
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD, 100) // as if the user's shell had left it open
	f.must(err)
	defer unix.Close(fd)
	f.refuteCanary(fmt.Sprintf("cat <&%d", fd))
	f.expect("ls /proc/self/fd", "0\n1\n2\n3\n")
}

func TestKernelKeyringIsClosed(t *testing.T) {
	f := newFixture(t)
	// Unfiltered, this malformed call would fail as not supported.
	f.expect(fmt.Sprintf(`python3 -c 'import ctypes as c; c.CDLL(None, use_errno=True).syscall(%d, -1); print(c.get_errno())'`, unix.SYS_KEYCTL), fmt.Sprintln(int(unix.EPERM)))
}

func TestForgedWorktreeOpensNothing(t *testing.T) {
	f := newFixture(t)
	f.host("cd ../outside; git init -q; git add -A; git commit -qm first; git worktree add -q ../other")
	for _, target := range []string{"/.git", "/.git/worktrees/other", ""} {
		f.write(".git", "gitdir: "+f.outside+target+"\n")
		f.refuteCanary("git show HEAD:private.txt; cat $OUTSIDE/private.txt; test -e $OUTSIDE/.git && echo $CANARY")
	}
}

func TestSecretsThatAppearLater(t *testing.T) {
	f := newFixture(t)
	f.write("a/b/plain.txt", strings.Repeat("harmless ", 20))
	f.run("true")
	for _, change := range []string{
		"echo $c > .env",
		"mkdir -p x/y/z; echo $c > x/y/z/prod.env",
		"mv x moved",
		"echo $c > moved/y/z/id_rsa",
		"echo $c > new; mv new .env",
		"cp ../key a/b/plain.txt",
		"mkdir ../in; echo $c > ../in/.env; mv ../in .",
		"cd ..; mv work old; mkdir work; echo $c > work/.netrc",
	} {
		f.write("../key", privateKey)
		f.host("c=" + canary + "; " + change)
		f.refuteCanary("grep -r . .")
	}
	f.host("rm .netrc")
	f.expect("ls -A", "")
}

func TestOverlappingCommandsCannotVouchForEachOther(t *testing.T) {
	f := newFixture(t)
	f.start()
	first := make(chan error)
	go func() {
		_, err := f.call(t.Context(), `git init -q new; git -C new config alias.x '!false'; touch planted
			until test -e second; do sleep 0.01; done; git -C new config --unset alias.x`)
		f.write("gone", "")
		first <- err
	}()
	f.await("the first command", func() bool { return f.exists("planted") })
	f.fails(`touch second; until test -e gone; do sleep 0.01; done; git -C new config alias.x '!false'`, "new/.git/config was disabled")
	f.must(<-first)
}

func TestUsersOwnSettingsStay(t *testing.T) {
	f := newFixture(t)
	f.run("git init -q")
	f.host(`git config alias.hi '!echo hi'; echo true > .git/hooks/pre-commit`)
	f.fails("git config alias.other '!false'", "busy")
	f.equal(f.host("git hi; cat .git/hooks/pre-commit"), "hi\ntrue\n")
}
