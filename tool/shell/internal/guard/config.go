package guard

import (
	"iter"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/tool/internal/trust"
)

// A setting is a line of a git config file.
type setting struct {
	text        string // as it stands, with its line end
	section     string // the header that it stands under
	name, value string // such as core.bare; the name is empty for a line that is not plainly a setting
	inert       bool   // a plain header, a comment or blank
}

var (
	headerPattern  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[([A-Za-z]+)( "[^"\\]*")?\]$`) })
	settingPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([A-Za-z-]+)[ \t]*=[ \t]*([^\\]*)$`) })
)

// settings reads only the plain forms that git itself writes, so that no line can mean one thing
// here and another to git.
func settings(config string) iter.Seq[setting] {
	return func(yield func(setting) bool) {
		header, section := "", ""
		for text := range strings.Lines(config) {
			line := strings.Trim(text, " \t\r\n")
			s := setting{text: text, section: header, inert: line == "" || line[0] == '#' || line[0] == ';'}
			if strings.HasPrefix(line, "[") {
				header, section = line, ""
				if match := headerPattern().FindStringSubmatch(line); match != nil {
					section, s.inert = strings.ToLower(match[1]), true
				}
			} else if match := settingPattern().FindStringSubmatch(line); match != nil && section != "" {
				s.name, s.value = section+"."+strings.ToLower(match[1]), match[2]
			}
			if !yield(s) {
				return
			}
		}
	}
}

// The settings, and whole sections, that name no program and no other config file.
var (
	harmlessSections = []string{"user", "author", "committer", "branch", "color", "advice", "pull", "push", "fetch", "status", "log"}
	harmlessSettings = []string{
		"core.repositoryformatversion", "core.filemode", "core.bare", "core.logallrefupdates", "core.ignorecase",
		"core.precomposeunicode", "core.symlinks", "core.autocrlf", "core.eol", "core.quotepath",
		"core.sparsecheckout", "core.sparsecheckoutcone", "index.sparse", "init.defaultbranch", "gc.auto",
		"extensions.objectformat", "extensions.refstorage", "extensions.worktreeconfig", "extensions.relativeworktrees",
		"remote.fetch", "remote.push", "remote.mirror", "remote.tagopt", "remote.promisor", "remote.partialclonefilter",
		"submodule.active", "commit.gpgsign", "tag.gpgsign", "merge.conflictstyle", "merge.ff", "lfs.repositoryformatversion",
	}
)

// harmless reports whether a line of the config file at path leaves alone what git runs.
func (g *Guard) harmless(path string, s setting) bool {
	section, _, _ := strings.Cut(s.name, ".")
	switch s.name {
	case "remote.url", "remote.pushurl", "submodule.url":
		return !strings.Contains(s.value, "::") // which names a helper program
	case "core.worktree": // where a checkout writes
		return !strings.ContainsAny(s.value, `"#;`) && g.writable(trust.Resolve(trust.From(filepath.Dir(path), s.value)))
	}
	return s.inert || slices.Contains(harmlessSections, section) || slices.Contains(harmlessSettings, s.name)
}
