// Demo runs a command with a model for it to talk to: the configured endpoint if there is one, or
// else a small local model that it fetches, serves on loopback and stops afterwards.
//
//	demo COMMAND [ARG…]
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/errand/errand/internal/config"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: demo COMMAND [ARG…]")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// A launcher gets what the demo needs.
type launcher struct {
	cache string    // where programs and models are kept between runs
	log   io.Writer // progress
}

func (l *launcher) sayf(format string, args ...any) {
	fmt.Fprintf(l.log, "demo: "+format+"\n", args...)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	settings, err := config.Load(config.Flags{})
	if err != nil {
		return err
	}
	l := &launcher{log: stderr}
	cmd := command(ctx, args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, stderr
	if configured(settings) {
		l.sayf("using the configured endpoint")
		return cmd.Run()
	}

	choice, err := candidates()
	if err != nil {
		return err
	}
	if l.cache, err = cacheDir(); err != nil {
		return err
	}
	l.sayf("no endpoint is configured, so a local model will run from %s", l.cache)
	llama, err := l.program(ctx, llamaServer)
	if err != nil {
		return err
	}
	m, err := l.firstModel(ctx, choice)
	if err != nil {
		return err
	}
	l.sayf("the model is %s", m.repo)
	s, err := l.serve(ctx, llama, m)
	if err != nil {
		return err
	}
	defer s.stop()
	l.sayf("llama-server is listening at %s", s.url)
	cmd.Env = append(os.Environ(), config.EnvBaseURL+"="+s.url+"/v1", config.EnvModel+"="+m.repo, config.EnvAPIKey+"=", config.EnvProvider+"=llama.cpp")
	return cmd.Run()
}

// configured reports whether the user has said where the default persona's requests go.
func configured(c config.Config) bool {
	for _, dir := range []string{c.PersonaDir, c.UserPersonaDir} {
		if dir != "" && exists(filepath.Join(dir, "researcher.json")) {
			return true
		}
	}
	return c.Endpoint.BaseURL != "" || c.Endpoint.Provider != ""
}

func cacheDir() (string, error) {
	dir := os.Getenv("ERRAND_DEMO_CACHE")
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", errors.New("there is no cache folder; name one in ERRAND_DEMO_CACHE")
		}
		dir = filepath.Join(user, "errand", "demo")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// command is exec.CommandContext for a program that is asked to stop before it is killed.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopGrace
	return cmd
}
