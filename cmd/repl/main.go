// Command repl is built as errand: a Scheme REPL and script runner with the skill delegate.
package main

import (
	"os"
	"runtime/debug"

	"github.com/errand/errand/internal/cli"
)

func main() {
	// Scheme programs make much short-lived garbage, and memory is cheaper than collecting it.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
	os.Exit(cli.Main(os.Args[1:]))
}
