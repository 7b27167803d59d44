package lua

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/errand/errand/tool"
)

// A toolDefinition is one state's call of errand.tool.
type toolDefinition struct {
	*tool.Tool
	run      *lua.LFunction
	defaults map[string]any
	where    string // "file:line:"
}

var paramTypes = map[string]tool.Type{
	"": tool.Any, "any": tool.Any, "string": tool.String, "integer": tool.Integer, "number": tool.Number,
	"boolean": tool.Boolean, "list": tool.List, "array": tool.List, "record": tool.Record, "object": tool.Record,
}

// defineTool is errand.tool.
func (s *state) defineTool(L *lua.LState) int {
	s.checkLoading(L, "errand.tool")
	spec := fieldsOf(L, L.CheckTable(1), "errand.tool", "name", "description", "params", "effect", "timeout", "run")
	spec.require("name", "description", "run")
	p, index := s.plugin, len(s.tools)
	d := toolDefinition{run: field[*lua.LFunction](spec, "run"), where: strings.TrimSpace(L.Where(1)), Tool: &tool.Tool{
		Name:        checkName(L, spec.text("name")),
		Description: strings.Join(strings.Fields(spec.text("description")), " "),
		Timeout:     seconds(spec, "timeout"),
		Run:         func(ctx context.Context, args tool.Args) (any, error) { return p.runTool(ctx, index, args) },
	}}
	switch effect := spec.text("effect"); effect {
	case "read":
		d.Effect = tool.Read
	case "write", "":
	default:
		L.RaiseError(`errand.tool: effect must be "read" or "write", not %q`, effect)
	}
	if params := field[*lua.LTable](spec, "params"); params != nil {
		params.ForEach(func(key, param lua.LValue) {
			if key.Type() != lua.LTNumber {
				L.RaiseError(`errand.tool: params must be a list, such as { {name = "text", type = "string"} }`)
			}
			s.addParam(L, &d, param)
		})
	}
	must(L, "errand.tool", d.Validate())
	s.tools = append(s.tools, d)
	return 0
}

func (s *state) checkLoading(L *lua.LState, what string) {
	if s.loaded {
		L.RaiseError("%s works only while the plugin loads", what)
	}
}

func checkName(L *lua.LState, name string) string {
	must(L, "errand.tool", tool.CheckName(name))
	return name
}

func seconds(f fields, name string) time.Duration {
	n := float64(field[lua.LNumber](f, name))
	if f.has(name) && (!(n > 0) || n > 86400) {
		f.L.RaiseError("%s: %s must be seconds, above 0 and up to a day", f.what, name)
	}
	return time.Duration(n * float64(time.Second))
}

func (s *state) addParam(L *lua.LState, d *toolDefinition, param lua.LValue) {
	table, ok := param.(*lua.LTable)
	if !ok {
		table = L.NewTable()
		table.RawSetString("name", param)
	}
	spec := fieldsOf(L, table, "errand.tool: a parameter", "name", "type", "optional", "required", "default", "description")
	spec.require("name")
	p := tool.Param{Name: checkName(L, spec.text("name"))}
	if p.Type, ok = paramTypes[spec.text("type")]; !ok {
		L.RaiseError("errand.tool: %s has the unknown type %q; use string, integer, number, boolean, list, record or any", p.Name, spec.text("type"))
	}
	p.Optional = bool(field[lua.LBool](spec, "optional")) || spec.has("default") || spec.has("required") && !bool(field[lua.LBool](spec, "required"))
	if spec.has("default") {
		value, err := s.export(table.RawGetString("default"))
		must(L, "errand.tool: the default of "+p.Name, err)
		if d.defaults == nil {
			d.defaults = map[string]any{}
		}
		d.defaults[p.Name] = value
	}
	if text := strings.Join(strings.Fields(spec.text("description")), " "); text != "" {
		d.Description += " " + p.Name + ": " + strings.TrimSuffix(text, ".") + "."
	}
	d.Params = append(d.Params, p)
}

func (p *plugin) runTool(ctx context.Context, index int, args tool.Args) (result any, _ error) {
	err := p.use(ctx, func(s *state) error {
		d, given := s.tools[index], map[string]any(args)
		if d.defaults != nil {
			given = maps.Clone(d.defaults)
			maps.Copy(given, args)
		}
		value, complaint, err := s.call(ctx, d.run, s.value(given))
		switch {
		case err != nil:
			return err
		case value == lua.LNil && complaint != lua.LNil:
			return errors.New(s.text(complaint))
		case value == lua.LNil:
			result = tool.None
		default:
			if result, err = s.export(value); err != nil {
				return fmt.Errorf("%s in the result, %w", placeOf(d.run), err)
			}
		}
		return nil
	})
	return result, err
}

// placeOf returns where a function is defined, as "file:line:".
func placeOf(fn *lua.LFunction) string {
	if fn.IsG {
		return "plugin:"
	}
	return fmt.Sprintf("%s:%d:", fn.Proto.SourceName, fn.Proto.LineDefined)
}

// callTool is errand.call. The arguments are a record by name, or a list in order.
func (s *state) callTool(L *lua.LState) int {
	name := L.CheckString(1)
	if !s.loaded {
		L.RaiseError("errand.call works only inside a tool or a hook")
	}
	args, err := s.export(L.OptTable(2, L.NewTable()))
	must(L, "errand.call", err)
	positional, _ := args.([]any)
	named, _ := args.(map[string]any)
	result, err := s.host.Funnel.Call(L.Context(), name, positional, named)
	if err != nil {
		L.RaiseError("%v", err)
	}
	if t, ok := s.host.Funnel.Lookup(name); ok {
		return push(L, s.result(t, result))
	}
	return push(L, s.value(result)) // a reload has just removed it
}
