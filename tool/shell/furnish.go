package shell

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/errand/errand/tool/internal/trust"
	"github.com/errand/errand/tool/shell/internal/jail"
	"github.com/errand/errand/tool/shell/internal/scan"
)

// furnish gives p its rules, its private folders and files, and the variables that lead to them.
func (w *workspace) furnish(ctx context.Context, p *jail.Process, finds []scan.Find, private string) error {
	if w.git == nil {
		settings := w.readGitSettings(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		w.git = settings
	}
	covers := w.covers(finds)
	lines := w.maskLines(covers, finds)
	overlays, err := w.overlays(lines)
	if err != nil {
		return err
	}
	files, gitEnv := w.git.files(lines, private)
	p.Rules = slices.Concat(w.area, w.guard.Rules(), covers, overlays)
	home, temporary := private, private
	if runtime.GOOS == "linux" {
		temporary = "/tmp"
		p.Rules.Add(jail.Private, temporary, "/dev/shm")
		if w.hidesHome() {
			home = w.machine.home
		} else {
			home += "/home"
			p.Rules.Add(jail.Private, home)
		}
		p.Rules = append(p.Rules, files...)
	} else {
		p.Rules.Add(jail.Write, private)
		for _, file := range files {
			if err := os.WriteFile(file.Path, []byte(file.Data), 0o600); err != nil {
				return err
			}
		}
	}
	cache := cmp.Or(w.cache, home+"/.cache")
	env := []string{"HOME=" + home, "TMPDIR=" + temporary, "XDG_CACHE_HOME=" + cache, "GOCACHE=" + cache + "/go-build"}
	for name, dir := range map[string]string{"RUSTUP_HOME": "/.rustup", "GOMODCACHE": "/go/pkg/mod"} {
		if home != w.machine.home && w.area.At(w.machine.home+dir).Access == jail.Read {
			env = append(env, name+"="+w.machine.home+dir)
		}
	}
	p.Env = slices.Concat(env, gitEnv, p.Env) // what config names comes last, and wins
	return nil
}

// covers returns the rules that keep secrets, sockets and whatever could not be searched from a command.
func (w *workspace) covers(finds []scan.Find) (rules jail.Rules) {
	for _, find := range finds {
		switch find.Kind {
		case scan.Closed:
			rules.Add(jail.Hidden, find.Path)
		case scan.Socket:
			if isBound(find.Path) {
				rules.Add(jail.Blocked, find.Path)
			}
		case scan.Secret, scan.HomeFile:
			path := trust.Resolve(find.Path)
			granted := w.roots.At(path)
			if granted.Access < jail.Read || granted.Path == path || w.area.At(path).Access < jail.Read ||
				find.Kind == scan.Secret && trust.Allowed(w.options.AllowSecrets, w.name(path)) {
				continue
			}
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
				rules = append(rules, mask(path, info))
			}
		}
	}
	// A socket that config names is meant to be used.
	return slices.DeleteFunc(rules, func(rule jail.Rule) bool {
		return rule.Access == jail.Blocked && w.roots.At(rule.Path).Path == rule.Path
	})
}

// isBound reports whether a process may be behind a socket. One that a command left behind must
// stay removable. Asking for the wrong type of socket tells without making a connection.
func isBound(path string) bool {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0)
	if err != nil {
		return true
	}
	defer syscall.Close(fd)
	err = syscall.Connect(fd, &syscall.SockaddrUnix{Name: path})
	return !errors.Is(err, syscall.ECONNREFUSED) && !errors.Is(err, fs.ErrNotExist)
}

const maskNotice = "# hidden by errand: this file may hold secrets\n"

// mask returns what a command sees in place of a secret. It has the file's size and mode, or git
// would list the file as changed without looking further.
func mask(path string, info fs.FileInfo) jail.Rule {
	text := maskNotice
	if size := int(info.Size()); size <= 1<<20 {
		text = (text + strings.Repeat("\n", size))[:size]
	}
	return jail.Rule{Path: path, Access: jail.Masked, Data: text, Executable: info.Mode()&0o100 != 0}
}
