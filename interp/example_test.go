package interp_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/errand/errand/interp"
)

func Example() {
	in := interp.New(interp.Options{Stdout: os.Stdout})
	v, err := in.Eval(context.Background(), `(display "squares: ") (map square (iota 4))`)
	fmt.Println(v, err)
	// Output: squares: (0 1 4 9) <nil>
}

func ExampleNewSandbox() {
	in := interp.NewSandbox(interp.Options{Limits: interp.Limits{Steps: 1_000_000}})
	_, err := in.Eval(context.Background(), `(guard (e (#t 'caught)) (let loop () (loop)))`)
	fmt.Println(errors.Is(err, interp.ErrSteps))
	// Output: true
}

func ExampleInterp_DefineFunc() {
	in := interp.NewSandbox(interp.Options{})
	if err := in.DefineFunc("words", strings.Fields); err != nil {
		log.Fatal(err)
	}
	fmt.Println(in.Eval(context.Background(), `(reverse (words "one two"))`))
	// Output: ("two" "one") <nil>
}

func ExampleInterp_Call() {
	type order struct {
		Item  string `json:"item"`
		Cents int    `json:"cents"`
	}
	ctx, in := context.Background(), interp.NewSandbox(interp.Options{})
	discount, err := in.Eval(ctx, "(lambda (order) `((item . ,(get order 'item)) (cents . ,(* 9/10 (get order 'cents)))))")
	if err != nil {
		log.Fatal(err)
	}
	argument, err := interp.ValueOf(order{"tea", 500})
	if err != nil {
		log.Fatal(err)
	}
	result, err := in.Call(ctx, discount, argument)
	if err != nil {
		log.Fatal(err)
	}
	var cheaper order
	err = result.Decode(&cheaper)
	fmt.Println(cheaper, err)
	// Output: {tea 450} <nil>
}

func ExampleFunc() {
	in := interp.NewSandbox(interp.Options{})
	in.Define("twice", interp.Func("twice", func(c *interp.Call) (interp.Value, error) {
		if len(c.Args) != 2 {
			return interp.Unspecified, errors.New("twice: want a procedure and a value")
		}
		once, err := c.Apply(c.Args[0], c.Args[1])
		if err != nil {
			return once, err
		}
		return c.Apply(c.Args[0], once)
	}))
	fmt.Println(in.Eval(context.Background(), `(twice (lambda (n) (* n 3)) 2)`))
	// Output: 18 <nil>
}

func ExampleError_Report() {
	_, err := interp.New(interp.Options{}).EvalSource(context.Background(), "rules.scm", `(display (revrse '(1 2)))`)
	if e, ok := errors.AsType[*interp.Error](err); ok {
		fmt.Println(e.Report())
	}
	// Output:
	// rules.scm:1:10: unbound variable revrse; did you mean reverse?
	//     (display (revrse '(1 2)))
	//              ^
}
