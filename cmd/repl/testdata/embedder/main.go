// Command embedder uses errand from another module.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/errand/errand"
)

func main() {
	options, err := errand.UserOptions()
	if err != nil {
		log.Fatal(err)
	}
	host, err := errand.New(options)
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	fmt.Println(host.Delegate(context.Background(), errand.Task{Goal: "Say hello"}).Digest)
}
