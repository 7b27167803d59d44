package persona

import (
	"fmt"

	"github.com/errand/errand/internal/config"
)

// A Role says how the budget treats a persona. Roles other than the constants mean nothing.
type Role string

// The roles that have a meaning.
const (
	Local           Role = "local" // its tokens do not count against a thread's ceiling
	CloudSpecialist Role = "cloud_specialist"
	Adjudicator     Role = "adjudicator"
)

// Gated reports whether a dispatch needs the consent of the escalation policy.
func (r Role) Gated() bool { return r == CloudSpecialist || r == Adjudicator }

// canonical returns the constant that r spells, or else r. A near miss would silently lift the gate.
func (r Role) canonical() (Role, error) {
	if r == "" || r == Local || r.Gated() {
		return r, nil
	}
	meant := config.Misspelt(string(r), []string{string(Local), string(CloudSpecialist), string(Adjudicator)})
	switch {
	case meant == "":
		return r, nil
	case squash(meant) != squash(string(r)):
		return r, fmt.Errorf("has the node_role %q, which must be spelled %q", r, meant)
	}
	return Role(meant), nil
}
