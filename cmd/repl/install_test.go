package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/errand/errand/internal/scripted"
)

// TestWaysToInstall works on a clone, so it tests what is committed.
func TestWaysToInstall(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil {
		t.Skip("these sources are not a git repository, so there is nothing to clone")
	}
	clone := t.TempDir()
	runOffline(t, clone, "git", "clone", "--quiet", "--depth=1", "file://"+root, ".")

	t.Run("from git", func(t *testing.T) {
		prefix := filepath.Join(t.TempDir(), "my tools")
		if out := runOffline(t, clone, "make", "install", "PREFIX="+prefix); !strings.Contains(out, prefix+"/bin is not on PATH") {
			t.Errorf("it does not warn about PATH: %s", out)
		}
		delegatesFromAnEmptyFolder(t, filepath.Join(prefix, "bin", "errand"), "-e", `(delegate "Say hello")`)
	})

	t.Run("from an archive", func(t *testing.T) {
		platform := runtime.GOOS + "-" + runtime.GOARCH
		runOffline(t, clone, "make", "dist", "VERSION=v9.8.7", "PLATFORMS="+platform)
		dist, name := filepath.Join(clone, "dist"), "errand-v9.8.7-"+platform
		archive, err := os.ReadFile(filepath.Join(dist, name+".tar.gz"))
		if err != nil {
			t.Fatal(err)
		}
		sums, err := os.ReadFile(filepath.Join(dist, "SHA256SUMS"))
		if want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(archive), name); string(sums) != want {
			t.Errorf("the checksums are %q (%v), want %q", sums, err, want)
		}
		runOffline(t, dist, "tar", "-xzf", name+".tar.gz")
		for _, file := range []string{"LICENSE", "docs/install.md", "examples/plugins/audit.lua", "bridge/lua/errand.lua"} {
			if _, err := os.Stat(filepath.Join(dist, name, file)); err != nil {
				t.Error(err)
			}
		}
		program := filepath.Join(dist, name, "errand")
		if out := runOffline(t, dist, program, "--version"); !strings.HasPrefix(out, "errand v9.8.7 ") {
			t.Errorf("the version is %s", out)
		}
		delegatesFromAnEmptyFolder(t, program, "-e", `(delegate "Say hello")`)
	})

	t.Run("embedded in another module", func(t *testing.T) {
		const module = "github.com/errand/errand"
		dir := t.TempDir()
		// With errand's own requirements, nothing has to be looked up.
		runOffline(t, clone, "cp", "go.mod", "go.sum", filepath.Join(root, "cmd/repl/testdata/embedder/main.go"), dir)
		runOffline(t, dir, "go", "mod", "edit", "-module=example.com/embedder", "-require="+module+"@v0.0.0", "-replace="+module+"="+clone)
		runOffline(t, dir, "go", "build", "-trimpath", "-ldflags=-s -w")
		delegatesFromAnEmptyFolder(t, filepath.Join(dir, "embedder"))
	})
}

func runOffline(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "CGO_ENABLED=0", "MAKEFLAGS=")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func delegatesFromAnEmptyFolder(t *testing.T, program string, args ...string) {
	t.Helper()
	endpoint := scripted.Serve(t, scripted.Say(`(emit "hello")`))
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"HOME=" + t.TempDir(), "ERRAND_BASE_URL=" + endpoint.URL, "ERRAND_MODEL=scripted"}
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "hello\n" {
		t.Errorf("got %q, %v", out, err)
	}
}
