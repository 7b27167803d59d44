package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	traces "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/errand/errand"
)

// These tests mostly wait, so more of them than there are cores can run at once.
func init() {
	testing.Init()
	_ = flag.Set("test.parallel", "6") // it exists
}

func TestTheOrdinaryCommandHasNeitherSDK(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../repl", "../..").Output()
	if text := string(out); err != nil || !strings.Contains(text, "modernc.org") || strings.Contains(text, "temporal") || strings.Contains(text, "opentelemetry") {
		t.Errorf("%v\n%s", err, out)
	}
}

func (r *rig) runs() (runs []errand.RunInfo) {
	if out := r.submitter("runs", "--json").result(); json.Unmarshal([]byte(out), &runs) != nil {
		r.Fatal(out)
	}
	return runs
}

func TestAWorkerUsesWhatItHas(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.write(r.workspace, "key.txt", workerKey)
	r.worker(map[string]string{"plugins/shout.lua": `errand.tool{name = "shout", description = "Shout.", params = {{name = "text", type = "string"}},
		effect = "read", run = function(args) return args.text:upper() end}`})
	r.env = []string{"OWN_KEY=sk-submitter-0123456789"}
	r.write(r.home, ".config/errand/personas-subagent/own.json", `{"prompt": "p", "model": "m", "base_url": "http://localhost", "api_key_env": "OWN_KEY"}`)
	r.expect(r.eval(`(list (ask "(emit (list (shout word) 2 (string-length (read-file \"key.txt\")))) ; sk-submitter-0123456789" "shout,read-file" "p" #:with '((word . "hi")))
		(hash-table-ref (ask "(emit {\"n\": \"x\"}) | (emit {\"n\": 3})" '() "p" #:returns "{\"properties\": {\"n\": {\"type\": \"integer\"}}}") "n")
		(ask "(emit \"4\")" '() "p" #:returns number?)
		(delegate "(emit 5)" '() "p" #:returns even?)
		(delegate "(oops)" '() "p" 1)
		(delegate "g" '() "p" #:with '((key . "sk-submitter-0123456789")))
		(delegate "g" '() "p" #:with (list (cons 'big (make-string 400000 #\<))))
		(hash-table-ref (usage) "calls"))`),
		`(("HI" 2 26) 3 4 "(subagent: stopped without a valid answer: it does not pass`, "max_turns (1)", "holds a secret, which cannot travel", "over 1 MiB as JSON cannot travel", " 6)")
	r.expect(r.eval(`(list (delegate "(emit (read-file \"key.txt\"))" "read-file" "p") (string-length (ask "(emit (make-string 900000 #\\<))" '() "p")))`),
		"a secret of the worker's, which cannot travel", " 900000)")
	first := r.runs()[0]
	if first.Model != "theirs" || first.Worker == "" || first.Input == 0 || first.Cost == nil || first.ToolCalls != 2 {
		t.Errorf("got %+v", first)
	}
	history, err := cliOutput(t.Context(), "workflow", "show", "-w", "errand-"+first.ID, "--detailed")
	if r.expect(history, "shout", "HI"); err != nil || strings.Contains(history, "0123456789") {
		t.Errorf("%v\n%s", err, history)
	}
	// Lanes stay with the submitter, which has no model.
	r.expect(r.eval(`(swarm (lane "l" "g" #:persona "p"))`), "lane l:", "ERRAND_BASE_URL")
}

func TestASubmitterNarrowsAndNeverWidens(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.worker(map[string]string{"config.toml": "tools.deny = ['shell']\nsubagent.max_turns = 3\nruns.max_spawn_depth = 2"})
	r.write(r.home, ".config/errand/config.toml", "tools.deny = ['write-*', 'grep']\nsubagent.max_turns = 50")
	r.expect(r.eval(`(list (delegate "g" "shell" "p") (delegate "g" "write-file" "p") (delegate "g" #:persona "p" #:model "dear")
		(delegate "1 | (+ 1) | (+ 2) | (+ 3) | (emit 1)" '() "p" 50) (delegate "(emit (guard (e (#t \"neither\")) (procedure? grep)))" #:persona "p")
		(delegate "(emit (guard (e (#t \"alone\")) (procedure? spawn)))" #:persona "p"))`),
		"['shell'] are denied: the tool policy of the config", "['write-file'] are denied: the submitter's", "has the model dear", "max_turns (3)", `"neither" "alone"`)
}

func TestAnOrchestratorOnAWorkerStaysWithinItsSubmittersReach(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.worker(map[string]string{"config.toml": "runs.max_spawn_depth = 2", "personas-subagent/boss.json": `{"extends": "researcher", "node_role": "adjudicator"}`})
	r.write(r.home, ".config/errand/config.toml", "runs.max_spawn_depth = 2")
	r.write(r.home, ".config/errand/plugins/cap.lua", `errand.on("pre_delegate", function(c) if c.turns > 3 then return {turns = 3} end end)`)
	r.expect(r.eval(`(map (lambda (goal) (delegate goal '() "p")) '("(+ 1) | (+ 2) | (+ 3) | (emit 1)" "(+ 1) | (+ 2) | (emit (list (delegate \"g\" #:persona \"boss\")))"
		"(emit (list (await (spawn \"g\" #:detached #t))))" "(emit (list (delegate \"(emit 7)\")))"))`),
		"max_turns (3)", "cannot ask its submitter's policy", "cannot be detached", `"(7)"`)
}

func TestTheBudgetHoldsAcrossWorkers(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.worker(nil)
	r.worker(nil)
	const job = `(define goal (string-append "(+ 1) | (emit 1) ;" (make-string %d #\x)))
		(define kinds (map (lambda (run) (guard (e (#t (error-kind e))) (run-value run) 'ok)) (map (lambda (i) (spawn goal '() "p")) (iota 5))))
		(list (count (lambda (kind) (eq? kind 'ok)) kinds) (count (lambda (kind) (eq? kind 'budget)) kinds) (+ (hash-table-ref (usage) "input") (hash-table-ref (usage) "output")))`
	for ceiling, padding := range map[int]int{100_000: 9000, 2000: 0} { // a long goal needs more than a run is sent with
		r.write(r.home, ".config/errand/config.toml", fmt.Sprint("budget.max_tokens = ", ceiling))
		before, out := len(r.endpoint.Requests()), r.eval(fmt.Sprintf(job, padding))
		var ok, refused, spent int
		_, err := fmt.Sscanf(out, "(%d %d %d)", &ok, &refused, &spent)
		calls := len(r.endpoint.Requests()) - before
		if err != nil || ok+refused != 5 || (refused > 0) != (ceiling < 20_000) || spent > ceiling || spent != 320*calls || calls < 4 {
			t.Errorf("with a ceiling of %d, got %s in %d calls", ceiling, out, calls)
		}
	}
}

func TestAKilledWorkerLosesNoReadAndRepeatsNoWrite(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	var victim atomic.Pointer[process]
	r := newRig(t, func(string) {
		if requests.Add(1) == 200 {
			victim.Load().signal(syscall.SIGKILL)
		}
		time.Sleep(300 * time.Millisecond)
	})
	for range 3 {
		victim.Store(r.worker(nil, "--max-concurrent", "16"))
	}
	out := r.eval(`(map (lambda (run) (await run) (run-status run)) (map (lambda (i)
		(if (even? i) (spawn "(list-files) | (emit 1)" "list-files" "p") (spawn (format "(append-file \"log\" \"~a\") | (emit 1)" i) "append-file" "p"))) (iota 300)))`)
	statuses := strings.Fields(strings.Trim(out[strings.LastIndex(out, "\n")+1:], "()"))
	writes := map[string]int{}
	for line := range strings.FieldsSeq(r.log()) {
		writes[line]++
	}
	if len(statuses) != 300 || !slices.Contains(statuses, "interrupted") {
		t.Fatal(statuses)
	}
	for i, status := range statuses {
		if written := writes[strconv.Itoa(i)]; (status != "ok" || written != i%2) && (status != "interrupted" || i%2 == 0 || written > 1) {
			t.Errorf("run %d is %s, and wrote %d times", i, status, written)
		}
	}
}

func TestAWriteIsInterruptedThoughNoWorkerIsLeft(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	const source = `(delegate "(append-file \"log\" \"x\") | hang" "append-file" "p" #:key "k")`
	worker, submitter := r.worker(nil), r.submitter("-e", source)
	r.until(func() bool { return r.log() != "" })
	worker.signal(syscall.SIGKILL)
	r.expect(submitter.result(), "its worker went away")
	r.worker(nil)
	r.expect(r.submitter("runs", "prune", "--older-than", "0s").result(), "Removed 0")
	r.expect(r.eval(source), "its worker went away")
	if runs := r.runs(); r.log() != "x\n" || len(runs) != 1 || runs[0].Status != "interrupted" {
		t.Errorf("the log is %q after %+v", r.log(), runs)
	}
}

func TestStopReachesAWorkersProcesses(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.worker(nil)
	submitter := r.submitter("-e", `(define run (spawn "(shell \"flock lock sh -c 'echo > begun; sleep 600'\")" "shell" "p"))
		(let wait () (unless (file-exists? "`+r.workspace+`/begun") (sleep 0.01) (wait)))
		(stop run) (run-status run)`)
	r.expect(submitter.result(), "cancelled")
	r.until(func() bool {
		return exec.CommandContext(t.Context(), "flock", "-n", r.workspace+"/lock", "true").Run() == nil
	})
}

func TestAWorkerDrains(t *testing.T) {
	t.Parallel()
	asked, answer := make(chan struct{}), make(chan struct{})
	r := newRig(t, func(string) { close(asked); <-answer })
	worker, submitter := r.worker(nil), r.submitter("-e", `(delegate "(append-file \"log\" \"x\") (emit \"done\")" "append-file" "p")`)
	<-asked
	worker.signal(syscall.SIGTERM)
	r.until(func() bool { return strings.Contains(worker.said(), "finishing") })
	close(answer)
	if err := worker.Wait(); err != nil || submitter.result() != "done" {
		t.Errorf("%v: %s\n%s", err, worker.said(), submitter.said())
	}
}

func TestASubmitterReattaches(t *testing.T) {
	t.Parallel()
	answer := make(chan struct{})
	r := newRig(t, func(reply string) {
		if strings.HasPrefix(reply, "(emit") {
			<-answer
		}
	})
	r.worker(nil)
	first := r.submitter("-e", `(delegate "(append-file \"log\" \"x\") | (emit \"done\")" "append-file" "p")`)
	calls := func() int { return strings.Count(r.submitter("runs", "calls", "--json").result(), `"persona"`) }
	r.until(func() bool { return r.log() != "" && calls() == 1 })
	first.signal(syscall.SIGKILL)
	first.result()
	close(answer)
	id := r.runs()[0].ID
	undo := r.alone()
	r.expect(r.submitter("runs", "resume", id).result(), "only with errand-cluster --temporal")
	undo()
	if out := r.submitter("runs", "resume", id).result(); out != "done" || r.log() != "x\n" || calls() != 2 || len(r.endpoint.Requests()) != 2 {
		t.Errorf("got %s, with %d calls in the ledger", out, calls())
	}
}

func TestSilenceIsReported(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.expect(r.submitter("--worker-wait", "1s", "-e", `(ask "g" #:persona "p")`).result(), "no worker answers on the queue "+r.queue, "(unreachable): the queue")
	closed := httptest.NewServer(nil)
	closed.Close()
	r.expect(r.submitter("--temporal", closed.Listener.Addr().String(), "-e", `(delegate "g")`).result(), "(subagent error: the Temporal server did not take the run")
	r.expect(r.submitter("--temporal", "", "-e", "1").result(), "may be empty")
	r.expect(r.submitter("worker").result(), "no persona that can run")
	undo := r.alone()
	r.expect(r.submitter("--temporal", closed.Listener.Addr().String(), "worker").result(), "cannot work for Temporal")
	undo()
	r.env = []string{"TEMPORAL_NAMESPACE=nowhere"}
	r.expect(r.eval(`(delegate "g")`), "nowhere is not found")
}

func TestTracesJoinUpAndHoldNoText(t *testing.T) {
	t.Parallel()
	for _, content := range []bool{false, true} {
		var mu sync.Mutex
		var spans []*traces.Span
		sink := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
			var export collector.ExportTraceServiceRequest
			body, _ := io.ReadAll(request.Body)
			if err := proto.Unmarshal(body, &export); err != nil {
				t.Error(err)
			}
			mu.Lock()
			defer mu.Unlock()
			spans = append(spans, export.GetResourceSpans()[0].GetScopeSpans()[0].GetSpans()...)
		}))
		defer sink.Close()
		r := newRig(t, nil)
		r.env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + sink.URL, fmt.Sprint("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=", content)}
		worker := r.worker(nil)
		r.expect(r.eval(`(delegate "(read-file \"private\") | (emit \"private\")" #:persona "p")`), "private")
		worker.signal(syscall.SIGTERM)
		worker.result()
		mu.Lock()
		var paths []string
		for _, span := range spans {
			path := span.GetName()
			for parent := span; len(parent.GetParentSpanId()) > 0; path = parent.GetName() + " > " + path {
				parent = spans[slices.IndexFunc(spans, func(s *traces.Span) bool { return slices.Equal(s.GetSpanId(), parent.GetParentSpanId()) })]
			}
			paths = append(paths, path)
		}
		const remote = "invoke_agent p > invoke_agent p"
		want := []string{"invoke_agent p", remote, remote + " > chat theirs", remote + " > chat theirs", remote + " > execute_tool read-file"}
		if diff := cmp.Diff(want, slices.Sorted(slices.Values(paths))); diff != "" || strings.Contains(fmt.Sprint(spans), "private") != content {
			t.Errorf("%s\n%v", diff, spans)
		}
		r.expect(fmt.Sprint(spans), "gen_ai.usage.input_tokens", "gen_ai.operation.name", "tool_error")
		mu.Unlock()
	}
}

// timed returns the seconds that a submitter takes over some Scheme, after a first run has made its connection.
func (r *rig) timed(setUp, work string) float64 {
	out := r.eval(`(define (one) (spawn "(emit 1)" '() "p")) (run-value (one))` + setUp + `
		(let ((start (current-jiffy))) ` + work + ` (inexact (/ (- (current-jiffy) start) (jiffies-per-second))))`)
	seconds, err := strconv.ParseFloat(out, 64)
	if err != nil {
		r.Fatal(out)
	}
	return seconds
}

// BenchmarkWorkers gives workers of 8 slots ten rounds of runs, on a model that takes a second.
func BenchmarkWorkers(b *testing.B) {
	for _, workers := range []int{1, 2, 4} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			r, runs := newRig(b, func(string) { time.Sleep(time.Second) }), 80*workers
			for range workers {
				r.worker(nil)
			}
			for b.Loop() {
				b.ReportMetric(float64(runs)/r.timed("", fmt.Sprintf(`(for-each run-value (map (lambda (i) (one)) (iota %d)))`, runs)), "runs/s")
			}
		})
	}
}

// BenchmarkLatency times runs in turn on a model that takes no time, on a worker and without one, and the stop of one.
func BenchmarkLatency(b *testing.B) {
	r := newRig(b, nil)
	r.worker(nil)
	const inTurn = `(do ((i 0 (+ i 1))) ((= i 100)) (run-value (one)))`
	for b.Loop() {
		b.ReportMetric(10*r.timed("", inTurn), "ms/remote-run")
		b.ReportMetric(1000*r.timed(`(define run (spawn "hang" '() "p")) (sleep 1.1)`, `(stop run)`), "ms/stop")
		undo := r.alone()
		b.ReportMetric(10*r.timed("", inTurn), "ms/local-run")
		undo()
	}
}
