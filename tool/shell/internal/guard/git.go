package guard

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/errand/errand/tool/internal/trust"
	"github.com/errand/errand/tool/shell/internal/jail"
	"github.com/errand/errand/tool/shell/internal/scan"
)

// repositories lists the git folders among finds, and the files and links that point to one.
func repositories(finds []scan.Find) (paths []string) {
	for _, find := range finds {
		if dir := filepath.Dir(find.Path); find.Kind == scan.Head && isGitFolder(dir) {
			paths = append(paths, dir)
		} else if find.Kind == scan.Git {
			paths = append(paths, find.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func isGitFolder(dir string) bool {
	return exists(dir+"/HEAD") && (exists(dir+"/commondir") || exists(dir+"/objects") && exists(dir+"/refs"))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// Text returns the contents of a regular file of modest size, without following a link.
func Text(path string) (string, bool) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return "", false
	}
	data, err := io.ReadAll(file)
	return string(data), err == nil
}

// pointsTo returns the path that one of git's files names after prefix, or "".
func pointsTo(file, prefix string) string {
	text, _ := Text(file)
	path, ok := strings.CutPrefix(strings.TrimRight(text, "\r\n"), prefix)
	if !ok || path == "" {
		return ""
	}
	return trust.From(filepath.Dir(file), path)
}

// Folders returns the git folder of a working tree, and the one that it shares with other trees.
func Folders(tree string) (own, common string) {
	own = trust.Resolve(tree + "/.git")
	if elsewhere := pointsTo(own, "gitdir: "); elsewhere != "" {
		own = trust.Resolve(elsewhere)
	}
	if shared := pointsTo(own+"/commondir", ""); shared != "" {
		return own, trust.Resolve(shared)
	}
	return own, own
}

// OuterFolder returns the git folder that a worktree or submodule keeps outside itself, or "".
// Anyone could have written tree's .git, so the folder must point back to it.
func OuterFolder(tree string) string {
	own, common := Folders(tree)
	if own == "" || common == "" || jail.Within(tree, own) || jail.Within(tree, common) || !isGitFolder(common) {
		return ""
	}
	if back := pointsTo(own+"/gitdir", ""); back != "" && filepath.Dir(own) == common+"/worktrees" && trust.Resolve(filepath.Dir(back)) == tree {
		return common
	}
	config, _ := Text(own + "/config")
	for line := range settings(config) {
		if own == common && line.name == "core.worktree" && trust.Resolve(trust.From(own, line.value)) == tree {
			return own
		}
	}
	return ""
}

// gitPaths lists what decides which programs git runs, in the repositories that are the user's.
func (g *Guard) gitPaths(finds []scan.Find) (paths []string) {
	for _, repository := range repositories(finds) {
		back := pointsTo(repository+"/gitdir", "")
		switch {
		case g.born[repository]:
		case !isFolder(repository):
			paths = append(paths, g.pointer(repository)...)
		case back != "" && !g.writable(trust.Resolve(back)), g.hasHiddenFiles(repository):
			// Git cannot see that working tree whole, and would prune it or commit its files as deleted.
			paths = append(paths, repository)
		case back != "":
			paths = append(paths, repository+"/commondir", repository+"/gitdir", repository+"/config.worktree")
		default:
			paths = append(paths, repository+"/commondir", repository+"/config", repository+"/hooks", repository+"/config.worktree")
		}
	}
	for _, tree := range g.trees(finds) {
		paths = append(paths, slices.DeleteFunc(programPaths(tree), func(path string) bool { return g.born[filepath.Dir(path)] })...)
	}
	return slices.DeleteFunc(paths, isUnusedConfig)
}

// pointer returns a .git that is a file. Of a link to a git folder, only the link is kept.
func (g *Guard) pointer(path string) []string {
	if target := g.keepLinks(path); target != "" && !isFolder(target) {
		return []string{target}
	}
	return nil
}

func (g *Guard) hasHiddenFiles(repository string) bool {
	return filepath.Base(repository) == ".git" && slices.ContainsFunc(g.area, func(rule jail.Rule) bool {
		return rule.Access == jail.Hidden && jail.Within(filepath.Dir(repository), rule.Path)
	})
}

// isUnusedConfig reports whether path is a missing config.worktree that git would not read.
func isUnusedConfig(path string) bool {
	dir, ok := strings.CutSuffix(path, "/config.worktree")
	if !ok || exists(path) {
		return false
	}
	if shared := pointsTo(dir+"/commondir", ""); shared != "" {
		dir = shared
	}
	config, _ := Text(dir + "/config")
	return !strings.Contains(strings.ToLower(config), "worktreeconfig")
}

// trees lists the folders from which git's settings are looked up.
func (g *Guard) trees(finds []scan.Find) (trees []string) {
	for _, rule := range g.area {
		if rule.Access == jail.Write {
			trees = append(trees, rule.Path)
		}
	}
	for _, find := range finds {
		if find.Kind == scan.Git {
			trees = append(trees, filepath.Dir(find.Path))
		}
	}
	slices.Sort(trees)
	return slices.Compact(trees)
}

// programPaths lists the config files and hooks that git uses in tree, but not its git folders,
// which a commit must write to.
func programPaths(tree string) []string {
	return slices.DeleteFunc(trust.GitPaths(tree), func(path string) bool {
		return filepath.Base(filepath.Clean(path)) == ".git" || isGitFolder(path)
	})
}
