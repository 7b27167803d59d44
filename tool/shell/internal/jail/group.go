package jail

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// groupScript runs its arguments and then ends its process group. It also does so when descriptor 3
// is closed, which is how it learns that the host was killed.
const groupScript = `{ read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 &
"$@" 3<&-; status=$?; trap '' TERM; kill 0; exit $status`

// Unconfined runs p without a sandbox, so its Rules and Network have no effect. It returns the exit status.
func (p *Process) Unconfined(ctx context.Context) (int, error) {
	return p.onStage().inGroup(ctx, p.Args)
}

// inGroup runs args in a process group of their own, which stands in for a process namespace.
func (p *Process) inGroup(ctx context.Context, args []string) (int, error) {
	lifeline, held, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer lifeline.Close()
	defer held.Close()
	cmd := p.command("/bin/sh", append([]string{"-c", groupScript, "sh"}, args...))
	cmd.Dir, cmd.ExtraFiles, cmd.WaitDelay = p.Dir, []*os.File{lifeline}, grace
	if err := start(cmd); err != nil {
		return 0, err
	}
	group := cmd.Process.Pid
	defer signal(-group, syscall.SIGKILL)
	err = p.supervise(ctx, cmd, group, func() usage { return groupUsage(ctx, group) })
	return cmd.ProcessState.ExitCode(), err
}

// command starts a new session, away from the user's terminal and its signals.
func (p *Process) command(program string, args []string) *exec.Cmd {
	return &exec.Cmd{
		Path: program, Args: append([]string{program}, args...), Env: p.Env, Stdout: p.Stdout, Stderr: p.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}

// start closes, in the child, the descriptors that the host itself inherited and would pass on.
func start(cmd *exec.Cmd) error {
	open, err := os.ReadDir("/dev/fd")
	if err != nil {
		return err
	}
	files := cmd.ExtraFiles
	defer func() { cmd.ExtraFiles = files }()
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			const standard = 3
			cmd.ExtraFiles = append(cmd.ExtraFiles, make([]*os.File, max(0, fd+1-standard-len(cmd.ExtraFiles)))...)
		}
	}
	return cmd.Start()
}

// supervise waits for cmd. If ctx ends or a limit is passed, it stops the group that leader heads,
// and returns the reason.
func (p *Process) supervise(ctx context.Context, cmd *exec.Cmd, leader int, measure func() usage) error {
	ended, end := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		_ = cmd.Wait() // the caller reads the status
		end()
	}()
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ended, cancel)
	reason := p.police(running, measure)
	if ended.Err() != nil {
		return nil
	}
	signal(-leader, syscall.SIGTERM)
	select {
	case <-ended.Done():
	case <-time.After(grace):
		signal(leader, syscall.SIGKILL) // which may not head a group yet
		signal(-leader, syscall.SIGKILL)
		<-ended.Done()
	}
	return reason
}

func signal(pid int, s syscall.Signal) { _ = syscall.Kill(pid, s) } // it may have ended

// groupUsage asks ps, since macOS has no /proc.
func groupUsage(ctx context.Context, group int) (used usage) {
	table, _ := exec.CommandContext(ctx, "/bin/ps", "-A", "-o", "pgid=", "-o", "rss=").Output()
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[0] == strconv.Itoa(group) {
			kilobytes, _ := strconv.ParseInt(fields[1], 10, 64)
			used.processes++
			used.memory += kilobytes << 10
		}
	}
	return used
}
