package trust

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// InBareRepository reports whether the file at an absolute path lies in a folder that git takes for a
// repository, whatever its name, or would once the file is written.
func (v View) InBareRepository(path string) bool {
	for ; path != "/"; path = filepath.Dir(path) {
		has := func(name string) bool {
			_, err := os.Lstat(v.of(filepath.Join(filepath.Dir(path), name)))
			return err == nil || Fold(filepath.Base(path)) == Fold(name)
		}
		if has("HEAD") && (has("commondir") || has("objects") && has("refs")) {
			return true
		}
	}
	return false
}

// GitPaths lists the git folders, config files and hooks of the user and of each repository at or
// above the absolute folder dir, wherever settings have put them. Links are left to [Targets].
func GitPaths(dir string) []string {
	home, _ := os.UserHomeDir()
	global := []string{os.Getenv("GIT_CONFIG_GLOBAL"), "/etc/gitconfig"}
	if home != "" {
		xdg := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config")
		global = append(global, home+"/.gitconfig", xdg+"/git/config")
	}
	g := gitScan{home: home}
	for _, config := range global {
		g.readConfig(config, 0)
	}
	for ; ; dir = filepath.Dir(dir) {
		g.readRepository(dir)
		if dir == "/" {
			break
		}
	}
	for _, program := range g.programs {
		if filepath.IsAbs(program) {
			g.paths = append(g.paths, program)
			continue
		}
		for _, tree := range g.trees {
			g.paths = append(g.paths, From(tree, program))
		}
	}
	return g.paths
}

// A gitScan gathers paths from git's own files. It reads them itself, since git may not be
// installed yet and must not be run in a folder that is not trusted.
type gitScan struct {
	home     string
	paths    []string
	trees    []string // working trees
	programs []string // hook folders and monitors, which may be relative to a working tree
}

// GitFolders returns the git folder of the working tree whose top is tree, and the folder that it
// shares with other working trees. ok is false if tree is not the top of one.
func GitFolders(tree string) (dir, common string, ok bool) {
	dir = filepath.Join(tree, ".git")
	if _, err := os.Lstat(dir); err != nil {
		return "", "", false
	}
	if elsewhere, ok := strings.CutPrefix(smallFile(dir), "gitdir:"); ok {
		dir = From(tree, strings.TrimSpace(elsewhere))
	}
	return dir, From(dir, smallFile(dir+"/commondir")), true
}

func (g *gitScan) readRepository(tree string) {
	dir, common, ok := GitFolders(tree)
	if !ok {
		return
	}
	g.trees = append(g.trees, tree)
	g.paths = append(g.paths, dir, common, common+"/hooks")
	g.readConfig(common+"/config", 0)
	g.readConfig(dir+"/config.worktree", 0)
}

func (g *gitScan) readConfig(name string, depth int) {
	const maxIncludeDepth = 10 // as in git
	if name == "" || depth > maxIncludeDepth || slices.Contains(g.paths, name) {
		return
	}
	g.paths = append(g.paths, name)
	section := ""
	for line := range strings.Lines(smallFile(name)) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			end := strings.Index(line, `"]`) + 1
			if end == 0 {
				end = max(strings.Index(line, "]"), 0)
			}
			section, line = strings.ToLower(line[:end]), line[end+1:]
		}
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.ToLower(strings.TrimSpace(key)), g.configPath(value)
		switch {
		case value == "":
		case key == "hookspath", key == "fsmonitor" && value != "true" && value != "false":
			g.programs = append(g.programs, value)
		case key == "path" && strings.HasPrefix(section, "[include"):
			dir, _ := filepath.Split(name)
			g.readConfig(From(dir, value), depth+1)
		}
	}
}

// configPath reads a config value as a path: without its quotes or comment, and with ~ expanded.
func (g *gitScan) configPath(value string) string {
	value = strings.TrimSpace(value)
	if quoted, ok := strings.CutPrefix(value, `"`); ok {
		value, _, _ = strings.Cut(quoted, `"`)
	} else if comment := strings.IndexAny(value, "#;"); comment >= 0 {
		value = strings.TrimSpace(value[:comment])
	}
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		return g.home + "/" + rest
	}
	return value
}

// smallFile returns the trimmed text of a regular file of modest size, or "".
func smallFile(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	data, _ := os.ReadFile(name)
	return strings.TrimSpace(string(data))
}
