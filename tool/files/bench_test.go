package files_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/errand/errand/tool"
	"github.com/errand/errand/tool/files"
)

// BenchmarkGrep runs grep and ripgrep in turn on the same files, and checks that they find as much.
// x-ripgrep is the ratio of their wall times, and x-ripgrep-cpu that of their processor times.
func BenchmarkGrep(b *testing.B) {
	if _, err := exec.LookPath("rg"); err != nil {
		b.Fatal("this benchmark needs ripgrep; install it with your package manager")
	}
	funnel, err := tool.NewFunnel(nil, files.Tools(files.Options{})...)
	if err != nil {
		b.Fatal(err)
	}
	for _, corpus := range []struct {
		name         string
		files, lines int
	}{{"tree", 50_000, 80}, {"file", 1, 4_000_000}} {
		b.Run(corpus.name, func(b *testing.B) {
			dir := generate(b, corpus.files, corpus.lines)
			ctx := tool.WithScope(b.Context(), tool.Scope{Workspace: dir, Grant: tool.GrantAll()})
			for _, c := range []struct{ name, pattern string }{
				{"literal", "connection_timeout"},
				{"ignore-case", "(?i)Connection_Timeout"},
				{"regex", `\w+_timeout = \d+`},
				{"alternatives", "TODO|FIXME|connection_timeout"},
				{"no-literal", `[a-z]{10}[-_][a-z]{7}\b`},
				{"many-matches", "retry"},
			} {
				b.Run(c.name, func(b *testing.B) {
					var ours, theirs, ourCPU, theirCPU time.Duration
					for b.Loop() {
						start, used := time.Now(), cpuTime(b)
						result, err := funnel.Call(ctx, "grep", []any{c.pattern}, nil)
						ours, ourCPU = ours+time.Since(start), ourCPU+cpuTime(b)-used

						rg := exec.CommandContext(ctx, "rg", "--no-config", "--no-require-git", "--hidden", "--line-number", c.pattern, ".")
						rg.Dir, start = dir, time.Now()
						output, rgErr := rg.Output()
						theirs += time.Since(start)
						found, _ := result.([]any)
						if want := bytes.Count(output, []byte("\n")); err != nil || rgErr != nil || len(found) != want {
							b.Fatalf("grep found %d lines (%v), and ripgrep %d (%v)", len(found), err, want, rgErr)
						}
						theirCPU += rg.ProcessState.UserTime() + rg.ProcessState.SystemTime()
						b.ReportMetric(float64(len(found)), "lines")
					}
					b.ReportMetric(float64(ours)/float64(b.N), "ns/op")
					b.ReportMetric(float64(theirs)/float64(b.N), "ripgrep-ns/op")
					b.ReportMetric(float64(ours)/float64(theirs), "x-ripgrep")
					b.ReportMetric(float64(ourCPU)/float64(theirCPU), "x-ripgrep-cpu")
				})
			}
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// generate writes files that look like code, 20 to a folder, under a .gitignore of 60 rules.
func generate(b *testing.B, count, lines int) string {
	b.Helper()
	words := strings.Fields(`if err != nil { } return func for range := = ( ) , . // the of to a is string int value name
		connection timeout context config request response result index buffer length user_id max_size 0 1 42 Error New`)
	random, dir := rand.New(rand.NewPCG(1, 1)), b.TempDir()
	write := func(name string, data []byte) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			b.Fatal(err)
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			b.Fatal(err)
		}
	}
	var text []byte
	for _, word := range words[len(words)-20:] {
		text = fmt.Appendf(text, "*.%s\n/%[1]s/\n**/%[1]s/*.tmp\n", word)
	}
	write(".gitignore", text)
	for i := range count {
		text = text[:0]
		for range lines {
			switch roll := random.IntN(40_000); {
			case roll == 0:
				text = append(text, "\tconnection_timeout = 30"...)
			case roll <= 500:
				text = append(text, "\tretry()"...)
			default:
				text = append(text, '\t')
				for range 1 + random.IntN(14) {
					text = append(append(text, words[random.IntN(len(words))]...), ' ')
				}
			}
			text = append(text, '\n')
		}
		write(fmt.Sprintf("module%d/package%d/file%d.go", i/1000, i/20, i), text)
	}
	return dir
}
