package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/scripted"
)

// A replyCase is one dispatch against prepared replies.
type replyCase struct {
	Name, Why, Tools string
	Turns            int
	Files            map[string]string
	Replies          []scripted.Reply
	Expect           struct {
		Digest          *string
		DigestStarts    string   `json:"digest_starts"`
		DigestHas       []string `json:"digest_has"`
		DigestLacks     []string `json:"digest_lacks"`
		Requests        int
		MaxRequests     int                `json:"max_requests"`
		LastPromptHas   []string           `json:"last_prompt_has"`
		LastPromptLacks []string           `json:"last_prompt_lacks"`
		LastRequestHas  []string           `json:"last_request_has"`
		FilesAfter      map[string]*string `json:"files_after"` // null: absent
		MinSeconds      float64            `json:"min_seconds"`
	}
}

func TestCases(t *testing.T) {
	for _, file := range []string{"replies.json", "endpoints.json"} {
		data, err := os.ReadFile(filepath.Join("testdata", "cases", file))
		if err != nil {
			t.Fatal(err)
		}
		var cases []replyCase
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields() // an expectation must not go unchecked
		if err := decoder.Decode(&cases); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		for _, c := range cases {
			t.Run(c.Name, func(t *testing.T) {
				t.Parallel()
				t.Log(c.Why)
				c.run(t)
			})
		}
	}
}

func (c replyCase) run(t *testing.T) {
	endpoint, root := scripted.Serve(t, c.Replies...), t.TempDir()
	workspace, personas := filepath.Join(root, "workspace"), filepath.Join(root, "personas")
	writeFiles(t, workspace, c.Files)
	writeFiles(t, personas, map[string]string{
		"prompt.txt": "You are a careful assistant.\n",
		"researcher.json": fmt.Sprintf(`{"persona_file": "prompt.txt", "provider": "Test", "model": "scripted",
			"api_key_env": "TEST_KEY", "base_url": %q}`, endpoint.URL),
	})
	cmd := exec.CommandContext(t.Context(), binary, "-e", fmt.Sprintf(`(display (delegate "GOAL-TEXT" %q "researcher" %d))`, c.Tools, c.Turns))
	cmd.Dir, cmd.Stderr = workspace, t.Output()
	cmd.Env = []string{"HOME=" + root, "TEST_KEY=test-key-0123456789abcdef", "OMEGACLAW_SUBAGENT_PERSONA_DIR=" + personas}
	start := time.Now()
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}

	want, digest, requests := c.Expect, string(output), endpoint.Requests()
	if waited := time.Since(start).Seconds(); waited < want.MinSeconds {
		t.Errorf("waited %.2f s, want at least %v", waited, want.MinSeconds)
	}
	if want.Digest != nil && digest != *want.Digest || !strings.HasPrefix(digest, want.DigestStarts) {
		t.Errorf("wrong digest %q", digest)
	}
	if n := len(requests); n == 0 || want.Requests > 0 && n != want.Requests || want.MaxRequests > 0 && n > want.MaxRequests {
		t.Fatalf("%d requests were sent", n)
	}
	last := requests[len(requests)-1]
	checkText(t, "the digest", digest, want.DigestHas, want.DigestLacks)
	checkText(t, "the last prompt", last.Prompt(), want.LastPromptHas, want.LastPromptLacks)
	checkText(t, "the last request", last.JSON, want.LastRequestHas, nil)
	for name, text := range want.FilesAfter {
		got, err := os.ReadFile(filepath.Join(workspace, name))
		if os.IsNotExist(err) != (text == nil) || text != nil && string(got) != *text {
			t.Errorf("%s holds %q (%v)", name, got, err)
		}
	}
}

func checkText(t *testing.T, what, text string, has, lacks []string) {
	t.Helper()
	for _, s := range has {
		if !strings.Contains(text, s) {
			t.Errorf("%s lacks %q:\n%s", what, s, text)
		}
	}
	for _, s := range lacks {
		if strings.Contains(text, s) {
			t.Errorf("%s holds %q:\n%s", what, s, text)
		}
	}
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
