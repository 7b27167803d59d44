package event

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Redacted stands in for a secret.
const Redacted = "[redacted]"

// Shorter values are placeholders such as "ollama", and hiding them would mangle ordinary text.
const minSecretLength = 12

// Secrets is a set of values that must not leave the host. It is safe for concurrent use, and its
// zero value is an empty set.
type Secrets struct {
	mu     sync.RWMutex
	values []string // longest first, so that a secret that holds another is hidden whole
}

// Add puts secret in the set, unless it is shorter than 12 characters. It is then also
// recognised as a URL or a quoted string would show it.
func (s *Secrets) Add(secret string) {
	if len(secret) < minSecretLength {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.values, secret) {
		return
	}
	quoted := strconv.Quote(secret)
	for _, form := range []string{secret, url.QueryEscape(secret), url.PathEscape(secret), quoted[1 : len(quoted)-1]} {
		if !slices.Contains(s.values, form) {
			s.values = append(s.values, form)
		}
	}
	slices.SortFunc(s.values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// Redact replaces each secret in text. Redact before clipping, since half a secret is
// recognised only before "...". A nil set changes nothing.
func (s *Secrets) Redact(text string) string {
	if s == nil {
		return text
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, secret := range s.values {
		text = redactElided(strings.ReplaceAll(text, secret, Redacted), secret)
	}
	return text
}

// redactElided replaces the start of secret where "..." follows it, as in an error message that
// quotes the first part of a value.
func redactElided(text, secret string) string {
	const least = 6
	if !strings.Contains(text, secret[:least]) {
		return text
	}
	for n := len(secret) - 1; n >= least; n-- {
		text = strings.ReplaceAll(text, secret[:n]+"...", Redacted+"...")
	}
	return text
}

// redactData returns a copy of plain data without secrets. Structs become maps.
func (s *Secrets) redactData(data any) any {
	switch data := data.(type) {
	case nil, bool, int64, float64:
		return data
	case string:
		return s.Redact(data)
	case []any:
		return s.redactList(data)
	case map[string]any:
		record := make(map[string]any, len(data))
		for key, value := range data {
			record[s.Redact(key)] = s.redactData(value)
		}
		return record
	}
	var plain any
	if text, err := json.Marshal(data); err != nil || json.Unmarshal(text, &plain) != nil {
		return Redacted // what cannot be inspected is not shown
	}
	return s.redactData(plain)
}

func (s *Secrets) redactList(list []any) []any {
	list = slices.Clone(list)
	for i, item := range list {
		list[i] = s.redactData(item)
	}
	return list
}
