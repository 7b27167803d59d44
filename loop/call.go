package loop

import (
	"context"
	"fmt"

	"github.com/errand/errand/interp"
	"github.com/errand/errand/tool"
)

// CallTool serves a Scheme call of t through funnel, under the scope in the
// call's context. Arguments may be named with keywords.
func CallTool(c *interp.Call, funnel *tool.Funnel, t *tool.Tool) (interp.Value, error) {
	var positional []any
	named := map[string]any{}
	for i := 0; i < len(c.Args); i++ {
		name := ""
		if c.Args[i].Kind() == interp.KindKeyword {
			name, _ = c.Args[i].Name()
			if _, twice := named[name]; twice || i+1 == len(c.Args) {
				return interp.Unspecified, fmt.Errorf("%s: give #:%s one value; call it as %s", t.Name, name, t.Signature())
			}
			i++
		}
		value, err := c.Args[i].Export()
		switch {
		case err != nil:
			return interp.Unspecified, fmt.Errorf("%s: %w; call it as %s", t.Name, err, t.Signature())
		case name != "":
			named[name] = value
		default:
			positional = append(positional, value)
		}
	}

	var value any
	var err error
	ctx := c.Context()
	c.Wait(func() { value, err = funnel.Call(ctx, t.Name, positional, named) })
	if cause := context.Cause(ctx); cause != nil {
		return interp.Unspecified, interp.Abort(cause)
	}
	if err != nil || t.NoValue || value == any(tool.None) {
		return interp.Unspecified, err
	}
	return interp.ValueOf(value)
}
