package main

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

func TestShippedPlugins(t *testing.T) {
	passed := regexp.MustCompile(`(?m)^[1-9]\d* passed, 0 failed$`)
	for _, folder := range []string{"examples/plugins", "bridge/lua/bundled"} {
		t.Run(folder, func(t *testing.T) {
			out, err := exec.CommandContext(t.Context(), binary, "test", filepath.Join("..", "..", folder)).CombinedOutput()
			if err != nil || !passed.Match(out) {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
