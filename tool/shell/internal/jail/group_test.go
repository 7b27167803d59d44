package jail

import (
	"strings"
	"testing"
)

// The process group is what bounds a command on macOS.
func TestGroupIsStoppedPastALimit(t *testing.T) {
	p := &Process{
		Args: []string{"/bin/sh", "-c", strings.Repeat("sleep 600 & ", 10) + "wait"}, Env: []string{"PATH=/usr/bin:/bin"},
		MaxProcesses: 8, MaxMemory: 1 << 30,
	}
	if _, err := p.Unconfined(t.Context()); err == nil || !strings.Contains(err.Error(), "more than 8 processes") {
		t.Errorf("got %v", err)
	}
}
