package config

import (
	"errors"
	"fmt"
)

// The defaults of the parent and its budget.
const (
	DefaultParent      = "parent"
	DefaultParentTurns = 50
	DefaultCeiling     = 2_000_000
)

// The values of [Agent.DelegationMode].
const (
	Suggest = "suggest"
	Prefer  = "prefer"
)

// Agent is the table [agent]. A zero field takes its default.
type Agent struct {
	Persona        string `toml:"persona"`
	MaxTurns       int    `toml:"max_turns"` // for each message
	DelegationMode string `toml:"delegation_mode"`
	AutoApprove    bool   `toml:"auto_approve"` // let it write and run commands without asking
}

// Validate reports a setting that has no meaning.
func (a Agent) Validate() error {
	switch mode := a.DelegationMode; {
	case a.MaxTurns < 0:
		return errors.New("agent.max_turns is negative")
	case mode != "" && mode != Suggest && mode != Prefer:
		return fmt.Errorf("agent.delegation_mode is %q; set it to %q or %q", mode, Suggest, Prefer)
	}
	return nil
}

// Memory is the table [memory].
type Memory struct {
	Shared           bool   `toml:"shared"`            // every workspace sees the others' memories
	EmbeddingPersona string `toml:"embedding_persona"` // a persona whose model gives embeddings
}
