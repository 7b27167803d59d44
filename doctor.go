package errand

// Personas returns the keys of the personas that can be named, sorted.
func (h *Host) Personas() []string { return h.runner.Personas.Keys() }
