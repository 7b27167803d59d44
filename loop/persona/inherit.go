package persona

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/config"
)

// merged returns s with all that it extends, or runs on, merged in. heirs are the personas that led to it.
func (s *spec) merged(folders []*folder, heirs []*spec) (*spec, error) {
	parent, err := s.parent(folders)
	switch {
	case err != nil:
		return nil, err
	case parent == nil:
		if s.runsOn != "" && !isModelAlias(s.runsOn) {
			s.ignored = append(slices.Clip(s.ignored), "model: "+s.runsOn)
		}
		return s, nil
	}
	heirs = append(heirs, s)
	if slices.ContainsFunc(heirs, func(h *spec) bool { return h.key == parent.key && h.folder == parent.folder }) {
		return nil, fmt.Errorf("persona config '%s' extends '%s' in a circle; remove one \"extends\" or \"model\"", s.file, parent.key)
	}
	if parent, err = parent.merged(folders, heirs); err != nil {
		return nil, err
	}
	if s.runsOn != "" {
		s.Provider = ""
	} else {
		s.inheritJob(parent)
	}
	s.inheritBinding(parent)
	s.foundIn = cmp.Or(s.foundIn, parent.foundIn)
	return s, nil
}

// parent returns the persona that s extends or that its Claude Code model names, or nil.
func (s *spec) parent(folders []*folder) (*spec, error) {
	key := cmp.Or(s.Extends, s.runsOn)
	if key == "" {
		return nil, nil
	}
	if key == s.key { // it adjusts the persona of the same name that it hides
		folders = folders[slices.Index(folders, s.folder)+1:]
	}
	if s.runsOn == "" {
		parent, err := find(key, folders)
		if err != nil {
			return nil, fmt.Errorf("%w (extended by '%s')", err, s.file)
		}
		return parent, nil
	}
	if !s.folder.found() { // or a stranger's sonnet.json would decide where the user's personas run
		folders = slices.DeleteFunc(slices.Clone(folders), (*folder).found)
	}
	parent, err := first(key, folders)
	if err != nil {
		return nil, fmt.Errorf("%w (the model of '%s')", err, s.file)
	}
	return parent, nil
}

// inheritJob fills in what s does.
func (s *spec) inheritJob(parent *spec) {
	if s.Prompt == "" && s.PersonaFile == "" {
		s.Prompt, s.PersonaFile, s.folder = parent.Prompt, parent.PersonaFile, parent.folder
	}
	s.Description = cmp.Or(s.Description, parent.Description)
	s.MaxTurns = cmp.Or(s.MaxTurns, parent.MaxTurns)
	s.RequireToolCall = cmp.Or(s.RequireToolCall, parent.RequireToolCall)
	s.policies = parent.allPolicies()
	if s.AllowAgents == nil {
		s.AllowAgents = parent.AllowAgents
	}
	if s.Tools == nil {
		s.Tools, s.unmapped, s.mapped = parent.Tools, parent.unmapped, parent.mapped
	}
}

// inheritBinding fills in where s runs, and what that costs.
func (s *spec) inheritBinding(parent *spec) {
	sameProvider := s.Provider == "" || squash(s.Provider) == squash(parent.Provider)
	// An address and a key belong to their provider, and do not follow a persona to another.
	if sameProvider {
		s.Provider = parent.Provider
		s.BaseURL = cmp.Or(s.BaseURL, parent.BaseURL)
		s.APIKeyEnv = cmp.Or(s.APIKeyEnv, parent.APIKeyEnv)
	} else if own := providerNamed(s.Provider); own.name != "" && (s.BaseURL == "" || own.keyEnv == "") {
		s.APIKeyEnv = cmp.Or(s.APIKeyEnv, &own.keyEnv)
	}
	// A gate cannot be shed, and another server may not be free.
	if parent.Role.Gated() && !s.Role.Gated() || s.Role == "" && sameProvider && s.BaseURL == parent.BaseURL {
		s.Role = parent.Role
	}
	if s.Model = cmp.Or(s.Model, parent.Model); s.Model == parent.Model {
		s.Prices = cmp.Or(s.Prices, parent.Prices)
	}
	s.inheritSettings(parent, sameProvider && s.BaseURL == parent.BaseURL)
	s.ContextTokens = cmp.Or(s.ContextTokens, parent.ContextTokens)
	s.MaxOutputTokens = cmp.Or(s.MaxOutputTokens, parent.MaxOutputTokens)
}

func (s *spec) allPolicies() []config.ToolPolicy {
	if own := s.ToolPolicy; own.Profile == "" && own.Allow == nil && own.Deny == nil {
		return s.policies
	}
	return append(slices.Clip(s.policies), s.ToolPolicy)
}
