package host

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/errand/errand"
	"github.com/errand/errand/loop/persona"
	"github.com/errand/errand/tool"
)

const (
	fleetRuns, fleetTurns = 10_000, 3
	fleetLatency          = 100 * time.Millisecond
)

// fleetScript yields until no run is left, and is true if each result came once.
var fleetScript = fmt.Sprintf(`
	(define runs (map (lambda (i) (spawn %q %q "mock")) (iota %d)))
	(define heard (make-hash-table eq?))
	(let next ((count 0))
	  (let ((ended (yield)))
	    (for-each (lambda (run) (when (equal? (await run) %q) (hash-table-set! heard run #t))) ended)
	    (if (null? ended) (= count (hash-table-size heard) (length runs)) (next (+ count (length ended))))))`,
	goal, toolName, fleetRuns, answer)

// BenchmarkFleet spawns 10,000 subagents from a script, 1,000 at a time, with the store on, in a process of its own.
func BenchmarkFleet(b *testing.B) {
	url := fmt.Sprint(startMock(b), "/slow/", fleetTurns)
	for b.Loop() {
		cmd := child(b, "fleet", url, b.TempDir())
		out, err := cmd.Output()
		seconds, parseErr := strconv.ParseFloat(string(out), 64)
		if err != nil || parseErr != nil {
			b.Fatal(string(out), err)
		}
		b.ReportMetric(seconds/(fleetRuns/inFlight*fleetTurns*fleetLatency).Seconds(), "x-ideal")
		b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
		if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok && runtime.GOOS == "linux" {
			b.ReportMetric(float64(usage.Maxrss)/1024, "peak-MB")
		}
	}
}

func fleet(url, dir string) error {
	h, err := errand.New(errand.Options{
		StateDir: dir, Runs: errand.RunsConfig{MaxConcurrent: inFlight},
		Personas: map[string]errand.Persona{"mock": {Prompt: prompt, BaseURL: url, Model: "mock", Role: persona.Local}},
	})
	if err != nil {
		return err
	}
	defer h.Close()
	if err := errand.AddTool(h, toolName, toolText, tool.Read, lookUp); err != nil {
		return err
	}
	start := time.Now()
	once, err := h.Eval(context.Background(), "fleet", fleetScript)
	if err != nil || !once.Truthy() {
		return fmt.Errorf("not every result came once: %w", err)
	}
	fmt.Print(time.Since(start).Seconds())
	return nil
}
