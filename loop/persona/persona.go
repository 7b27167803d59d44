// Package persona finds persona files and binds them to an endpoint.
//
// A persona is KEY.json in OmegaClaw's schema, a Claude Code subagent file, or a [Definition] from
// the embedding program. One that was merely found in the working directory is not trusted, and
// may do less.
package persona

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/config"
)

// DefaultKey is the persona of a dispatch that names none.
const DefaultKey = "researcher"

const defaultMaxOutputTokens = 1500

// A Library says where personas come from. Any field may be left empty. It checks its files on
// every call, so edits take effect at once. It is safe for concurrent use, and must not be copied.
type Library struct {
	Values map[string]Definition // personas of the embedding program, by key; trusted, and searched first

	Dir      string // the folder that the operator named
	UserDir  string // the persona folder in the user's config folder
	Embedded fs.FS  // the shipped personas, with KEY.json at its top; each is read once
	WorkDir  string // the working directory, searched last and only if Dir is empty

	Default config.Endpoint          // what the provider "default" stands for
	Getenv  func(name string) string // looks up keys; nil means that no variable is set

	// HasServer reports whether an MCP server is configured, so that a Claude Code file's tools on
	// any other count as unmapped. Nil means that all are.
	HasServer func(name string) bool

	opened atomic.Pointer[opened]
}

// A Persona is a prompt bound to a model, ready for a request.
type Persona struct {
	Key             string
	Description     string
	Prompt          string
	BaseURL         string
	Model           string
	APIKey          string // the key itself, which the caller must keep secret; empty if none is sent
	Role            Role
	Prices          *Prices // nil if it states none
	ContextTokens   int     // the size of the model's context; 0 if unknown
	MaxOutputTokens int
	MaxTurns        int // the turns of a dispatch that states none; 0 if it does not say

	Provider  string      // the name of a well-known one, or empty
	Secrets   []string    // in its headers
	Header    http.Header // nil, as ExtraBody is, if it has neither
	ExtraBody map[string]json.RawMessage
	// These are as in its [Definition].
	Temperature                                             *float64
	Thinking, Protocol, Grammar, Coach, Fallback, TaskQueue string
	RequireToolCall                                         *bool
	MaxInFlight, RequestsPerMinute                          int
	timeout                                                 time.Duration

	ToolPolicies []config.ToolPolicy // all of which must allow a tool
	AllowAgents  []string
	Unmapped     []string // the tools that its Claude Code file lists and its default tools leave out
	Ignored      []string // the fields of its file that are neither errand's nor OmegaClaw's

	tools   []string
	file    string
	foundIn string // the untrusted folder that had a say in it, if any
}

// Load returns the persona named key. Every error is one line with the cause and the cure.
func (l *Library) Load(key string) (*Persona, error) { return l.LoadFor(key, nil) }

// LoadFor is Load for a model that asks, on whose own model a persona that names none then runs. requester may be nil.
func (l *Library) LoadFor(key string, requester *Persona) (*Persona, error) {
	s, err := l.resolve(key)
	if err != nil {
		return nil, err
	}
	inherits := requester != nil && s.foundIn == "" && s.Model == "" && s.BaseURL == "" && (s.Provider == "" || s.usesDefault() && l.Default.Model == "")
	if inherits {
		s.Provider = "default" // so that no field is missing
	}
	if missing := s.missing(); len(missing) > 0 {
		return nil, fmt.Errorf("persona config '%s' missing required field(s): ['%s']; add them, or inherit them with \"extends\"",
			s.file, strings.Join(missing, "', '"))
	}
	p := s.outline(key)
	if s.mapped && l.HasServer != nil {
		p.dropUnserved(l.HasServer)
	}
	if p.Prompt, err = s.prompt(); err != nil {
		return nil, err
	}
	if inherits {
		p.runOn(requester)
		return p, nil
	}
	if err := cmp.Or(l.bind(p, s), l.bindExtras(p, s)); err != nil {
		return nil, err
	}
	return p, nil
}

// Outline returns a persona without its prompt, endpoint and key, which the host that runs it has.
// One that is not here has only its name.
func (l *Library) Outline(key string) (*Persona, error) {
	s, err := l.resolve(key)
	if err == nil {
		return s.outline(key), nil
	} else if slices.Contains(l.Keys(), key) {
		return nil, err
	}
	return &Persona{Key: key}, nil
}

func (s *spec) outline(key string) *Persona {
	return &Persona{
		Key:             key,
		Description:     s.Description,
		MaxOutputTokens: cmp.Or(s.MaxOutputTokens, defaultMaxOutputTokens),
		Role:            s.Role,
		Prices:          s.Prices.clone(),
		ContextTokens:   s.ContextTokens,
		MaxTurns:        s.MaxTurns,
		Ignored:         slices.Clone(s.ignored),
		Unmapped:        slices.Clone(s.unmapped),
		Temperature:     s.Temperature, Thinking: s.Thinking, Protocol: s.Protocol, Grammar: s.Grammar, Coach: s.Coach, Fallback: s.Fallback,
		TaskQueue:       s.TaskQueue,
		RequireToolCall: s.RequireToolCall, MaxInFlight: s.MaxInFlight, RequestsPerMinute: s.RequestsPerMinute,
		timeout:      time.Duration(min(s.TimeoutSeconds, math.MaxInt32)) * time.Second,
		file:         s.file,
		ToolPolicies: s.allPolicies(), AllowAgents: s.AllowAgents,
		tools:   s.Tools,
		foundIn: s.foundIn,
	}
}

// runOn gives p the model of another persona, and all that goes with that.
func (p *Persona) runOn(other *Persona) {
	p.BaseURL, p.Model, p.APIKey, p.Provider, p.Prices = other.BaseURL, other.Model, other.APIKey, other.Provider, other.Prices
	p.Header, p.ExtraBody, p.MaxInFlight, p.RequestsPerMinute = other.Header, other.ExtraBody, other.MaxInFlight, other.RequestsPerMinute
	p.Thinking, p.Protocol = cmp.Or(p.Thinking, other.Thinking), cmp.Or(p.Protocol, other.Protocol)
	if p.ContextTokens = other.ContextTokens; !p.Role.Gated() {
		p.Role = other.Role
	}
}

// TimeoutOr returns the persona's timeout, or usual if it states none. One that was found in the
// working directory can only shorten it.
func (p *Persona) TimeoutOr(usual time.Duration) time.Duration {
	if p.timeout == 0 || p.foundIn != "" && p.timeout > usual {
		return usual
	}
	return p.timeout
}

// DefaultTools returns the tools of a dispatch that names none. It fails if the persona was found
// in the working directory and writes reports that one of them writes.
func (p *Persona) DefaultTools(writes func(tool string) bool) ([]string, error) {
	if i := slices.IndexFunc(p.tools, writes); i >= 0 && p.foundIn != "" {
		return nil, distrust(p.file, p.foundIn,
			fmt.Sprintf("it may default only to tools that read, and %s writes; name the tools in the call", p.tools[i]))
	}
	return slices.Clone(p.tools), nil
}

// Restriction returns the rule that keeps a key from the persona's server, or nil if none does.
func (p *Persona) Restriction() error {
	if p.APIKey != "" {
		return nil
	}
	return p.Distrusted("it sends no key")
}

// Distrusted returns nil for a trusted persona, and otherwise an error that states rule and how to lift it.
func (p *Persona) Distrusted(rule string) error {
	if p.foundIn == "" {
		return nil
	}
	return distrust(p.file, p.foundIn, rule)
}

func distrust(file, folder, rule string) error {
	return fmt.Errorf("persona config '%s' comes from the working directory, so %s; naming its folder with --personas %s lifts this",
		file, rule, folder)
}

// Paths lists the folders that personas may be loaded from, and the prompt files that those
// folders' personas name. No tool may change them.
func (l *Library) Paths() []string {
	paths := foundDirs(l.WorkDir) // also when Dir is set, since a later start may not set it
	for _, s := range l.references() {
		if s.PersonaFile != "" {
			paths = append(paths, s.folder.locate(s.PersonaFile))
		}
	}
	return slices.DeleteFunc(append(paths, l.Dir, l.UserDir), func(path string) bool { return path == "" })
}

// Secrets returns the keys of the default endpoint, of the well-known providers and of every
// trusted persona, so that they can be redacted before their persona is first used.
func (l *Library) Secrets() []string {
	names := []string{config.EnvAPIKey, l.Default.APIKeyEnv}
	for _, p := range providers {
		names = append(names, p.keyEnv)
	}
	for _, s := range l.references() {
		if s.APIKeyEnv != nil {
			names = append(names, *s.APIKeyEnv)
		}
		for _, value := range s.Headers {
			_, variable := headerVariable(value)
			names = append(names, variable)
		}
	}
	var secrets []string
	for _, name := range names {
		if key := l.getenv(name); key != "" && !slices.Contains(secrets, key) {
			secrets = append(secrets, key)
		}
	}
	return secrets
}

func (l *Library) getenv(name string) string {
	if l.Getenv == nil || name == "" {
		return ""
	}
	return strings.TrimSpace(l.Getenv(name))
}
