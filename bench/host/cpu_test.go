package host

import (
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"
)

func openAll(tb testing.TB, url string) []agent {
	agents := make([]agent, len(loops))
	for i, loop := range loops {
		a, err := loop.open(url, tb.TempDir())
		if err != nil {
			tb.Fatal(err)
		}
		if agents[i] = a; a.close != nil {
			tb.Cleanup(func() {
				if err := a.close(); err != nil {
					tb.Error(err)
				}
			})
		}
	}
	return agents
}

func TestEveryLoopHasTheWholeConversation(t *testing.T) {
	for i, a := range openAll(t, fmt.Sprint(startMock(t), "/answer/", maxTurns)) {
		if err := a.converse(t.Context(), maxTurns); err != nil {
			t.Errorf("%s: %v", loops[i].name, err)
		}
	}
}

// cpuTime is that of the whole process, so the collector's and the store's writer's count.
func cpuTime(tb testing.TB) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		tb.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkCPU gives the loops a batch each in turn, so that a busy spell falls on all alike.
func BenchmarkCPU(b *testing.B) {
	const batch = 1000 // turns: enough for each loop to pay for its own garbage
	url := startMock(b)
	for _, turns := range []int{2, maxTurns} {
		b.Run(fmt.Sprint("turns=", turns), func(b *testing.B) {
			agents := openAll(b, fmt.Sprint(url, "/answer/", turns))
			perTurn := func(a agent) float64 {
				runtime.GC()
				start := cpuTime(b)
				for range batch / turns {
					if err := a.converse(b.Context(), turns); err != nil {
						b.Fatal(err)
					}
				}
				return float64((cpuTime(b) - start).Microseconds()) / batch
			}
			for _, a := range agents {
				perTurn(a) // connections, caches and the store are made on first use
			}
			samples := make([][]float64, len(agents))
			for b.Loop() {
				for i, a := range agents {
					samples[i] = append(samples[i], perTurn(a))
				}
			}
			report(b, "µs/turn", samples)
		})
	}
}

// report gives the median of the bare loop's samples, and how far above it each other loop's is.
func report(b *testing.B, unit string, samples [][]float64) {
	median := func(s []float64) float64 {
		slices.Sort(s)
		return (s[len(s)/2] + s[(len(s)-1)/2]) / 2
	}
	b.ReportMetric(0, "ns/op") // a round of all the loops means nothing
	b.ReportMetric(median(samples[0]), "bare-"+unit)
	for i := 1; i < len(loops); i++ {
		b.ReportMetric(median(samples[i])-median(samples[0]), loops[i].name+"-above-"+unit)
	}
}
