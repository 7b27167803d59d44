// Command embedded runs a program as a Go host would, with Go's default settings:
// a .scm file in a sandbox with every limit on, or a .lua file in gopher-lua.
package main

import (
	"context"
	"log"
	"os"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/errand/errand/interp"
)

func main() {
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(path string) error {
	if strings.HasSuffix(path, ".lua") {
		return lua.NewState(lua.Options{CallStackSize: 1024, RegistryMaxSize: 1 << 20}).DoFile(path)
	}
	_, err := interp.NewSandbox(interp.Options{Stdout: os.Stdout}).Load(context.Background(), path)
	return err
}
