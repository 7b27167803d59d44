//go:build linux

package shell

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/errand/errand/tool/shell/internal/jail"
)

// BenchmarkTrue runs (shell "true") through the funnel in a repository with secrets, and in turn
// with it bubblewrap alone with the same arguments.
func BenchmarkTrue(b *testing.B) {
	for _, files := range []int{10, 50_000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			f := newFixture(b)
			f.env["PATH"] = os.Getenv("PATH")
			f.options.Protected = func() []string { return []string{f.home + "/.config/errand", f.path("personas-subagent")} }
			f.repository()
			f.write(".env", canary)
			f.write("src/0/.env", canary)
			for i := range files {
				f.write(fmt.Sprintf("src/%d/%d/%d.txt", i/1000, i/20, i), fmt.Sprintf("%200d\n", i))
			}
			start := time.Now()
			f.run("true")
			first := time.Since(start)
			var whole, alone time.Duration
			for b.Loop() {
				start := time.Now()
				f.run("true")
				whole += time.Since(start)
				alone += f.timeBubblewrap()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(first.Seconds()*1000, "first-ms")
			b.ReportMetric(whole.Seconds()*1000/float64(b.N), "shell-ms")
			b.ReportMetric(alone.Seconds()*1000/float64(b.N), "bwrap-ms")
			b.ReportMetric(float64(whole)/float64(alone), "ratio")
		})
	}
}

// timeBubblewrap prepares a command as the shell does, and times only the process.
func (f *fixture) timeBubblewrap() time.Duration {
	w := f.shell.workspaces[f.dir]
	p := &jail.Process{Dir: f.dir, MaxMemory: defaultMaxMemoryMB << 20, MaxProcesses: defaultMaxProcesses}
	program, err := w.enter(f.t.Context(), "true", p, "/run/errand")
	f.must(err)
	report, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	f.must(err)
	cmd, err := p.Bubblewrap(program, report)
	f.must(err)
	start := time.Now()
	f.must(cmd.Run())
	elapsed := time.Since(start)
	for _, file := range cmd.ExtraFiles {
		file.Close()
	}
	f.must(w.leave(f.t.Context(), true))
	return elapsed
}
