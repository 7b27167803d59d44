// Command embed has a subagent answer a question with a tool written in Go.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/errand/errand"
	"github.com/errand/errand/tool"
)

func stock(_ context.Context, args struct{ Item string }) (int, error) {
	return map[string]int{"nails": 40, "screws": 2}[args.Item], nil
}

func main() {
	options, err := errand.UserOptions()
	check(err)
	host, err := errand.New(options)
	check(err)
	defer host.Close()
	check(errand.AddTool(host, "stock", "Count what is left of an item.", tool.Read, stock))

	task := errand.Task{Goal: "How many nails and screws are left, in all?", Tools: []string{"stock"}}
	task.Returns, err = errand.SchemaFor[int]()
	check(err)
	var total int
	check(host.Delegate(context.Background(), task).Decode(&total))
	fmt.Println(total, "left")
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
