package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/config"
)

// TestMain lets this binary stand in for llama-server and ollama, through links with their names.
// They serve no replies: these tests are about fetching, starting and stopping.
func TestMain(m *testing.M) {
	after := func(flag string) string { return os.Args[slices.Index(os.Args, flag)+1] }
	var err error
	switch name := filepath.Base(os.Args[0]); {
	case name == "llama-server":
		if weights, _ := os.ReadFile(after("--model")); string(weights) == "corrupt" {
			err = errors.New("bad magic")
		} else if template, _ := os.ReadFile(after("--chat-template-file")); strings.Contains(after("--model"), "SmolLM2") != (string(template) == smolLM2Template) {
			err = errors.New("wrong chat template")
		} else {
			err = listen(after("--host") + ":" + after("--port"))
		}
	case name != "ollama":
		os.Exit(m.Run())
	case os.Args[1] == "serve":
		err = listen(os.Getenv("OLLAMA_HOST"))
	case os.Args[1] == "create":
		err = os.Rename("model.safetensors", os.Getenv("HOME")+"/blob")
	default:
		fmt.Printf("# FROM demo\nFROM %s/blob\n", os.Getenv("HOME"))
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func listen(address string) error {
	s := &http.Server{Addr: address, ReadHeaderTimeout: time.Second, Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}
	return s.ListenAndServe()
}

// machine gives the test an empty home, only the given programs, and a hub, and returns the cache.
func machine(t *testing.T, hub http.HandlerFunc, programs ...string) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	bin, cache, server := t.TempDir(), t.TempDir(), httptest.NewServer(hub)
	t.Cleanup(server.Close)
	for _, name := range programs {
		if err := os.Symlink(self, filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	for name, value := range map[string]string{
		"PATH": bin, "HOME": t.TempDir(), "XDG_CONFIG_HOME": "", "ERRAND_DEMO_CACHE": cache, "ERRAND_DEMO_MODEL": "", "HF_ENDPOINT": server.URL,
		config.EnvBaseURL: "", config.EnvModel: "", config.EnvPersonaDir: "", config.EnvAPIKey: "for-another-server",
	} {
		t.Setenv(name, value)
	}
	return cache
}

// demo runs a command that prints the endpoint it is given.
func demo(t *testing.T) (endpoint []string, log string, err error) {
	t.Helper()
	var stdout, stderr strings.Builder
	err = run(t.Context(), []string{"/bin/sh", "-c", "echo $ERRAND_BASE_URL $ERRAND_MODEL $ERRAND_API_KEY"}, &stdout, &stderr)
	return strings.Fields(stdout.String()), stderr.String(), err
}

func TestAConfiguredEndpointNeedsNothingElse(t *testing.T) {
	machine(t, http.NotFound)
	t.Setenv(config.EnvBaseURL, "http://mine.test/v1")
	if got, _, err := demo(t); err != nil || !slices.Equal(got, []string{"http://mine.test/v1", "for-another-server"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTheFirstModelToBeHadIsServedKeptAndStopped(t *testing.T) {
	available := "SmolLM2"
	cache := machine(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.Contains(r.URL.Path, available):
		case strings.HasSuffix(r.URL.Path, ".gguf"):
			w.Header().Set("Content-Length", "1000") // a download that breaks off
		default:
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = io.WriteString(w, "weights")
	}, "llama-server", "ollama")

	const want = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
	for _, converts := range []bool{true, false} {
		got, log, err := demo(t)
		if err != nil || len(got) != 2 || got[1] != want || !strings.Contains(log, "the model is "+want) ||
			strings.Contains(log, "converting") != converts || strings.Contains(log, "cannot get") != converts {
			t.Fatalf("got %q, %v, with the log\n%s", got, err, log)
		}
		if answers(t.Context(), got[0]) {
			t.Error("the server is still running")
		}
		available = "nothing"
	}
	kept, _ := filepath.Glob(cache + "/*")
	kept = slices.DeleteFunc(kept, func(name string) bool { return strings.HasSuffix(name, ".log") || strings.HasSuffix(name, ".jinja") })
	if len(kept) != 1 {
		t.Errorf("the cache holds %q, want one model", kept)
	}
}

func TestAModelCanBeChosen(t *testing.T) {
	machine(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "weights") }, "llama-server", "ollama")
	for _, c := range [][2]string{{"qwen3", "Qwen/Qwen3-1.7B-GGUF"}, {"360m", "HuggingFaceTB/SmolLM2-360M-Instruct"}} {
		t.Setenv("ERRAND_DEMO_MODEL", c[0])
		if got, _, err := demo(t); err != nil || !slices.Contains(got, c[1]) {
			t.Errorf("%s: got %q, %v", c[0], got, err)
		}
	}
	t.Setenv("ERRAND_DEMO_MODEL", "huge")
	if _, _, err := demo(t); err == nil || !strings.Contains(err.Error(), "SmolLM2-135M") {
		t.Errorf("got %v, want the list of models", err)
	}
}

func TestFailuresSayWhatToDo(t *testing.T) {
	corrupt := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "corrupt") }
	for _, c := range []struct {
		hub      http.HandlerFunc
		programs []string
		want     string
	}{
		{http.NotFound, nil, "llama-server is needed; put it on PATH"},
		{http.NotFound, []string{"llama-server"}, "no model could be had"},
		{corrupt, []string{"llama-server"}, "llama-server did not start: bad magic"},
	} {
		machine(t, c.hub, c.programs...)
		if got, _, err := demo(t); err == nil || !strings.Contains(err.Error(), c.want) || len(got) > 0 {
			t.Errorf("got %q, %v, want an error with %q", got, err, c.want)
		}
	}
}
