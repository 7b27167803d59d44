package shell

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/errand/errand/tool/shell/internal/jail"
	"github.com/errand/errand/tool/stage"
)

// runStaged is run on a lane's stage. Nothing else can be written, not even what config grants, and
// the merge gate does the guard's work.
func (w *workspace) runStaged(ctx context.Context, command string, p *jail.Process) (status int, _ error) {
	s := stage.Of(ctx)
	unlock, err := s.Lock(ctx, w.dir)
	if err != nil {
		return 0, err
	}
	defer unlock()
	private, discard, err := privateFolder()
	if err != nil {
		return 0, err
	}
	defer discard()
	c := w.options.Config
	var program string
	if !c.Unsandboxed {
		if program, err = w.enterStage(ctx, command, p, private); err != nil {
			return 0, err
		}
	}
	covers, hidden := w.takeCovers(p)
	canMount := func(m stage.Mount) bool {
		p.Stage, p.Work = m.Files, m.Work
		return !c.Unsandboxed && !c.CopyStages && p.CanOverlay(ctx, program) && w.isOurs()
	}
	err = s.Run(ctx, canMount, hidden, func(m stage.Mount) (err error) {
		ctx, cancel := w.options.limited(ctx) // from now, since a copy may have taken long
		defer cancel()
		if p.Stage, p.Work = m.Files, m.Work; c.Unsandboxed {
			status, err = w.runUnconfined(ctx, command, p)
			return err
		}
		for _, rule := range covers {
			_, lacking := os.Lstat(m.Files + rule.Path[len(w.dir):])
			if s.Path(rule.Path) == rule.Path && (m.Work != "" || lacking == nil) {
				p.Rules = append(p.Rules, rule)
			}
		}
		status, err = p.Confined(ctx, program)
		return err
	})
	return status, err
}

func (w *workspace) enterStage(ctx context.Context, command string, p *jail.Process, private string) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.area == nil {
		if err := w.findRoots(); err != nil {
			return "", err
		}
	}
	finds, err := w.refresh(ctx)
	if err != nil {
		return "", err
	}
	own := &workspace{dir: w.dir, options: w.options, machine: w.machine, roots: w.roots, git: w.git, staged: true}
	area := own.layOut(finds)
	own.area = slices.Concat(area, own.cacheRule(area))
	program, err := own.confine(ctx, command, p, finds, private)
	for i, rule := range p.Rules {
		if rule.Access == jail.Write && !slices.Contains([]string{w.dir, own.cache, private}, rule.Path) {
			p.Rules[i].Access = jail.Read
		}
	}
	w.git = own.git
	return program, err
}

// ownsAll reports whether all in dir has this process's user and group. An overlay can change no
// other file, since the sandbox knows only those two.
func ownsAll(dir string) bool {
	user, group := os.Geteuid(), os.Getegid()
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		var stat syscall.Stat_t
		if syscall.Lstat(path, &stat) == nil && (int(stat.Uid) != user || int(stat.Gid) != group) {
			return fs.ErrPermission
		}
		return nil
	}) == nil
}

// takeCovers takes p's rules for paths within the workspace, and returns those that hide something.
func (w *workspace) takeCovers(p *jail.Process) (covers jail.Rules, hidden []string) {
	p.Rules = slices.DeleteFunc(p.Rules, func(rule jail.Rule) bool {
		within := rule.Path != w.dir && jail.Within(w.dir, rule.Path)
		if within && slices.Contains([]jail.Access{jail.Private, jail.Hidden, jail.Blocked, jail.Masked}, rule.Access) {
			covers, hidden = append(covers, rule), append(hidden, rule.Path)
		}
		return within
	})
	return covers, hidden
}
