package errand_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/errand/errand"
	"github.com/errand/errand/loop/model"
	"github.com/errand/errand/tool"
)

// hostThatReplies has a stand-in for a model, which is also how to test a program that embeds errand.
func hostThatReplies(reply string) *errand.Host {
	host, err := errand.New(errand.Options{Model: model.CompleterFunc(func(context.Context, model.Request) (model.Reply, error) {
		return model.Reply{Content: reply}, nil
	})})
	if err != nil {
		log.Fatal(err)
	}
	return host
}

func ExampleAddTool() {
	host := hostThatReplies(`(emit (stock "nails"))`)
	defer host.Close()

	type query struct {
		Item string `json:"item"`
	}
	err := errand.AddTool(host, "stock", "Count what is left of an item.", tool.Read, func(_ context.Context, q query) (int, error) {
		return map[string]int{"nails": 40}[q.Item], nil
	})
	result := host.Delegate(context.Background(), errand.Task{Goal: "How many nails are left?", Tools: []string{"stock"}})
	fmt.Println(result.Digest, err)
	// Output: 40 <nil>
}

func ExampleSchemaFor() {
	host := hostThatReplies(`(emit '((team . "billing") (urgent . #t)))`)
	defer host.Close()

	type route struct {
		Team   string `json:"team" jsonschema:"billing or support"`
		Urgent bool   `json:"urgent"`
	}
	returns, _ := errand.SchemaFor[route]() // it fails only for a type that has no JSON
	var r route
	err := host.Delegate(context.Background(), errand.Task{Goal: "Route the ticket.", Input: "Charged twice!", Returns: returns}).Decode(&r)
	fmt.Printf("%+v %v\n", r, err)
	// Output: {Team:billing Urgent:true} <nil>
}

func ExampleKind() {
	host := hostThatReplies("")
	defer host.Close()

	result := host.Delegate(context.Background(), errand.Task{Goal: "Sing.", Persona: "tenor"})
	fmt.Println(result.Status, errors.Is(result.Err, errand.ErrConfig))
	// Output: error true
}
