package shell

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/errand/errand/tool/internal/trust"
	"github.com/errand/errand/tool/shell/internal/guard"
	"github.com/errand/errand/tool/shell/internal/jail"
	"github.com/errand/errand/tool/shell/internal/scan"
)

// gitSettings are the parts of the user's hidden git config that decide what a commit holds.
type gitSettings struct{ config, ignore, attributes string }

const carriedSettings = `^(user\.(name|email)|(author|committer)\..*|core\.(autocrlf|eol|excludesfile|attributesfile)|init\.defaultbranch|safe\.directory|filter\..*)$`

// The settings that a repository cannot override. The filter hands git the staged contents of a file
// in place of its mask, and fails if there are none. Housekeeping in the background would be
// killed with the command, and leave its locks.
var forcedSettings = [][2]string{
	{"filter.errand-mask.clean", "if test -k %f; then git cat-file blob :0:%f; else cat; fi"},
	{"filter.errand-mask.smudge", "cat"},
	{"filter.errand-mask.required", "true"},
	{"gc.auto", "0"},
	{"maintenance.auto", "false"},
}

// Git replaces a file whose inode is not the one in the index without comparing it, and a mask
// cannot be replaced. Refreshing the index first makes it compare.
const refreshFirst = `unset BASH_ENV
git() {
	case $1 in checkout | reset | restore) command git update-index -q --refresh >/dev/null 2>&1 || true ;; esac
	command git "$@"
}
`

// maskLines are what git is told about masks and placeholders, so that it commits none.
type maskLines struct {
	ignore, attributes strings.Builder
	byTree             map[string]string // the attributes, for each working tree that exists
}

func (w *workspace) maskLines(covers jail.Rules, finds []scan.Find) *maskLines {
	var trees jail.Rules
	for _, find := range finds {
		if find.Kind == scan.Git {
			trees.Add(jail.Write, filepath.Dir(find.Path))
		}
	}
	lines := &maskLines{byTree: map[string]string{}}
	for _, path := range w.guard.Placeholders() {
		if name, ok := trust.Below(cmp.Or(trees.At(path).Path, w.dir), path); ok && !trust.PassesThrough(name, []string{".git"}) {
			lines.ignore.WriteString(pattern(name) + "\n")
		}
	}
	for _, rule := range covers {
		if rule.Access != jail.Masked {
			continue
		}
		tree := trees.At(rule.Path).Path
		top := cmp.Or(tree, w.roots.At(rule.Path).Path)
		// From every folder in which a command could start a repository.
		for dir := filepath.Dir(rule.Path); jail.Within(top, dir); dir = filepath.Dir(dir) {
			name, _ := trust.Below(dir, rule.Path)
			line := pattern(name) + " filter=errand-mask -text -ident -working-tree-encoding\n"
			lines.attributes.WriteString(line)
			if dir == tree {
				lines.byTree[tree] += line
			}
			if dir == top || trust.SecretName(name) {
				lines.ignore.WriteString(pattern(name) + "\n")
			}
		}
	}
	return lines
}

// overlays add the attributes to each repository's info/attributes, for the command alone. Only
// there do they outrank the repository's own filters.
func (w *workspace) overlays(lines *maskLines) (rules jail.Rules, _ error) {
	if runtime.GOOS != "linux" || w.staged {
		return nil, nil // where a mask cannot be read, or no commit is kept
	}
	byFolder := map[string]string{} // worktrees share one
	for tree, text := range lines.byTree {
		_, common := guard.Folders(tree)
		byFolder[common] += text
	}
	for folder, text := range byFolder {
		const name = "info/attributes"
		there, err := w.guard.Reserve(folder, name)
		if err != nil {
			return nil, err
		}
		if there {
			own, _ := guard.Text(folder + "/" + name)
			rules = append(rules, jail.Rule{Path: folder + "/" + name, Access: jail.Given, Data: own + "\n" + text})
		}
	}
	return rules, nil
}

// files returns git's settings as files in the private folder, and the variables that lead to them.
func (g *gitSettings) files(lines *maskLines, private string) (files jail.Rules, env []string) {
	config := g.config
	add := func(key, text string) {
		if text != "\n" {
			config += configLine(key, private+"/"+key)
			files = append(files, jail.Rule{Path: private + "/" + key, Access: jail.Given, Data: text})
		}
	}
	add("core.excludesFile", g.ignore+"\n"+lines.ignore.String())
	add("core.attributesFile", g.attributes+"\n"+lines.attributes.String())
	env = []string{"GIT_CONFIG_GLOBAL=" + private + "/gitconfig", fmt.Sprint("GIT_CONFIG_COUNT=", len(forcedSettings))}
	for i, setting := range forcedSettings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	if len(lines.byTree) > 0 {
		env = append(env, "BASH_ENV="+private+"/bashrc")
		files = append(files, jail.Rule{Path: private + "/bashrc", Access: jail.Given, Data: refreshFirst})
	}
	return append(files, jail.Rule{Path: private + "/gitconfig", Access: jail.Given, Data: config}), env
}

// pattern matches one path from the top of a working tree.
func pattern(name string) string {
	return "/" + strings.Map(func(r rune) rune {
		if r <= ' ' || strings.ContainsRune(`*[\"`, r) {
			return '?'
		}
		return r
	}, name)
}

// readGitSettings asks git, since an identity may depend on the repository. Reading settings runs
// none of the repository's programs, and its own settings are left out.
func (w *workspace) readGitSettings(ctx context.Context) *gitSettings {
	getenv, home := w.options.Getenv, w.machine.home
	folder := cmp.Or(getenv("XDG_CONFIG_HOME"), home+"/.config") + "/git/"
	files := map[string]string{"core.excludesfile": folder + "ignore", "core.attributesfile": folder + "attributes"}
	config := []string{configLine("user.name", "errand"), configLine("user.email", "errand@localhost")} // unless the user has a name
	cmd := exec.CommandContext(ctx, w.machine.find("git", w.area), "config", "--null", "--show-scope", "--get-regexp", carriedSettings)
	cmd.Dir, cmd.Env = w.dir, []string{"HOME=" + home}
	for _, name := range []string{"XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"} {
		if value := getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	listing, _ := cmd.Output() // without git, or without settings, there are none
	for entry := range slices.Chunk(strings.Split(string(listing), "\x00"), 2) {
		if entry[0] != "global" && entry[0] != "system" {
			continue
		}
		key, value, valued := strings.Cut(entry[1], "\n")
		if !valued {
			value = "true"
		}
		if _, isFile := files[key]; !isFile {
			config = append(config, configLine(key, value))
		} else if rest, ok := strings.CutPrefix(value, "~/"); ok {
			files[key] = home + "/" + rest
		} else {
			files[key] = value
		}
	}
	read := func(key string) (text string) {
		if p := follow(files[key]); filepath.IsAbs(files[key]) && !p.redirected(w.area) {
			text, _ = guard.Text(p.target)
		}
		return text
	}
	return &gitSettings{strings.Join(config, ""), read("core.excludesfile"), read("core.attributesfile")}
}

func configLine(key, value string) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	first, last := strings.Index(key, "."), strings.LastIndex(key, ".")
	section := key[:first]
	if first < last {
		section += ` "` + quote(key[first+1:last]) + `"`
	}
	return fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, key[last+1:], quote(value))
}
