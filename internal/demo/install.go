package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// A program is a command, and the package that has it in both Homebrew and conda-forge.
type program struct{ command, pkg string }

var (
	llamaServer = program{command: "llama-server", pkg: "llama.cpp"}
	ollama      = program{command: "ollama", pkg: "ollama"}
)

// program returns the path of p, from PATH, the cache, or the first package manager that has it.
func (l *launcher) program(ctx context.Context, p program) (string, error) {
	prefix := filepath.Join(l.cache, p.pkg)
	cached := filepath.Join(prefix, "bin", p.command)
	for _, name := range []string{p.command, cached} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	spec := p.pkg
	if runtime.GOOS == "linux" {
		spec += "=*=cpu*" // the CUDA builds take gigabytes
	}
	conda := []string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", spec}
	var failures []error
	for _, manager := range []struct {
		name   string
		args   []string
		result string
	}{
		{"brew", []string{"install", p.pkg}, p.command},
		{"micromamba", conda, cached},
		{"mamba", conda, cached},
		{"conda", conda, cached},
	} {
		if _, err := exec.LookPath(manager.name); err != nil {
			continue
		}
		l.sayf("installing %s with %s, which may take a few minutes", p.pkg, manager.name)
		cmd := command(ctx, manager.name, manager.args...)
		cmd.Stdout, cmd.Stderr = l.log, l.log
		err := cmd.Run()
		if err == nil {
			return exec.LookPath(manager.result)
		}
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		failures = append(failures, fmt.Errorf("%s %s: %w", manager.name, strings.Join(manager.args, " "), err))
	}
	return "", errors.Join(append(failures, fmt.Errorf(
		"%s is needed; put it on PATH, or install Homebrew, micromamba or conda to have it fetched, or set ERRAND_BASE_URL and ERRAND_MODEL to use a server of your own",
		p.command))...)
}
