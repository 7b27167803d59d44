package loop

import (
	"context"
	"fmt"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/tool"
)

// Listed serves Scheme calls of one of funnel's tools, under the scope in the call's context.
func Listed(funnel *tool.Funnel, t *tool.Tool) Native {
	return func(c *interp.Call) (interp.Value, error) {
		return callTool(c, t, func(ctx context.Context, positional []any, named map[string]any) (any, error) {
			return funnel.Call(ctx, t.Name, positional, named)
		})
	}
}

// Own is [Listed] for a tool that is the parent's own: see [tool.Funnel.CallOwn].
func Own(funnel *tool.Funnel, t *tool.Tool) Native { return unlisted(t, funnel.CallOwn) }

// Given is [Listed] for a tool of one run: see [tool.Funnel.CallGiven].
func Given(funnel *tool.Funnel, t *tool.Tool) Native { return unlisted(t, funnel.CallGiven) }

func unlisted(t *tool.Tool, call func(context.Context, *tool.Tool, []any, map[string]any) (any, error)) Native {
	return func(c *interp.Call) (interp.Value, error) {
		return callTool(c, t, func(ctx context.Context, positional []any, named map[string]any) (any, error) {
			return call(ctx, t, positional, named)
		})
	}
}

// Arguments parts those of a call of t into the positional and those named with keywords.
func Arguments(t *tool.Tool, args []interp.Value) (positional []interp.Value, named map[string]interp.Value, _ error) {
	for i := 0; i < len(args); i++ {
		if args[i].Kind() != interp.KindKeyword {
			positional = append(positional, args[i])
			continue
		}
		name, _ := args[i].Name()
		if _, twice := named[name]; twice || i+1 == len(args) {
			return nil, nil, fmt.Errorf("%s: give #:%s one value; call it as %s", t.Name, name, t.Signature())
		}
		if i++; named == nil {
			named = map[string]interp.Value{}
		}
		named[name] = args[i]
	}
	return positional, named, nil
}

// Block is [interp.Call.Wait] for work that takes the call's context. If that ends, so does the evaluation.
func Block(c *interp.Call, work func(context.Context) error) (err error) {
	ctx := c.Context()
	c.Wait(func() { err = work(ctx) })
	if cause := context.Cause(ctx); cause != nil {
		return interp.Abort(cause)
	}
	return err
}

func callTool(c *interp.Call, t *tool.Tool, call func(context.Context, []any, map[string]any) (any, error)) (interp.Value, error) {
	given, keyed, err := Arguments(t, c.Args)
	export := func(v interp.Value) any {
		data, failure := v.Export()
		if failure != nil {
			err = fmt.Errorf("%s: %w; call it as %s", t.Name, failure, t.Signature())
		}
		return data
	}
	var positional []any
	named := make(map[string]any, len(keyed))
	for _, v := range given {
		positional = append(positional, export(v))
	}
	for name, v := range keyed {
		named[name] = export(v)
	}
	var value any
	if err == nil {
		err = Block(c, func(ctx context.Context) (err error) {
			value, err = call(ctx, positional, named)
			return err
		})
	}
	if err != nil || t.NoValue || value == any(tool.None) {
		return interp.Unspecified, err
	}
	return interp.ValueOf(value)
}
