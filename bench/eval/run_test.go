package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/errand/errand"
)

var testSettings = settings{Model: "mock", Half: "tuning", Seed: 7, MaxTurns: 3, MaxOutput: 64, Temperature: 0.5, baseURL: "http://127.0.0.1:1/v1"}

func testRig(t *testing.T, in instance) *rig {
	t.Helper()
	r, err := newRig(testSettings, in, errand.Persona{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := r.close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

// mock gives the messages in turn, and the last from then on.
func mock(t *testing.T, messages ...string) (settings, *httptest.Server) {
	t.Helper()
	replies := make(chan string, len(messages))
	for _, m := range messages {
		replies <- m
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, _ *http.Request) {
		message := messages[len(messages)-1]
		if len(replies) > 0 {
			message = <-replies
		}
		fmt.Fprintf(w, `{"choices":[{"message":%s}],"usage":{"prompt_tokens":100,"completion_tokens":10},"timings":{"cache_n":60}}`, message)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s := testSettings
	s.baseURL = server.URL + "/v1"
	return s, server
}

func says(text string) string { return fmt.Sprintf(`{"role":"assistant","content":%q}`, text) }

func TestContendersAreRunAndCountedAlike(t *testing.T) {
	in := tuning.generate(tuning.templates()[0], 1, 1)
	for _, name := range []string{"errand", "errand-plain", "seed", "eino"} {
		look, answer := says(in.solution[0]), func(text string) string { return says(`(emit "` + text + `")`) }
		if name == "eino" {
			arguments := fmt.Sprintf(`{"path":%q}`, parseCalls(in.solution[0])[0].args[0])
			look = fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":"1","type":"function","function":{"name":"read-file","arguments":%q}}]}`, arguments)
			answer = says
		}
		for want, replies := range map[outcome][]string{
			solved: {look, look, answer(in.expected())}, wrong: {look, look, answer(notFound)}, failed: {look},
		} {
			s, _ := mock(t, replies...)
			r, err := attempt(t.Context(), s, name, in)
			if err != nil || r.Outcome != want || r.Turns != 3 || r.Input != 300 || r.Cached != 180 || r.Output != 30 || len(r.Replies) != 3 {
				t.Errorf("%s: got %s (%s) in %d turns, %v; want %s", name, r.Outcome, r.Why, r.Turns, err, want)
			}
			var sent struct {
				Temperature float64
				Seed        int
				MaxTokens   int `json:"max_tokens"`
			}
			if err := json.Unmarshal(r.Request, &sent); err != nil || sent.Temperature != 0.5 || sent.Seed != 7 || sent.MaxTokens != 64 {
				t.Errorf("%s sent %+v, %v", name, sent, err)
			}
			for _, part := range []string{personaText, in.goal, in.expected(), "Return the text of a file"} {
				if !strings.Contains(string(r.Request), part) {
					t.Errorf("%s did not send %q", name, part)
				}
			}
		}
	}
}

func TestTheSeedReadsOneCallALine(t *testing.T) {
	got := parseCalls("<think>\n(no)\n</think>\nSo (no):\n```\n(grep \"a \\\"(b)\" x #t) (no)\n```\n(emit (no))\n (emit 12)")
	want := []call{{`(grep "a \"(b)" x #t)`, "grep", []any{`a "(b)`, "x", true}}, {"(emit 12)", "emit", []any{"12"}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestARunResumesAndRecordsNoOutage(t *testing.T) {
	s, server := mock(t, says(`(emit "no idea")`))
	p := plan{settings: s, contenders: []string{"seed"}, kinds: kinds, levels: levels, results: filepath.Join(t.TempDir(), "r.jsonl")}
	for _, c := range []struct{ count, attempts, kept int }{{2, 2, 2}, {3, 1, 3}, {4, 0, 3}} {
		down := c.attempts == 0
		if down {
			server.Close()
		}
		var progress strings.Builder
		p.count = c.count
		earlier, _ := readRecords(p.results)
		_, err := p.run(t.Context(), earlier, &progress)
		kept, readErr := readRecords(p.results)
		if (err != nil) != down || readErr != nil || len(kept) != c.kept || strings.Count(progress.String(), "\n") != c.attempts {
			t.Fatalf("%+v: %d kept, %v, %v, after\n%s", c, len(kept), err, readErr, &progress)
		}
	}
}

func TestReport(t *testing.T) {
	var records []record
	// Of 100 pairs, both solve 40, errand alone 30, and the seed alone 10.
	for i := range 100 {
		for name, won := range map[string]bool{"errand": i < 70, "seed": i < 40 || i >= 90} {
			r := record{Contender: name, Instance: fmt.Sprintf("t%d/%d", i/10, i), Kind: "find", Level: "easy", Outcome: wrong, Seconds: 7}
			r.Turns, r.Input, r.Cached = 2, 350, 280
			if won {
				r.Outcome = solved
			}
			records = append(records, r)
		}
	}
	var report strings.Builder
	writeReport(&report, records)
	for _, want := range []string{
		"| errand | 100 | 70 | 30 | 0 | 200 | 35000 | 7000 | 0 | 700 |",
		"| seed | 4.0 | 700.0 | 140.0 | 0.0 | 14.0 |",
		"| seed | 0/0 | 50/100 |",
		"| seed | 100 | 30 | 10 | +20.0 | +7.9 to +31.3 | -19.2 to +59.2 |",
	} {
		if !strings.Contains(report.String(), want) {
			t.Errorf("no %q in\n%s", want, &report)
		}
	}
}
