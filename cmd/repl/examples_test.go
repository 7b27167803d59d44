package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/errand/errand/internal/scripted"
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

func exampleText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", "examples", path))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func exampleEnv(t *testing.T, endpoint *scripted.Endpoint) []string {
	return []string{"HOME=" + t.TempDir(), "ERRAND_BASE_URL=" + endpoint.URL, "ERRAND_MODEL=cheap", "OPENAI_API_KEY=a-key"}
}

func TestEmbedExample(t *testing.T) {
	t.Parallel()
	if lines := strings.Count(exampleText(t, "embed/main.go"), "\n"); lines >= 40 {
		t.Errorf("it has %d lines", lines)
	}
	program := filepath.Join(t.TempDir(), "embed")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, "../../examples/embed").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	cmd := exec.CommandContext(t.Context(), program)
	cmd.Env = exampleEnv(t, scripted.Serve(t, scripted.Say(`(emit "plenty")`), scripted.Say(`(emit (+ (stock "nails") (stock "screws")))`)))
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "42 left\n" {
		t.Errorf("%v\n%s", err, out)
	}
}

// A triageJob is a copy of the example, whose specialist is at a scripted endpoint too.
type triageJob struct {
	t   *testing.T
	dir string
}

func newTriageJob(t *testing.T) triageJob {
	j := triageJob{t, t.TempDir()}
	if err := os.CopyFS(j.dir, os.DirFS("../../examples/triage")); err != nil {
		t.Fatal(err)
	}
	j.write("config.toml", "")
	return j
}

func (j triageJob) write(name, text string) {
	if err := os.WriteFile(filepath.Join(j.dir, name), []byte(text), 0o600); err != nil {
		j.t.Fatal(err)
	}
}

// run checks the exit status, the results so far as "id:by", and that standard error matches.
func (j triageJob) run(endpoint *scripted.Endpoint, status int, results, stderr string) {
	j.t.Helper()
	j.write("personas/specialist.json", strings.Replace(exampleText(j.t, "triage/personas/specialist.json"), "{", `{"base_url": "`+endpoint.URL+`",`, 1))
	cmd := exec.CommandContext(j.t.Context(), binary, "--config", "config.toml", "--personas", "personas", "triage.scm", "tickets.csv", "results.jsonl")
	var said strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = j.dir, exampleEnv(j.t, endpoint), &said
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status || !regexp.MustCompile(stderr).MatchString(said.String()) {
		j.t.Errorf("got %v, want status %d and %s in:\n%s", err, status, stderr, &said)
	}
	data, _ := os.ReadFile(filepath.Join(j.dir, "results.jsonl")) // there may be none
	var got []string
	for line := range strings.Lines(string(data)) {
		var result struct{ ID, By, Team string }
		if err := json.Unmarshal([]byte(line), &result); err != nil || result.Team != "bugs" {
			j.t.Errorf("%v: %s", err, line)
		}
		got = append(got, result.ID+":"+result.By)
	}
	if got := strings.Join(got, " "); got != results {
		j.t.Errorf("got the results %q, want %q", got, results)
	}
}

var (
	sureOfTicket   = scripted.Say(`(emit '((team . "bugs") (urgent . #f) (sure . #t)))`)
	unsureOfTicket = scripted.Say(`{"team": "ideas", "urgent": false, "sure": false}`)
	noSuchTeam     = scripted.Say(`{"team": "sales", "urgent": false, "sure": true}`)
)

func TestTriageEscalatesAndGoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	var down scripted.Reply
	if err := json.Unmarshal([]byte(`{"status": 503, "headers": {"Retry-After": "86400"}}`), &down); err != nil {
		t.Fatal(err)
	}
	j := newTriageJob(t)
	j.run(scripted.Serve(t, sureOfTicket, unsureOfTicket, sureOfTicket, down), 1, "T-1:sorter T-2:specialist",
		`(?s)stopped: .*unreachable.*sorter: 2 calls, 600 tokens in, 40 out.*2 of 5 tickets`)

	// Neither can sort T-3, and only the specialist T-4.
	j.run(scripted.ServeFunc(t, func(_ int, r scripted.Request) scripted.Reply {
		if strings.Contains(r.Prompt(), "T-3") || strings.Contains(r.Prompt(), "T-4") && strings.Contains(r.JSON, `"cheap"`) {
			return noSuchTeam
		}
		return sureOfTicket
	}), 1, "T-1:sorter T-2:specialist T-4:specialist T-5:sorter", `(?s)T-3: specialist: .*invalid-result.*4 of 5 tickets`)

	j.run(scripted.Serve(t, sureOfTicket), 0, "T-1:sorter T-2:specialist T-4:specialist T-5:sorter T-3:sorter", `^sorter: 1 calls.*\n5 of 5 tickets`)
}

func TestTriageStopsAtTheCeiling(t *testing.T) {
	t.Parallel()
	j := newTriageJob(t)
	j.write("config.toml", "budget.max_tokens = 650")
	j.run(scripted.Serve(t, sureOfTicket, sureOfTicket), 1, "T-1:sorter T-2:sorter", `(?s)stopped: .*budget.*2 of 5 tickets`)
}

func TestTriageReadsWhatSpreadsheetsSave(t *testing.T) {
	t.Parallel()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("id\tsubject\tbody\r\n7\tHi\tAsk Zoë\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{utf16, "id,subject,body\r7,\"Hi\n\",Ask Zoë\r", "\ufeffsep=;\r\nTickets;;;\r\n;;;\r\nSubject;ID;Owner;Body\r\nHi;7;Al;Ask Zoë\r\n;;;\r\n"} {
		j, endpoint := newTriageJob(t), scripted.Serve(t, sureOfTicket)
		j.write("tickets.csv", text)
		j.run(endpoint, 0, "7:sorter", "1 of 1")
		if got := endpoint.Requests(); len(got) != 1 || !strings.Contains(got[0].Prompt(), `{"id":"7","subject":"Hi","body":"Ask Zoë"}`) {
			t.Errorf("%q gave %v", text, got)
		}
	}
	for text, complaint := range map[string]string{
		"id,subject,body\n7,Hi,Ask Zo\xeb\n": "save it as UTF-8",
		"id,subject,body\n7,a,b\n7,c,d\n":    "an id of its own",
		"id,title,body\n7,a,b\n":             "no header with the columns",
	} {
		j := newTriageJob(t)
		j.write("tickets.csv", text)
		j.run(scripted.Serve(t), 1, "", complaint)
	}
}
