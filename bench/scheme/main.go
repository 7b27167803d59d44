// Command scheme times the programs in programs/ as whole processes, in errand
// and in its peers, and prints a Markdown table. Arguments select programs.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var runs = flag.Int("runs", 5, "how often to run each program; the fastest counts")

func main() {
	flag.Parse()
	if err := compare(context.Background(), flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context, only []string) error {
	bin, err := os.MkdirTemp("", "errand-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin)
	for dir, packages := range map[string][]string{"..": {"./cmd/repl"}, ".": {"./scheme/embedded", "./scheme/empty"}} {
		build := exec.CommandContext(ctx, "go", append([]string{"build", "-C", dir, "-trimpath", "-o", bin}, packages...)...)
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		if err := build.Run(); err != nil {
			return err
		}
	}
	errand, embedded := filepath.Join(bin, "repl"), filepath.Join(bin, "embedded")
	if err := comparePrograms(ctx, errand, embedded, only); err != nil {
		return err
	}
	times, _, err := fastest(ctx, 40**runs, []string{errand, "-e", "1"}, []string{filepath.Join(bin, "empty")})
	if err == nil {
		fmt.Printf("\n`errand -e 1`: %.2f ms, %.2f× an empty Go program (%.2f ms)\n", times[0], times[0]/times[1], times[1])
	}
	return err
}

func comparePrograms(ctx context.Context, errand, embedded string, only []string) error {
	files, err := filepath.Glob("scheme/programs/*.scm")
	if err != nil {
		return err
	}
	fmt.Println("| Program | `errand`, ms | lua5.4, ms | errand ÷ lua5.4 | Sandbox, ms | gopher-lua, ms | gopher-lua ÷ sandbox | Sandbox ÷ lua5.4 |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|")
	var logs [3]float64
	count := 0.0
	for _, scheme := range files {
		stem := strings.TrimSuffix(scheme, ".scm")
		name, lua := filepath.Base(stem), stem+".lua"
		if len(only) > 0 && !slices.Contains(only, name) {
			continue
		}
		ms, outputs, err := fastest(ctx, *runs,
			[]string{errand, scheme}, []string{"lua5.4", lua}, []string{embedded, scheme}, []string{embedded, lua})
		if err != nil {
			return err
		}
		if len(slices.Compact(slices.Clone(outputs))) != 1 {
			return fmt.Errorf("%s: the answers differ: %q", name, outputs)
		}
		ratios := [...]float64{ms[0] / ms[1], ms[3] / ms[2], ms[2] / ms[1]}
		fmt.Printf("| %s | %.0f | %.0f | %.2f | %.0f | %.0f | %.1f | %.2f |\n", name, ms[0], ms[1], ratios[0], ms[2], ms[3], ratios[1], ratios[2])
		for i, ratio := range ratios {
			logs[i] += math.Log(ratio)
		}
		count++
	}
	fmt.Printf("| **Geometric mean** | | | **%.2f** | | | **%.1f** | **%.2f** |\n",
		math.Exp(logs[0]/count), math.Exp(logs[1]/count), math.Exp(logs[2]/count))
	return nil
}

// fastest runs the commands in turn, so that a busy spell hits all alike, and
// returns each one's least time in milliseconds and its output.
func fastest(ctx context.Context, runs int, commands ...[]string) (ms []float64, outputs []string, err error) {
	ms, outputs = slices.Repeat([]float64{math.Inf(1)}, len(commands)), make([]string, len(commands))
	for range runs {
		for i, command := range commands {
			cmd := exec.CommandContext(ctx, command[0], command[1:]...)
			cmd.Stderr = os.Stderr
			start := time.Now()
			output, err := cmd.Output()
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", command, err)
			}
			ms[i], outputs[i] = min(ms[i], time.Since(start).Seconds()*1000), string(output)
		}
	}
	return ms, outputs, nil
}
