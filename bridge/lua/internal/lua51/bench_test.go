package lua51

import (
	"fmt"
	"testing"
)

func BenchmarkNewState(b *testing.B) {
	for b.Loop() {
		NewState(Options{}).Close()
	}
}

// benchmark times the function that source returns.
func benchmark(b *testing.B, source string) {
	l := NewState(Options{})
	defer l.Close()
	load(b, l, source)
	l.Call(0, 1)
	fn := pop(l)
	for b.Loop() {
		l.SetContext(b.Context())
		l.Push(fn)
		if err := Call(l, 0, 0); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkCall(b *testing.B) { benchmark(b, `return function() return 1 end`) }

// BenchmarkGsub shows that the time for a match does not grow with their number.
func BenchmarkGsub(b *testing.B) {
	for _, matches := range []int{2000, 20000, 200000} {
		b.Run(fmt.Sprint(matches), func(b *testing.B) {
			benchmark(b, fmt.Sprintf(`local s = ("word "):rep(%d) return function() s:gsub("%%S+", "<%%0>") end`, matches))
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*matches), "ns/match")
		})
	}
}
