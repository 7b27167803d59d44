package host

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"
)

const inFlight = 1000

// BenchmarkMemory gives each loop a process of its own, where it cannot reuse another's goroutines.
func BenchmarkMemory(b *testing.B) {
	for _, turns := range []int{2, maxTurns} {
		b.Run(fmt.Sprint("turns=", turns), func(b *testing.B) {
			samples := make([][]float64, len(loops))
			for b.Loop() {
				for i, loop := range loops {
					out, err := child(b, "hold", loop.name, startMock(b), strconv.Itoa(turns), b.TempDir()).Output()
					var bytes float64
					if _, scanErr := fmt.Sscan(string(out), &bytes); err != nil || scanErr != nil {
						b.Fatal(loop.name, err, scanErr)
					}
					samples[i] = append(samples[i], bytes/inFlight/1024)
				}
			}
			report(b, "KiB/run", samples)
		})
	}
}

// hold prints the bytes that it takes to have inFlight runs wait for their last turn's reply.
func hold(name, url, turns, dir string) error {
	i := slices.IndexFunc(loops, func(l loop) bool { return l.name == name })
	a, err := loops[i].open(url+"/hold/"+turns, dir)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	ended, started := make(chan error, 1), 0
	reach := func(runs int) error {
		for ; started < runs; started++ {
			go func() {
				_, err := a.run(ctx)
				ended <- err
			}()
		}
		for {
			select {
			case err := <-ended:
				return fmt.Errorf("a run ended before all were in flight: %w", err)
			case <-time.After(50 * time.Millisecond):
			}
			if n, err := held(ctx, url); err != nil || n == runs {
				return err
			}
		}
	}
	if err := reach(1); err != nil { // the first run pays for what is made once
		return err
	}
	before := liveBytes()
	if err := reach(1 + inFlight); err != nil {
		return err
	}
	fmt.Println(liveBytes() - before)
	return nil
}

func held(ctx context.Context, url string) (n int, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/held", nil)
	if err != nil {
		return 0, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = fmt.Fscan(response.Body, &n)
	return n, err
}

// liveBytes counts the reachable heap and the goroutines' stacks. SQLite's page cache is outside both.
func liveBytes() int64 {
	runtime.GC()
	runtime.GC() // pools outlive one collection
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc + m.StackInuse)
}
