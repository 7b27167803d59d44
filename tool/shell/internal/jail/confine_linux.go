package jail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Program is the name of the system's sandbox, and Cure says how to get it.
const (
	Program = "bwrap"
	Cure    = "install bubblewrap (apt install bubblewrap, or dnf install bubblewrap)"
)

var errSetup = errors.New("the sandbox did not start; it needs an up-to-date bubblewrap and user namespaces, " +
	"which Ubuntu grants through an AppArmor profile (see docs/sandbox.md)")

// initScript is the first process of the namespace: when it ends, the kernel ends the rest before
// bubblewrap returns. The limit on processes is -u in some shells and -p in others, and setting
// one fails only if it is lower already.
const initScript = `{ ulimit -c 0; ulimit -d %d; ulimit -u %[2]d || ulimit -p %[2]d; } 2>/dev/null
trap 'sleep 0.1' TERM; "$@"; exit $?`

// Confined runs p under program, which is the path of [Program], and returns the exit status.
func (p *Process) Confined(ctx context.Context, program string) (int, error) {
	reports, report, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reports.Close()
	cmd, err := p.Bubblewrap(program, report)
	if err == nil {
		runtime.LockOSThread() // the sandbox dies with the thread that started it
		defer runtime.UnlockOSThread()
		err = start(cmd)
	}
	for _, file := range cmd.ExtraFiles {
		file.Close()
	}
	if err != nil {
		return 0, fmt.Errorf("starting the sandbox: %w", err)
	}
	var status struct {
		Pid  int  `json:"child-pid"`
		Code *int `json:"exit-code"` // only if the command was started
	}
	decoder := json.NewDecoder(reports)
	if decoder.Decode(&status) != nil || status.Pid <= 0 {
		_ = cmd.Wait() // it has said why
		return 0, errSetup
	}
	pid := status.Pid
	if err := p.supervise(ctx, cmd, pid, func() usage { return namespaceUsage(pid, p.MaxMemory) }); err != nil {
		return 0, err
	}
	if decoder.Decode(&status) != nil || status.Code == nil {
		return 0, errSetup
	}
	return *status.Code, nil
}

// Bubblewrap returns the command that runs p and writes its progress to report. Even after an
// error, the caller closes the command's extra files, of which report is one.
func (p *Process) Bubblewrap(program string, report *os.File) (*exec.Cmd, error) {
	b := bubblewrap{cmd: p.command(program, nil), size: strconv.FormatInt(p.MaxMemory, 10)}
	b.add("--json-status-fd", b.pass(report), "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL",
		"--die-with-parent", "--new-session", "--as-pid-1", "--seccomp", b.data(filter(p.Network)),
		"--proc", "/proc", "--dev", "/dev")
	if p.Network {
		b.add("--share-net")
	}
	rules := slices.Clone(p.Rules)
	rules.Add(Blocked, boundSockets(rules)...)
	rules = slices.DeleteFunc(rules, func(rule Rule) bool { return rule.Access == Pinned }).sorted()
	for _, rule := range rules {
		switch {
		case rule.Path != p.Dir || p.Stage == "":
			b.mount(rule, rules)
		case p.Work == "":
			b.add("--bind", p.Stage, p.Dir)
		default:
			b.add(p.overlay()...)
		}
	}
	for _, rule := range rules { // last, since mount points are made in them
		if rule.Access == Hidden {
			b.add("--remount-ro", rule.Path)
		}
	}
	// Root could write to /proc/sys without any capability, and the other two have no size limit.
	b.add("--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", p.Dir)
	b.add("/bin/sh", "-c", fmt.Sprintf(initScript, p.MaxMemory>>10, p.MaxProcesses), "sh")
	b.add(p.Args...)
	const mostArguments, mostFiles = 9000, 1000 // bubblewrap's own limit, and the usual one on open files
	if len(b.cmd.Args) > mostArguments || len(b.cmd.ExtraFiles) > mostFiles {
		return b.cmd, fmt.Errorf("%d paths are too many to protect; use a smaller workspace, or list harmless files in files.allow_secrets", len(rules))
	}
	return b.cmd, b.err
}

func (p *Process) overlay() []string {
	return []string{"--overlay-src", p.Dir, "--overlay", p.Stage, p.Work, p.Dir}
}

// CanOverlay tries p's overlay, which needs bubblewrap 0.11, Linux 5.11 and a workspace without mounts in it.
func (p *Process) CanOverlay(ctx context.Context, program string) bool {
	args := slices.Concat([]string{"--unshare-all", "--unshare-user", "--ro-bind", "/", "/"}, p.overlay(), []string{"/bin/sh", "-c", ":"})
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{}
	return cmd.Run() == nil
}

// A bubblewrap builds the command line, and keeps the first error.
type bubblewrap struct {
	cmd  *exec.Cmd
	size string // of a private folder
	err  error
}

func (b *bubblewrap) add(args ...string) { b.cmd.Args = append(b.cmd.Args, args...) }

// pass returns the descriptor under which bubblewrap gets file.
func (b *bubblewrap) pass(file *os.File) string {
	b.cmd.ExtraFiles = append(b.cmd.ExtraFiles, file)
	return strconv.Itoa(2 + len(b.cmd.ExtraFiles))
}

// data returns a descriptor from which bubblewrap reads text. No file is made that could be left behind.
func (b *bubblewrap) data(text string) string {
	if b.err != nil {
		return ""
	}
	fd, err := unix.MemfdCreate("errand", unix.MFD_CLOEXEC)
	if err != nil {
		b.err = err
		return ""
	}
	file := os.NewFile(uintptr(fd), "memory")
	_, b.err = file.WriteAt([]byte(text), 0)
	return b.pass(file)
}

// open returns a descriptor for path. By its name, a command that is running already could swap it
// for a link, and have any of the host's files mounted.
func (b *bubblewrap) open(path string) string {
	if b.err != nil {
		return ""
	}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		b.err = fmt.Errorf("%s changed while it was being protected; try again: %w", path, err)
		return ""
	}
	return b.pass(os.NewFile(uintptr(fd), path))
}

func (b *bubblewrap) mount(rule Rule, all Rules) {
	switch path := rule.Path; rule.Access {
	case Link:
		b.add("--symlink", rule.Data, path)
	case Private:
		b.add("--size", b.size, "--tmpfs", path)
	case Hidden:
		b.add("--perms", "0111", "--tmpfs", path)
	case Read:
		b.add("--ro-bind-try", path, path)
	case Frozen:
		b.add("--ro-bind-fd", b.open(path), path)
	case Write:
		// A mount point cannot be renamed, even if another mount covers it. Covering these keeps
		// the folder one file system, so files can still be moved between its parts.
		if folders := all.ancestors(path); len(folders) > 0 {
			b.add("--bind", path, path)
			for _, dir := range folders {
				b.add("--tmpfs", dir)
			}
		}
		b.add("--bind", path, path)
	case Blocked:
		b.add("--ro-bind", "/dev/null", path) // where devices cannot be opened
	case Given:
		b.add("--ro-bind-data", b.data(rule.Data), path)
	case Masked:
		mode := "1444"
		if rule.Executable {
			mode = "1555"
		}
		b.add("--perms", mode, "--ro-bind-data", b.data(rule.Data), path)
	case None, Pinned:
	}
}

// boundSockets lists the host's sockets in read-only folders, through which they can still be reached.
func boundSockets(rules Rules) (sockets []string) {
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		_, name, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if !ok || rules.At("/"+name).Access != Read {
			continue
		}
		if info, err := os.Lstat("/" + name); err == nil && info.Mode().Type() == fs.ModeSocket {
			sockets = append(sockets, "/"+name)
		}
	}
	return sockets
}
