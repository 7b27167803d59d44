package config

import (
	"errors"
	"fmt"
	"path"
	"slices"
)

// The defaults of [Runs].
const (
	DefaultMaxConcurrent  = 8
	DefaultMaxChildren    = 5
	DefaultArchiveMinutes = 60
	DefaultFocusIdle      = 30
	DefaultFocusAge       = 24 * 60
	deepestSpawn          = 5
)

// Runs is the table [runs]. A zero field takes its default.
type Runs struct {
	MaxConcurrent       int      `toml:"max_concurrent"`
	MaxChildrenPerAgent int      `toml:"max_children_per_agent"`
	MaxSpawnDepth       int      `toml:"max_spawn_depth"`
	AllowAgents         []string `toml:"allow_agents"` // patterns of the personas that may run; nil allows all
	ArchiveAfterMinutes int      `toml:"archive_after_minutes"`
	FocusIdleMinutes    int      `toml:"focus_idle_minutes"`
	FocusMaxMinutes     int      `toml:"focus_max_minutes"`
	// SkipContextFiles keeps AGENTS.md and TOOLS.md out of subagents' prompts.
	SkipContextFiles bool `toml:"skip_context_files"`
}

// Validate reports a setting that has no meaning.
func (r Runs) Validate() error {
	switch {
	case min(r.MaxConcurrent, r.MaxChildrenPerAgent, r.MaxSpawnDepth, r.ArchiveAfterMinutes, r.FocusIdleMinutes, r.FocusMaxMinutes) < 0:
		return errors.New("a limit in [runs] is negative")
	case r.MaxSpawnDepth > deepestSpawn:
		return fmt.Errorf("runs.max_spawn_depth is %d; set it between 1 and %d", r.MaxSpawnDepth, deepestSpawn)
	}
	return checkPatterns("allow_agents", r.AllowAgents)
}

// The profiles of a [ToolPolicy].
const (
	ReadOnly = "read-only"
	Coding   = "coding"
	Full     = "full"
)

// A ToolPolicy is the table [tools], or a persona's. It only ever takes tools from a model.
type ToolPolicy struct {
	Profile string   `toml:"profile" json:"profile"`
	Allow   []string `toml:"allow" json:"allow"` // patterns; nil allows all
	Deny    []string `toml:"deny" json:"deny"`
}

// Validate reports a setting that has no meaning.
func (p ToolPolicy) Validate() error {
	if !slices.Contains([]string{"", ReadOnly, Coding, Full}, p.Profile) {
		return fmt.Errorf("the tool profile %q is none of %s, %s and %s", p.Profile, ReadOnly, Coding, Full)
	}
	return errors.Join(checkPatterns("allow", p.Allow), checkPatterns("deny", p.Deny))
}

// Permits reports whether a model may have a tool.
func (p ToolPolicy) Permits(name string, writes bool) bool {
	coding := []string{"write-file", "append-file", "edit-file", "shell"}
	if writes && (p.Profile == ReadOnly || p.Profile == Coding && !slices.Contains(coding, name)) {
		return false
	}
	return !matchesAny(p.Deny, name) && Allows(p.Allow, name)
}

// Allows reports whether a list of patterns, of which nil is all, has one for a name.
func Allows(patterns []string, name string) bool {
	return patterns == nil || matchesAny(patterns, name)
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // it has been checked
		return matched
	})
}

func checkPatterns(setting string, patterns []string) error {
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%s: %q: %w", setting, pattern, err)
		}
	}
	return nil
}
