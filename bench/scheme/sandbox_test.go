package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/errand/errand/interp"
)

func eval(b *testing.B, in *interp.Interp, source string) interp.Value {
	b.Helper()
	v, err := in.Eval(b.Context(), source)
	if err != nil {
		b.Fatal(err)
	}
	return v
}

func BenchmarkFresh(b *testing.B) {
	b.Run("sandbox", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if v, err := interp.NewSandbox(interp.Options{}).Eval(b.Context(), "(+ 1 2)"); v != interp.Int(3) {
				b.Fatal(v, err)
			}
		}
	})
	b.Run("gopher-lua", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			state := lua.NewState(lua.Options{SkipOpenLibs: true, RegistrySize: 256, MinimizeStackMemory: true})
			for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenTable, lua.OpenString, lua.OpenMath} {
				state.Push(state.NewFunction(open))
				state.Call(0, 0)
			}
			if err := state.DoString("return 1 + 2"); err != nil || state.Get(-1) != lua.LNumber(3) {
				b.Fatal(err)
			}
			state.Close()
		}
	})
}

// BenchmarkLinear should show the same MB/s at both sizes.
func BenchmarkLinear(b *testing.B) {
	const indexing = `(let ((s (string-copy text))) (do ((i 0 (+ i 1))) ((= i (string-length s))) (string-ref s i)))`
	for _, job := range []struct{ name, line, source string }{
		{"string-ref/ascii", "(ab \"cd\")\n", indexing},
		{"string-ref/unicode", "(é \"😀\")\n", indexing},
		{"string-port", "(ab \"cd\")\n", `(call-with-output-string (lambda (p) (string-for-each (lambda (c) (write-char c p)) text)))`},
		{"read-line", "(é \"cd\")\n", `(call-with-input-file path (lambda (p) (do () ((eof-object? (read-line p))))))`},
		{"read", "(é \"cd\")\n", `(call-with-input-file path (lambda (p) (do () ((eof-object? (read p))))))`},
	} {
		for _, megabytes := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s/%dMB", job.name, megabytes), func(b *testing.B) {
				text, path := strings.Repeat(job.line, megabytes*1e6/len(job.line)), filepath.Join(b.TempDir(), "text")
				if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
					b.Fatal(err)
				}
				in := interp.New(interp.Options{})
				in.Define("text", interp.String(text))
				in.Define("path", interp.String(path))
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					eval(b, in, job.source)
				}
			})
		}
	}
}

// BenchmarkCancel reports how long after its context is done an evaluation returns.
func BenchmarkCancel(b *testing.B) {
	for _, job := range []struct{ name, setup, repeated string }{
		{"loop", ``, `1`},
		{"guard", ``, `(guard (e (#t e)) (car 0))`},
		{"expt", ``, `(expt 7 90000)`},
		{"number->string", `(define n (expt 7 90000))`, `(number->string n)`},
		{"gcd", `(define n (expt 7 90000)) (define m (expt 5 90000))`, `(gcd n m)`},
		{"make-vector", ``, `(make-vector 1500000 'x)`},
		{"string-append", `(define s (make-string 10000000))`, `(string-append s s)`},
		{"sort", `(define l (iota 300000))`, `(sort l >)`},
		{"equal?", `(define a (iota 500000)) (define b (iota 500000))`, `(equal? a b)`},
		{"regexp", `(define s (make-string 10000000 #\a))`, `(regexp-match "(a|b)*c" s)`},
		{"json", `(define s (json->string (iota 500000)))`, `(parse-json s)`},
		{"upcase", `(define s (make-string 5000000 #\é))`, `(string-upcase s)`},
		{"near-the-limit", `(define l (iota 1800000))`, `(iota 1000)`},
	} {
		b.Run(job.name, func(b *testing.B) {
			in := interp.NewSandbox(interp.Options{})
			eval(b, in, job.setup)
			var delays []float64
			for b.Loop() {
				ctx, cancel := context.WithCancel(b.Context())
				cancelled := make(chan time.Time, 1)
				time.AfterFunc(time.Duration(20+len(delays)%30)*time.Millisecond, func() { cancelled <- time.Now(); cancel() })
				if _, err := in.Eval(ctx, "(let loop () "+job.repeated+" (loop))"); !errors.Is(err, context.Canceled) {
					b.Fatal(err)
				}
				delays = append(delays, time.Since(<-cancelled).Seconds()*1000)
			}
			slices.Sort(delays)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(delays[len(delays)/2], "median-ms")
			b.ReportMetric(delays[len(delays)-1], "worst-ms")
		})
	}
}
