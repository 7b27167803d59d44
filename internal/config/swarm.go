package config

import "errors"

// The defaults of [Swarm].
const (
	DefaultPool             = 3
	DefaultLeaseSeconds     = 30
	DefaultLeaseWaitSeconds = 600
)

// Swarm is the table [swarm]. A zero field takes its default.
type Swarm struct {
	Pool             int `toml:"pool"`               // model requests of one swarm at a time
	LeaseSeconds     int `toml:"lease_seconds"`      // after which a lease that was not renewed can be taken
	LeaseWaitSeconds int `toml:"lease_wait_seconds"` // for another swarm's
}

// Validate reports a setting that has no meaning.
func (s Swarm) Validate() error {
	if min(s.Pool, s.LeaseSeconds, s.LeaseWaitSeconds) < 0 {
		return errors.New("a limit in [swarm] is negative")
	}
	return nil
}
