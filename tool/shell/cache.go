package shell

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/errand/errand/tool/shell/internal/jail"
)

// cacheRule gives the workspace a build cache that lasts from one command to the next. The user's
// own would let a command poison their builds, and show it other projects.
func (w *workspace) cacheRule(area jail.Rules) jail.Rules {
	w.cache = ""
	base := w.options.Getenv("XDG_CACHE_HOME")
	if !filepath.IsAbs(base) {
		if _, err := os.Stat(w.machine.home); err != nil || w.options.Getenv("HOME") == "" {
			return nil
		}
		if base = w.machine.home + "/.cache"; runtime.GOOS == "darwin" {
			base = w.machine.home + "/Library/Caches"
		}
	}
	name := sha256.Sum256([]byte(w.dir))
	p := follow(fmt.Sprintf("%s/errand/shell/%x", base, name[:12]))
	if p.target == "" || p.tainted(area) {
		return nil
	}
	if _, err := os.Stat(p.target + "/files"); err != nil {
		pruneCaches(filepath.Dir(p.target))
		if os.MkdirAll(p.target+"/files", 0o700) != nil {
			return nil // commands still run, with a cache that is discarded
		}
		_ = os.Symlink(w.dir, p.target+"/workspace") // without it, the cache is only never pruned
	}
	w.cache = p.target + "/files"
	return jail.Rules{{Path: w.cache, Access: jail.Write}}
}

// pruneCaches removes the caches of workspaces that no longer exist.
func pruneCaches(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		cache := dir + "/" + entry.Name()
		if workspace, err := os.Readlink(cache + "/workspace"); err == nil {
			if _, err := os.Stat(workspace); errors.Is(err, fs.ErrNotExist) {
				os.RemoveAll(cache)
			}
		}
	}
}
