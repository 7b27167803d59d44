// Command repl is built as errand: a Scheme REPL and script runner with the skill delegate.
package main

import (
	"os"

	"github.com/errand/errand/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], nil))
}
