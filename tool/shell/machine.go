package shell

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/tool/internal/trust"
	"github.com/errand/errand/tool/shell/internal/guard"
	"github.com/errand/errand/tool/shell/internal/jail"
)

// The folders that hold programs and their data. /run, /var, /tmp, /home and the like are left out.
var systemFolders = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/snap",
	"/System/Library", "/System/Cryptexes", "/Library/Developer", "/Library/Frameworks", "/Library/Apple",
	"/Applications/Xcode.app", "/private/var/select", "/private/var/db/timezone", "/private/var/db/dyld",
}

// A machine is what all commands share: the user's home folder and programs.
type machine struct {
	home     string   // without links; empty if there is none
	path     []string // the absolute folders on PATH
	readable []place
	withheld jail.Rules // secrets in what is readable
}

// A place is a path that has been followed to its end.
type place struct {
	links  jail.Rules
	target string
}

func follow(path string) place {
	links, target := guard.Way(path)
	return place{links, target}
}

func survey(o Options) *machine {
	m := &machine{}
	home := o.Getenv("HOME")
	if home == "" {
		home, _ = os.UserHomeDir() // it must be hidden all the same
	}
	if filepath.IsAbs(home) && trust.Resolve(home) != "/" {
		m.home = trust.Resolve(home)
	}
	for _, dir := range filepath.SplitList(cmp.Or(o.Getenv("PATH"), "/usr/local/bin:/usr/bin:/bin")) {
		if filepath.IsAbs(dir) {
			m.path = append(m.path, dir)
		}
	}
	for _, dir := range systemFolders {
		m.show(follow(dir))
	}
	if o.Config.Network {
		m.show(follow("/etc/resolv.conf")) // often a link into /run
	}
	for _, dir := range m.path {
		m.showToolchain(dir)
	}
	if os.Geteuid() == 0 {
		m.withheld = append(m.withheld, rootOnly(trust.Resolve("/etc"))...)
	}
	return m
}

// show makes a place readable, unless that would show the home folder, and reports whether it was not yet.
func (m *machine) show(p place) bool {
	if !filepath.IsAbs(p.target) || trust.Resolve(p.target) != p.target {
		return false
	}
	if _, err := os.Stat(p.target); err != nil || p.target == "/" || p.target == m.home || p.target == trust.Resolve("/tmp") {
		return false
	}
	shown := slices.ContainsFunc(m.readable, func(q place) bool {
		return jail.Within(q.target, p.target) && (m.home == "" || jail.Within(m.home, q.target) == jail.Within(m.home, p.target))
	})
	if !shown || len(p.links) > 0 {
		m.readable = append(m.readable, p)
	}
	return !shown
}

// showToolchain shows a folder on PATH, with the installations that its programs belong to.
func (m *machine) showToolchain(dir string) {
	bin := follow(dir)
	if !m.show(bin) {
		return
	}
	m.showInstallation(follow(filepath.Dir(filepath.Clean(dir))))
	for _, entry := range m.withhold(bin.target) {
		if entry.Name() == "rustup" {
			m.show(follow(m.home + "/.rustup"))
		}
		if path := dir + "/" + entry.Name(); entry.Type() == fs.ModeSymlink && isProgram(path) {
			program := follow(path)
			m.showInstallation(place{program.links, filepath.Dir(filepath.Dir(program.target))})
			m.show(program)
		}
	}
}

// withhold blocks the secret files directly in dir, and returns all its entries.
func (m *machine) withhold(dir string) []fs.DirEntry {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type().IsRegular() && trust.SecretName(entry.Name()) {
			m.withheld.Add(jail.Blocked, dir+"/"+entry.Name())
		}
	}
	return entries
}

// What marks the folder around bin as an installation and nothing else: that of a version manager,
// Go, a Python environment, Conda, Python, Node.js, Ruby, a JDK, Rust or Homebrew.
var installationMarks = []string{
	"shims", "pkg/tool", "pyvenv.cfg", "conda-meta", "lib/python3*", "lib/node_modules", "lib/ruby", "lib/modules", "lib/rustlib", "Cellar",
}

func (m *machine) showInstallation(p place) {
	if p.target == m.home+"/.local" { // it also holds keyrings and histories
		m.show(place{p.links, p.target + "/lib"})
		return
	}
	marked := slices.ContainsFunc(installationMarks, func(mark string) bool {
		found, _ := fs.Glob(os.DirFS(p.target), mark)
		return len(found) > 0
	})
	if marked && m.show(p) {
		m.withhold(p.target)
	}
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// rootOnly hides what other users cannot read in dir, such as password hashes and host keys.
func rootOnly(dir string) (rules jail.Rules) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := dir + "/" + entry.Name()
		switch info, err := entry.Info(); {
		case err != nil:
		case info.IsDir() && info.Mode()&0o005 == 0:
			rules.Add(jail.Hidden, path)
		case info.IsDir():
			rules = append(rules, rootOnly(path)...)
		case info.Mode().IsRegular() && info.Mode()&0o004 == 0 && info.Size() > 0:
			rules.Add(jail.Blocked, path)
		}
	}
	return rules
}

// find looks for a program on PATH, except where a command could have put it.
func (m *machine) find(name string, area jail.Rules) string {
	for _, dir := range m.path {
		if path := strings.TrimSuffix(dir, "/") + "/" + name; isProgram(path) && !follow(path).tainted(area) {
			return path
		}
	}
	return ""
}

// tainted reports whether a command could have changed the place or the way to it.
func (p place) tainted(area jail.Rules) bool {
	return area.At(p.target).Access == jail.Write || p.redirected(area)
}

func (p place) redirected(area jail.Rules) bool {
	return slices.ContainsFunc(p.links, func(link jail.Rule) bool { return area.At(link.Path).Access == jail.Write })
}
